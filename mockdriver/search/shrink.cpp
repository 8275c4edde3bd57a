// Shrinking: each step proposes simpler scenarios, runs them, and keeps the first that fails in the
// same way. Threads come first, since a list of switches is tied to how many points each thread
// passes, and a simpler timing that changes those is then just not taken.

#include "mockdriver/search/shrink.h"

#include <algorithm>
#include <array>

#include "mockdriver/search/delta.h"
#include "mockdriver/search/holds.h"

namespace mockdriver::search {
namespace {

using core::Timing;
using scenario::Rule;
using scenario::Scenario;

/// The driver tries every rule on every command.
constexpr std::size_t kMostHolds = 4000;
/// More would make a file too large to load; the seed then stands for them.
constexpr std::size_t kMostSwitches = 10'000;
constexpr std::size_t kMostSingleSwitches = 24;
/// Each run that reproduces a timeout takes the whole of it.
constexpr std::size_t kMostRunsForTimeout = 6;

class Shrinker {
 public:
  Shrinker(Workers& workers, const Scenario& base, Trial failing, std::size_t most_runs)
      : workers_(workers),
        base_(base),
        target_(*failing.failure()),
        most_runs_(target_.type == Symptom::Type::kTimeout
                       ? std::min(most_runs, kMostRunsForTimeout)
                       : most_runs),
        allowed_(failing.symptoms),
        result_{.trial = std::move(failing)} {}

  Shrunk shrink() && {
    list_switches();
    drop_switches();
    const std::size_t switches = switch_count();
    if (best().schedule.timing == Timing::kRandom && !use_plain_policy()) use_holds();
    drop_clock();
    drop_rules();
    slow_instead_of_holding();
    if (switches > 1) drop_switches();
    result_.repeats = fails_again();
    return std::move(result_);
  }

 private:
  [[nodiscard]] const Scenario& best() const { return result_.trial.scenario; }
  [[nodiscard]] std::size_t added_rules() const { return best().rules.size() - base_.rules.size(); }

  /// A hold can block a program that has left the recorded path, which is no bug of the program's.
  [[nodiscard]] bool reproduces(const Trial& trial) const {
    const auto is_artefact = [&](const Symptom& symptom) {
      const bool stuck = symptom.type == Symptom::Type::kTimeout ||
                         (symptom.type == Symptom::Type::kFinding &&
                          symptom.kind == ledger::FindingKind::kDeadlock);
      return stuck && (symptom.blames_rule ||
                       std::ranges::find(allowed_, symptom.key, &Symptom::key) == allowed_.end());
    };
    return trial.shows(target_.key) && std::ranges::none_of(trial.symptoms, is_artefact);
  }

  /// Adopts the first candidate that reproduces the failure, and returns its index.
  std::optional<std::size_t> adopt_first(std::size_t count,
                                         const std::function<Scenario(std::size_t)>& candidate) {
    Workers::First first = workers_.find_first(
        "shrinking", std::min(count, most_runs_ - result_.runs), candidate,
        [&](std::size_t /*index*/, const Trial& trial) { return reproduces(trial); });
    result_.runs += first.tried;
    if (!first.trial) {
      if (first.tried < count) result_.minimal = false;
      return std::nullopt;
    }
    result_.trial = std::move(*first.trial);
    return first.tried - 1;
  }

  /// Not one of the shrinking runs, and made even with no time left.
  bool fails_again() { return reproduces(workers_.run(best(), Trace::kOff)); }

  bool adopt(const Scenario& candidate) {
    return adopt_first(1, [&](std::size_t /*index*/) { return candidate; }).has_value();
  }

  [[nodiscard]] Scenario under(Timing timing) const {
    // The seed still matters to a rule with a probability.
    const bool seeded = std::ranges::any_of(
        base_.rules, [](const Rule& rule) { return rule.occurrence.probability.has_value(); });
    Scenario scenario = best();
    const core::Schedule& old = best().schedule;
    const bool orders_threads = old.threads == core::ThreadMode::kTurns && !old.switches;
    scenario.schedule = {.timing = timing,
                         .seed = seeded || orders_threads ? old.seed : base_.schedule.seed,
                         .threads = old.threads,
                         .switches = old.switches};
    // Seed 0 says as much.
    if (scenario.schedule.seed == 0 && switch_count() == 0) scenario.schedule.switches.reset();
    return scenario;
  }

  bool use_plain_policy() {
    constexpr std::array kPolicies = {Timing::kInstant, Timing::kLazy, Timing::kTimed};
    return adopt_first(kPolicies.size(), [&](std::size_t i) { return under(kPolicies.at(i)); })
        .has_value();
  }

  bool use_holds() {
    for (const HoldOrder order : {HoldOrder::kByCall, HoldOrder::kExact}) {
      const std::vector<Rule> holds = holds_for(result_.trial, order);
      if (holds.empty() || holds.size() > kMostHolds) continue;
      Scenario scenario = under(Timing::kInstant);
      scenario.rules.insert(scenario.rules.end(), holds.begin(), holds.end());
      if (adopt(scenario)) return true;
    }
    return false;
  }

  void drop_clock() {
    if (best().device_clock == base_.device_clock) return;
    Scenario scenario = best();
    scenario.device_clock = base_.device_clock;
    adopt(scenario);
  }

  [[nodiscard]] Scenario without(std::size_t first, std::size_t count) const {
    Scenario scenario = best();
    const auto at = [&](std::size_t added) {
      const std::size_t index = base_.rules.size() + std::min(added, added_rules());
      return scenario.rules.begin() + static_cast<std::ptrdiff_t>(index);
    };
    scenario.rules.erase(at(first), at(first + count));
    return scenario;
  }

  void drop_rules() {
    minimise({[&] { return added_rules(); },
              [&](std::size_t tries, std::size_t first, std::size_t length) {
                return adopt_first(
                    tries, [&](std::size_t i) { return without(first + i * length, length); });
              }});
  }

  [[nodiscard]] std::size_t switch_count() const {
    return best().schedule.switches ? best().schedule.switches->size() : 0;
  }

  [[nodiscard]] Scenario with_switches(std::vector<core::Switch> switches) const {
    Scenario scenario = best();
    scenario.schedule.switches = std::move(switches);
    return scenario;
  }

  /// Replaces the seed's order of threads with a list. One list cannot serve several processes.
  void list_switches() {
    const std::vector<History>& processes = result_.trial.processes;
    const auto departs = [](const History& process) { return !process.departures.empty(); };
    const auto process = std::ranges::find_if(processes, departs);
    if (process == processes.end()) {
      // The same run, so it need not be made.
      if (best().schedule.threads == core::ThreadMode::kTurns && best().schedule.seed != 0) {
        result_.trial.scenario.schedule.switches.emplace();
      }
      return;
    }
    const std::array<std::vector<core::Switch>, 2> lists = {{{}, process->departures}};
    adopt_first(lists.back().size() <= kMostSwitches ? 2 : 1,
                [&](std::size_t i) { return with_switches(lists.at(i)); });
  }

  void drop_switches() {
    const ShrinkingList list{
        [&] { return switch_count(); },
        [&](std::size_t tries, std::size_t first, std::size_t length) {
          return adopt_first(tries, [&](std::size_t i) {
            std::vector<core::Switch> switches =
                best().schedule.switches.value_or(std::vector<core::Switch>());
            const auto at = [&](std::size_t index) {
              return switches.begin() +
                     static_cast<std::ptrdiff_t>(std::min(index, switches.size()));
            };
            switches.erase(at(first + i * length), at(first + (i + 1) * length));
            return with_switches(std::move(switches));
          });
        }};
    minimise(list);
    // A switch and the one back often go only together.
    while (switch_count() > 2 && (remove_runs(list, 2) || remove_runs(list, 2, 1))) minimise(list);
    if (switch_count() > 1) use_one_switch();
  }

  /// Several switches may only lead up to a moment that the plain order reaches too.
  void use_one_switch() {
    std::vector<core::Switch> candidates;
    for (const core::Switch& each : best().schedule.switches.value_or(candidates)) {
      for (const core::Switch& other : best().schedule.switches.value_or(candidates)) {
        for (const core::ThreadNumber to : {other.to, other.from}) {
          const core::Switch candidate{each.from, each.point, each.wait, to};
          if (to != each.from && std::ranges::count(candidates, candidate) == 0 &&
              candidates.size() < kMostSingleSwitches) {
            candidates.push_back(candidate);
          }
        }
      }
    }
    adopt_first(candidates.size(), [&](std::size_t i) { return with_switches({candidates[i]}); });
  }

  void slow_instead_of_holding() {
    bool changed = false;
    // Last first, so that a command is never made slower than one that must follow it.
    for (std::size_t added = added_rules(); added-- > 0;) {
      Scenario scenario = best();
      Rule& rule = scenario.rules[base_.rules.size() + added];
      if (!rule.hold_until) continue;
      rule = slowed(rule, added);
      changed = adopt(scenario) || changed;
    }
    if (changed) drop_rules();
  }

  Workers& workers_;
  const Scenario& base_;
  Symptom target_;
  std::size_t most_runs_;
  std::vector<Symptom> allowed_;
  Shrunk result_;
};

}  // namespace

Shrunk shrink(Workers& workers, const Scenario& base, Trial failing, std::size_t most_runs) {
  return Shrinker(workers, base, std::move(failing), most_runs).shrink();
}

}  // namespace mockdriver::search
