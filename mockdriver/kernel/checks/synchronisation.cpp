// What barriers, fences and accesses mean for the checks between work-items.

#include <fmt/core.h>

#include <algorithm>

#include "mockdriver/kernel/machine/machine.h"
#include "mockdriver/kernel/spirv/spirv.h"

namespace mockdriver::kernel {
namespace {

using Semantics = spv::MemorySemanticsMask;

bool has_any(std::uint64_t semantics, std::initializer_list<Semantics> masks) {
  return std::ranges::any_of(
      masks, [&](Semantics mask) { return (semantics & static_cast<std::uint64_t>(mask)) != 0; });
}

Reach reach_of(std::uint32_t scope) {
  switch (static_cast<spv::Scope>(scope)) {
    case spv::Scope::Invocation:
      return Reach::kWorkItem;
    case spv::Scope::Subgroup:
      return Reach::kSubGroup;
    case spv::Scope::Workgroup:
      return Reach::kWorkGroup;
    default:
      return Reach::kDevice;
  }
}

core::AccessMode mode_of(Trace trace) {
  if (trace.writes())
    return trace.is_atomic() ? core::AccessMode::kAtomic : core::AccessMode::kWrite;
  return trace.is_atomic() ? core::AccessMode::kAtomicRead : core::AccessMode::kRead;
}

}  // namespace

std::uint32_t Machine::users_line(std::uint32_t line, std::uint32_t block, std::size_t lane) const {
  const std::vector<Block>& blocks = executable_->body.blocks;
  const std::vector<SourceLine>& lines = kernel_->code->library->lines;
  while (lines[line].in_header && blocks[block].return_block != Operand()) {
    // A call's block comes just before the one that it returns to.
    block = static_cast<std::uint32_t>(registers_.value(blocks[block].return_block, lane)) - 1;
    if (blocks[block].line != 0) line = blocks[block].line;
  }
  return line;
}

std::string Machine::source_of(std::uint32_t line) const {
  const SourceLine& source = kernel_->code->library->lines[line];
  return line == 0 ? "" : fmt::format("{}:{}", source.file, source.line);
}

Trace Machine::trace_of(const Instruction& instruction, std::size_t lane, Touch touch) const {
  const std::uint32_t line = users_line(instruction.line, lane);
  Trace trace = Trace();
  trace.lane = static_cast<std::uint32_t>(lane) % kMaxLanes;
  trace.touch = touch;
  if (line < Trace::kMostLines) trace.line = line % Trace::kMostLines;
  return trace;
}

void Machine::touch(const Instruction& instruction, std::size_t lane, core::Range range,
                    Touch touch, const void* written) {
  const Space space = memory_.space_at(range.begin);
  if (space == Space::kPrivate) return;
  races_->touch(trace_of(instruction, lane, touch), range, space == Space::kLocal,
                static_cast<const std::byte*>(written));
}

void Machine::watch_load(const Instruction& instruction, Field field) {
  const Touch touch = instruction.speculative ? Touch::kSpeculativeRead : Touch::kRead;
  const auto read = [&](Run run) {
    races_->read(trace_of(instruction, run.begin, touch), run, checked, field.offset, field.size,
                 memory_);
  };
  if (kernel_->code->library->lines[instruction.line].in_header) {
    // Each lane may have come from another call.
    active_.for_each([&](std::size_t lane) {
      read({static_cast<std::uint32_t>(lane), static_cast<std::uint32_t>(lane + 1)});
    });
  } else {
    std::ranges::for_each(active_.runs(), read);
  }
}

void effects::order_atomic(Machine& machine, const Instruction& instruction) {
  RaceDetector* const races = machine.races();
  if (races == nullptr) return;
  const auto atomic = unpack<Atomic>(instruction.immediate);
  const Touch touch = atomic.op == AtomicOp::kLoad              ? Touch::kAtomicRead
                      : atomic.op == AtomicOp::kCompareExchange ? Touch::kCompareExchange
                                                                : Touch::kAtomicWrite;
  machine.active().for_each([&](std::size_t lane) {
    const core::Address address = machine.checked[lane];
    const Space space = machine.memory().space_at(address);
    if (space == Space::kPrivate) return;
    Trace access = machine.trace_of(instruction, lane, touch);
    access.reach = reach_of(machine.lanes<std::uint32_t>(instruction.in[0])[lane]);
    const auto says = [&](Semantics order) {
      return has_any(machine.lanes<std::uint32_t>(instruction.in[1])[lane],
                     {order, Semantics::AcquireRelease, Semantics::SequentiallyConsistent});
    };
    races->atomic(access, {address, address + atomic.size}, space == Space::kLocal,
                  says(Semantics::Acquire), says(Semantics::Release));
  });
}

void effects::fence(Machine& machine, const Instruction& instruction) {
  RaceDetector* const races = machine.races();
  if (races == nullptr) return;
  const std::uint32_t scope =
      machine.lanes<std::uint32_t>(instruction.in[0])[machine.active().first()];
  // This is also how SYCL writes the barrier of a part of a sub-group.
  if (reach_of(scope) == Reach::kSubGroup) {
    races->sub_group_barrier(machine.active());
  } else {
    races->fence(machine.active());
  }
}

void effects::arrive_at_grid(Machine& machine, const Instruction& /*instruction*/) {
  const Launch& launch = machine.launch();
  if (GridBarrier* const grid = launch.grid) {
    machine.awaited_arrivals = round_up(++grid->arrivals, grid->groups);
  } else if (!std::ranges::equal(launch.global_size, launch.local_size, std::less_equal<>())) {
    machine.stop(machine.active().first(),
                 {.message = "it waits for other work-groups, and the launch is not cooperative"});
  }
}

void effects::poll_grid(Machine& machine, const Instruction& instruction) {
  const GridBarrier* const grid = machine.launch().grid;
  const bool is_open = grid == nullptr || grid->arrivals >= machine.awaited_arrivals;
  machine.poll(is_open);
  machine.active().for_each([&](std::size_t lane) {
    machine.lanes<std::uint32_t>(instruction.out)[lane] = is_open ? 1 : 0;
  });
}

void Machine::open_barrier(std::uint32_t block, const LaneMask& arrived) {
  if (races() != nullptr) {
    const std::uint32_t semantics =
        lanes<std::uint32_t>(executable_->body.blocks[block].selector)[arrived.first()];
    races_->barrier(has_any(semantics, {Semantics::WorkgroupMemory}),
                    has_any(semantics, {Semantics::CrossWorkgroupMemory, Semantics::ImageMemory}));
  }
  if (divergence_ || fault_) return;
  // In a function that has several callers, a barrier is a different one for each.
  LaneMask together = arrived;
  const Run all{0, static_cast<std::uint32_t>(round_up(batch_.lanes(), kChunkLanes))};
  const std::vector<Block>& blocks = executable_->body.blocks;
  for (std::uint32_t at = block; blocks[at].return_block != Operand();) {
    const Operand returns = blocks[at].return_block;
    at = static_cast<std::uint32_t>(registers_.value(returns, arrived.first()));
    if (registers_.form(returns) != Registers::Form::kUniform)
      loops_.keep_equal[0](lanes(returns), at, together, all);
  }
  LaneMask missing;
  missing.add(Run{0, batch_.lanes()});
  missing.remove(together);
  if (!missing.empty()) note_divergence(block, arrived, missing);
}

void Machine::note_divergence(std::uint32_t block, const LaneMask& arrived,
                              const LaneMask& missing) {
  const auto source_at = [&](std::uint32_t barrier, std::uint32_t lane) {
    return source_of(users_line(executable_->body.blocks[barrier].line, barrier, lane));
  };
  const std::uint32_t other = missing.first();
  divergence_ = Divergence{.work_item = batch_.global_id(arrived.first()),
                           .source = source_at(block, arrived.first()),
                           .other_work_item = batch_.global_id(other)};
  if (arrived.has(other)) divergence_->other_barrier = source_at(block, other);
  for (const Waiting& waiting : at_barrier_) {
    if (waiting.lanes.has(other)) divergence_->other_barrier = source_at(waiting.block - 1, other);
  }
}

std::vector<Race> Machine::found_races() {
  const auto side = [&](Trace trace) {
    return Race::Side{races_->work_item_of(trace), mode_of(trace), source_of(trace.line)};
  };
  std::vector<Race> races;
  for (const RaceDetector::Conflict& conflict : races_->conflicts()) {
    races.push_back({conflict.kind, side(conflict.earlier), side(conflict.later),
                     memory_.place_of(conflict.address)});
  }
  return races;
}

}  // namespace mockdriver::kernel
