#pragma once

// Where the live blocks of this process's heap are, found without taking its allocator over.
//
// The C library's heaps are walked from one chunk's header to the next. A sanitizer's are not:
// AddressSanitizer and ThreadSanitizer can be asked about an address, and under --heap-leaks our
// preloaded library has kept a list. Any other allocator's blocks are unknown.

#include <optional>
#include <span>
#include <vector>

#include "mockdriver/os/pages.h"
#include "mockdriver/os/process_memory.h"

namespace mockdriver::os {

class HeapMap {
 public:
  /// Make it before anything that should not be in it.
  HeapMap();

  [[nodiscard]] bool knows_allocator() const;
  /// Sorted. Empty where they cannot be listed.
  [[nodiscard]] std::span<const Span> blocks() const { return room_.first(count_); }
  /// The live block that holds `address`; or the stretch of anonymous memory, in which a runtime
  /// such as Python's may keep a heap of its own.
  [[nodiscard]] std::optional<Span> block_at(std::uintptr_t address) const;
  /// For modules' globals, whose end starts a stretch of anonymous memory.
  void leave_out(std::span<const Span> spans);
  [[nodiscard]] std::span<const Mapping> mappings() const { return mappings_; }

 private:
  class Reader;

  void add(Span block);
  void list_preloaded_blocks();
  void walk_c_library();
  bool walk_heap(Reader& reader, Span heap);
  bool walk_chunks(Reader& reader, Span chunks);
  void walk_anonymous(Reader& reader, Span memory, std::size_t stack_size);

  std::vector<Mapping> mappings_;
  std::vector<Span> stretches_;
  /// Every module points to the dynamic linker's record of it, and that to stale values.
  std::vector<std::uintptr_t> link_maps_;
  /// Outside the heap, which must keep still while it is walked.
  Pages pages_;
  std::span<Span> room_;
  std::size_t count_ = 0;
  std::uintptr_t cached_mark_ = 0;
};

}  // namespace mockdriver::os
