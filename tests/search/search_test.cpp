// The searches, against models of programs: no process is started.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <mutex>
#include <numeric>

#include "mockdriver/core/random.h"
#include "mockdriver/scenario/catalog.h"
#include "mockdriver/search/departure.h"
#include "mockdriver/search/detours.h"
#include "mockdriver/search/explore.h"
#include "mockdriver/search/holds.h"
#include "mockdriver/search/shrink.h"
#include "mockdriver/search/sweep.h"

namespace mockdriver::search {
namespace {

using core::Timing;
using ledger::FindingKind;
using scenario::RecordedCall;
using scenario::Rule;
using scenario::Scenario;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

Symptom finding(FindingKind kind, const std::string& key) { return {.key = key, .kind = kind}; }

/// Each distinct name is one call site.
History history_with(const std::vector<RecordedCall>& calls) {
  History history{.program = "app", .command_line = "app"};
  std::map<std::string, std::size_t> sites;
  for (const RecordedCall& call : calls) {
    const auto [site, is_new] = sites.try_emplace(call.name, sites.size());
    if (is_new) history.sites.push_back({site->second});
    history.calls.push_back({.name = call.name,
                             .nth = ++history.call_counts[call.name],
                             .thread = call.thread,
                             .site = site->second});
    history.threads = std::max(history.threads, call.thread);
  }
  return history;
}

History history_with(const char* calls) { return history_with(scenario::parse_calls(calls)); }

/// Waits for `count` independent commands, and notes the order in which they complete.
struct Shuffler {
  std::uint32_t count = 0;
  std::vector<std::uint32_t> bad_order;
  std::uint32_t threads = 1;
  std::multiset<std::vector<std::uint32_t>> scripted;
  std::vector<core::Schedule> schedules;
  std::mutex mutex;

  Trial run(const Scenario& scenario) {
    const core::Schedule& schedule = scenario.schedule;
    Trial trial{.processes = {{.threads = threads}}};
    std::vector<std::uint32_t> pending(count);
    std::iota(pending.begin(), pending.end(), 0U);
    std::vector<std::uint32_t> order;
    for (std::uint32_t left = count; left > 0; --left) {
      const std::size_t point = order.size();
      const std::uint32_t taken = point < schedule.choices.size() ? schedule.choices[point] : 0;
      if (schedule.scripted && left > 1) trial.processes[0].choices.push_back({taken, left});
      order.push_back(pending[taken]);
      pending.erase(pending.begin() + taken);
    }
    if (order == bad_order) trial.symptoms = {finding(FindingKind::kRace, "race")};
    const std::lock_guard lock(mutex);
    schedules.push_back(schedule);
    if (schedule.scripted) scripted.insert(order);
    return trial;
  }

  Exploration explored(const ExploreOptions& options, Workers::Options workers_options = {}) {
    Workers workers([this](const Scenario& scenario, Trace) { return run(scenario); },
                    std::move(workers_options));
    return explore(workers, {}, options);
  }

  [[nodiscard]] std::size_t distinct() const {
    return std::set<std::vector<std::uint32_t>>(scripted.begin(), scripted.end()).size();
  }
};

TEST(Explore, TriesThePlainPoliciesThenEveryOrderExactlyOnce) {
  Shuffler program{.count = 5};
  const Exploration result = program.explored({});
  EXPECT_EQ(program.schedules.at(0).timing, Timing::kInstant);
  EXPECT_EQ(program.schedules.at(1).timing, Timing::kLazy);
  EXPECT_EQ(result.orders, Orders::State::kCovered);
  EXPECT_EQ(result.orders_run, 120U);
  EXPECT_EQ(program.distinct(), 120U);
  EXPECT_EQ(result.runs, 123U);
}

TEST(Explore, LeavesMostRunsToSeedsWhenThereAreTooManyOrders) {
  Shuffler program{.count = 8};
  const Exploration result = program.explored({});
  EXPECT_EQ(result.orders, Orders::State::kTooMany);
  EXPECT_EQ(result.runs, 200U);
  EXPECT_GT(result.seeded_runs, 150U);
}

TEST(Explore, NeverClaimsEveryOrderWithTooFewRunsOrSeveralThreads) {
  for (std::size_t runs = 1; runs <= 10; ++runs) {
    Shuffler program{.count = 3};
    const Exploration result = program.explored({.runs = runs});
    EXPECT_EQ(result.orders == Orders::State::kCovered, program.distinct() == 6) << runs;
    EXPECT_LE(program.schedules.size(), runs);
  }
  Shuffler threaded{.count = 3, .threads = 2};
  EXPECT_EQ(threaded.explored({}).orders, Orders::State::kUnrepeatable);
}

TEST(Explore, FindsTheSameRunWithAnyNumberOfJobs) {
  Shuffler alone{.count = 5, .bad_order = {3, 0, 4, 2, 1}};
  Shuffler crowd{.count = 5, .bad_order = alone.bad_order};
  const Exploration one = alone.explored({});
  const Exploration many = crowd.explored({}, {.jobs = 7});
  ASSERT_TRUE(one.failing && many.failing);
  EXPECT_THAT(many.failing->scenario.schedule.choices, ElementsAre(3, 0, 2, 1));
  EXPECT_EQ(one.runs, many.runs);
}

TEST(Explore, ShardsTogetherCoverEveryOrderAndRepeatNoSeed) {
  Shuffler small{.count = 4};
  Shuffler large{.count = 30};
  for (std::size_t i = 0; i < 3; ++i) {
    EXPECT_EQ(small.explored({.shard = {i, 3}}).orders, Orders::State::kCovered);
    large.explored({.shard = {i, 3}});
  }
  EXPECT_EQ(small.distinct(), 24U);
  EXPECT_EQ(large.schedules.size(), 200U);
  std::set<std::uint64_t> seeds;
  for (const core::Schedule& schedule : large.schedules) {
    if (schedule.timing != Timing::kRandom || schedule.scripted) continue;
    EXPECT_TRUE(seeds.insert(schedule.seed).second);
  }
}

TEST(Explore, StopsWhenTimeIsUp) {
  Shuffler program{.count = 5};
  const Exploration result =
      program.explored({}, {.out_of_time = [&] { return program.schedules.size() >= 10; }});
  EXPECT_TRUE(result.out_of_time);
  EXPECT_EQ(result.runs, 10U);
  EXPECT_NE(result.orders, Orders::State::kCovered);
}

/// Thread 1 could have given way to thread 2 at this point.
History::Turn offer(std::uint64_t point, std::uint64_t sites, const char* function) {
  return {.change = {core::ThreadNumber{1}, point, 0, core::ThreadNumber{2}},
          .sites = sites,
          .function = function};
}

std::vector<std::uint64_t> last_points(const std::vector<Switches>& orders) {
  std::vector<std::uint64_t> points;
  points.reserve(orders.size());
  for (const Switches& order : orders) points.push_back(order.back().point);
  return points;
}

TEST(Detours, TryEachPairOfSitesOnceAndLocksFirst) {
  const History plain{.turns = {offer(1, 10, "pthread_create"), offer(2, 20, "zeEventCreate"),
                                offer(3, 30, "pthread_mutex_lock"), offer(4, 20, "zeEventCreate")}};
  Detours detours(plain, {});
  EXPECT_EQ(detours.take(9).size(), 2U) << "the two openings";
  EXPECT_THAT(last_points(detours.take(9)), ElementsAre(3, 2, 1));
  EXPECT_TRUE(detours.take(9).empty());

  History::Turn made = offer(3, 30, "pthread_mutex_lock");
  made.was_made = true;
  detours.learn({.turns = {offer(2, 20, "zeEventCreate"), made, offer(7, 40, "zeMemFree")},
                 .departures = {made.change}});
  EXPECT_THAT(detours.take(9), ElementsAre(ElementsAre(made.change, offer(7, 40, "").change)));
}

TEST(Detours, ShardsSplitThePairs) {
  History plain;
  for (std::uint64_t point = 1; point <= 6; ++point) plain.turns.push_back(offer(point, point, ""));
  std::multiset<std::uint64_t> points;
  for (std::size_t i = 0; i < 3; ++i) {
    Detours detours(plain, {i, 3});
    detours.take(9);
    for (const std::uint64_t point : last_points(detours.take(9))) points.insert(point);
  }
  EXPECT_THAT(points, ElementsAre(1, 2, 3, 4, 5, 6));
}

TEST(Shard, CountsFromOne) {
  EXPECT_EQ(parse_shard("3/3").index, 2U);
  for (const char* text : {"0/3", "4/3", "1/0", "2", "a/b", "1/2/3", ""}) {
    EXPECT_THROW(parse_shard(text), scenario::InputError) << text;
  }
}

/// A run in which each of `count` fills completed as the call after its own began.
Trial late_fills(std::uint64_t count) {
  History history = history_with(std::vector<RecordedCall>(count + 1, {"zeEventQueryStatus"}));
  for (std::size_t i = 0; i < count; ++i) {
    history.commands.push_back({core::CommandKind::kFill, i + 1, i});
    history.completions.push_back({i, i + 1});
  }
  return {.scenario = {.schedule = {.timing = Timing::kRandom, .seed = 9}},
          .symptoms = {finding(FindingKind::kRace, "race")},
          .processes = {history}};
}

std::set<std::uint64_t> delayed_by(const Scenario& scenario) {
  std::set<std::uint64_t> delayed;
  for (const Rule& rule : scenario.rules) delayed.insert(rule.occurrence.nth.value_or(0));
  return delayed;
}

Shrunk shrunk(const Trial& failing, const std::function<bool(const Scenario&)>& fails,
              std::size_t most_runs = 1000) {
  Workers workers(
      [&](const Scenario& scenario, Trace) { return fails(scenario) ? failing : Trial(); }, {});
  return shrink(workers, {}, failing, most_runs);
}

TEST(Shrink, KeepsExactlyTheRulesThatMatter) {
  core::Random random(1);
  for (int round = 0; round < 30; ++round) {
    const std::uint64_t count = 1 + random.below(60);
    std::set<std::uint64_t> needed;
    for (std::uint64_t i = random.below(4); i < 4; ++i) needed.insert(1 + random.below(count));
    const Shrunk result = shrunk(late_fills(count), [&](const Scenario& scenario) {
      return std::ranges::includes(delayed_by(scenario), needed);
    });
    EXPECT_EQ(delayed_by(result.trial.scenario), needed);
    EXPECT_TRUE(result.minimal);
    EXPECT_TRUE(std::ranges::all_of(result.trial.scenario.rules, [](const Rule& rule) {
      return rule.takes && !rule.hold_until;
    }));
  }
}

TEST(Shrink, KeepsAHoldThatSlownessCannotReplace) {
  const Shrunk result = shrunk(late_fills(5), [](const Scenario& scenario) {
    return std::ranges::any_of(scenario.rules, [](const Rule& rule) {
      return rule.occurrence.nth == 3U && rule.hold_until;
    });
  });
  ASSERT_EQ(result.trial.scenario.rules.size(), 1U);
  EXPECT_EQ(describe(result.trial.scenario.rules[0]),
            R"(command = "fill", nth = 3, hold_until = { call = "zeEventQueryStatus", nth = 4 })");
}

TEST(Shrink, PrefersAPlainPolicyAndFallsBackOnTheSeed) {
  const Shrunk lazy = shrunk(late_fills(5), [](const Scenario& scenario) {
    return scenario.schedule.timing != Timing::kInstant;
  });
  EXPECT_EQ(lazy.trial.scenario.schedule.timing, Timing::kLazy);
  const Shrunk seeded =
      shrunk(late_fills(5), [](const Scenario& scenario) { return scenario.schedule.seed == 9; });
  EXPECT_EQ(seeded.trial.scenario.schedule.timing, Timing::kRandom);
  EXPECT_TRUE(seeded.repeats);
  EXPECT_FALSE(shrunk(late_fills(5), [](const Scenario&) { return false; }).repeats);
}

TEST(Shrink, SaysWhenItRanOutOfRuns) {
  const Shrunk result = shrunk(
      late_fills(64), [](const Scenario& scenario) { return delayed_by(scenario).contains(40); },
      6);
  EXPECT_EQ(result.runs, 6U);
  EXPECT_FALSE(result.minimal);
  EXPECT_TRUE(delayed_by(result.trial.scenario).contains(40));
}

TEST(Shrink, RefusesADeadlockThatItsOwnHoldCaused) {
  const Trial failing = late_fills(3);
  Workers workers(
      [&](const Scenario& scenario, Trace) {
        if (scenario.rules.empty()) return scenario.schedule.seed == 9 ? failing : Trial();
        Trial stuck = failing;
        stuck.symptoms.push_back(finding(FindingKind::kDeadlock, "deadlock"));
        return stuck;
      },
      {});
  EXPECT_EQ(shrink(workers, {}, failing, 100).trial.scenario.rules.size(), 0U);
}

TEST(Holds, ChainCompletionsWithinOneCallAndNameTheirProcess) {
  Trial trial = late_fills(3);
  trial.processes[0].completions = {{1, 3}, {0, 3}};
  trial.processes.push_back({.program = "other"});
  std::vector<std::string> rules;
  for (const Rule& rule : holds_for(trial, HoldOrder::kExact)) rules.push_back(describe(rule));
  EXPECT_THAT(rules, ElementsAre(HasSubstr(R"("app", nth = 2, hold_until = { call = )"),
                                 HasSubstr(R"(nth = 1, hold_until = { command = "fill", nth = 2)"),
                                 HasSubstr(R"(nth = 3, takes = "1s")")));
}

TEST(History, AimsAtAProcessWithAGlobThatAScenarioCanHold) {
  const std::vector<History> processes = {{.program = "app", .command_line = "app [*] \xff "},
                                          {.program = "app", .command_line = "app"},
                                          {.program = "other", .command_line = "other 1"}};
  EXPECT_EQ(process_glob(processes, 0), R"(app \[\*] **)");
  EXPECT_EQ(process_glob(processes, 2), "other");
  EXPECT_EQ(process_glob({processes[0]}, 0), "");
}

/// Makes the same calls whatever fails; `respond` adds what comes of a fault.
Sweep swept(const SweepOptions& options,
            const std::function<void(const Rule*, Trial&)>& respond = {}) {
  Workers workers(
      [&](const Scenario& scenario, Trace) {
        Trial trial{
            .processes = {history_with("zeContextCreate zeEventCreate*5 zeEventQueryStatus*2 "
                                       "zeEventHostSynchronize zeEventDestroy*5")}};
        if (!scenario.rules.empty()) trial.rules_fired = {0};
        if (respond) respond(scenario.rules.empty() ? nullptr : scenario.rules.data(), trial);
        return trial;
      },
      {});
  return sweep(workers, {}, options);
}

std::vector<std::string> faults_of(const Sweep& sweep) {
  std::vector<std::string> faults;
  faults.reserve(sweep.results.size());
  for (const FaultResult& result : sweep.results) {
    const Fault& fault = result.fault;
    faults.push_back(fault.call + ' ' + std::to_string(fault.nth) + (fault.lasting ? "+" : ""));
  }
  return faults;
}

TEST(Sweep, FailsTheFirstAndLastCallOfEachSiteButNoDestroyOrWait) {
  EXPECT_THAT(faults_of(swept({})),
              ElementsAre("zeContextCreate 1", "zeEventCreate 1", "zeEventCreate 1+",
                          "zeEventCreate 5", "zeEventQueryStatus 1", "zeEventQueryStatus 2"));
  EXPECT_EQ(swept({.calls = {"zeEventCreate"}, .all = true}).results.size(), 9U);
  EXPECT_THAT(faults_of(swept({.calls = {"*Destroy"}, .nth = 3})),
              ElementsAre("zeEventDestroy 3", "zeEventDestroy 3+"));
}

TEST(Sweep, InjectsOnlyAllowedErrorsAndLosesTheDeviceForReal) {
  const Sweep sweep = swept({.calls = {"zeContextCreate"}, .every_error = true});
  std::vector<std::int32_t> errors;
  std::size_t losses = 0;
  for (const FaultResult& result : sweep.results) {
    errors.push_back(result.fault.error);
    losses += inject({}, result.fault).rules.at(0).lose_device ? 1 : 0;
  }
  EXPECT_EQ(errors, scenario::runtime_errors("zeContextCreate"));
  EXPECT_EQ(losses, 1U);
}

TEST(Sweep, ShardsPartitionTheFaults) {
  std::vector<std::string> together;
  for (std::size_t i = 0; i < 4; ++i) {
    std::ranges::copy(faults_of(swept({.shard = {i, 4}})), std::back_inserter(together));
  }
  EXPECT_THAT(together, ::testing::UnorderedElementsAreArray(faults_of(swept({}))));
}

Response response_when(const std::function<void(Trial&)>& change) {
  const auto respond = [&](const Rule* fault, Trial& trial) {
    trial.symptoms = {finding(FindingKind::kLeak, "always")};
    if (fault) change(trial);
  };
  return swept({.calls = {"zeContextCreate"}}, respond).results.at(0).response;
}

Response response_with(const std::vector<Symptom>& symptoms) {
  return response_when([&](Trial& trial) {
    trial.output_hash = 1;
    trial.symptoms.insert(trial.symptoms.end(), symptoms.begin(), symptoms.end());
  });
}

TEST(Sweep, TellsTheResponsesApartAndChargesNoFaultWithTheFaultFreeFindings) {
  const Symptom exit{.type = Symptom::Type::kExit, .key = "exit 1"};
  const Symptom leak = finding(FindingKind::kLeak, "new");
  EXPECT_EQ(response_when([](Trial&) {}), Response::kHandled);
  EXPECT_EQ(response_when([](Trial& trial) { trial.rules_fired = {}; }), Response::kNotReached);
  EXPECT_EQ(response_with({}), Response::kSwallowed);
  EXPECT_EQ(response_with({exit}), Response::kHandled);
  EXPECT_EQ(response_with({leak, exit}), Response::kLeaked);
  EXPECT_EQ(response_with({leak, finding(FindingKind::kRace, "race")}), Response::kMisused);
  EXPECT_EQ(response_with({finding(FindingKind::kDeadlock, "stuck")}), Response::kHung);
  EXPECT_EQ(response_with({{.type = Symptom::Type::kTimeout, .key = "t"}}), Response::kHung);
  EXPECT_EQ(response_with({leak, {.type = Symptom::Type::kSignal, .key = "s"}}),
            Response::kCrashed);
}

TEST(Sweep, ChargesGrowthOnlyToARunThatWentOnToItsEnd) {
  const Symptom growth = finding(FindingKind::kGrowth, "growth");
  EXPECT_EQ(response_with({growth}), Response::kLeaked);
  EXPECT_EQ(response_with({growth, {.type = Symptom::Type::kExit, .key = "exit 1"}}),
            Response::kHandled);
}

TEST(Sweep, DoesNotBlameFaultsForOutputThatChangesByItself) {
  for (const std::uint64_t runs_to_a_tick : {1U, 4U}) {
    std::uint64_t runs = 0;
    const Sweep sweep =
        swept({}, [&](const Rule*, Trial& trial) { trial.output_hash = runs++ / runs_to_a_tick; });
    EXPECT_FALSE(sweep.output_repeats);
    for (const FaultResult& result : sweep.results) EXPECT_EQ(result.response, Response::kHandled);
  }
}

std::string departure_between(const char* recorded, const char* made) {
  const std::string text =
      to_toml(scenario::Recording{.processes = record_calls({history_with(recorded)})});
  const auto recording = scenario::parse_scenario("format = 1\n" + text, "f").recording;
  return first_departure(*recording, {history_with(made)}).value_or(Departure()).text;
}

TEST(Departure, NamesTheFirstDifference) {
  EXPECT_EQ(departure_between("a b*3 c@2", "a b*3 c@2"), "");
  EXPECT_EQ(departure_between("a b c", "a d c"), "call 2 is d, where the recording has b");
  EXPECT_EQ(departure_between("a b", "a"), "it ended before call 2, where the recording has b");
  EXPECT_EQ(departure_between("a", "a b"), "call 2 is b, where the recording has ended");
  EXPECT_EQ(departure_between("a b@2 c", "a c b@2"),
            "call 2 is c on thread 1, where the recording has b on thread 2; each thread made its "
            "recorded calls, but they took turns differently");
}

}  // namespace
}  // namespace mockdriver::search
