#pragma once

#include <memory>

#include "mockdriver/core/memory.h"
#include "mockdriver/core/range_map.h"
#include "mockdriver/kernel/checks/undefined_memory.h"
#include "mockdriver/ledger/finding.h"

namespace mockdriver::api {

/// For the `uninitialized` check: the bytes that nobody has written, and where they were allocated.
class FreshMemory {
 public:
  FreshMemory(const core::Memory& memory, std::uint64_t seed) : bytes(seed), memory_(memory) {}

  /// Call before the bytes are copied.
  void copy(core::Address to, core::Range from);
  void forget_origins(core::Range range) { copied_from_.set(range, nullptr); }
  /// Adds the allocation that holds `address`, and the one that a copy brought its bytes from.
  void explain(core::Address address, ledger::Finding& finding) const;

  kernel::UndefinedMemory bytes;

 private:
  const core::Memory& memory_;
  core::RangeMap<std::shared_ptr<const ledger::Party>> copied_from_;
};

}  // namespace mockdriver::api
