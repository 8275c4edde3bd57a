#pragma once

#include <cstdint>
#include <exception>
#include <optional>
#include <string>
#include <utility>

#include "mockdriver/ledger/finding.h"

namespace mockdriver::api {

/// A ze_result_t or a cl_int. In both, 0 is success.
class Code {
 public:
  template <typename T>
  constexpr Code(T value) : value_(static_cast<std::int32_t>(value)) {}
  [[nodiscard]] constexpr std::int32_t value() const { return value_; }
  [[nodiscard]] constexpr bool is_error() const { return value_ != 0; }

 private:
  std::int32_t value_;
};

inline constexpr Code kSuccess = 0;

/// The one way in which an entry point fails. The wrapper returns the code and records the finding,
/// with the entry point's name and the caller's stack.
struct Error : std::exception {
  explicit Error(Code result, std::optional<ledger::Finding> found = std::nullopt)
      : code(result), finding(std::move(found)) {}

  Code code;
  std::optional<ledger::Finding> finding;
};

/// An error that is a specified answer, not a mistake: no finding.
[[noreturn]] void answer(Code code);
/// The program broke a rule of the specification: an `invalid_usage` finding. `reason` follows the
/// entry point's name, as in "zeEventCreate: the index is past the end of event_pool#1".
[[noreturn]] void invalid(Code code, std::string reason);
/// The program asked for something valid that is not implemented: an `unsupported` warning.
[[noreturn]] void unsupported(Code code, std::string what = {});

inline void require(bool holds, Code code, const char* reason) {
  if (!holds) invalid(code, reason);
}

}  // namespace mockdriver::api
