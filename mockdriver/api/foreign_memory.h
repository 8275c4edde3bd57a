#pragma once

#include <map>
#include <memory>
#include <optional>

#include "mockdriver/api/object.h"
#include "mockdriver/core/access.h"
#include "mockdriver/kernel/program.h"

namespace mockdriver::api {

/// Memory that a device can reach although it is no allocation: the variables of programs, and what
/// the program has imported of its own.
class ForeignMemory {
 public:
  struct Region {
    [[nodiscard]] bool is_variable() const { return static_cast<bool>(device); }

    core::Range range;
    Ref<Object> device;  ///< Of a variable. Null for imported memory.
    std::weak_ptr<const kernel::Program> program;
  };

  void add_variable(const kernel::Variable& variable,
                    const std::shared_ptr<const kernel::Program>& program, Object& device);
  void add_imported(core::Range range) { add({range}); }
  void remove(const Region& region) { regions_.erase(region.range.begin | kHidden); }
  /// Empty if no region holds `address`.
  [[nodiscard]] std::optional<Region> find(core::Address address) const;

 private:
  /// Set in every address that is kept, so that a leak checker takes none for a pointer.
  static constexpr core::Address kHidden = ~(~core::Address{0} >> 1U);

  void add(Region region);

  std::map<core::Address, Region> regions_;
};

}  // namespace mockdriver::api
