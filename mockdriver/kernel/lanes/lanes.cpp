#include "mockdriver/kernel/lanes/lanes.h"

#include <algorithm>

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

template <auto kLoop>
struct Built;

template <class... Parameters, void (*kLoop)(Parameters...)>
struct Built<kLoop> {
  static void portable(Parameters... arguments) { kLoop(arguments...); }
  MOCKDRIVER_WIDE_VECTORS static void wide(Parameters... arguments) { kLoop(arguments...); }
  static auto best() { return has_wide_vectors() ? wide : portable; }
};

}  // namespace

const LaneLoops& lane_loops() {
  using Narrow = std::uint32_t;
  using Wide = std::uint64_t;
  static const LaneLoops kLoops = {
      {Built<blend_lanes<Narrow>>::best(), Built<blend_lanes<Wide>>::best()},
      {Built<keep_equal_lanes<Narrow>>::best(), Built<keep_equal_lanes<Wide>>::best()},
      {Built<fill_lanes<Narrow>>::best(), Built<fill_lanes<Wide>>::best()},
      Built<ramp_lanes>::best(),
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
  runs_[0] = {0, count};
  mask_.add(runs_[0]);
  run_count_ = 1;
  count_ = count;
}

void ActiveLanes::set(const LaneMask& mask) {
  mask_ = mask;
  std::uint32_t runs = 0;
  std::uint32_t count = 0;
  std::uint32_t inside = 0;
  const auto cross = [&](std::uint32_t lane) {
    if (inside == 0) {
      runs_[runs].begin = lane;
    } else {
      runs_[runs].end = lane;
      count += runs_[runs++].size();
    }
    inside ^= 1;
  };
  for (std::uint32_t i = 0; i < mask.chunks.size(); ++i) {
    const std::uint32_t chunk = mask.chunks[i];
    for (std::uint32_t changes = chunk ^ (chunk << 1 | inside); changes != 0;
         changes &= changes - 1) {
      cross(i * kChunkLanes + static_cast<std::uint32_t>(std::countr_zero(changes)));
    }
  }
  if (inside != 0) cross(kMaxLanes);
  run_count_ = runs;
  count_ = count;
}

}  // namespace mockdriver::kernel
