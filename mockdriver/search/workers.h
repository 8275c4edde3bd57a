#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <optional>
#include <string_view>

#include "mockdriver/search/trial.h"

namespace mockdriver::search {

/// Runs a search's trials side by side, within its time budget. Results do not depend on the number
/// of jobs.
class Workers {
 public:
  struct Options {
    std::size_t jobs = 1;
    /// Asked before each piece of work; once it is true, nothing more is started.
    std::function<bool()> out_of_time;
    /// Told, one call at a time, that `done` of the `total` pieces of a stage are finished.
    std::function<void(std::string_view stage, std::size_t done, std::size_t total)> progress;
  };

  Workers(Runner runner, Options options)
      : runner_(std::move(runner)), options_(std::move(options)) {}

  Trial run(const scenario::Scenario& scenario, Trace trace);
  [[nodiscard]] std::size_t runs() const { return runs_; }
  [[nodiscard]] bool out_of_time() const { return options_.out_of_time && options_.out_of_time(); }

  /// Starts `work` for each index in order, until one returns false or time is up. Returns how many
  /// finished. Passes on any exception but Interrupted.
  std::size_t for_each(std::string_view stage, std::size_t count,
                       const std::function<bool(std::size_t)>& work);

  struct First {
    std::optional<Trial> trial;
    std::size_t tried = 0;  ///< Up to and including `trial`.
  };
  /// The first of `count` scenarios whose run `accept` takes. `accept` is called for one trial at a
  /// time, but in any order. The first `traced` have a trace even if they pass.
  First find_first(std::string_view stage, std::size_t count,
                   const std::function<scenario::Scenario(std::size_t)>& scenario_at,
                   const std::function<bool(std::size_t, const Trial&)>& accept,
                   std::size_t traced = SIZE_MAX);

 private:
  Runner runner_;
  Options options_;
  std::atomic<std::size_t> runs_ = 0;
};

}  // namespace mockdriver::search
