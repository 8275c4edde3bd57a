// A kernel with collectives runs one work-group at a time, so a lane is a local linear id.

#include <algorithm>

#include "mockdriver/kernel/machine/machine.h"

namespace mockdriver::kernel {
namespace {

template <class T>
void reduce_lanes(Machine& machine, const Instruction& instruction) {
  const auto collective = unpack<Collective>(instruction.immediate);
  const std::uint32_t size = machine.unit_size(collective);
  const LaneMask& active = machine.active().mask();
  const T* const in = machine.lanes<T>(instruction.in[0]);
  const T identity = *machine.lanes<T>(instruction.in[1]);
  T* const out = machine.lanes<T>(instruction.out);
  for (std::uint32_t first = 0; first < machine.batch().lanes(); first += size) {
    const std::uint32_t end = std::min(first + size, machine.batch().lanes());
    T total = identity;
    bool started = false;
    for (std::uint32_t lane = first; lane < end; ++lane) {
      if (!active.has(lane)) continue;
      const T before = total;
      total = in[lane];
      if (started) instruction.lanes(&total, &before, in + lane, nullptr, 1, 0);
      started = true;
      out[lane] = collective.scan == Scan::kExclusive ? before : total;
    }
    for (std::uint32_t lane = first; collective.scan == Scan::kReduce && lane < end; ++lane) {
      if (active.has(lane)) out[lane] = total;
    }
  }
}

template <class T>
void shuffle_lanes(Machine& machine, const Instruction& instruction) {
  const std::uint32_t size = machine.unit_size(unpack<Collective>(instruction.immediate));
  const T* const in = machine.lanes<T>(instruction.in[0]);
  const auto* const indexes = machine.lanes<std::uint64_t>(instruction.in[1]);
  T* const out = machine.lanes<T>(instruction.out);
  // Intel's GPUs take an index past a sub-group's end modulo its size, and oneDNN counts on that.
  const bool wraps = unpack<Collective>(instruction.immediate).sub_group != 0;
  machine.active().for_each([&](std::size_t lane) {
    const std::uint64_t index = wraps ? indexes[lane] & (size - 1) : indexes[lane];
    const auto source = static_cast<std::uint32_t>(lane / size * size + index);
    // What an absent work-item holds is undefined, and must still be the same on every run.
    const bool is_present = index < size && machine.active().mask().has(source);
    out[lane] = is_present ? in[source] : 0;
  });
}

}  // namespace

std::uint32_t Machine::unit_size(Collective collective) const {
  if (collective.sub_group == 0) return batch_.lanes();
  return collective.cluster != 0 ? collective.cluster : batch_.sub_group_size();
}

void effects::reduce(Machine& machine, const Instruction& instruction) {
  (instruction.out.wide() ? reduce_lanes<std::uint64_t> : reduce_lanes<std::uint32_t>)(machine,
                                                                                       instruction);
}

void effects::shuffle(Machine& machine, const Instruction& instruction) {
  (instruction.out.wide() ? shuffle_lanes<std::uint64_t>
                          : shuffle_lanes<std::uint32_t>)(machine, instruction);
}

}  // namespace mockdriver::kernel
