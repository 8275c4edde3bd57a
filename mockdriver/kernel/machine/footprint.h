#pragma once

#include <bit>

#include "mockdriver/core/byte_set.h"
#include "mockdriver/kernel/lanes/lanes.h"
#include "mockdriver/kernel/machine/snapshot.h"

namespace mockdriver::kernel {

/// The bytes of one region that a launch touches in one way. Each is added before it is touched.
class Footprint {
 public:
  /// It must be empty. An image's region has no size. A `snapshot` gets each page before the first
  /// of its bytes is added.
  void begin(core::Range region, Snapshot* snapshot) {
    bytes_.start_at(region.begin);
    first_page_ = region.begin / Snapshot::kPageBytes;
    unkept_pages_ =
        region.size() == 0 ? SIZE_MAX : (region.end - 1) / Snapshot::kPageBytes - first_page_ + 1;
    snapshot_ = snapshot;
    is_kept_.clear();
  }

  void add(core::Range range) {
    if (snapshot_) keep(range);
    bytes_.add(range);
  }
  /// The step may be negative.
  void add_rows(core::Address first, std::size_t size, std::uint64_t step, std::size_t count) {
    if (static_cast<std::int64_t>(step) < 0) {
      first += step * (count - 1);
      step = 0 - step;
    }
    if (step <= size) return add({first, first + (count - 1) * step + size});
    if (snapshot_ && step <= Snapshot::kPageBytes) keep({first, first + (count - 1) * step + size});
    for (std::size_t i = 0; snapshot_ && step > Snapshot::kPageBytes && i < count; ++i) {
      keep({first + i * step, first + i * step + size});
    }
    bytes_.add_rows(first, size, step, count);
  }
  /// `for_each(visit)` gives `count` addresses, and `address_bits` has the low bits that any has.
  template <class ForEach>
  [[gnu::always_inline]] void add_each(std::size_t count, std::size_t size,
                                       std::uint64_t address_bits, const ForEach& for_each) {
    if (count <= core::ByteSet::kMostStretches || size > 64 || !std::has_single_bit(size) ||
        (address_bits & (size - 1)) != 0) {
      return for_each([&](core::Address address) { add({address, address + size}); });
    }
    if (snapshot_ && unkept_pages_ != 0)
      for_each([&](core::Address address) { keep_page(address / Snapshot::kPageBytes); });
    bytes_.add_aligned(size, for_each);
  }
  template <class AddressOf>
  [[gnu::always_inline]] void add_each(const ActiveLanes& lanes, std::size_t size,
                                       std::uint64_t address_bits, AddressOf address_of) {
    add_each(lanes.count(), size, address_bits,
             [&](const auto& visit) __attribute__((always_inline)) {
               lanes.for_each([&](std::size_t lane)
                                  __attribute__((always_inline)) { visit(address_of(lane)); });
             });
  }

  core::ByteSet& bytes() { return bytes_; }

 private:
  void keep(core::Range range) {
    for (std::size_t page = range.begin / Snapshot::kPageBytes;
         page * Snapshot::kPageBytes < range.end; ++page)
      keep_page(page);
  }
  [[gnu::always_inline]] void keep_page(std::size_t page) {
    const std::size_t index = page - first_page_;
    if (index >= is_kept_.size() || is_kept_[index] == 0) keep_new_page(index);
  }
  [[gnu::noinline]] void keep_new_page(std::size_t index) {
    if (index >= is_kept_.size()) is_kept_.resize(index + 1);
    snapshot_->keep((first_page_ + index) * Snapshot::kPageBytes);
    is_kept_[index] = 1;
    --unkept_pages_;
  }

  core::ByteSet bytes_;
  Snapshot* snapshot_ = nullptr;
  std::size_t first_page_ = 0;
  std::size_t unkept_pages_ = 0;
  std::vector<std::uint8_t> is_kept_;
};

}  // namespace mockdriver::kernel
