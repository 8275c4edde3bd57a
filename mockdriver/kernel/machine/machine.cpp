// Runs one batch: the instructions of a block, and the choice of the next block.

#include "mockdriver/kernel/machine/machine.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace mockdriver::kernel {
namespace {

// After this much polling, work-items that wait in a loop let the others run.
constexpr std::uint32_t kPollsBeforeYield = 256;
// Few, since every call into the driver runs a slice of each kernel that waits.
constexpr std::int64_t kIdlePollsInLaterSlices = 128;
// Starting a loop over one run of lanes costs about as much as this many lanes.
constexpr std::uint32_t kLanesPerRun = 96;

}  // namespace

bool Machine::run_batch() {
  const Block* const blocks = executable_->body.blocks.data();
  for (std::uint32_t index = std::exchange(next_block_, kDone); index != kDone;) {
    const Block& block = blocks[block_ = index];
    work_ += std::uint64_t{block.count + 1} * active_.count();
    if (work_ > launch_->work_limit) stop(active_.first(), {.message = "it passed its work limit"});
    undefined_ ? execute<true>(block) : execute<false>(block);
    index = leave(block);
    if (polls_ < kPollsBeforeYield || index == kDone) continue;
    index = yield(index);
    if (idle_polls_left_ <= 0) {
      idle_polls_left_ = kIdlePollsInLaterSlices;
      next_block_ = index;
      return false;
    }
  }
  return true;
}

inline void Machine::compute(const Instruction& instruction, Operand out, Run run) const {
  const auto at = [&](Operand operand) {
    return lanes(operand) + run.begin * operand.lane_bytes();
  };
  instruction.lanes(at(out), at(instruction.in[0]), at(instruction.in[1]), at(instruction.in[2]),
                    run.size(), instruction.immediate);
}

template <bool kFollowsUndefined>
void Machine::execute(const Block& block) {
  const std::span<const Run> runs = active_.runs();
  const Run span = active_.span();
  const bool by_runs = (runs.size() - 1) * kLanesPerRun < span.size() / 2;
  for (const Instruction& each :
       std::span(executable_->body.instructions).subspan(block.first, block.count)) {
    if (kFollowsUndefined && !fault_) undefined_->execute(each);
    if (each.effect != nullptr) {
      each.effect(*this, each);
    } else if (by_runs || each.costly) {
      for (const Run run : runs) compute(each, each.out, run);
    } else if (!each.keeps_idle_lanes) {
      compute(each, each.out, span);
    } else {
      const Operand scratch(Bank::kSlot, 0, each.out.wide());
      compute(each, scratch, span);
      loops_.blend[each.out.wide()](lanes(each.out), lanes(scratch), active_.mask(), span);
    }
  }
}

std::uint32_t Machine::leave(const Block& block) {
  const Edge* const edge = executable_->body.edges.data() + block.first_edge;
  switch (block.exit) {
    case Exit::kJump:
    case Exit::kCall:
      move_active(*edge);
      return go_on(edge->target);
    case Exit::kBarrier:
      flush_printed();
      if (ready_.empty() && yielded_.empty() && at_barrier_.empty()) {
        open_barrier(block_, active_.mask());
        return edge->target;
      }
      enqueue(at_barrier_, edge->target, active_.mask());
      return take_next();
    case Exit::kEnd:
      return take_next();
    case Exit::kTrap:
      stop(active_.first(), {.message = "it reached code that is marked unreachable"});
    default:
      return leave_by_value(block);
  }
}

/// Null for a return, where the value is the target.
const Edge* Machine::edge_for(const Block& block, std::uint64_t value) const {
  if (block.exit == Exit::kReturn) return nullptr;
  const auto edges = std::span(executable_->body.edges).subspan(block.first_edge, block.edge_count);
  if (block.exit == Exit::kBranch) return &edges[value != 0 ? 0 : 1];
  const auto found = std::ranges::lower_bound(edges.subspan(1), value, {}, &Edge::value);
  return found != edges.end() && found->value == value ? &*found : edges.data();
}

std::uint32_t Machine::leave_by_value(const Block& block) {
  if (undefined() != nullptr) undefined_->branch(block);
  const Staged selector{lanes(block.selector), block.selector.wide()};
  LaneMask left = active_.mask();
  for (bool is_first = true; !left.empty(); is_first = false) {
    const std::uint64_t value = selector[left.first()];
    const Edge* const edge = edge_for(block, value);
    const std::uint32_t target = edge != nullptr ? edge->target : static_cast<std::uint32_t>(value);
    LaneMask same = left;
    if (active_.count() > 1 && (is_first || block.exit != Exit::kBranch)) {
      loops_.keep_equal[selector.wide](selector.lanes, value, same, active_.span());
    }
    if (is_first && same == left) {
      if (edge != nullptr) move_active(*edge);
      return go_on(target);
    }
    if (edge != nullptr) move(*edge, same);
    enqueue(ready_, target, same);
    left.remove(same);
  }
  return take_next();
}

void Machine::follow_moves(const Edge& edge, const LaneMask& mask) {
  for (const Move& each :
       std::span(executable_->body.moves).subspan(edge.first_move, edge.move_count)) {
    undefined_->move(each, mask);
  }
}

void Machine::move(const Edge& edge, const LaneMask& mask) {
  if (undefined_) follow_moves(edge, mask);
  for (const Move& each :
       std::span(executable_->body.moves).subspan(edge.first_move, edge.move_count)) {
    loops_.blend[each.to.wide()](lanes(each.to), lanes(each.from), mask, active_.span());
  }
}

void Machine::move_active(const Edge& edge) {
  if (active_.runs().size() > 1) return move(edge, active_.mask());
  if (undefined_) follow_moves(edge, active_.mask());
  const Run run = active_.runs()[0];
  for (const Move& each :
       std::span(executable_->body.moves).subspan(edge.first_move, edge.move_count)) {
    const std::size_t bytes = each.to.lane_bytes();
    std::memmove(lanes(each.to) + run.begin * bytes, lanes(each.from) + run.begin * bytes,
                 run.size() * bytes);
  }
}

std::uint32_t Machine::go_on(std::uint32_t block) {
  if (ready_.empty() || block < ready_.back().block) return block;
  enqueue(ready_, block, active_.mask());
  return take_next();
}

void Machine::enqueue(std::vector<Waiting>& queue, std::uint32_t block, const LaneMask& lanes) {
  auto place = queue.end();
  while (place != queue.begin() && (place - 1)->block < block) --place;
  if (place != queue.begin() && (place - 1)->block == block) {
    (place - 1)->lanes.add(lanes);
  } else {
    queue.insert(place, {block, lanes});
  }
}

/// A barrier opens when every work-item has reached one or has ended.
std::uint32_t Machine::take_next() {
  if (ready_.empty() && yielded_.empty() && !at_barrier_.empty()) {
    open_barrier(at_barrier_.back().block - 1, at_barrier_.back().lanes);
  }
  if (ready_.empty()) ready_.swap(yielded_.empty() ? at_barrier_ : yielded_);
  if (ready_.empty()) return kDone;
  const std::uint32_t block = ready_.back().block;
  active_.set(ready_.back().lanes);
  ready_.pop_back();
  return block;
}

/// Sets the active work-items aside, since they may be waiting for one that comes later. In a
/// kernel with sub-group operations their sub-groups go with them, as on hardware.
std::uint32_t Machine::yield(std::uint32_t block) {
  polls_ = 0;
  if (ready_.empty() && yielded_.empty()) return block;
  enqueue(yielded_, block, active_.mask());
  if (kernel_->code->needs().sub_group) {
    const std::uint32_t size = batch_.sub_group_size();
    LaneMask mates;
    for (const Run run : active_.runs()) {
      mates.add(Run{run.begin / size * size, static_cast<std::uint32_t>(round_up(run.end, size))});
    }
    for (Waiting& waiting : ready_) {
      LaneMask leaving = waiting.lanes;
      waiting.lanes.remove(mates);
      leaving.remove(waiting.lanes);
      if (!leaving.empty()) enqueue(yielded_, waiting.block, leaving);
    }
    std::erase_if(ready_, [](const Waiting& waiting) { return waiting.lanes.empty(); });
  }
  return take_next();
}

}  // namespace mockdriver::kernel
