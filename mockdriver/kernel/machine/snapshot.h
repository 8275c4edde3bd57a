#pragma once

#include <atomic>
#include <exception>
#include <memory>
#include <span>
#include <vector>

#include "mockdriver/core/access.h"

namespace mockdriver::kernel {

/// A thread has met something that only a serial run may do.
struct SpeculationFailed : std::exception {};

/// The pages that one thread writes, as they were before it did.
///
/// Several threads may write one page, so a copy may hold another's stores. Each copy draws a
/// ticket once it is complete, and before its owner writes. Of those whose owners wrote a byte, the
/// copy with the lowest ticket therefore has that byte's first value.
class Snapshot {
 public:
  /// No system has smaller pages, so all of it can be read.
  static constexpr std::size_t kPageBytes = 4096;

  struct Writer {
    const Snapshot* snapshot;
    std::span<const core::Access> accesses;
  };

  void begin(std::atomic<std::uint64_t>& tickets) {
    tickets_ = &tickets;
    used_ = 0;
  }
  /// Throws SpeculationFailed if there are too many.
  void keep(core::Address page);
  [[nodiscard]] std::size_t bytes() const { return used_ * kPageBytes; }

  /// Puts back the bytes that they wrote, and no others.
  static void restore(std::span<const Writer> writers);

 private:
  struct Copy {
    core::Address page = 0;
    std::uint64_t ticket = 0;
    std::unique_ptr<std::array<std::byte, kPageBytes>> bytes;
  };

  std::atomic<std::uint64_t>* tickets_ = nullptr;
  std::vector<Copy> copies_;
  std::size_t used_ = 0;
};

}  // namespace mockdriver::kernel
