#pragma once

// What the race detector remembers about each piece of memory that a launch has touched.

#include <array>
#include <bit>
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

/// A trace for each cell of a page. Most differ only in their lane, so a cell is two bytes: the
/// lane and an index into a palette of the rest. A plane that outgrows its palette keeps whole
/// traces.
class TracePlane {
 public:
  [[nodiscard]] Trace get(std::size_t cell) const {
    if (traces_.empty()) return {};
    if (cells_.empty()) return traces_[cell];
    Trace trace = traces_[cells_[cell].entry];
    trace.lane = cells_[cell].lane;
    return trace;
  }

  void set(std::size_t cell, std::size_t cell_count, Trace trace) {
    if (traces_.empty()) {
      cells_.resize(cell_count);
      traces_.resize(1);
    }
    if (!cells_.empty()) {
      const std::size_t entry = entry_for(trace);
      if (entry < kPaletteSize) {
        cells_[cell].lane = trace.lane;
        cells_[cell].entry = entry % kPaletteSize;
        return;
      }
      drop_palette();
    }
    traces_[cell] = trace;
  }

  /// Makes two cells of each.
  void split() { cells_.empty() ? split(traces_) : split(cells_); }

 private:
  static constexpr std::size_t kPaletteSize = 64;

  struct Cell {
    std::uint16_t lane : 10;
    std::uint16_t entry : 6;
  };

  std::size_t entry_for(Trace trace) {
    if (trace.time == 0) return 0;
    trace.lane = 0;
    // Time only rises, so the search ends at the first that is older.
    for (std::size_t i = traces_.size() - 1; traces_[i].time == trace.time; --i) {
      if (std::bit_cast<std::uint64_t>(traces_[i]) == std::bit_cast<std::uint64_t>(trace)) return i;
    }
    traces_.push_back(trace);
    return traces_.size() - 1;
  }

  [[gnu::cold]] void drop_palette() {
    std::vector<Trace> whole(cells_.size());
    for (std::size_t i = 0; i < whole.size(); ++i) whole[i] = get(i);
    traces_ = std::move(whole);
    cells_ = std::vector<Cell>();
  }

  template <typename T>
  static void split(std::vector<T>& cells) {
    cells.resize(2 * cells.size());
    for (std::size_t i = cells.size(); i-- > 0;) cells[i] = cells[i / 2];
  }

  std::vector<Cell> cells_;
  std::vector<Trace> traces_;  ///< The palette; or with no cells, one for each.
};

/// A page has a cell for each word, or for each byte or two once something so small is touched. A
/// cell has a trace in each plane, and a plane takes memory only once the page needs it.
class ShadowPage {
 public:
  static constexpr std::size_t kBytes = 1024;
  enum Plane : std::uint8_t { kWrite, kRead, kOtherRead, kAtomic, kOtherAtomic, kPlanes };

  /// Splits the cells until these bytes are whole cells.
  void fit(std::size_t offset, std::size_t size) {
    while (((offset | size) & (cell_bytes() - 1)) != 0) {
      --shift_;
      for (TracePlane& plane : planes_) plane.split();
    }
  }
  [[nodiscard]] std::size_t cell_bytes() const { return std::size_t{1} << shift_; }

  [[nodiscard]] Trace get(std::size_t plane, std::size_t offset) const {
    return planes_[plane].get(offset >> shift_);
  }
  void set(std::size_t plane, std::size_t offset, Trace trace) {
    planes_[plane].set(offset >> shift_, kBytes >> shift_, trace);
  }

 private:
  std::uint8_t shift_ = 2;
  std::array<TracePlane, kPlanes> planes_;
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
