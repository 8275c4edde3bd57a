#include "mockdriver/core/history.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "mockdriver/core/node.h"

namespace mockdriver::core {
namespace {

using Node = Command::Node;
using Predecessor = Node::Predecessor;

bool by_chain_then_latest(const Predecessor& a, const Predecessor& b) {
  return a.place.chain != b.place.chain ? a.place.chain < b.place.chain
                                        : a.place.position > b.place.position;
}

/// The latest member of `target`'s chain that is known to be, or to precede, `command`.
ChainPlace latest_known(const Command& command, const ChainPlace& target) {
  const Node& node = *command.node();
  if (node.place.at_or_after(target)) return node.place;
  if (node.known_ancestors) {
    for (const ChainPlace& known : *node.known_ancestors) {
      if (known.at_or_after(target)) return known;
    }
  }
  if (!command.complete()) return {};
  const auto found = std::partition_point(
      node.before.begin(), node.before.end(),
      [&](const Predecessor& other) { return other.place.chain < target.chain; });
  return found == node.before.end() ? ChainPlace() : found->place;
}

void remember_ancestor(Node& node, const ChainPlace& ancestor) {
  auto& known = node.known_ancestors;
  if (!known) known = std::make_unique<std::array<ChainPlace, 3>>();
  std::copy_backward(known->begin(), known->end() - 1, known->end());
  known->front() = ancestor;
}

Command* last_merge_of(const Command& command) {
  const CommandRef& last_merge = command.node()->last_merge;
  return last_merge ? last_merge.get() : const_cast<Command*>(&command);
}

void join_chain(Node& node, std::uint64_t& chains) {
  Command* extended = nullptr;
  for (Predecessor& predecessor : node.before) {
    node.follows.join(predecessor.command->known_when_observed());
    const Node* other = predecessor.command->node();
    if (!other) continue;
    node.follows.join(other->follows);
    predecessor.place = other->place;
    node.not_before = std::max(node.not_before, other->not_before);
    const bool same_queue =
        other->queue.label == node.queue.label && other->queue.serial == node.queue.serial;
    if (other->place.chain != 0 && !other->chain_goes_on && (!extended || same_queue)) {
      extended = predecessor.command.get();
    }
  }
  if (node.before.size() > 1)
    std::sort(node.before.begin(), node.before.end(), by_chain_then_latest);
  if (!extended) {
    node.place = {++chains, 1};
    return;
  }
  extended->node()->chain_goes_on = true;
  node.place = {extended->node()->place.chain, extended->node()->place.position + 1};
  if (node.before.size() == 1) node.last_merge = last_merge_of(*extended);
}

}  // namespace

History::~History() {
  on_observed = nullptr;
  observe_all();
  forget_observed();
}

void History::forget_observed() {
  kept_ = 0;
  through_driver_ = announced_ = {};
  forget_before(nullptr);
}

bool History::plainly_before(const Command& earlier, const Command& later) {
  if (!earlier.node()) return true;
  if (earlier.observed() && earlier.observed_at_ < later.node()->not_before) return true;
  return &earlier != &later && later.node()->place.at_or_after(earlier.node()->place);
}

bool History::shares_past_of(const Command& earlier, const Command& later) {
  constexpr std::size_t kMostPredecessors = 8;
  const Node* const first = earlier.node();
  const Node& second = *later.node();
  if (!first || second.not_before < first->not_before || !second.follows.covers(first->follows))
    return false;
  if (second.place.at_or_after(first->place)) return true;
  return first->before.size() <= kMostPredecessors &&
         std::ranges::all_of(first->before, [&](const Predecessor& predecessor) {
           return latest_known(later, predecessor.place).at_or_after(predecessor.place);
         });
}

bool History::happens_before(const Command& earlier, const Command& later) {
  if (&earlier == &later) return false;
  return plainly_before(earlier, later) || depends_on(earlier, later);
}

bool History::ordered_by_luck(const Command& earlier, const Command& later) {
  return earlier.observer() != ThreadNumber::kNone &&
         !later.node()->follows.covers(earlier.observer(), earlier.observed_at_) &&
         !announced_.covers(earlier.observer(), earlier.observed_at_) &&
         !later.node()->place.at_or_after(earlier.node()->place) && !depends_on(earlier, later);
}

bool History::depends_on(const Command& earlier, const Command& later) {
  const Node& target = *earlier.node();
  Command* const start = last_merge_of(later);
  ++search_;
  stack_.assign(1, start);
  while (!stack_.empty()) {
    const Command& command = *stack_.back();
    stack_.pop_back();
    if (&command == &earlier) return true;
    Node* node = command.node();
    // What completed before the target cannot follow it.
    if (!node || node->search == search_ || node->completion < target.completion) continue;
    node->search = search_;

    if (const ChainPlace known = latest_known(command, target.place);
        known.at_or_after(target.place)) {
      remember_ancestor(*start->node(), known);
      return true;
    }
    if (node->last_merge) {
      stack_.push_back(node->last_merge.get());
      continue;
    }
    for (const Predecessor& predecessor : node->before) stack_.push_back(predecessor.command.get());
  }
  return false;
}

std::optional<bool> History::ordered(const Command& earlier, const Command& later) {
  if (&earlier == &later) return false;
  std::optional<bool> answer = false;
  std::unordered_set<const Command*> seen;
  std::vector<const Command*> stack = {&later};
  while (!stack.empty()) {
    const Command* command = stack.back();
    stack.pop_back();
    if (command == &earlier) return true;
    if (!command || !seen.insert(command).second) continue;
    const Node* node = command->node();
    if (!node) {
      // Observing a command observes all that precedes it.
      if (earlier.observed() && earlier.observed_at_ <= command->observed_at_) answer.reset();
      continue;
    }
    if (earlier.observed() && earlier.observed_at_ < node->not_before) return true;
    for (const Predecessor& predecessor : node->before) stack.push_back(predecessor.command.get());
    for (const Ref<Signal>& signal : node->waits) {
      // Of several setters any may be the one that lets it go on.
      const auto setters = signal->pending_setters();
      if (signal->is_set()) {
        stack.push_back(signal->setter().get());
      } else if (setters.size() == 1) {
        stack.push_back(setters.front());
      }
    }
  }
  return answer;
}

bool History::follows_start_of(const Command& earlier, const Command& later) {
  if (!earlier.node()) return true;
  const QueueName queue = earlier.queue();
  std::unordered_set<const Command*> seen;
  std::vector<const Command*> stack = {&later};
  while (!stack.empty()) {
    const Command& command = *stack.back();
    stack.pop_back();
    const Node* node = command.node();
    // What has been observed may have led there.
    if (!node) {
      if (command.id() >= earlier.id()) return true;
      continue;
    }
    if (!seen.insert(&command).second) continue;
    if (command.id() >= earlier.id() && node->queue.label == queue.label &&
        node->queue.serial == queue.serial) {
      return true;
    }
    if (earlier.observed() && earlier.observed_at_ < node->not_before) return true;
    for (const Predecessor& predecessor : node->before) stack.push_back(predecessor.command.get());
  }
  return false;
}

std::vector<CommandRef> History::users_of(const Object& object, std::size_t limit) const {
  std::vector<CommandRef> users;
  std::uint32_t left = object.unobserved_users_;
  for (Command* command = newest_unobserved_; command && left != 0 && users.size() < limit;
       command = command->node()->observation.older) {
    const auto& needs = command->node()->needs;
    const auto uses = std::count_if(needs.begin(), needs.end(),
                                    [&](const Ref<Object>& need) { return need.get() == &object; });
    if (uses != 0) users.emplace_back(command);
    left -= static_cast<std::uint32_t>(uses);
  }
  return users;
}

void History::add_need(Command& command, Object& object) {
  auto& needs = command.node()->needs;
  if (!needs.empty() && needs.back().get() == &object) return;
  needs.push_back(&object);
  ++object.unobserved_users_;
}

void History::submitted(Command& command) {
  Node& node = *command.node();
  command.id_ = ++last_command_;
  node.submitted_at = node.not_before = tick();
  if (observer_) node.follows.join(observer_->knows);
  // A user event that is never completed should die with its last reference.
  if (command.kind() == CommandKind::kHost) return;

  for (const Ref<Object>& need : node.needs) ++need->unobserved_users_;
  command.add_ref();
  node.observation.older = newest_unobserved_;
  if (newest_unobserved_) newest_unobserved_->node()->observation.newer = &command;
  newest_unobserved_ = &command;
}

void History::completed(Command& command) {
  command.node()->completion = ++completions_;
  join_chain(*command.node(), chains_);
}

void History::mark_observed(Command& command, std::uint64_t time) {
  Node& node = *command.node();
  command.observed_at_ = time;
  ++observed_count_;
  if (on_observed) [[unlikely]] {
    on_observed(command);
  }
  const CommandLinks links = std::exchange(node.observation, {});
  (newest_observed_ ? newest_observed_->node()->observation.newer : oldest_observed_) = &command;
  newest_observed_ = &command;
  if (command.kind() == CommandKind::kHost) return command.add_ref();

  if (links.older) links.older->node()->observation.newer = links.newer;
  (links.newer ? links.newer->node()->observation.older : newest_unobserved_) = links.older;
  for (const Ref<Object>& need : node.needs) {
    --need->unobserved_users_;
    need->mark_used();
  }
  node.needs.clear();
}

bool History::observe(Command& command) {
  if (command.observed()) {
    learn(command.known_when_observed_);
    return false;
  }
  const std::uint64_t time = tick();
  mark_observed(command, time);
  // The list of observed commands is the work list too.
  for (const Command* next = &command; next; next = next->node()->observation.newer) {
    for (const Predecessor& predecessor : next->node()->before) {
      Command& earlier = *predecessor.command;
      // A command that was aborted may have predecessors that never completed.
      if (earlier.complete() && !earlier.observed()) mark_observed(earlier, time);
    }
  }
  if (observer_) credit_observer(command, time);
  const CommandRef& overtaken = command.node()->overtakes;
  command.observed_out_of_turn_ = overtaken && !overtaken->observed();
  return true;
}

/// `first` and the observed commands after it are those that one observation covered.
void History::credit_observer(Command& first, std::uint64_t time) {
  for (const Command* next = &first; next; next = next->node()->observation.newer) {
    learn(next->node()->follows);
    for (const Predecessor& predecessor : next->node()->before) {
      learn(predecessor.command->known_when_observed_);
    }
  }
  observer_->knows.advance(observer_->number, time);
  for (Command* next = &first; next; next = next->node()->observation.newer) {
    next->node()->observer = observer_->number;
    next->known_when_observed_ = observer_->knows;
  }
}

void History::observe_all() {
  const std::uint64_t time = tick();
  while (newest_unobserved_) mark_observed(*newest_unobserved_, time);
}

void History::forget_before(const Command* oldest_pending) {
  while (has_observed() && (!oldest_pending || oldest_observed_->observed_at_ <
                                                   oldest_pending->node()->submitted_at)) {
    Command& command = *oldest_observed_;
    oldest_observed_ = command.node()->observation.newer;
    if (!oldest_observed_) newest_observed_ = nullptr;
    --observed_count_;
    command.node_.reset();
    command.drop_ref();
  }
}

}  // namespace mockdriver::core
