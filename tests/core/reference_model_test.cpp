// Random programs, judged by a model that keeps every "before" relation in a matrix.

#include <gmock/gmock.h>

#include <algorithm>
#include <bitset>
#include <map>
#include <optional>

#include "mockdriver/core/random.h"
#include "tests/core/engine_fixture.h"

namespace mockdriver::core {
namespace {

constexpr std::size_t kMostNodes = 64;
using NodeSet = std::bitset<kMostNodes>;

/// A command, or the host's setting of a signal.
struct ModelNode {
  bool host = false;
  std::size_t queue = 0;
  Order order;
  std::vector<std::size_t> after;  ///< Earlier commands.
  std::vector<std::size_t> waits;  ///< Any nodes, through the signal that each sets.
  std::vector<Access> accesses;
  /// A command that the host waits for once it has submitted this node.
  std::optional<std::size_t> then_wait_for;
};

constexpr std::array kInOrder = {true, true, false, false};

std::vector<ModelNode> random_program(std::uint64_t seed) {
  Random random(seed);
  std::vector<ModelNode> nodes(3 + random.below(seed % 4 == 0 ? 60 : 10));
  // Without these settings varying, nearly every program would have a race.
  const double touches = random.chance(0.5) ? 0.7 : 3.0 / static_cast<double>(nodes.size());
  const double depends = random.chance(0.5) ? 0.3 : 0.9;
  const double looks_ahead = random.chance(0.4) ? 0.15 : 0;
  std::vector<std::size_t> commands;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    ModelNode& node = nodes[i];
    node.host = random.chance(0.1);
    if (!node.host) {
      node.queue = random.below(kInOrder.size());
      node.order = {random.chance(0.2), random.chance(0.2)};
      for (int n = 0; n < 2 && !commands.empty() && random.chance(depends); ++n) {
        const std::size_t back = random.below(std::min<std::size_t>(commands.size(), 4));
        (random.chance(0.5) ? node.after : node.waits)
            .push_back(*(commands.rbegin() + static_cast<int>(back)));
      }
      if (random.chance(looks_ahead)) node.waits.push_back(random.below(nodes.size()));
      for (int n = 0; n < 2 && random.chance(touches); ++n) {
        const Address begin = 100 + random.below(12);
        node.accesses.push_back(
            {{begin, begin + 1 + random.below(6)}, static_cast<AccessMode>(random.below(3))});
        if (seed % 3 != 0 || random.chance(0.3)) continue;
        const auto mask = std::make_shared<ByteMask>();
        mask->words[1] = random.below(UINT64_MAX) & random.below(UINT64_MAX);
        node.accesses.back().mask = mask;
      }
      commands.push_back(i);
    }
    if (!commands.empty() && random.chance(0.15)) {
      node.then_wait_for = commands[random.below(commands.size())];
    }
  }
  return nodes;
}

class Model {
 public:
  explicit Model(const std::vector<ModelNode>& nodes) : nodes_(nodes), needs_(nodes.size()) {
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      const ModelNode& node = nodes[i];
      for (const std::size_t other : node.after) needs_[i].set(other);
      for (const std::size_t other : node.waits) needs_[i].set(other);
      for (std::size_t j = 0; j < i && !node.host; ++j) {
        if (!nodes[j].host && nodes[j].queue == node.queue &&
            (kInOrder.at(node.queue) || node.order.after_all_earlier ||
             nodes[j].order.before_all_later)) {
          needs_[i].set(j);
        }
      }
    }
    close(needs_);
    before_ = needs_;
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      for (std::size_t later = i + 1; nodes[i].then_wait_for && later < nodes.size(); ++later) {
        before_[later].set(*nodes[i].then_wait_for);
      }
    }
    close(before_);
  }

  /// Whether `target` can complete when only the first `submitted` nodes have been.
  [[nodiscard]] bool can_complete(std::size_t target, std::size_t submitted) const {
    for (std::size_t i = 0; i < nodes_.size(); ++i) {
      if ((i == target || needs_[target][i]) && (i >= submitted || needs_[i][i])) return false;
    }
    return true;
  }

  [[nodiscard]] bool before(std::size_t a, std::size_t b) const { return before_[b][a]; }

  [[nodiscard]] bool races(std::size_t a, std::size_t b) const {
    if (a == b || before(a, b) || before(b, a)) return false;
    for (const Access& first : nodes_[a].accesses) {
      for (const Access& second : nodes_[b].accesses) {
        if (first.range.overlaps(second.range) &&
            first_stretch(first.range.shared_with(second.range), first.mask.get(),
                          second.mask.get()) &&
            (first.mode != second.mode || first.mode == AccessMode::kWrite)) {
          return true;
        }
      }
    }
    return false;
  }

  [[nodiscard]] bool has_race() const {
    for (std::size_t a = 0; a < nodes_.size(); ++a) {
      for (std::size_t b = 0; b < a; ++b) {
        if (races(a, b)) return true;
      }
    }
    return false;
  }

 private:
  static void close(std::vector<NodeSet>& relation) {
    for (std::size_t via = 0; via < relation.size(); ++via) {
      for (NodeSet& row : relation) {
        if (row[via]) row |= relation[via];
      }
    }
  }

  const std::vector<ModelNode>& nodes_;
  std::vector<NodeSet> needs_;
  std::vector<NodeSet> before_;
};

enum class Verdict : std::uint8_t { kClean, kRace, kDeadlock };

/// Runs a program on the engine, and holds each result against the model.
class Trial {
 public:
  Trial(const std::vector<ModelNode>& nodes, const Schedule& schedule)
      : nodes_(nodes), model_(nodes), rig_(schedule), commands_(nodes.size()) {
    for (const bool in_order : kInOrder) {
      queues_.emplace_back(rig_.engine, QueueName{"queue", queues_.size()}, in_order);
    }
    for (std::size_t i = 0; i < nodes.size(); ++i) signals_.push_back(rig_.signal());
  }

  Verdict run() {
    bool ended = true;
    for (std::size_t i = 0; i < nodes_.size() && ended; ++i) {
      submit(i);
      if (nodes_[i].then_wait_for) ended = wait(*nodes_[i].then_wait_for, i + 1);
    }
    for (std::size_t i = 0; i < nodes_.size() && ended; ++i) {
      if (!nodes_[i].host) ended = wait(i, nodes_.size());
    }
    expect_legal_order();
    if (!ended) return Verdict::kDeadlock;
    expect_only_real_races();
    EXPECT_EQ(!rig_.findings.empty(), model_.has_race());
    return rig_.findings.empty() ? Verdict::kClean : Verdict::kRace;
  }

 private:
  void submit(std::size_t index) {
    const ModelNode& node = nodes_[index];
    rig_.call([&] {
      if (node.host) return rig_.engine.set(*signals_[index]);
      Submission submission{.work = make<Touch>(node.accesses), .sets = {signals_[index]}};
      for (const std::size_t other : node.after) submission.after.push_back(commands_[other]);
      for (const std::size_t other : node.waits) submission.waits.push_back(signals_[other]);
      commands_[index] = queues_[node.queue].submit(std::move(submission), node.order);
      node_of_[commands_[index]->id()] = index;
    });
  }

  bool wait(std::size_t target, std::size_t submitted) {
    const WaitResult result =
        target % 2 == 0 ? rig_.wait(commands_[target]) : rig_.wait(*signals_[target]);
    EXPECT_EQ(result == WaitResult::kDone, model_.can_complete(target, submitted));
    return result == WaitResult::kDone;
  }

  void expect_legal_order() {
    const std::vector<std::uint64_t>& order = rig_.order;
    // Breaking a deadlock fails some commands, which frees others.
    for (std::size_t i = 0; i < std::min(order.size(), rig_.completed_before_deadlock); ++i) {
      for (std::size_t j = 0; j < i; ++j) {
        EXPECT_FALSE(model_.before(node_of_.at(order[i]), node_of_.at(order[j])));
      }
    }
  }

  void expect_only_real_races() {
    const auto node_in = [&](const ledger::Party& party) {
      const std::string name = party.fields[ledger::field::kCommand];
      return node_of_.at(std::stoull(name.substr(name.find('#') + 1)));
    };
    for (const ledger::Finding& finding : rig_.findings) {
      EXPECT_TRUE(model_.races(node_in(finding.parties.at(0)), node_in(finding.parties.at(1))))
          << ledger::message_of(finding);
    }
  }

  const std::vector<ModelNode>& nodes_;
  Model model_;
  Rig rig_;
  std::vector<Queue> queues_;
  std::vector<Ref<Signal>> signals_;
  std::vector<CommandRef> commands_;
  std::map<std::uint64_t, std::size_t> node_of_;
};

TEST(ReferenceModel, AgreesOnOrdersRacesAndDeadlocksUnderEveryPolicy) {
  std::map<Verdict, int> verdicts;
  for (std::uint64_t seed = 0; seed < 1500 && !HasFailure(); ++seed) {
    const std::vector<ModelNode> program = random_program(seed);
    for (const Timing timing : kAutomaticTimings) {
      SCOPED_TRACE(::testing::Message() << "seed " << seed << ", " << name_of(timing));
      ++verdicts[Trial(program, {timing, seed}).run()];
    }
  }
  // Agreement proves little unless each answer is common.
  for (const Verdict verdict : {Verdict::kClean, Verdict::kRace, Verdict::kDeadlock}) {
    EXPECT_GT(verdicts[verdict], 150);
  }
}

}  // namespace
}  // namespace mockdriver::core
