#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstring>

#include "mockdriver/kernel/lanes/half.h"
#include "mockdriver/kernel/machine/machine.h"
#include "mockdriver/kernel/machine/transfer.h"

namespace mockdriver::kernel {
namespace {

using core::AccessMode;
using Pattern = Machine::Pattern;

std::byte* bytes_at(core::Address address) { return reinterpret_cast<std::byte*>(address); }

Survey survey_of(const Machine& machine, const std::uint64_t* addresses,
                 const std::uint32_t* regions, const Expected& expected) {
  const ActiveLanes& active = machine.active();
  const std::uint32_t first = active.first();
  Survey survey{.address_bits = addresses[first]};
  if (active.run_count() > 1) {
    survey.not_consecutive = survey.not_same = 1;
    for (const std::size_t lane : active.list()) {
      const std::uint64_t offset = addresses[lane] - expected.begin - lane * expected.lane_stride;
      survey.outside |= offset | (expected.last_offset - offset);
      survey.address_bits |= addresses[lane];
      survey.other_region |= regions[lane] ^ expected.region;
    }
  } else if (active.count() > 1) {
    Expected from_first = expected;
    from_first.begin += first * expected.lane_stride;
    machine.loops().survey(addresses + first, regions + first, active.count(), from_first, survey);
  }
  return survey;
}

/// The usual case: every lane stays inside the one region.
bool check_together(Machine& machine, const std::uint64_t* addresses, const std::uint32_t* regions,
                    CheckedAccess access, std::uint64_t& address_bits) {
  MemoryMap& memory = machine.memory();
  const ActiveLanes& active = machine.active();
  const std::uint32_t first = active.first();
  const bool is_known = memory[regions[first]].space != Space::kNowhere;
  Region& region = memory[is_known ? regions[first] : memory.find(addresses[first])];
  if (!region.holds(addresses[first], access.size, first)) return false;

  const Survey survey = survey_of(
      machine, addresses, regions,
      {region.begin, region.lane_stride, region.size - access.size, access.size, regions[first]});
  if (survey.outside >> 63 != 0 || survey.other_region != 0) return false;
  address_bits = survey.address_bits;
  if (survey.not_consecutive == 0) machine.pattern = Pattern::kConsecutive;
  if (survey.not_consecutive != 0 && survey.not_same == 0) machine.pattern = Pattern::kSame;
  Footprint* const footprint = memory.touched(region, access.mode);
  if (footprint == nullptr) return true;
  if (machine.pattern == Pattern::kScattered) {
    footprint->add_each(active, access.size, address_bits,
                        [=](std::size_t lane) { return addresses[lane]; });
  } else {
    footprint->add({addresses[first], addresses[active.bounds().end - 1] + access.size});
  }
  return true;
}

/// Whether the lanes and the memory are the same bytes in the same order.
template <class Move>
bool is_one_block(const Machine& machine) {
  return Move::kBytes == sizeof(typename Move::Lane) && machine.checked_size == Move::kBytes &&
         machine.pattern == Pattern::kConsecutive;
}

template <class Move>
void load_lanes(Machine& machine, const Instruction& instruction, Field field) {
  const auto* const addresses = machine.checked;
  auto* const out = machine.lanes<typename Move::Lane>(instruction.out);
  const Run run = machine.active().bounds();
  if (is_one_block<Move>(machine)) {
    std::memcpy(out + run.begin, bytes_at(addresses[run.begin]), run.size() * Move::kBytes);
  } else if (machine.pattern == Pattern::kSame) {
    const auto value = Move::read(addresses[run.begin] + field.offset, field.size);
    machine.loops().fill[sizeof value == 8](out + run.begin, value, run.size());
  } else {
    machine.active().for_each([=](std::size_t lane) {
      out[lane] = Move::read(addresses[lane] + field.offset, field.size);
    });
  }
}

template <class Move>
void store_lanes(Machine& machine, const Instruction& instruction, Field field) {
  const auto* const addresses = machine.checked;
  const auto* const values = machine.lanes<typename Move::Lane>(instruction.in[1]);
  const Run run = machine.active().bounds();
  if (is_one_block<Move>(machine)) {
    std::memcpy(bytes_at(addresses[run.begin]), values + run.begin, run.size() * Move::kBytes);
  } else {
    machine.active().for_each([=](std::size_t lane) {
      Move::write(addresses[lane] + field.offset, values[lane], field.size);
    });
  }
}

template <class T>
T combine_floats(AtomicOp op, T old, T given) {
  const auto combine = [op](auto a, auto b) {
    return op == AtomicOp::kFAdd   ? a + b
           : op == AtomicOp::kFMin ? std::fmin(a, b)
                                   : std::fmax(a, b);
  };
  if constexpr (sizeof(T) < 4) {
    return static_cast<T>(to_half(combine(half_to_float(old), half_to_float(given))));
  } else {
    using Float = std::conditional_t<sizeof(T) == 4, float, double>;
    return std::bit_cast<T>(combine(std::bit_cast<Float>(old), std::bit_cast<Float>(given)));
  }
}

template <class T>
[[gnu::always_inline]] inline T updated(AtomicOp op, T old, T given, T comparator) {
  using Signed = std::make_signed_t<T>;
  // clang-format off
  switch (op) {
    case AtomicOp::kLoad: return old;
    case AtomicOp::kExchange: return given;
    case AtomicOp::kCompareExchange: return old == comparator ? given : old;
    case AtomicOp::kAdd: return static_cast<T>(old + given);
    case AtomicOp::kSub: return static_cast<T>(old - given);
    case AtomicOp::kSMin: return static_cast<Signed>(given) < static_cast<Signed>(old) ? given : old;
    case AtomicOp::kSMax: return static_cast<Signed>(given) > static_cast<Signed>(old) ? given : old;
    case AtomicOp::kUMin: return std::min(old, given);
    case AtomicOp::kUMax: return std::max(old, given);
    case AtomicOp::kAnd: return old & given;
    case AtomicOp::kOr: return old | given;
    case AtomicOp::kXor: return old ^ given;
    default: return combine_floats(op, old, given);
  }
  // clang-format on
}

template <class T>
void apply_atomic(Machine& machine, const Instruction& instruction, Atomic atomic) {
  using Lane = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;
  const auto* const addresses = machine.checked;
  const Lane* const given = machine.lanes<Lane>(instruction.in[1]);
  const Lane* const comparators = machine.lanes<Lane>(instruction.in[2]);
  Lane* const out = machine.lanes<Lane>(instruction.out);
  bool changed = false;
  machine.active().for_each([&](std::size_t lane) {
    const auto update = [&](T old) {
      return updated<T>(atomic.op, old, static_cast<T>(given[lane]),
                        static_cast<T>(comparators[lane]));
    };
    T old = 0;
    T next = 0;
    if (atomic.with_host != 0 && addresses[lane] % sizeof(T) == 0) {
      const std::atomic_ref<T> shared(*reinterpret_cast<T*>(addresses[lane]));
      old = shared.load();
      do {
        next = update(old);
      } while (next != old && !shared.compare_exchange_weak(old, next));
    } else {
      std::memcpy(&old, bytes_at(addresses[lane]), sizeof old);
      next = update(old);
      if (next != old) std::memcpy(bytes_at(addresses[lane]), &next, sizeof next);
    }
    changed |= next != old;
    out[lane] = old;
  });
  machine.poll(changed);
  machine.may_signal_host |= atomic.with_host != 0;
}

void copy_bytes(Machine& machine, const Instruction& instruction, std::size_t lane,
                std::uint64_t to_offset, std::uint64_t from_offset) {
  const auto& in = machine.staged;
  const std::uint64_t size = in[4][lane];
  if (size == 0) return;
  const core::Address to = in[0][lane] + to_offset;
  const core::Address from = in[2][lane] + from_offset;
  const auto region = [&](std::size_t index) {
    return static_cast<std::uint32_t>(in[index][lane]);
  };
  machine.settle_diversions();
  const std::byte* const source = machine.access(lane, from, region(3), size, AccessMode::kRead);
  std::byte* const target = machine.access(lane, to, region(1), size, AccessMode::kWrite);
  if (machine.races() != nullptr) {
    machine.touch(instruction, lane, core::Range::of(source, size), Touch::kRead);
    machine.touch(instruction, lane, core::Range::of(target, size), Touch::kWrite, source);
  }
  if (UndefinedValues* const undefined = machine.undefined()) {
    undefined->copy(instruction, lane, core::address_of(target), core::Range::of(source, size));
  }
  std::memmove(target, source, size);
  machine.memory().copy_remembered(core::address_of(target), core::address_of(source), size);
  machine.settle_diversions();
}

/// Stores each lane's value in turn, so that the next lane can be compared with it.
void watch_store(Machine& machine, const Instruction& instruction, Field field) {
  const Operand values = instruction.in[1];
  machine.active().for_each([&](std::size_t lane) {
    const core::Address address = machine.checked[lane] + field.offset;
    const std::byte* const value = machine.lanes(values) + lane * values.lane_bytes();
    machine.touch(instruction, lane, {address, address + field.size}, Touch::kWrite, value);
    std::memcpy(bytes_at(address), value, field.size);
  });
}

}  // namespace

std::byte* Machine::access(std::size_t lane, core::Address address, std::uint32_t region,
                           std::uint64_t size, AccessMode mode) {
  const std::uint32_t admitted = memory_.admit(address, region, size, lane);
  if (admitted == kUnknownRegion) {
    return bytes_at(divert(lane, address, region, size, mode));
  }
  if (Footprint* const footprint = memory_.touched(memory_[admitted], mode))
    footprint->add({address, address + size});
  return bytes_at(address);
}

void effects::stage(Machine& machine, const Instruction& instruction) {
  machine.staged.push_back({machine.lanes(instruction.in[0]), instruction.in[0].wide(),
                            unpack<Staging>(instruction.immediate)});
}

void effects::take(Machine& machine, const Instruction& instruction) {
  auto* const out = machine.lanes<std::uint32_t>(instruction.out);
  const auto& result = machine.results[instruction.immediate];
  const Run run = machine.active().bounds();
  if (machine.active().run_count() == 1)
    return void(std::copy_n(&result[run.begin], run.size(), out + run.begin));
  machine.active().for_each([&](std::size_t lane) { out[lane] = result[lane]; });
}

void effects::check(Machine& machine, const Instruction& instruction) {
  const auto access = unpack<CheckedAccess>(instruction.immediate);
  const auto* const addresses = machine.lanes<std::uint64_t>(instruction.in[0]);
  const auto* const regions = machine.lanes<std::uint32_t>(instruction.in[1]);
  if (access.polls != 0) {
    machine.poll(false);
    machine.may_signal_host |=
        machine.memory().space_at(addresses[machine.active().first()]) == Space::kGlobal;
  }
  machine.checked_size = access.size;
  machine.pattern = Pattern::kScattered;
  machine.checked = addresses;
  if (std::uint64_t bits = 0; check_together(machine, addresses, regions, access, bits)) {
    if ((bits & access.alignment_mask) != 0) machine.check_alignment(instruction);
    return;
  }
  machine.checked = machine.diverted.data();
  machine.active().for_each([&](std::size_t lane) {
    const core::Address address = addresses[lane];
    const std::uint32_t region = machine.memory().admit(address, regions[lane], access.size, lane);
    machine.diverted[lane] =
        region == kUnknownRegion
            ? machine.divert(lane, address, regions[lane], access.size, access.mode)
            : core::address_of(machine.access(lane, address, region, access.size, access.mode));
  });
  machine.check_alignment(instruction);
}

void Machine::check_alignment(const Instruction& instruction) {
  const auto access = unpack<CheckedAccess>(instruction.immediate);
  active_.for_each([&](std::size_t lane) {
    const core::Address address = checked[lane];
    if (fault_ || (address & access.alignment_mask) == 0) return;
    const std::uint32_t number = lanes<std::uint32_t>(instruction.in[1])[lane];
    // A driver would copy a buffer that lies askew in the program's own memory.
    const Region& region = memory_[number];
    const bool is_buffer = region.space == Space::kGlobal && !region.is_inferred;
    const auto breaks = [&](std::uint64_t mask) {
      return (address & mask) != 0 && (!is_buffer || ((address - region.begin) & mask) != 0);
    };
    const bool of_scalar = breaks(access.scalar_mask);
    if (!breaks(access.alignment_mask) ||
        (misalignment_ && (misalignment_->of_scalar || !of_scalar)))
      return;
    misalignment_ = {batch_.global_id(lane),
                     source_of(users_line(instruction.line, lane)),
                     memory_.place_of(address, number),
                     access.mode,
                     (of_scalar ? access.scalar_mask : access.alignment_mask) + 1U,
                     of_scalar};
  });
}

void effects::load(Machine& machine, const Instruction& instruction) {
  const auto field = unpack<Field>(instruction.immediate);
  if (machine.races() != nullptr) [[unlikely]] {
    machine.watch_load(instruction, field);
  }
  with_transfer(field.size,
                [&]<class Move>(Move) { load_lanes<Move>(machine, instruction, field); });
}

void effects::store(Machine& machine, const Instruction& instruction) {
  const auto field = unpack<Field>(instruction.immediate);
  if (machine.races() != nullptr) [[unlikely]] {
    return watch_store(machine, instruction, field);
  }
  with_transfer(field.size,
                [&]<class Move>(Move) { store_lanes<Move>(machine, instruction, field); });
}

void effects::load_region(Machine& machine, const Instruction& instruction) {
  const std::uint32_t offset = unpack<Field>(instruction.immediate).offset;
  const auto* const places = machine.lanes<std::uint64_t>(instruction.in[0]);
  const auto* const pointers = machine.lanes<std::uint64_t>(instruction.in[1]);
  auto* const out = machine.lanes<std::uint32_t>(instruction.out);
  machine.active().for_each([&](std::size_t lane) {
    out[lane] = machine.memory().recall(places[lane] + offset, pointers[lane], lane);
  });
}

void effects::store_region(Machine& machine, const Instruction& instruction) {
  const std::uint32_t offset = unpack<Field>(instruction.immediate).offset;
  const auto* const places = machine.lanes<std::uint64_t>(instruction.in[0]);
  const auto* const pointers = machine.lanes<std::uint64_t>(instruction.in[1]);
  const auto* const regions = machine.lanes<std::uint32_t>(instruction.in[2]);
  machine.active().for_each([&](std::size_t lane) {
    machine.memory().remember(places[lane] + offset, pointers[lane], regions[lane]);
  });
}

void effects::atomic(Machine& machine, const Instruction& instruction) {
  const auto atomic = unpack<Atomic>(instruction.immediate);
  if (atomic.size == 4) return apply_atomic<std::uint32_t>(machine, instruction, atomic);
  if (atomic.size == 8) return apply_atomic<std::uint64_t>(machine, instruction, atomic);
  if (atomic.size == 2) return apply_atomic<std::uint16_t>(machine, instruction, atomic);
  apply_atomic<std::uint8_t>(machine, instruction, atomic);
}

void effects::space_of(Machine& machine, const Instruction& instruction) {
  const auto* const addresses = machine.lanes<std::uint64_t>(instruction.in[0]);
  const auto* const regions = machine.lanes<std::uint32_t>(instruction.in[1]);
  auto* const out = machine.lanes<std::uint32_t>(instruction.out);
  MemoryMap& memory = machine.memory();
  machine.active().for_each([&](std::size_t lane) {
    Space space = memory[regions[lane]].space;
    if (space == Space::kNowhere) space = memory[memory.find(addresses[lane])].space;
    if (space != Space::kPrivate && space != Space::kLocal) space = Space::kGlobal;
    out[lane] = static_cast<std::uint32_t>(space);
  });
}

void effects::copy(Machine& machine, const Instruction& instruction) {
  machine.active().for_each(
      [&](std::size_t lane) { copy_bytes(machine, instruction, lane, 0, 0); });
  machine.staged.clear();
}

void effects::group_copy(Machine& machine, const Instruction& instruction) {
  const std::size_t lane = machine.active().first();
  const auto& in = machine.staged;
  const std::uint64_t size = in[4][lane];
  const std::uint64_t count = size == 0 ? 0 : in[5][lane];
  for (std::uint64_t i = 0; i < count; ++i) {
    copy_bytes(machine, instruction, lane, i * size * in[6][lane], i * size * in[7][lane]);
  }
  machine.staged.clear();
}

}  // namespace mockdriver::kernel
