// The stages of `explore`, cheapest explanation first.
//
// The plain policies come first, with threads in the plain order: a bug that they show needs no
// schedule at all. Then a program with one thread and few commands gets every order of completion,
// which alone can say that there is none left to try. The remaining runs are seeded, and each seed
// also picks a way to order threads (core/strategy) and settings to vary (swarm.h). Run N does not
// depend on how earlier ones ended, so the result is the same with any number of jobs.

#include "mockdriver/search/explore.h"

#include <algorithm>
#include <vector>

#include "mockdriver/search/swarm.h"

namespace mockdriver::search {
namespace {

using core::Timing;
using scenario::Scenario;

/// Seeded runs that follow a complete list of orders, for the sake of what else they vary.
constexpr std::size_t kRunsAfterEveryOrder = 48;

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
    run_every_order();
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

  /// Returns how many were run.
  std::size_t run_stage(std::string_view stage, std::size_t count,
                        const std::function<Scenario(std::size_t)>& scenario_at,
                        const Observer& observe = {}) {
    count = std::min(count, runs_left());
    if (count == 0) return 0;
    Workers::First first =
        workers_.find_first(stage, count, scenario_at, [&](std::size_t index, const Trial& trial) {
          result_.rules_fired.insert(trial.rules_fired.begin(), trial.rules_fired.end());
          if (observe) observe(index, trial);
          return trial.failure() != nullptr;
        });
    result_.runs += first.tried;
    result_.out_of_time = !first.trial && first.tried < count;
    result_.failing = std::move(first.trial);
    return first.tried;
  }

  void learn(const Trial& trial) {
    if (!options_.orders_only) swarm_.learn(trial);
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
    Orders orders(runs_left() - reserved, options_.shard);
    for (auto scripts = orders.next_batch(); !scripts.empty(); scripts = orders.next_batch()) {
      const std::size_t tried = run_stage(
          "every order", scripts.size(),
          [&](std::size_t i) {
            return with({.timing = Timing::kRandom, .scripted = true, .choices = scripts[i]});
          },
          [&](std::size_t i, const Trial& trial) { orders.report(scripts[i], trial); });
      result_.orders_run += tried;
      if (result_.failing || tried < scripts.size()) return;
    }
    result_.orders = orders.state();
  }

  [[nodiscard]] std::size_t seeded_after_every_order() const {
    return swarm_.varies_more_than_order() ? options_.shard.share_of(kRunsAfterEveryOrder) : 0;
  }

  void run_seeded() {
    const bool covered = result_.orders == Orders::State::kCovered;
    result_.seeded_runs = run_stage(
        "seeded schedules", covered ? seeded_after_every_order() : runs_left(), [&](std::size_t i) {
          const Shard& shard = options_.shard;
          return swarm_.vary(base_, base_.schedule.seed + i * shard.count + shard.index);
        });
  }

  Workers& workers_;
  const Scenario& base_;
  const ExploreOptions& options_;
  std::size_t budget_;
  Swarm swarm_;
  Exploration result_;
};

}  // namespace

Exploration explore(Workers& workers, const Scenario& base, const ExploreOptions& options) {
  return Explorer(workers, base, options).explore();
}

}  // namespace mockdriver::search
