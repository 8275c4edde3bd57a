#pragma once

#include <gtest/gtest.h>

#include <deque>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "mockdriver/checks/race.h"
#include "mockdriver/core/engine.h"
#include "mockdriver/core/listener.h"
#include "mockdriver/ledger/wording.h"

namespace mockdriver::core {

class Thing : public Object {
 public:
  [[nodiscard]] std::string name() const override { return "thing#1"; }
  [[nodiscard]] const char* kind_name() const override { return "thing"; }
};

/// Work that only claims to touch memory.
class Touch : public Work {
 public:
  explicit Touch(std::vector<Access> touched = {})
      : Work(CommandKind::kKernel, ledger::StackId::kNone), touched_(std::move(touched)) {}

  void perform(Execution& execution) override { execution.accesses = touched_; }

 private:
  std::vector<Access> touched_;
};

/// An engine with the race check, and a record of what happened in it.
class Rig : public Listener {
 public:
  explicit Rig(const Schedule& schedule) : engine(schedule, *this) {}

  /// Runs `body` as one call into the driver.
  template <typename Body>
  auto call(const Body& body) {
    struct Bracket {
      Engine& engine;
      ~Bracket() { engine.catch_up(); }
    };
    const Engine::Lock lock(engine);
    const Bracket bracket{engine};
    engine.begin_call();
    return body();
  }

  CommandRef submit(Submission submission = {}) {
    return call([&] {
      if (!submission.work) submission.work = make<Touch>();
      return engine.submit(std::move(submission));
    });
  }

  /// Submits a command with a completion callback. The rig keeps it, because the callback thread
  /// drops its own reference at a moment that a test cannot know.
  const CommandRef& submit_watched(Callback callback) {
    return *call([&] {
      const CommandRef& command = watched_.emplace_back(engine.submit({.work = make<Touch>()}));
      engine.when(*command, Command::State::kComplete, std::move(callback));
      return &command;
    });
  }

  template <typename Target>
  WaitResult wait(Target& target, Nanoseconds timeout = kForever) {
    return call([&] { return engine.wait(target, timeout); });
  }

  Ref<Signal> signal() { return make<Signal>(*owner_, true); }

  void submitted(Command& /*command*/, std::span<const Ref<Object>> /*needs*/,
                 Plan& plan) override {
    if (planner) planner(plan);
  }
  void completed(Command& command, std::span<const Access> accesses) override {
    if (!recording_) return;
    if (command.kind() != CommandKind::kHost && !command.failure()) order.push_back(command.id());
    for (ledger::Finding& race : races_.check(command, accesses)) found(std::move(race));
  }
  CallbackPlan plan_callback() override { return recording_ ? callback_plan : CallbackPlan(); }
  [[nodiscard]] bool wall_timeouts() const override { return timeouts_last; }
  void chose(std::uint32_t option, std::uint32_t options,
             std::span<Command* const> /*ready*/) override {
    choices.emplace_back(option, options);
  }
  void lost_control(Lapse lapse) override { helper_steps += lapse == Lapse::kDeviceStep ? 1 : 0; }
  void found(ledger::Finding finding) override {
    if (finding.kind() == ledger::FindingKind::kDeadlock) completed_before_deadlock = order.size();
    findings.push_back(std::move(finding));
  }

  ~Rig() override { recording_ = false; }

  std::function<void(Plan&)> planner;
  CallbackPlan callback_plan;
  bool timeouts_last = false;
  std::vector<std::uint64_t> order;
  std::size_t completed_before_deadlock = SIZE_MAX;
  std::vector<ledger::Finding> findings;
  std::vector<std::pair<std::uint32_t, std::uint32_t>> choices;
  std::uint64_t helper_steps = 0;

 private:
  Ref<Thing> owner_ = make<Thing>();
  bool recording_ = true;
  std::deque<CommandRef> watched_;

 public:
  Engine engine;

 private:
  checks::RaceDetector races_{engine.history(), engine.memory()};
};

inline constexpr std::array kAutomaticTimings = {Timing::kInstant, Timing::kLazy, Timing::kTimed,
                                                 Timing::kRandom};

}  // namespace mockdriver::core
