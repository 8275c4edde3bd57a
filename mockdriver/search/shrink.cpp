#include "mockdriver/search/shrink.h"

#include <algorithm>
#include <array>

#include "mockdriver/search/holds.h"

namespace mockdriver::search {
namespace {

using core::Timing;
using scenario::Rule;
using scenario::Scenario;

/// The driver tries every rule on every command.
constexpr std::size_t kMostHolds = 4000;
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
    if (best().schedule.timing == Timing::kRandom && !use_plain_policy() && !use_holds()) {
      result_.repeats = adopt(best()) || !result_.minimal;
    }
    if (result_.repeats) {
      drop_clock();
      drop_rules();
      slow_instead_of_holding();
    }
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

  bool adopt(const Scenario& candidate) {
    return adopt_first(1, [&](std::size_t /*index*/) { return candidate; }).has_value();
  }

  [[nodiscard]] Scenario under(Timing timing) const {
    // The seed still matters to a rule with a probability.
    const bool seeded = std::ranges::any_of(
        base_.rules, [](const Rule& rule) { return rule.occurrence.probability.has_value(); });
    Scenario scenario = best();
    scenario.schedule = {.timing = timing, .seed = (seeded ? scenario : base_).schedule.seed};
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

  /// Tries once to do without each run of `size` rules. True if any went.
  bool drop_runs_of(std::size_t size) {
    bool dropped = false;
    for (std::size_t from = 0; from < added_rules();) {
      const auto index = adopt_first((added_rules() - from + size - 1) / size,
                                     [&](std::size_t i) { return without(from + i * size, size); });
      if (!index) break;
      from += *index * size;
      dropped = true;
    }
    return dropped;
  }

  /// Delta debugging.
  void drop_rules() {
    for (std::size_t size = (added_rules() + 1) / 2; size > 1; size = (size + 1) / 2) {
      drop_runs_of(size);
    }
    while (drop_runs_of(1)) {
    }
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
