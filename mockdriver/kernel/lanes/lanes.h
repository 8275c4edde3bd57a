#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>

#include "mockdriver/kernel/program.h"
#include "mockdriver/kernel/sizes.h"

namespace mockdriver::kernel {

inline constexpr std::uint32_t kMaxLanes = kMaxGroupSize;
/// Masked loops work on this many lanes at a time, so registers hold a multiple of it.
inline constexpr std::uint32_t kChunkLanes = 32;

/// The lanes [begin, end).
struct Run {
  std::uint32_t begin = 0;
  std::uint32_t end = 0;

  [[nodiscard]] std::uint32_t size() const { return end - begin; }
};

/// A set of the work-items of a batch.
struct LaneMask {
  std::array<std::uint32_t, kMaxLanes / kChunkLanes> chunks = {};

  [[nodiscard]] bool has(std::uint32_t lane) const {
    return ((chunks[lane / kChunkLanes] >> (lane % kChunkLanes)) & 1) != 0;
  }
  [[nodiscard]] bool empty() const {
    std::uint32_t any = 0;
    for (const std::uint32_t chunk : chunks) any |= chunk;
    return any == 0;
  }
  /// The set must not be empty.
  [[nodiscard]] std::uint32_t first() const {
    std::uint32_t i = 0;
    while (chunks[i] == 0) ++i;
    return i * kChunkLanes + static_cast<std::uint32_t>(std::countr_zero(chunks[i]));
  }
  void add(Run run);
  void add(const LaneMask& other) {
    for (std::size_t i = 0; i < chunks.size(); ++i) chunks[i] |= other.chunks[i];
  }
  void remove(const LaneMask& other) {
    for (std::size_t i = 0; i < chunks.size(); ++i) chunks[i] &= ~other.chunks[i];
  }
  bool operator==(const LaneMask& other) const {
    std::uint32_t differing = 0;
    for (std::size_t i = 0; i < chunks.size(); ++i) differing |= chunks[i] ^ other.chunks[i];
    return differing == 0;
  }
};

/// The lanes that are running: as a mask, and on demand as runs of neighbours or as a list. Never
/// empty.
class ActiveLanes {
 public:
  struct Outline {
    Run bounds;  ///< From the first to the last.
    std::uint32_t count = 0;
    std::uint32_t run_count = 0;
  };

  void set(const LaneMask& mask);
  /// The first `count` lanes.
  void set(std::uint32_t count);

  [[nodiscard]] const LaneMask& mask() const { return mask_; }
  [[nodiscard]] std::uint32_t count() const { return outline_.count; }
  [[nodiscard]] std::uint32_t run_count() const { return outline_.run_count; }
  [[nodiscard]] std::uint32_t first() const { return outline_.bounds.begin; }
  [[nodiscard]] Run bounds() const { return outline_.bounds; }
  /// The whole chunks that hold the active lanes.
  [[nodiscard]] Run span() const {
    return {first() / kChunkLanes * kChunkLanes,
            static_cast<std::uint32_t>(round_up(outline_.bounds.end, kChunkLanes))};
  }
  [[nodiscard]] std::span<const Run> runs() const {
    if (run_count() == 1) return {&outline_.bounds, 1};
    if (!has_runs_) find_runs();
    return {runs_.data(), run_count()};
  }
  [[nodiscard]] std::span<const std::uint16_t> list() const {
    if (!has_list_) find_list();
    return {list_.data(), count()};
  }

  template <class Visit>
  [[gnu::always_inline]] void for_each(Visit visit) const {
    if (run_count() == 1) {
#pragma GCC unroll 4
      for (std::size_t lane = first(), end = bounds().end; lane < end; ++lane) visit(lane);
    } else {
#pragma GCC unroll 2
      for (const std::size_t lane : list()) visit(lane);
    }
  }

 private:
  void find_runs() const;
  void find_list() const;

  LaneMask mask_;
  Outline outline_;
  mutable bool has_runs_ = false;
  mutable bool has_list_ = false;
  mutable std::array<Run, kMaxLanes / 2> runs_;
  mutable std::array<std::uint16_t, kMaxLanes + 8> list_;  ///< It is filled eight at a time.
};

/// What a run of addresses looks like. Each field is zero when its property holds.
struct Survey {
  std::uint64_t outside = 0;  ///< Only the top bit counts.
  std::uint64_t not_consecutive = 0;
  std::uint64_t not_same = 0;
  std::uint64_t address_bits = 0;  ///< Those that any address has.
  std::uint32_t other_region = 0;
};

struct Expected {
  std::uint64_t begin = 0;        ///< The lowest address allowed to the first lane.
  std::uint64_t lane_stride = 0;  ///< How much higher that is for each further lane.
  std::uint64_t last_offset = 0;
  std::uint64_t size = 0;
  std::uint32_t region = 0;
};

/// The loops that divergence and memory checks need, built for the processor at hand.
struct LaneLoops {
  /// Copies the lanes of `mask` within `span`. Index 1 is for 64-bit lanes.
  std::array<void (*)(void* to, const void* from, const LaneMask& mask, Run span), 2> blend;
  /// Clears from `mask` the lanes that do not hold `value`.
  std::array<void (*)(const void* lanes, std::uint64_t value, LaneMask& mask, Run span), 2>
      keep_equal;
  std::array<void (*)(void* lanes, std::uint64_t value, std::size_t count), 2> fill;
  /// to[i] = base + steps[i] * scale
  void (*ramp)(std::uint64_t* to, std::uint64_t base, const std::uint32_t* steps,
               std::uint32_t scale, std::size_t count);
  ActiveLanes::Outline (*outline)(const LaneMask& mask);
  void (*survey)(const std::uint64_t* addresses, const std::uint32_t* regions, std::size_t count,
                 const Expected& expected, Survey& survey);
};

const LaneLoops& lane_loops();

}  // namespace mockdriver::kernel
