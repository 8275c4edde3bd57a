#include "mockdriver/search/workers.h"

#include <algorithm>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

namespace mockdriver::search {

Trial Workers::run(const scenario::Scenario& scenario, Trace trace) {
  ++runs_;
  Trial trial = runner_(scenario, trace);
  trial.scenario = scenario;
  return trial;
}

std::size_t Workers::for_each(std::string_view stage, std::size_t count,
                              const std::function<bool(std::size_t)>& work) {
  std::mutex mutex;
  std::size_t started = 0;
  std::size_t done = 0;
  bool stopped = false;
  std::exception_ptr error;
  const auto serve = [&] {
    for (std::unique_lock lock(mutex); !stopped && started < count && !out_of_time();) {
      const std::size_t index = started++;
      lock.unlock();
      try {
        const bool go_on = work(index);
        lock.lock();
        stopped = stopped || !go_on;
        ++done;
        if (options_.progress) options_.progress(stage, done, count);
      } catch (const Interrupted&) {
        lock.lock();
        stopped = true;
      } catch (...) {
        if (!lock) lock.lock();
        stopped = true;
        if (!error) error = std::current_exception();
      }
    }
  };
  {
    std::vector<std::jthread> others;
    for (std::size_t job = 1; job < std::min(options_.jobs, count); ++job) {
      others.emplace_back(serve);
    }
    serve();
  }
  if (error) std::rethrow_exception(error);
  return done;
}

Workers::First Workers::find_first(
    std::string_view stage, std::size_t count,
    const std::function<scenario::Scenario(std::size_t)>& scenario_at,
    const std::function<bool(std::size_t, const Trial&)>& accept, std::size_t traced) {
  std::mutex mutex;
  First first;
  const std::size_t done = for_each(stage, count, [&](std::size_t index) {
    Trial trial = run(scenario_at(index), index < traced ? Trace::kOn : Trace::kIfItFails);
    const std::lock_guard lock(mutex);
    if (!accept(index, trial)) return true;
    if (!first.trial || index < first.tried) first = {std::move(trial), index + 1};
    return false;
  });
  if (!first.trial) first.tried = done;
  return first;
}

}  // namespace mockdriver::search
