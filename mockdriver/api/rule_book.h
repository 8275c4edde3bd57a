#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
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

  /// The rules that concern one entry point.
  struct CallRules {
    std::vector<ActiveRule*> acting;
    std::vector<ActiveRule*> releasing;
    std::size_t rules_seen = 0;
  };

  struct ActiveRule {
    scenario::Rule rule;
    std::uint64_t index = 0;
    core::Random random;
    std::uint64_t matches = 0;
    std::uint64_t release_calls = 0;
    bool released = false;
    std::vector<core::CommandRef> held;
    ledger::RuleRecord* record = nullptr;
  };

  RuleBook(core::Engine& engine, ledger::Recorder& recorder, std::uint64_t seed)
      : engine_(engine), recorder_(recorder), seed_(seed) {}

  void add(const scenario::Rule& rule);
  [[nodiscard]] bool empty() const { return rules_.empty(); }

  /// As a call begins: releases holds, and returns the error that it must fail with, or success.
  Code on_call(const char* name, CallRules& rules) {
    return rules_.empty() ? kSuccess : apply_to_call(name, rules);
  }
  void on_submit(core::Command& command, core::Plan& plan);
  void on_complete(const core::Command& command);
  core::CallbackPlan on_callback();
  std::optional<std::string> on_build();
  /// Whether the program may hold `total` bytes.
  bool on_allocation(std::uint64_t total);

 private:
  Code apply_to_call(const char* name, CallRules& rules);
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
};

}  // namespace mockdriver::api
