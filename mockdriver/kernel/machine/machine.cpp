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

using Form = Registers::Form;

constexpr auto kNobodyWaits = LiveUntil::kAlways;

bool is_needed(LiveUntil live_until, LiveUntil first_waiting) {
  return first_waiting != kNobodyWaits && live_until >= first_waiting;
}

}  // namespace

bool Machine::run_batch() {
  const Block* const blocks = executable_->body.blocks.data();
  for (std::uint32_t index = std::exchange(next_block_, kDone); index != kDone;) {
    const Block& block = blocks[block_ = index];
    work_ += std::uint64_t{block.count + 1} * active_.count();
    if (work_ > work_limit_) stop(active_.first(), {.message = "it passed its work limit"});
    execute(block);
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

LiveUntil Machine::first_waiting_block() const {
  if (!registers_.uses_shapes() || !yielded_.empty() || !at_barrier_.empty())
    return LiveUntil::kNever;
  if (ready_.empty()) return kNobodyWaits;
  return is_out_of_order_ ? LiveUntil::kNever : LiveUntil{ready_.back().block};
}

[[gnu::always_inline]] inline void Machine::assign(Operand to, const Shape& shape,
                                                   bool keeps_idle_lanes, const LaneMask& mask) {
  keeps_idle_lanes ? blend(to, shape, mask) : registers_.set(to, shape);
}

void Machine::blend(Operand to, const Shape& shape, const LaneMask& mask) {
  if (registers_.form(to) != Form::kLanes && registers_.shape(to) == shape)
    return registers_.set(to, shape);
  const Operand scratch(Bank::kSlot, 0, to.wide());
  registers_.write(scratch, shape, active_.span());
  registers_.forget_shape(to);
  loops_.blend[to.wide()](lanes(to), lanes(scratch), mask, active_.span());
}

[[gnu::always_inline]] inline void Machine::compute(const Instruction& instruction,
                                                    bool keeps_idle_lanes) {
  const auto& [a, b, c] = instruction.in;
  const Operand out = instruction.out;
  const Form form = std::min({registers_.form(a), registers_.form(b), registers_.form(c)});
  if (form == Form::kUniform) {
    Shape result;
    instruction.lanes(&result.base, &registers_.shape(a).base, &registers_.shape(b).base,
                      &registers_.shape(c).base, 1, instruction.immediate);
    return assign(out, result, keeps_idle_lanes, active_.mask());
  }
  if (Shape result;
      form == Form::kLinear && combine(instruction, registers_.shape(a), registers_.shape(b),
                                       registers_.shape(c), registers_.layout(), result)) {
    return assign(out, result, keeps_idle_lanes, active_.mask());
  }

  const Run span = active_.span();
  for (const Operand operand : instruction.in) registers_.expand(operand, span);
  keeps_idle_lanes ? registers_.forget_shape(out) : registers_.set_to_lanes(out);
  const auto apply = [&](Operand to, Run run) {
    const auto at = [&](Operand operand) {
      return lanes(operand) + run.begin * operand.lane_bytes();
    };
    instruction.lanes(at(to), at(a), at(b), at(c), run.size(), instruction.immediate);
  };
  if ((active_.run_count() - 1) * kLanesPerRun < span.size() / 2 || instruction.costly) {
    for (const Run run : active_.runs()) apply(out, run);
  } else if (!keeps_idle_lanes) {
    apply(out, span);
  } else {
    const Operand scratch(Bank::kSlot, 0, out.wide());
    apply(scratch, span);
    loops_.blend[out.wide()](lanes(out), lanes(scratch), active_.mask(), span);
  }
}

void Machine::perform(const Instruction& instruction, bool keeps_idle_lanes) {
  const EffectFn effect = instruction.effect;
  const Operand out = instruction.out;
  if (effect == effects::check) {
    settle_diversions();
    if (strips_.check(instruction, registers_, active_, memory_)) return;
  } else if (effect == effects::load && strips_.is_uniform()) {
    return assign(out, {strips_.load_one(unpack<Field>(instruction.immediate))}, keeps_idle_lanes,
                  active_.mask());
  }
  // These two use the addresses that were checked.
  const bool moves_data = effect == effects::load || effect == effects::store;
  for (const Operand operand : std::span(instruction.in).subspan(moves_data ? 1 : 0)) {
    registers_.expand(operand, active_.span());
  }
  if (out != Operand())
    keeps_idle_lanes ? registers_.forget_shape(out) : registers_.set_to_lanes(out);
  if (!moves_data || strips_.empty()) return effect(*this, instruction);
  const auto field = unpack<Field>(instruction.immediate);
  effect == effects::load ? strips_.load(field, lanes(out), active_)
                          : strips_.store(field, lanes(instruction.in[1]), active_);
}

void Machine::execute(const Block& block) {
  const LiveUntil first_waiting = first_waiting_block();
  const std::uint32_t first_saved = executable_->first_saved_slot;
  for (const Instruction& each :
       std::span(executable_->body.instructions).subspan(block.first, block.count)) {
    if (undefined() != nullptr) [[unlikely]] {
      undefined_->execute(each);
    }
    const bool keeps = each.out.index() >= first_saved && is_needed(each.live_until, first_waiting);
    each.effect != nullptr ? perform(each, keeps) : compute(each, keeps);
  }
}

std::uint32_t Machine::leave(const Block& block) {
  const Edge* const edge = executable_->body.edges.data() + block.first_edge;
  switch (block.exit) {
    case Exit::kJump:
    case Exit::kCall:
      return follow(*edge);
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
  const Operand selector = block.selector;
  const auto go_together = [&](std::uint64_t value) {
    const Edge* const edge = edge_for(block, value);
    return edge != nullptr ? follow(*edge) : go_on(static_cast<std::uint32_t>(value));
  };
  if (registers_.form(selector) == Form::kUniform)
    return go_together(registers_.shape(selector).base);
  if (active_.count() == 1) return go_together(registers_.value(selector, active_.first()));

  registers_.expand(selector, active_.span());
  const Staged values{lanes(selector), selector.wide()};
  for (LaneMask left = active_.mask(); !left.empty();) {
    const std::uint64_t value = block.exit == Exit::kBranch ? 0 : values[left.first()];
    LaneMask same = left;
    loops_.keep_equal[selector.wide()](values.lanes, value, same, active_.span());
    if (same == active_.mask()) return go_together(value);
    if (block.exit == Exit::kBranch)
      return same.empty() ? go_together(1) : split_branch(block, same);
    const Edge* const edge = edge_for(block, value);
    if (edge != nullptr) move(*edge, same, LiveUntil::kNever);
    enqueue(ready_, edge != nullptr ? edge->target : static_cast<std::uint32_t>(value), same);
    left.remove(same);
  }
  return take_next();
}

/// Those that go further move first, since the others may then overwrite what they have left
/// behind.
std::uint32_t Machine::split_branch(const Block& block, const LaneMask& not_taken) {
  const Edge* const edges = executable_->body.edges.data() + block.first_edge;
  std::array<LaneMask, 2> masks = {active_.mask(), not_taken};
  masks[0].remove(not_taken);
  const std::size_t far = edges[1].target > edges[0].target ? 1 : 0;
  move(edges[far], masks[far], LiveUntil::kNever);
  enqueue(ready_, edges[far].target, masks[far]);
  active_.set(masks[1 - far]);
  return follow(edges[1 - far]);
}

std::uint32_t Machine::follow(const Edge& edge) {
  if (edge.move_count != 0) move(edge, active_.mask(), first_waiting_block());
  return go_on(edge.target);
}

void Machine::move(const Edge& edge, const LaneMask& mask, LiveUntil first_waiting) {
  const bool is_one_run = &mask == &active_.mask() && active_.run_count() == 1;
  for (const Move& each :
       std::span(executable_->body.moves).subspan(edge.first_move, edge.move_count)) {
    if (undefined_) undefined_->move(each, mask);
    const bool keeps = is_needed(each.live_until, first_waiting);
    if (registers_.form(each.from) != Form::kLanes) {
      assign(each.to, registers_.shape(each.from), keeps, mask);
      continue;
    }
    keeps ? registers_.forget_shape(each.to) : registers_.set_to_lanes(each.to);
    if (keeps && !is_one_run) {
      loops_.blend[each.to.wide()](lanes(each.to), lanes(each.from), mask, active_.span());
    } else {
      const std::size_t skipped = active_.first() * each.to.lane_bytes();
      std::memmove(lanes(each.to) + skipped, lanes(each.from) + skipped,
                   active_.bounds().size() * each.to.lane_bytes());
    }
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
  if (ready_.empty()) {
    ready_.swap(yielded_.empty() ? at_barrier_ : yielded_);
    is_out_of_order_ = ready_.size() > 1;
  }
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
