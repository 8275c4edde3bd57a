#include "mockdriver/kernel/checks/undefined_values.h"

#include <algorithm>
#include <cstring>

#include "mockdriver/kernel/checks/undefined_bits.h"
#include "mockdriver/kernel/machine/machine.h"

namespace mockdriver::kernel {
namespace {

constexpr std::size_t kMostUndefinedUses = 4;
constexpr core::Address kOriginBytes = 4;
constexpr std::uint64_t kByteBits = 0xff;

core::Range field_at(core::Address address, Field field) {
  return {address + field.offset, address + field.offset + field.size};
}

/// Calls `visit(lanes, bytes)` for the active lanes, in as few stretches of bytes as it can.
template <typename Visit>
void for_each_stretch(const Machine& machine, Field field, const Visit& visit) {
  const bool is_dense =
      machine.pattern == Machine::Pattern::kConsecutive && machine.checked_size == field.size;
  for (const Run run : machine.active().runs()) {
    if (is_dense || machine.pattern == Machine::Pattern::kSame) {
      visit(run, core::Range{machine.checked[run.begin] + field.offset,
                             field_at(machine.checked[run.end - 1], field).end});
      continue;
    }
    for (std::uint32_t lane = run.begin; lane < run.end; ++lane) {
      visit(Run{lane, lane + 1}, field_at(machine.checked[lane], field));
    }
  }
}

}  // namespace

UndefinedValues::UndefinedValues(Machine& machine, const Executable& executable,
                                 UndefinedMemory& global)
    : machine_(machine),
      global_(global),
      registers_(executable.slot_count),
      private_(machine.memory().private_bytes()),
      local_(machine.memory().local_bytes()) {
  for (const Executable::Preset& preset : executable.undefined) {
    for (std::size_t lane = 0; lane < machine.width(); ++lane) {
      put(preset.slot, lane, {.bits = low_bits(preset.value)});
    }
  }
}

void UndefinedValues::begin_batch() {
  std::ranges::fill(private_, State::kFresh);
  std::ranges::fill(local_, State::kFresh);
}

UndefinedValues::Taint UndefinedValues::get(Operand operand, std::size_t lane) const {
  const Register& held = registers_[operand.index()];
  return held.any && held.lanes.has(static_cast<std::uint32_t>(lane)) ? held.taints[lane] : Taint();
}

/// The lane must have been cleared.
void UndefinedValues::put(Operand operand, std::size_t lane, const Taint& taint) {
  if (taint.bits == 0) return;
  Register& held = registers_[operand.index()];
  held.taints.resize(machine_.width());
  held.any = true;
  held.lanes.chunks[lane / kChunkLanes] |= 1U << (lane % kChunkLanes);
  held.taints[lane] = taint;
}

void UndefinedValues::clear(Operand operand, const LaneMask& lanes) {
  Register& held = registers_[operand.index()];
  if (!held.any) return;
  held.lanes.remove(lanes);
  held.any = !held.lanes.empty();
}

std::uint64_t UndefinedValues::value_of(Operand operand, std::size_t lane) const {
  return Machine::Staged{machine_.lanes(operand), operand.wide()}[lane];
}

UndefinedValues::State* UndefinedValues::states_at(core::Address address) {
  const MemoryMap& memory = machine_.memory();
  if (address - memory.local_base() < local_.size()) return &local_[address - memory.local_base()];
  const core::Address offset = address - memory.private_base();
  return offset < private_.size() ? &private_[offset] : nullptr;
}

UndefinedValues::Taint UndefinedValues::read(core::Range range, std::uint32_t region) {
  const State* const states = states_at(range.begin);
  const ByteMask global = states == nullptr ? global_.undefined(range) : 0;
  Taint taint;
  if (states == nullptr && global == 0) return taint;
  for (std::size_t i = range.size(); i-- > 0;) {
    const State state = states != nullptr ? states[i] : static_cast<State>((global >> i) & 1);
    if (state == State::kDefined) continue;
    taint.bits |= kByteBits << (8 * i);
    taint.computed |= state == State::kComputed;
    taint.origin = state == State::kFresh ? Origin{range.begin + i, region}
                                          : stored_origins_[(range.begin + i) / kOriginBytes];
  }
  return taint;
}

void UndefinedValues::write(core::Range range, const Taint& taint, std::uint32_t line,
                            std::size_t lane) {
  ByteMask undefined = 0;
  for (std::size_t i = 0; taint.bits != 0 && i < range.size(); ++i) {
    // A byte in which a bit-field has been set counts as written.
    const std::uint64_t bits = (taint.bits >> (8 * i)) & kByteBits;
    if (taint.computed ? bits != 0 : bits == kByteBits) undefined |= 1U << i;
  }
  State* const states = states_at(range.begin);
  if (states == nullptr) {
    if (undefined != 0 && taint.computed &&
        machine_.memory().space_at(range.begin) == Space::kGlobal) {
      note(UndefinedUse::Kind::kResult, line, lane, taint.origin);
    }
    // What has been reported is not reported again by the next kernel.
    return global_.set(range, taint.computed ? 0 : undefined);
  }
  for (std::size_t i = 0; i < range.size(); ++i) {
    states[i] = State::kDefined;
    if (((undefined >> i) & 1) == 0) continue;
    states[i] = taint.computed ? State::kComputed : State::kCopied;
    stored_origins_[(range.begin + i) / kOriginBytes] = taint.origin;
  }
}

void UndefinedValues::execute(const Instruction& instruction) {
  const EffectFn effect = instruction.effect;
  clear(instruction.out, machine_.active().mask());
  if (effect == nullptr) {
    const auto& [a, b, c] = instruction.in;
    if (is_tainted(a) || is_tainted(b) || is_tainted(c)) compute(instruction);
  } else if (effect == effects::check) {
    regions_ = machine_.lanes<std::uint32_t>(instruction.in[1]);
    require_defined(instruction.in[0], UndefinedUse::Kind::kAddress, instruction.line);
  } else if (effect == effects::load) {
    load(instruction);
  } else if (effect == effects::store) {
    store(instruction);
  } else if (effect == effects::atomic) {
    atomic(instruction);
  } else if (effect == effects::reduce) {
    reduce(instruction);
  } else if (effect == effects::shuffle) {
    shuffle(instruction);
  } else if (effect == effects::stage) {
    staged_.push_back(instruction.in[0]);
  } else if (!staged_.empty()) {
    use_staged(instruction);
  }
}

void UndefinedValues::compute(const Instruction& instruction) {
  machine_.active().for_each([&](std::size_t lane) {
    std::array<Taint, 3> taints;
    std::array<PartlyDefined, 3> in;
    for (std::size_t i = 0; i < in.size(); ++i) {
      taints[i] = get(instruction.in[i], lane);
      in[i] = {value_of(instruction.in[i], lane), taints[i].bits};
    }
    // What a choice passes over has no part in its result.
    if (instruction.op == LaneOp::kSelect && (in[2].undefined & 1) == 0) {
      return put(instruction.out, lane, taints[in[2].value != 0 ? 0 : 1]);
    }
    const auto* const first = std::ranges::find_if(taints, &Taint::bits);
    if (first == taints.end()) return;
    const Propagated result = propagate(instruction, in);
    put(instruction.out, lane,
        {result.undefined, first->origin,
         result.computes || std::ranges::any_of(taints, &Taint::computed)});
  });
}

void UndefinedValues::load(const Instruction& instruction) {
  const auto field = unpack<Field>(instruction.immediate);
  for_each_stretch(machine_, field, [&](Run lanes, core::Range bytes) {
    const State* const states = states_at(bytes.begin);
    const bool is_defined = states == nullptr
                                ? global_.is_defined(bytes)
                                : std::all_of(states, states + bytes.size(),
                                              [](State state) { return state == State::kDefined; });
    for (std::size_t lane = lanes.begin; !is_defined && lane < lanes.end; ++lane) {
      put(instruction.out, lane, read(field_at(machine_.checked[lane], field), regions_[lane]));
    }
  });
}

void UndefinedValues::store(const Instruction& instruction) {
  const auto field = unpack<Field>(instruction.immediate);
  if (is_tainted(instruction.in[1])) {
    return machine_.active().for_each([&](std::size_t lane) {
      write(field_at(machine_.checked[lane], field), get(instruction.in[1], lane), instruction.line,
            lane);
    });
  }
  for_each_stretch(machine_, field, [&](Run /*lanes*/, core::Range bytes) {
    State* const states = states_at(bytes.begin);
    if (states == nullptr) return global_.define(bytes);
    std::fill_n(states, bytes.size(), State::kDefined);
  });
}

void UndefinedValues::atomic(const Instruction& instruction) {
  const auto [op, size, with_host] = unpack<Atomic>(instruction.immediate);
  const Field field{0, size};
  // Bits are often set and cleared one by one, and no state is kept for single bits.
  const bool replaces = op == AtomicOp::kExchange || op == AtomicOp::kAnd || op == AtomicOp::kOr;
  machine_.active().for_each([&, op = op](std::size_t lane) {
    const core::Range bytes = field_at(machine_.checked[lane], field);
    const Taint old = read(bytes, regions_[lane]);
    put(instruction.out, lane, old);
    if (op == AtomicOp::kLoad) return;
    Taint next = replaces || old.bits == 0 ? get(instruction.in[1], lane) : old;
    if (op != AtomicOp::kExchange && op != AtomicOp::kCompareExchange) next.computed = true;
    if (op == AtomicOp::kCompareExchange && old.bits != 0) next.computed = true;
    write(bytes, next, instruction.line, lane);
  });
}

void UndefinedValues::reduce(const Instruction& instruction) {
  if (!is_tainted(instruction.in[0])) return;
  const auto collective = unpack<Collective>(instruction.immediate);
  const std::uint32_t size = machine_.unit_size(collective);
  machine_.active().for_each([&](std::size_t lane) {
    const std::size_t first = lane / size * size;
    std::size_t end = std::min<std::size_t>(first + size, machine_.batch().lanes());
    if (collective.scan != Scan::kReduce)
      end = collective.scan == Scan::kInclusive ? lane + 1 : lane;
    for (std::size_t other = first; other < end; ++other) {
      const Taint taint = get(instruction.in[0], other);
      if (taint.bits == 0 || !machine_.active().mask().has(static_cast<std::uint32_t>(other)))
        continue;
      return put(instruction.out, lane, {taint.bits, taint.origin, true});
    }
  });
}

void UndefinedValues::shuffle(const Instruction& instruction) {
  if (!is_tainted(instruction.in[0])) return;
  const std::uint32_t size = machine_.unit_size(unpack<Collective>(instruction.immediate));
  machine_.active().for_each([&](std::size_t lane) {
    const std::uint64_t index = value_of(instruction.in[1], lane);
    const auto source = static_cast<std::uint32_t>(lane / size * size + index);
    if (index < size && machine_.active().mask().has(source)) {
      put(instruction.out, lane, get(instruction.in[0], source));
    }
  });
}

/// All that is staged says where to access, but for a pixel's colour and what is printed.
void UndefinedValues::use_staged(const Instruction& instruction) {
  constexpr std::size_t kFirstChannel = 4;
  const EffectFn effect = instruction.effect;
  for (std::size_t i = 0; i < staged_.size(); ++i) {
    if (effect == effects::print || effect == effects::fail_assert || !is_tainted(staged_[i]))
      continue;
    const bool writes = effect == effects::write_image || effect == effects::move_image_bytes;
    if (!writes || i < kFirstChannel) {
      require_defined(staged_[i], UndefinedUse::Kind::kAddress, instruction.line);
      continue;
    }
    machine_.active().for_each([&](std::size_t lane) {
      const Taint taint = get(staged_[i], lane);
      if (taint.computed) note(UndefinedUse::Kind::kResult, instruction.line, lane, taint.origin);
    });
  }
  staged_.clear();
}

void UndefinedValues::copy(const Instruction& instruction, std::size_t lane, core::Address to,
                           core::Range from) {
  // A word at a time, which is as fine as origins are kept.
  for (std::size_t at = 0; at < from.size(); at += kOriginBytes) {
    const std::size_t end = std::min(from.size(), at + kOriginBytes);
    write({to + at, to + end}, read({from.begin + at, from.begin + end}, kUnknownRegion),
          instruction.line, lane);
  }
}

void UndefinedValues::move(const Move& move, const LaneMask& lanes) {
  clear(move.to, lanes);
  if (!is_tainted(move.from)) return;
  machine_.active().for_each([&](std::size_t lane) {
    if (lanes.has(static_cast<std::uint32_t>(lane))) put(move.to, lane, get(move.from, lane));
  });
}

void UndefinedValues::branch(const Block& block) {
  require_defined(block.selector, UndefinedUse::Kind::kBranch, block.line,
                  block.exit == Exit::kBranch ? 1 : UINT64_MAX);
}

void UndefinedValues::require_defined(Operand operand, UndefinedUse::Kind kind, std::uint32_t line,
                                      std::uint64_t bits) {
  if (!is_tainted(operand)) return;
  machine_.active().for_each([&](std::size_t lane) {
    const Taint taint = get(operand, lane);
    if ((taint.bits & bits) != 0) note(kind, line, lane, taint.origin);
  });
}

void UndefinedValues::note(UndefinedUse::Kind kind, std::uint32_t line, std::size_t lane,
                           Origin origin) {
  line = machine_.users_line(line, lane);
  if (uses_.size() == kMostUndefinedUses || std::ranges::count(noted_, std::pair(kind, line)) != 0)
    return;
  noted_.emplace_back(kind, line);
  UndefinedUse use{kind, machine_.batch().global_id(lane), machine_.source_of(line)};
  if (origin.address != 0) {
    use.place = machine_.memory().place_of(origin.address, origin.region);
    if (machine_.memory().space_at(origin.address) == Space::kGlobal) use.address = origin.address;
  }
  uses_.push_back(std::move(use));
}

}  // namespace mockdriver::kernel
