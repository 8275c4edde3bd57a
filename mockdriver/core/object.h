#pragma once

#include <cstdint>
#include <string>

#include "mockdriver/core/ref.h"

namespace mockdriver::core {

/// Something of the program's that commands can need.
class Object : public Counted {
 public:
  /// The same on every run, such as "event#12".
  [[nodiscard]] virtual std::string name() const = 0;
  /// Its type in reports, such as "ze_event".
  [[nodiscard]] virtual const char* kind_name() const = 0;

  /// Whether a command that needs it has not yet been observed to complete.
  [[nodiscard]] bool in_flight() const { return unobserved_users_ != 0; }

  /// The program has named it in a call, or has observed a command that used it.
  virtual void mark_used() {}

 private:
  friend class History;

  std::uint32_t unobserved_users_ = 0;
};

}  // namespace mockdriver::core
