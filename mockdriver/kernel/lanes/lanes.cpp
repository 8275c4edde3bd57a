#include "mockdriver/kernel/lanes/lanes.h"

#include <algorithm>
#include <utility>

#include "mockdriver/kernel/lanes/lane_function.h"

namespace mockdriver::kernel {
namespace {

template <class T>
constexpr std::array<T, kChunkLanes> kLaneBits = [] {
  std::array<T, kChunkLanes> bits = {};
  for (std::size_t i = 0; i < bits.size(); ++i) bits[i] = T{1} << i;
  return bits;
}();

template <class T>
[[gnu::always_inline]] inline void blend_lanes(void* __restrict to, const void* from,
                                               const LaneMask& mask, Run span) {
  for (std::size_t first = span.begin; first < span.end; first += kChunkLanes) {
    const T bits = mask.chunks[first / kChunkLanes];
    if (bits == 0) continue;
    T* const target = static_cast<T*>(to) + first;
    const T* const source = static_cast<const T*>(from) + first;
    for (std::size_t i = 0; i < kChunkLanes; ++i) {
      const T keep = (bits & kLaneBits<T>[i]) == 0 ? ~T{0} : 0;
      target[i] = (target[i] & keep) | (source[i] & ~keep);
    }
  }
}

template <class T>
[[gnu::always_inline]] inline void keep_equal_lanes(const void* lanes, std::uint64_t value,
                                                    LaneMask& mask, Run span) {
  for (std::size_t first = span.begin; first < span.end; first += kChunkLanes) {
    const T* const chunk = static_cast<const T*>(lanes) + first;
    T bits = 0;
    for (std::size_t i = 0; i < kChunkLanes; ++i) {
      bits |= kLaneBits<T>[i] & (chunk[i] == static_cast<T>(value) ? ~T{0} : 0);
    }
    mask.chunks[first / kChunkLanes] &= static_cast<std::uint32_t>(bits);
  }
}

template <class T>
[[gnu::always_inline]] inline void fill_lanes(void* lanes, std::uint64_t value, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) static_cast<T*>(lanes)[i] = static_cast<T>(value);
}

[[gnu::always_inline]] inline void ramp_lanes(std::uint64_t* __restrict to, std::uint64_t base,
                                              const std::uint32_t* steps, std::uint32_t scale,
                                              std::size_t count) {
  for (std::size_t i = 0; i < count; ++i)
    to[i] = base + static_cast<std::uint32_t>(steps[i] * scale);
}

[[gnu::always_inline]] inline ActiveLanes::Outline outline_of(const LaneMask& mask) {
  ActiveLanes::Outline outline;
  std::uint64_t carry = 0;
  for (std::uint32_t i = 0; i < mask.chunks.size(); i += 2) {
    const std::uint64_t bits = mask.chunks[i] | std::uint64_t{mask.chunks[i + 1]} << kChunkLanes;
    const std::uint64_t starts = bits & ~(bits << 1U | std::exchange(carry, bits >> 63U));
    if (bits == 0) continue;
    if (outline.count == 0)
      outline.bounds.begin = i * kChunkLanes + static_cast<std::uint32_t>(std::countr_zero(bits));
    outline.bounds.end = (i + 2) * kChunkLanes - static_cast<std::uint32_t>(std::countl_zero(bits));
    outline.count += static_cast<std::uint32_t>(std::popcount(bits));
    outline.run_count += static_cast<std::uint32_t>(std::popcount(starts));
  }
  return outline;
}

struct SetBits {
  std::array<std::uint16_t, 8> places = {};
  std::uint32_t count = 0;
};
constexpr std::array<SetBits, 256> kSetBits = [] {
  std::array<SetBits, 256> table = {};
  for (std::size_t byte = 0; byte < table.size(); ++byte) {
    for (std::uint16_t bit = 0; bit < 8; ++bit) {
      if (((byte >> bit) & 1) != 0) table[byte].places[table[byte].count++] = bit;
    }
  }
  return table;
}();

[[gnu::always_inline]] inline void survey_lanes(const std::uint64_t* addresses,
                                                const std::uint32_t* regions, std::size_t count,
                                                const Expected& expected, Survey& survey) {
  Survey found = survey;
  const Expected want = expected;
  const std::uint64_t first = addresses[0];
  std::uint64_t begin = want.begin;
  std::uint64_t next = first;
  for (std::size_t i = 0; i < count; ++i, begin += want.lane_stride, next += want.size) {
    const std::uint64_t offset = addresses[i] - begin;
    found.outside |= offset | (want.last_offset - offset);
    found.not_consecutive |= addresses[i] ^ next;
    found.not_same |= addresses[i] ^ first;
    found.address_bits |= addresses[i];
    found.other_region |= regions[i] ^ want.region;
  }
  survey = found;
}

}  // namespace

const LaneLoops& lane_loops() {
  using Narrow = std::uint32_t;
  using Wide = std::uint64_t;
  static const LaneLoops kLoops = {
      {Built<blend_lanes<Narrow>>::best(), Built<blend_lanes<Wide>>::best()},
      {Built<keep_equal_lanes<Narrow>>::best(), Built<keep_equal_lanes<Wide>>::best()},
      {Built<fill_lanes<Narrow>>::best(), Built<fill_lanes<Wide>>::best()},
      Built<ramp_lanes>::best(),
      Built<outline_of>::best(),
      Built<survey_lanes>::best()};
  return kLoops;
}

void LaneMask::add(Run run) {
  for (std::uint32_t lane = run.begin; lane < run.end;) {
    const std::uint32_t bit = lane % kChunkLanes;
    const std::uint32_t count = std::min(kChunkLanes - bit, run.end - lane);
    chunks[lane / kChunkLanes] |= static_cast<std::uint32_t>(low_bits(count) << bit);
    lane += count;
  }
}

void ActiveLanes::set(std::uint32_t count) {
  mask_ = {};
  outline_ = {{0, count}, count, 1};
  mask_.add(outline_.bounds);
  has_list_ = false;
}

void ActiveLanes::set(const LaneMask& mask) {
  mask_ = mask;
  outline_ = lane_loops().outline(mask);
  has_runs_ = has_list_ = false;
}

void ActiveLanes::find_runs() const {
  Run* run = runs_.data();
  std::uint32_t inside = 0;
  for (std::uint32_t first = span().begin; first < span().end; first += kChunkLanes) {
    const std::uint32_t chunk = mask_.chunks[first / kChunkLanes];
    for (std::uint32_t changes = chunk ^ (chunk << 1 | inside); changes != 0;
         changes &= changes - 1) {
      const std::uint32_t lane = first + static_cast<std::uint32_t>(std::countr_zero(changes));
      (inside == 0 ? run->begin : run++->end) = lane;
      inside ^= 1;
    }
  }
  if (inside != 0) run->end = span().end;
  has_runs_ = true;
}

void ActiveLanes::find_list() const {
  std::uint16_t* next = list_.data();
  for (std::uint32_t first = span().begin, end = span().end; first < end; first += 8) {
    const SetBits& bits =
        kSetBits[(mask_.chunks[first / kChunkLanes] >> (first % kChunkLanes)) & 0xff];
    std::array<std::uint16_t, 8> lanes = bits.places;
    for (std::uint16_t& lane : lanes) lane = static_cast<std::uint16_t>(lane + first);
    std::ranges::copy(lanes, next);
    next += bits.count;
  }
  has_list_ = true;
}

}  // namespace mockdriver::kernel
