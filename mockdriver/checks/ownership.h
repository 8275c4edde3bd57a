#pragma once

// Who holds the objects that are alive at the end: nobody, the program, or lost host memory.
//
// Any word that equals an object's handle, or points into its memory, counts as a pointer to it.
//
// 1. From the program's roots, follow every pointer. What this meets is *reachable*, and so are
//    its parents, which the API gives out.
// 2. The heap's other blocks, but for the driver's, are lost. They form a graph. A *source* is a
//    block, or a reference cycle of blocks, to which no other lost block points. It is what the
//    program has really dropped: the rest only hangs from it.
// 3. The object that is nearest to a source is the *owner* of all others that hang from it, so that
//    they can be reported as one.
//
// A stale value can make a lost object seem reachable, but never the other way round. So where the
// heap's blocks are unknown, what step 1 has not reached may lie in any of them, and is *unproven*.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "mockdriver/os/process_memory.h"

namespace mockdriver::checks {

/// The memory to look through.
class HostMemory {
 public:
  virtual ~HostMemory() = default;

  /// Sorted. May be empty, though block_at() knows some.
  [[nodiscard]] virtual std::span<const os::Span> heap_blocks() const = 0;
  [[nodiscard]] virtual std::optional<os::Span> block_at(std::uintptr_t address) const = 0;
  virtual void for_each_word(os::Span span, const std::function<void(std::uintptr_t)>& visit) = 0;
};

struct LiveObject {
  os::Span addresses;      ///< What a pointer to it holds.
  bool is_memory = false;  ///< It can hold pointers itself.
  std::uint32_t references = 1;
  std::optional<std::size_t> parent;
};

struct Census {
  std::vector<LiveObject> objects;  ///< Of two that are equally near a source, the first owns.
  std::vector<os::Span> program_roots;
  std::vector<os::Span>
      driver_roots;  ///< The globals of the driver, the loaders and the C library.
  std::vector<std::uintptr_t> driver_addresses;  ///< In blocks of the driver's that hold handles.
  /// A real driver holds them in other blocks too.
  bool driver_holds_handles = false;
  bool blocks_are_known = true;
};

struct Ownership {
  bool reachable = false;
  bool unproven = false;  ///< It only counts as reachable.
  bool in_cycle = false;  ///< Only the blocks of reference cycles that are sources point to it.
  bool accounted_for = false;       ///< Lost blocks hold a pointer for each of its references.
  std::vector<std::size_t> owners;  ///< One for each source that it hangs from. It may be its own.
};

/// One for each of `census.objects`.
std::vector<Ownership> ownership_of(const Census& census, HostMemory& memory);

}  // namespace mockdriver::checks
