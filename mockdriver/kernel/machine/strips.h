#pragma once

#include "mockdriver/kernel/machine/effects.h"
#include "mockdriver/kernel/machine/memory_map.h"
#include "mockdriver/kernel/machine/registers.h"

namespace mockdriver::kernel {

/// The short way for an access whose address has a Shape. Its lanes fall into strips, along which
/// the address rises by one step, so a strip is in bounds if its two ends are.
class Strips {
 public:
  /// Does the work of effects::check. False, and empty, if that is needed after all; as it is for
  /// anything that it would report.
  bool check(const Instruction& instruction, const Registers& registers, const ActiveLanes& active,
             MemoryMap& memory);

  [[nodiscard]] bool empty() const { return kind_ == Kind::kNone; }
  /// All lanes have one address.
  [[nodiscard]] bool is_uniform() const { return kind_ == Kind::kUniform; }

  [[nodiscard]] std::uint64_t load_one(Field field) const;
  void load(Field field, std::byte* lanes, const ActiveLanes& active) const;
  void store(Field field, const std::byte* lanes, const ActiveLanes& active) const;

  /// Calls `visit(first lane, lanes, first address)` for each.
  template <class Visit>
  [[gnu::always_inline]] void for_each(const Visit& visit) const {
    if (kind_ != Kind::kBox) {
      for (const Strip& strip : std::span(strips_.data(), count_))
        visit(strip.lanes.begin, strip.lanes.size(), strip.address);
      return;
    }
    const std::uint32_t length = shape_.row_length(layout_);
    for_each_row(shape_, layout_,
                 [&](std::uint32_t lane, core::Address address)
                     __attribute__((always_inline)) { visit(lane, length, address); });
  }
  [[nodiscard]] std::uint64_t step() const { return shape_.step[0]; }

 private:
  enum class Kind : std::uint8_t {
    kNone,
    kUniform,
    kListed,
    kWithGaps,  ///< There is one strip, and only some of its lanes are active.
    kBox,       ///< All lanes are active, and the strips are the shape's rows.
  };
  struct Strip {
    Run lanes;
    core::Address address = 0;  ///< Of its first lane.
  };
  static constexpr std::size_t kMostStrips = 256;

  Kind cut(const ActiveLanes& active);
  /// The greatest offset that a lane has in the region; one before it counts as huge.
  [[nodiscard]] std::uint64_t furthest_in(const Region& region) const;
  void record(Footprint& footprint, const ActiveLanes& active, std::size_t size) const;
  void record_box(Footprint& footprint, std::size_t size) const;

  Kind kind_ = Kind::kNone;
  Shape shape_;
  Layout layout_ = {};
  std::array<Strip, kMostStrips> strips_;
  std::size_t count_ = 0;
};

}  // namespace mockdriver::kernel
