// Accesses that are out of bounds. An overrun rarely changes a kernel's other results on hardware,
// so it does not here: each byte outside reads as zero or is dropped, and each byte inside is real.

#include <algorithm>
#include <cstring>

#include "mockdriver/kernel/machine/machine.h"
#include "mockdriver/kernel/sizes.h"

namespace mockdriver::kernel {
namespace {

/// A work-item with so many bad accesses is looping over zeros that it will never leave.
constexpr std::uint64_t kMaxDiversionsOfItem = 1 << 16;

}  // namespace

void Machine::count_diversion(std::size_t size) {
  if (++diversions_ > kMaxDiversionsOfItem * batch_.lanes() || size > kMaxPrivateBytes) {
    throw Stopped();
  }
}

std::byte* Machine::nowhere(std::size_t size) {
  count_diversion(size);
  nowhere_.reserve(size);
  return static_cast<std::byte*>(std::memset(nowhere_.data(), 0, size));
}

core::Address Machine::divert(std::size_t lane, core::Address address, std::uint32_t region,
                              std::uint64_t size, core::AccessMode mode) {
  if (!fault_) note(lane, memory_.describe(address, region, size, lane, mode));
  if (memory_[region].space == Space::kNowhere) region = memory_.find(address);
  const Region bounds = memory_[region];
  const core::Address start = bounds.begin + lane * bounds.lane_stride;
  const core::Address begin = std::max(address, start);
  const core::Address end = std::min(address + size, start + bounds.size);
  if (begin >= end) return core::address_of(nowhere(size));

  // Such as a vector of four at the last pixel of three.
  count_diversion(size);
  const std::span inside(access(lane, begin, region, end - begin, mode), end - begin);
  Straddling& copy =
      straddling_.emplace_back(Straddling{std::vector<std::byte>(size), inside, begin - address});
  std::ranges::copy(inside, &copy.bytes[copy.offset]);
  if (mode == core::AccessMode::kRead) copy.inside = {};
  return core::address_of(copy.bytes.data());
}

void Machine::settle_straddling() {
  for (const Straddling& copy : straddling_) {
    std::copy_n(&copy.bytes[copy.offset], copy.inside.size(), copy.inside.begin());
  }
  straddling_.clear();
}

}  // namespace mockdriver::kernel
