#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "mockdriver/api/error.h"
#include "mockdriver/core/engine.h"
#include "mockdriver/core/listener.h"
#include "mockdriver/core/random.h"
#include "mockdriver/ledger/recorder.h"
#include "mockdriver/scenario/scenario.h"

namespace mockdriver::api {

/// Applies a scenario's rules in one process, and counts in the ledger how often each fired.
class RuleBook {
 public:
  struct ActiveRule;

  /// Counts the events that one pattern matches, for all the rules that have it. A rule that wants
  /// only the nth costs nothing at the others.
  struct Counter {
    std::optional<core::CommandKind> command;
    std::string glob;       ///< Of an entry point or a kernel.
    bool releases = false;  ///< Its rules wait for it in `hold_until`.
    std::uint64_t count = 0;
    std::vector<ActiveRule*> at_each;
    std::multimap<std::uint64_t, ActiveRule*> at_count;
  };

  /// The counters that match one entry point, or one kind and name of command.
  struct Matches {
    std::vector<Counter*> counters;
    std::size_t counters_seen = 0;
  };

  struct ActiveRule {
    scenario::Rule rule;
    std::uint64_t index = 0;
    core::Random random;
    const Counter* counter = nullptr;  ///< Or else it counts for itself.
    std::uint64_t counted_before = 0;
    std::uint64_t matches = 0;
    bool released = false;
    std::vector<core::CommandRef> held;
    ledger::RuleRecord* record = nullptr;
  };

  RuleBook(core::Engine& engine, ledger::Recorder& recorder, std::uint64_t seed)
      : engine_(engine), recorder_(recorder), seed_(seed) {}

  void add(const scenario::Rule& rule);
  [[nodiscard]] bool empty() const { return rules_.empty(); }

  /// As a call begins: releases holds, and returns the error that it must fail with, or success.
  Code on_call(const char* name, Matches& rules) {
    return rules_.empty() ? kSuccess : apply_to_call(name, rules);
  }
  void on_submit(core::Command& command, core::Plan& plan);
  void on_complete(const core::Command& command);
  core::CallbackPlan on_callback();
  std::optional<std::string> on_build();
  /// Whether the program may hold `total` bytes.
  bool on_allocation(std::uint64_t total);

 private:
  Code apply_to_call(const char* name, Matches& rules);
  Counter& counter_for(std::deque<Counter>& counters, Counter wanted);
  /// Counts an event, and returns the rules that may act on it, in their order.
  static std::vector<ActiveRule*> count(const Matches& matches, bool releases);
  /// Counts a match, and says whether the rule acts on it.
  static bool acts(ActiveRule& active);
  void fired(ActiveRule& active);
  void release(ActiveRule& active);
  template <typename Apply>
  void for_each_acting(scenario::Rule::Subject subject, const Apply& apply);

  core::Engine& engine_;
  ledger::Recorder& recorder_;
  std::uint64_t seed_;
  std::uint64_t added_ = 0;
  std::deque<ActiveRule> rules_;
  std::deque<Counter> call_counters_;
  std::deque<Counter> command_counters_;
  std::map<std::tuple<const void*, std::optional<core::CommandKind>, std::string, bool>, Counter*>
      counters_;
  /// Kernels' names last.
  std::map<std::pair<core::CommandKind, std::string_view>, Matches> command_matches_;
  std::multimap<std::pair<core::CommandKind, std::uint64_t>, ActiveRule*> released_by_command_;
  std::vector<ActiveRule*> others_;  ///< Those of memory, builds and callbacks.
};

}  // namespace mockdriver::api
