#include <gmock/gmock.h>

#include <atomic>
#include <chrono>
#include <future>
#include <memory>
#include <mutex>
#include <set>
#include <thread>

#include "mockdriver/core/memory.h"
#include "tests/core/engine_fixture.h"

namespace mockdriver::core {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;

constexpr Nanoseconds kMillisecond = 1'000'000;

std::function<void(Plan&)> takes(Nanoseconds duration) {
  return [duration](Plan& plan) {
    plan.duration = duration;
    plan.slow = true;
  };
}

TEST(Policy, InstantCompletesInsideTheCallThatMakesItReady) {
  Rig rig({Timing::kInstant});
  const Ref<Signal> signal = rig.signal();
  const CommandRef gated = rig.submit({.waits = {signal}});
  EXPECT_TRUE(rig.submit()->complete());
  EXPECT_FALSE(gated->complete());
  rig.call([&] { rig.engine.set(*signal); });
  EXPECT_TRUE(gated->complete());
}

TEST(Policy, LazyCompletesWhatAWaitNeedsAndNothingElse) {
  Rig rig({Timing::kLazy});
  const CommandRef unrelated = rig.submit();
  const CommandRef first = rig.submit();
  const CommandRef second = rig.submit({.after = {first}});
  const CommandRef third = rig.submit({.after = {second}});
  EXPECT_EQ(rig.wait(second), WaitResult::kDone);
  EXPECT_THAT(rig.order, ElementsAre(first->id(), second->id()));
}

TEST(Policy, TimedCompletesInTheOrderOfEndTimes) {
  Rig rig({Timing::kTimed});
  rig.planner = takes(5 * kMillisecond);
  const CommandRef slow = rig.submit();
  rig.planner = takes(kMillisecond);
  const CommandRef quick = rig.submit();
  const CommandRef next = rig.submit({.after = {quick}});
  rig.wait(slow);
  EXPECT_THAT(rig.order, ElementsAre(quick->id(), next->id(), slow->id()));
  EXPECT_EQ(slow->times().ended - slow->times().started, 5 * kMillisecond);
  EXPECT_EQ(next->times().started, quick->times().ended);
}

TEST(Policy, ManualCompletesOnlyWhatTheTestSays) {
  Rig rig({Timing::kManual});
  const CommandRef first = rig.submit();
  const CommandRef second = rig.submit();
  for (int i = 0; i < 2000; ++i) ASSERT_EQ(rig.wait(first, 0), WaitResult::kNotReady);
  EXPECT_TRUE(rig.call([&] { return rig.engine.complete(*second); }));
  EXPECT_THAT(rig.order, ElementsAre(second->id()));
  EXPECT_FALSE(second->observed());
}

std::vector<std::uint64_t> order_of_four(const Schedule& schedule, Rig* used = nullptr) {
  Rig own(schedule);
  Rig& rig = used ? *used : own;
  const std::vector<CommandRef> commands = {rig.submit(), rig.submit(), rig.submit(), rig.submit()};
  rig.wait(commands);
  return rig.order;
}

TEST(Policy, RandomRepeatsForASeedAndReachesEveryOrder) {
  std::set<std::vector<std::uint64_t>> orders;
  for (std::uint64_t seed = 0; seed < 600; ++seed) {
    const auto order = order_of_four({Timing::kRandom, seed});
    if (seed < 20) {
      EXPECT_EQ(order, order_of_four({Timing::kRandom, seed}));
    }
    orders.insert(order);
  }
  EXPECT_THAT(orders, SizeIs(24));
}

// Replay files hold seeds, so these are part of format 1.
TEST(Policy, SeedsKeepTheOrdersThatTheyWereReleasedWith) {
  std::string orders;
  for (std::uint64_t seed = 0; seed < 16; ++seed) {
    for (const std::uint64_t id : order_of_four({Timing::kRandom, seed}))
      orders += std::to_string(id);
    orders += ' ';
  }
  EXPECT_EQ(orders,
            "1234 2413 4231 4321 3421 1234 1234 1234 2413 2341 4321 1234 1324 2134 2314 4321 ");
}

TEST(Policy, BacktrackingOverScriptedChoicesCoversEveryOrder) {
  std::set<std::vector<std::uint64_t>> orders;
  Schedule schedule{.timing = Timing::kRandom, .scripted = true};
  for (bool more = true; more;) {
    Rig rig(schedule);
    orders.insert(order_of_four(schedule, &rig));
    auto choices = rig.choices;
    while (!choices.empty() && ++choices.back().first == choices.back().second) choices.pop_back();
    schedule.choices.clear();
    for (const auto& [option, options] : choices) schedule.choices.push_back(option);
    more = !choices.empty();
  }
  EXPECT_THAT(orders, SizeIs(24));
}

class EveryTiming : public ::testing::TestWithParam<Timing> {
 protected:
  Rig rig{{GetParam(), 3}};
};

INSTANTIATE_TEST_SUITE_P(Engine, EveryTiming, ::testing::ValuesIn(kAutomaticTimings),
                         [](const auto& test) { return std::string(name_of(test.param)); });

TEST_P(EveryTiming, APollingLoopEndsEvenOnASlowCommand) {
  rig.planner = takes(10'000 * kMillisecond);
  const CommandRef command = rig.submit();
  int polls = 1;
  while (rig.wait(command, 0) != WaitResult::kDone) ASSERT_LT(++polls, 100);
  EXPECT_GT(polls, 1);
  EXPECT_GE(rig.engine.now(), 10'000 * kMillisecond);
}

TEST_P(EveryTiming, AShortTimeoutExpiresAndALongOneDoesNot) {
  rig.planner = takes(5 * kMillisecond);
  const CommandRef command = rig.submit();
  EXPECT_EQ(rig.wait(command, kMillisecond), WaitResult::kNotReady);
  EXPECT_GE(rig.engine.now(), kMillisecond);
  EXPECT_EQ(rig.wait(command, 5 * kMillisecond), WaitResult::kDone);
}

TEST_P(EveryTiming, ALongChainNeedsNoDeepStack) {
  Queue queue(rig.engine, {"queue", 1}, true);
  const Ref<Signal> start = rig.signal();
  const Ref<Work> work = make<Touch>(std::vector<Access>{{{16, 32}, AccessMode::kWrite}});
  rig.call([&] {
    queue.submit({.work = work, .waits = {start}});
    for (int i = 0; i < 50'000; ++i) queue.submit({.work = work});
    rig.engine.set(*start);
    EXPECT_EQ(queue.finish(), WaitResult::kDone);
  });
  EXPECT_THAT(rig.order, SizeIs(50'001));
  EXPECT_THAT(rig.findings, IsEmpty());
}

TEST_P(EveryTiming, AWaitCountsASignalOnlyOnceItsPredecessorsAreComplete) {
  const Ref<Signal> signal = rig.signal();
  rig.call([&] { rig.engine.set(*signal); });
  const CommandRef reset = rig.submit({.resets = {signal}});
  const CommandRef waiter = rig.submit({.after = {reset}, .waits = {signal}});
  EXPECT_EQ(rig.wait(waiter, kMillisecond), WaitResult::kNotReady);
  rig.submit({.after = {reset}, .sets = {signal}});
  EXPECT_EQ(rig.wait(waiter), WaitResult::kDone);
}

TEST_P(EveryTiming, AFailureReachesInputsButNotMereOrder) {
  const CommandRef user = rig.call([&] { return rig.engine.host_command({}, {}); });
  const CommandRef dependent = rig.submit({.inputs = {user}});
  const CommandRef behind = rig.submit({.after = {dependent}});
  rig.call([&] { rig.engine.complete_host_command(*user, {Failure::Cause::kCode, -5}); });
  rig.wait(behind);
  EXPECT_EQ(dependent->failure().cause, Failure::Cause::kDependency);
  EXPECT_FALSE(behind->failure());
}

TEST_P(EveryTiming, AnObjectIsInFlightUntilTheHostObservesItsUser) {
  const Ref<Thing> thing = make<Thing>();
  const CommandRef user = rig.submit({.needs = {thing}});
  const CommandRef later = rig.submit({.after = {user}});
  rig.call([&] { rig.engine.complete_all(); });
  EXPECT_TRUE(thing->in_flight());
  rig.wait(later);
  EXPECT_FALSE(thing->in_flight());
  EXPECT_EQ(user->node(), nullptr) << "its history is kept for nothing";
}

TEST_P(EveryTiming, ACycleIsADeadlockThatIsReportedOnce) {
  const Ref<Signal> signal = rig.signal();
  const CommandRef waiter = rig.submit({.waits = {signal}});
  const CommandRef setter = rig.submit({.after = {waiter}, .sets = {signal}});
  EXPECT_EQ(rig.wait(setter), WaitResult::kDeadlock);
  EXPECT_EQ(rig.wait(waiter), WaitResult::kDone);
  ASSERT_THAT(rig.findings, SizeIs(1));
  EXPECT_THAT(ledger::message_of(rig.findings[0]),
              HasSubstr("kernel#1 waits for thing#1, which kernel#2 signals"));
  EXPECT_THAT(rig.order, IsEmpty());
}

TEST_P(EveryTiming, ACommandSeenBeforeTheOneAheadOfItIsOutOfTurn) {
  for (const bool in_order : {false, true}) {
    rig.call([&] {
      Queue queue(rig.engine, {}, in_order);
      const CommandRef first = queue.submit({.work = make<Touch>()});
      const CommandRef second = queue.submit({.work = make<Touch>()});
      const CommandRef third = queue.submit({.work = make<Touch>()});
      for (const CommandRef& command : {second, first, third}) rig.engine.wait(command);
      EXPECT_FALSE(first->observed_out_of_turn());
      EXPECT_EQ(second->observed_out_of_turn(), !in_order);
      EXPECT_FALSE(third->observed_out_of_turn());
    });
  }
}

TEST_P(EveryTiming, AWaitOnAHeldCommandNamesTheRule) {
  rig.planner = [](Plan& plan) {
    plan.holds = 1;
    plan.held_by = "slow.toml:7";
  };
  const CommandRef held = rig.submit();
  EXPECT_EQ(rig.wait(held), WaitResult::kDeadlock);
  ASSERT_THAT(rig.findings, SizeIs(1));
  EXPECT_THAT(ledger::message_of(rig.findings[0]), HasSubstr("is held by the rule at slow.toml:7"));
}

TEST_P(EveryTiming, AWaitThatAnotherThreadEndsIsNoDeadlock) {
  const Ref<Signal> signal = rig.signal();
  const Ref<Signal> asked = rig.signal();
  std::thread other([&] {
    rig.wait(*asked);
    rig.call([&] { rig.engine.set(*signal); });
  });
  // The lock is held from the signal until the wait blocks.
  const WaitResult result = rig.call([&] {
    rig.engine.set(*asked);
    return rig.engine.wait(*signal);
  });
  other.join();
  EXPECT_EQ(result, WaitResult::kDone);
  EXPECT_THAT(rig.findings, IsEmpty());
}

TEST_P(EveryTiming, TwoThreadsThatWaitForEachOtherAreADeadlock) {
  const std::array signals = {rig.signal(), rig.signal()};
  const auto wait_then_set = [&](std::size_t mine) {
    rig.wait(*signals.at(mine));
    rig.call([&] { rig.engine.set(*signals.at(1 - mine)); });
  };
  std::thread other(wait_then_set, 0);
  wait_then_set(1);
  other.join();
  ASSERT_THAT(rig.findings, SizeIs(1));
  EXPECT_EQ(rig.findings[0].kind(), ledger::FindingKind::kDeadlock);
}

TEST_P(EveryTiming, ACallbackCanEndAWait) {
  const Ref<Signal> signal = rig.signal();
  rig.callback_plan.delay = 3 * kMillisecond;
  const CommandRef& unrelated =
      rig.submit_watched([&] { rig.call([&] { rig.engine.set(*signal); }); });
  EXPECT_EQ(rig.wait(*signal), WaitResult::kDone);
  rig.call([&] {
    EXPECT_TRUE(unrelated->observed());
    EXPECT_GE(rig.engine.now(), 3 * kMillisecond);
  });
}

TEST_P(EveryTiming, ACallbackMayTakeALockThatTheCallerHolds) {
  std::mutex callers;
  const auto called = std::make_shared<std::promise<void>>();
  const std::future<void> returned = called->get_future();
  {
    const std::lock_guard held(callers);
    const CommandRef& command = rig.submit_watched([&callers, called] {
      {
        const std::lock_guard lock(callers);
      }
      called->set_value();
    });
    EXPECT_EQ(rig.wait(command), WaitResult::kDone);
  }
  returned.wait();
}

TEST_P(EveryTiming, AHostThatSleepsUntilACallbackIsMovedOn) {
  const auto called = std::make_shared<std::promise<void>>();
  const std::future<void> returned = called->get_future();
  rig.planner = takes(1000 * kMillisecond);
  rig.submit_watched([called] { called->set_value(); });
  returned.wait();
  rig.call([&] { EXPECT_EQ(rig.helper_steps, 1U); });
}

TEST_P(EveryTiming, LosingTheDeviceFailsPendingAndFutureCommands) {
  const Ref<Thing> thing = make<Thing>();
  const CommandRef pending = rig.submit({.waits = {rig.signal()}, .needs = {thing}});
  rig.call([&] { rig.engine.lose_device(); });
  EXPECT_EQ(pending->failure().cause, Failure::Cause::kDevice);
  EXPECT_EQ(rig.submit()->failure().cause, Failure::Cause::kDevice);
  EXPECT_FALSE(thing->in_flight());
}

TEST_P(EveryTiming, ACommandCanCompleteJustAfterAQuerySaysNotReady) {
  rig.planner = [](Plan& plan) {
    takes(1000 * kMillisecond)(plan);
    plan.not_ready_once = true;
  };
  const CommandRef command = rig.submit();
  EXPECT_EQ(rig.wait(command, 0), WaitResult::kNotReady);
  EXPECT_TRUE(command->complete());
}

TEST(Watchdog, MovesOnAHostThatSpinsOnMemory) {
  struct Raise : Touch {
    std::atomic<bool> flag = false;
    void perform(Execution& /*execution*/) override { flag = true; }
  };
  Rig rig({Timing::kLazy});
  const Ref<Raise> work = make<Raise>();
  rig.submit({.work = work});
  while (!work->flag) {
  }
  rig.call([&] { EXPECT_EQ(rig.helper_steps, 1U); });
}

TEST(WallTimeouts, LastInWallTimeAndChangeNothingElse) {
  // Longer than the watchdog leaves alone a host that has a callback pending.
  constexpr Nanoseconds kTimeout = 60 * kMillisecond;
  const auto clock_after_wait = [&](bool timeouts_last) {
    Rig rig({Timing::kTimed});
    rig.timeouts_last = timeouts_last;
    rig.planner = takes(1000 * kMillisecond);
    const CommandRef& command = rig.submit_watched([] {});
    EXPECT_EQ(rig.wait(command, kTimeout), WaitResult::kNotReady);
    return rig.call([&] { return rig.engine.now(); });
  };
  const auto start = std::chrono::steady_clock::now();
  const Nanoseconds clock = clock_after_wait(true);
  EXPECT_GE(std::chrono::steady_clock::now() - start, std::chrono::nanoseconds(kTimeout));
  EXPECT_EQ(clock, clock_after_wait(false));
}

TEST(WallTimeouts, LetOtherThreadsCallMeanwhile) {
  Rig rig({Timing::kTimed});
  rig.timeouts_last = true;
  rig.planner = takes(kForever / 2);
  const CommandRef command = rig.submit();
  bool waiting = false;
  std::atomic<bool> seen_waiting = false;
  std::thread other([&] {
    while (!seen_waiting) rig.call([&] { seen_waiting = waiting; });
  });
  while (!seen_waiting) {
    rig.call([&] {
      waiting = true;
      EXPECT_EQ(rig.engine.wait(command, 2 * kMillisecond), WaitResult::kNotReady);
      waiting = false;
    });
  }
  other.join();
}

TEST(Flush, UnderLazyAWaitOnAnUnflushedQueueIsADeadlock) {
  Rig rig({Timing::kLazy});
  Queue queue(rig.engine, {"queue", 1}, true);
  const auto enqueue = [&] {
    return rig.call([&] { return queue.submit({.work = make<Touch>(), .flushed = false}); });
  };
  const CommandRef flushed = enqueue();
  EXPECT_EQ(flushed->state(), Command::State::kQueued);
  rig.call([&] { queue.flush(); });
  const CommandRef queued = enqueue();
  EXPECT_EQ(rig.wait(flushed), WaitResult::kDone);
  EXPECT_EQ(rig.wait(queued), WaitResult::kDeadlock);
  EXPECT_THAT(ledger::message_of(rig.findings.at(0)), HasSubstr("its queue was not flushed"));
}

TEST(Memory, AFreedBlockKeepsItsDataForEarlierCommandsAndThenOnlyItsAddresses) {
  Memory memory;
  const Ref<Thing> owner = make<Thing>();
  const Range range = memory.allocate(100, 1 << 16, *owner);
  auto* const data = reinterpret_cast<char*>(range.begin);
  EXPECT_EQ(range.begin % (1 << 16), 0U);
  EXPECT_EQ(memory.find(range.end), nullptr);
  *data = 7;
  memory.free(range, "memory#1", "memory", {}, 5);
  memory.reclaim(5);
  EXPECT_EQ(*data, 7);
  memory.reclaim(6);
  EXPECT_EQ(*data, 0);
  EXPECT_EQ(memory.find(range.begin)->name, "memory#1");

  for (std::size_t i = 0; i < Memory::kQuarantine; ++i) {
    memory.free(memory.allocate(1, 1, *owner), "other", "memory", {}, 0);
  }
  memory.reclaim(1);
  EXPECT_EQ(memory.find(range.begin), nullptr);
}

}  // namespace
}  // namespace mockdriver::core
