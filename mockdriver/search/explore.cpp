// The stages of `explore`, cheapest explanation first.
//
// The plain policies come first, with threads in the plain order: a bug that they show needs no
// schedule at all. Then a program with one thread and few commands gets every order of completion,
// which alone can say that there is none left to try. One with several threads gets detours
// (detours.h) beside its seeded runs. Each seed also picks a way to order threads (core/strategy)
// and settings to vary (swarm.h). Runs are planned a batch at a time, from all of the earlier
// batches, so the result is the same with any number of jobs.

#include "mockdriver/search/explore.h"

#include <algorithm>
#include <vector>

#include "mockdriver/search/detours.h"
#include "mockdriver/search/swarm.h"

namespace mockdriver::search {
namespace {

using core::Timing;
using scenario::Scenario;

/// Seeded runs that follow a complete list of orders, for the sake of what else they vary.
constexpr std::size_t kRunsAfterEveryOrder = 48;
constexpr std::size_t kFirstDetours = 8;

class Explorer {
 public:
  Explorer(Workers& workers, const Scenario& base, const ExploreOptions& options)
      : workers_(workers),
        base_(base),
        options_(options),
        budget_(std::max<std::size_t>(options.shard.share_of(options.runs), 1)) {}

  Exploration explore() && {
    run_first();
    // No schedule changes a program that does not call the driver.
    if (result_.first.processes.empty()) return std::move(result_);
    run_plain_policies();
    if (std::ranges::any_of(result_.first.processes, &History::has_threads)) {
      result_.orders = Orders::State::kUnrepeatable;
      if (result_.first.processes.size() == 1) run_detours();
    } else {
      run_every_order();
    }
    run_seeded();
    return std::move(result_);
  }

 private:
  using Observer = std::function<void(std::size_t, const Trial&)>;

  [[nodiscard]] std::size_t runs_left() const {
    return result_.failing || result_.out_of_time ? 0 : budget_ - result_.runs;
  }

  [[nodiscard]] Scenario with(core::Schedule schedule) const {
    Scenario scenario = base_;
    schedule.seed = base_.schedule.seed;
    schedule.threads = base_.schedule.threads;
    // The plain order of threads, which is what seed 0 gives.
    if (schedule.threads == core::ThreadMode::kTurns && schedule.seed != 0)
      schedule.switches.emplace();
    scenario.schedule = std::move(schedule);
    return scenario;
  }

  /// Returns how many were run. `observe` sees the first `observed`.
  std::size_t run_stage(std::string_view stage, std::size_t count,
                        const std::function<Scenario(std::size_t)>& scenario_at,
                        const Observer& observe = {}, std::size_t observed = 0) {
    count = std::min(count, runs_left());
    if (count == 0) return 0;
    Workers::First first = workers_.find_first(
        stage, count, scenario_at,
        [&](std::size_t index, const Trial& trial) {
          result_.rules_fired.insert(trial.rules_fired.begin(), trial.rules_fired.end());
          if (index < observed) observe(index, trial);
          return trial.failure() != nullptr;
        },
        observed);
    result_.runs += first.tried;
    result_.out_of_time = !first.trial && first.tried < count;
    result_.failing = std::move(first.trial);
    return first.tried;
  }

  void learn(const Trial& trial) {
    uses_time_.learn(trial);
    if (!options_.orders_only) swarm_ = uses_time_;
  }

  /// Every shard makes this run, even with no time left.
  void run_first() {
    result_.first = workers_.run(with({.timing = Timing::kInstant}), Trace::kOn);
    result_.runs = 1;
    result_.rules_fired = result_.first.rules_fired;
    if (result_.first.failure()) result_.failing = result_.first;
    learn(result_.first);
  }

  void run_plain_policies() {
    std::vector<Timing> policies;
    if (options_.shard.owns(1)) policies.push_back(Timing::kLazy);
    if (options_.shard.owns(2)) policies.push_back(Timing::kTimed);
    // The swarm learns nothing from these, so that a seed means the same in every shard.
    run_stage("plain policies", policies.size(),
              [&](std::size_t i) { return with({.timing = policies[i]}); });
  }

  void run_every_order() {
    // Leave room for the seeded runs, which alone vary more than the order.
    const std::size_t reserved = std::min(seeded_after_every_order(), runs_left() / 4);
    Orders orders(runs_left() - reserved, options_.shard,
                  !uses_time_.varies_more_than_order() && base_.rules.empty());
    for (auto scripts = orders.next_batch(); !scripts.empty(); scripts = orders.next_batch()) {
      const std::size_t tried = run_stage(
          "every order", scripts.size(),
          [&](std::size_t i) {
            return with({.timing = Timing::kRandom, .scripted = true, .choices = scripts[i]});
          },
          [&](std::size_t i, const Trial& trial) { orders.report(scripts[i], trial); },
          scripts.size());
      result_.orders_run += tried;
      if (result_.failing || tried < scripts.size()) return;
    }
    result_.orders = orders.state();
  }

  [[nodiscard]] std::size_t seeded_after_every_order() const {
    return swarm_.varies_more_than_order() ? options_.shard.share_of(kRunsAfterEveryOrder) : 0;
  }

  [[nodiscard]] Scenario next_seeded(std::size_t ahead) const {
    const Shard& shard = options_.shard;
    return swarm_.vary(
        base_, base_.schedule.seed + (result_.seeded_runs + ahead) * shard.count + shard.index);
  }

  /// After the first few, they have every third run.
  void run_detours() {
    Detours detours(result_.first.processes[0], options_.shard);
    for (std::size_t batch = 0, size = kFirstDetours; runs_left() != 0; ++batch) {
      const std::vector<Switches> taken = detours.take(size);
      if (taken.empty()) return;
      const std::size_t seeded = batch == 0 ? 0 : 2 * size;
      if (batch != 0) size *= 2;
      std::vector<History> runs(taken.size());
      const std::size_t tried = run_stage(
          "detours and seeds", taken.size() + seeded,
          [&](std::size_t i) {
            if (i >= taken.size()) return next_seeded(i - taken.size());
            Scenario scenario = with({.timing = Timing::kInstant});
            scenario.schedule.switches = taken[i];
            return scenario;
          },
          [&](std::size_t i, const Trial& trial) {
            if (trial.processes.size() == 1) runs[i] = trial.processes[0];
          },
          taken.size());
      result_.seeded_runs += tried - std::min(tried, taken.size());
      for (const History& run : runs) detours.learn(run);
    }
  }

  void run_seeded() {
    const bool covered = result_.orders == Orders::State::kCovered;
    result_.seeded_runs +=
        run_stage("seeded schedules", covered ? seeded_after_every_order() : runs_left(),
                  [&](std::size_t i) { return next_seeded(i); });
  }

  Workers& workers_;
  const Scenario& base_;
  const ExploreOptions& options_;
  std::size_t budget_;
  Swarm swarm_;
  Swarm uses_time_;  ///< What `swarm_` would be without `orders_only`.
  Exploration result_;
};

}  // namespace

Exploration explore(Workers& workers, const Scenario& base, const ExploreOptions& options) {
  return Explorer(workers, base, options).explore();
}

}  // namespace mockdriver::search
