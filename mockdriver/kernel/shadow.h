#pragma once

// What the race detector remembers about each piece of memory that a launch has touched.

#include <array>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "mockdriver/core/access.h"

namespace mockdriver::kernel {

enum class Touch : std::uint8_t {
  kRead,
  kSpeculativeRead,  ///< The compiler may have moved it out of a condition.
  kAtomicRead,
  kWrite,
  kAtomicWrite,
  kCompareExchange,
};

/// Whose atomics an atomic is atomic with.
enum class Reach : std::uint8_t { kWorkItem, kSubGroup, kWorkGroup, kDevice };

/// One access by one work-item.
struct Trace {
  static constexpr std::uint32_t kMostLines = 1U << 17U;

  std::uint32_t time;  ///< 0 if there was none.
  std::uint32_t lane : 10;
  Touch touch : 3;
  Reach reach : 2;  ///< Of an atomic.
  std::uint32_t line : 17;

  [[nodiscard]] bool writes() const { return touch >= Touch::kWrite; }
  [[nodiscard]] bool is_atomic() const {
    return touch == Touch::kAtomicRead || touch > Touch::kWrite;
  }
};
static_assert(sizeof(Trace) == 8);

/// A page has a cell for each word, or for each byte or two once something so small is touched. A
/// cell has a trace in each plane, and a plane takes memory only once the page needs it.
class ShadowPage {
 public:
  static constexpr std::size_t kBytes = 1024;
  enum Plane : std::uint8_t { kWrite, kRead, kOtherRead, kAtomic, kOtherAtomic, kPlanes };

  /// Splits the cells until these bytes are whole cells.
  void fit(std::size_t offset, std::size_t size) {
    while (((offset | size) & (cell_bytes() - 1)) != 0) split();
  }
  [[nodiscard]] std::size_t cell_bytes() const { return std::size_t{1} << shift_; }

  [[nodiscard]] Trace get(std::size_t plane, std::size_t offset) const {
    return planes_[plane].empty() ? Trace() : planes_[plane][offset >> shift_];
  }
  void set(std::size_t plane, std::size_t offset, Trace trace) {
    if (planes_[plane].empty()) planes_[plane].resize(kBytes >> shift_);
    planes_[plane][offset >> shift_] = trace;
  }

 private:
  void split() {
    --shift_;
    for (std::vector<Trace>& plane : planes_) {
      plane.resize(2 * plane.size());
      for (std::size_t i = plane.size(); i-- > 0;) plane[i] = plane[i / 2];
    }
  }

  std::uint8_t shift_ = 2;
  std::array<std::vector<Trace>, kPlanes> planes_;
};

class Shadow {
 public:
  ShadowPage& page_of(core::Address address) {
    const core::Address number = address / ShadowPage::kBytes;
    Recent& recent = recent_[number % recent_.size()];
    if (recent.page == nullptr || recent.number != number) recent = {number, &pages_[number]};
    return *recent.page;
  }

 private:
  struct Recent {
    core::Address number = 0;
    ShadowPage* page = nullptr;
  };

  std::unordered_map<core::Address, ShadowPage> pages_;
  std::array<Recent, 256> recent_;
};

}  // namespace mockdriver::kernel
