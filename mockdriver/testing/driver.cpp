#include "mockdriver/testing/driver.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <mutex>
#include <ostream>
#include <set>
#include <utility>

#include "mockdriver/os/glob.h"
#include "mockdriver/probe/ask_probe.h"
#include "mockdriver/scenario/real.h"
#include "mockdriver/testing/support.h"

namespace mockdriver::testing {
namespace {

bool variable_is_set(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr && *value != '\0';
}

// Before main(), because the loaders read their variables once, and a test may call them first from
// SetUpTestSuite() or a parameter generator.
const bool kInstalled = mockdriver_install() == MOCKDRIVER_OK;

bool a_driver_exists = false;

/// With a misspelt device every test would be skipped, or fail with no word of the cause.
void require_the_named_device() {
  const std::string wanted = scenario::real_device().value_or("");
  const char* const library = std::getenv("ZE_ENABLE_ALT_DRIVERS");
  if (wanted.empty() || library == nullptr) return;
  try {
    probe::ask_probe(library, {"check", wanted});
  } catch (const std::runtime_error& error) {
    fmt::print(stderr, "mockdriver: error: {}\n", error.what());
    std::exit(125);
  }
}

void start(const Policy& policy) {
  check(mockdriver_reset(nullptr));
  if (Driver::is_real()) return;
  if (policy.turns) check(mockdriver_take_turns());
  if (!policy.timing.empty()) {
    check(mockdriver_set_timing(policy.timing.c_str(), policy.seed));
  } else if (!variable_is_set("MOCKDRIVER_TIMING") && !variable_is_set("MOCKDRIVER_SCENARIO")) {
    check(mockdriver_set_timing("lazy", policy.seed));
  }
}

Command from_c(const mockdriver_command& command) {
  return {command.id, command.kind, command.name, command.queue, command.description};
}

Finding from_c(const mockdriver_finding& found) {
  Finding finding{found.kind,    found.object, found.call,
                  found.message, found.count,  found.is_error != 0};
  for (const mockdriver_party& party : std::span(found.parties, found.party_count)) {
    auto& frames = finding.parties.emplace_back(Finding::Party{party.role}).frames;
    for (const mockdriver_frame& frame : std::span(party.frames, party.frame_count)) {
      frames.push_back({frame.module, frame.offset});
    }
  }
  return finding;
}

std::vector<Finding> read_findings(unsigned flags) {
  std::vector<Finding> findings;
  const Owned<mockdriver_finding_list> list(mockdriver_findings, flags);
  for (const mockdriver_finding& found : list) {
    const mockdriver_finding_details& details = list->details[findings.size()];
    Finding& finding = findings.emplace_back(from_c(found));
    finding.rule = details.rule;
    finding.causes.assign(details.causes, details.causes + details.cause_count);
    finding.only_follows = details.only_follows != 0;
  }
  return findings;
}

/// The errors that nothing excuses, less those that follow from one of them.
std::vector<std::size_t> faults_among(const std::vector<Finding>& found,
                                      const std::function<bool(const Finding&)>& is_excused) {
  std::set<std::size_t> faults;
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (found[i].is_error && !is_excused(found[i])) faults.insert(i);
  }
  const auto is_fault = [&](std::size_t i) { return faults.contains(i); };
  for (bool changed = true; std::exchange(changed, false);) {
    for (const std::size_t i : std::set(faults)) {
      const Finding& finding = found[i];
      if (!finding.only_follows || finding.causes.empty()) continue;
      if (std::ranges::none_of(finding.causes, is_fault)) changed = faults.erase(i) != 0;
    }
  }
  std::vector<std::size_t> first;
  std::ranges::copy_if(faults, std::back_inserter(first), [&](std::size_t i) {
    return std::ranges::none_of(found[i].causes, is_fault);
  });
  // They may all be each other's causes.
  if (first.empty() && !faults.empty()) first.push_back(*faults.begin());
  return first;
}

std::string name_of_running_test() {
  const ::testing::TestInfo* const test = ::testing::UnitTest::GetInstance()->current_test_info();
  return test ? fmt::format("{}.{}", test->test_suite_name(), test->name()) : "";
}

}  // namespace

Driver::Driver(const Policy& policy) : policy_(policy) {
  if (!kInstalled) end_as_failed("mockdriver: the loaders' variables could not be set");
  if (a_driver_exists) end_as_failed("a process has one engine, so only one Driver at a time");
  if (policy.timing == "manual") require_mock("it completes commands by hand");
  static std::once_flag device_checked;
  std::call_once(device_checked, require_the_named_device);
  // Work from outside a test, as from SetUpTestSuite(), is wanted. The reset would abandon it.
  if (!is_real()) mockdriver_complete_all();
  start(policy);
  check(mockdriver_name_test(name_of_running_test().c_str()));
  a_driver_exists = true;
}

Driver::~Driver() {
  a_driver_exists = false;
  try {
    // A test that was cut short has not cleaned up, and one that was skipped has proved nothing.
    if (!::testing::Test::IsSkipped()) verify();
    // Nothing may complete later into the memory of a test that is over.
    start({});
  } catch (const ::testing::AssertionException&) {  // NOLINT(bugprone-empty-catch): it is recorded
  }
}

void Driver::verify() const {
  const bool cut_short = ::testing::Test::HasFatalFailure() || std::uncaught_exceptions() != 0;
  if (!cut_short) mockdriver_wind_down();
  const std::vector<Finding> found = cut_short ? findings() : final_findings();
  const auto matches = [](const Finding& finding, const Expectation& expected) {
    return finding_matches(finding, expected.kind, expected.text);
  };
  const std::vector<std::size_t> faults = faults_among(found, [&](const Finding& finding) {
    return std::ranges::any_of(
        expectations_, [&](const Expectation& expected) { return matches(finding, expected); });
  });
  for (const std::size_t fault : faults) {
    ADD_FAILURE() << "The driver has a finding that the test does not expect:\n"
                  << found[fault].text();
  }
  // Then a `mockdriver run` around the suite takes them as expected too.
  if (faults.empty() && !found.empty()) read_findings(MOCKDRIVER_TAKE);
  for (const Expectation& expected : expectations_) {
    const auto meets = [&](const Finding& finding) { return matches(finding, expected); };
    if (cut_short || !expected.required || std::ranges::any_of(found, meets)) continue;
    ADD_FAILURE() << "The test expects a finding of kind " << expected.kind
                  << (expected.text.empty() ? "" : " about '" + expected.text + "'")
                  << ", but the findings are " << ::testing::PrintToString(found);
  }
}

bool Driver::is_real() { return scenario::real_device().has_value(); }

void Driver::require_mock(const std::string& reason) {
  if (is_real()) end_as_skipped("needs the mock driver: " + reason);
}

void Driver::set_timing(const std::string& timing, std::uint64_t seed) {
  require_mock("it chooses when commands complete");
  check(mockdriver_set_timing(timing.c_str(), seed));
  policy_ = {timing, seed};
}

void Driver::add_rules(const std::string& rules) { check(mockdriver_add_rules(rules.c_str())); }

void Driver::fail_call(const std::string& call, const std::string& error, std::uint64_t nth) {
  add_rules(fmt::format("[[rule]]\ncall = '{}'\nfail = '{}'\nnth = {}\n", call, error, nth));
}

std::vector<Command> Driver::pending(const std::string& kind) const {
  require_mock("it lists pending commands");
  if (!kind.empty()) check_command_kind(kind);
  std::vector<Command> commands;
  for (const auto& command : Owned<mockdriver_commands>(mockdriver_pending)) {
    if (kind.empty() || kind == command.kind) commands.push_back(from_c(command));
  }
  return commands;
}

Command Driver::command_of(const Operation& event) const { return resolve(event); }

Command resolve(const Operation& operation) {
  Driver::require_mock("it looks at a command");
  const auto list = operation.id != 0
                        ? Owned<mockdriver_commands>(mockdriver_command_by_id, operation.id)
                        : Owned<mockdriver_commands>(mockdriver_command_of, operation.event);
  if (list.empty()) end_as_failed("mockdriver: no submitted command signals this event");
  return from_c(*list.begin());
}

void Driver::complete(const Operation& operation) {
  check(mockdriver_complete(resolve(operation).id));
}

std::uint64_t Driver::complete_all() {
  require_mock("it completes commands by hand");
  return mockdriver_complete_all();
}

void Driver::advance(std::chrono::nanoseconds duration) {
  require_mock("it moves the clock");
  if (duration.count() < 0) end_as_failed("mockdriver: the clock cannot go back");
  mockdriver_advance(static_cast<std::uint64_t>(duration.count()));
}

std::chrono::nanoseconds Driver::now() const {
  require_mock("it reads the virtual clock");
  return std::chrono::nanoseconds(mockdriver_now());
}

ObjectCount Driver::objects(const std::string& kind) const {
  check_object_kind(kind);
  ObjectCount total;
  for (const auto& count : Owned<mockdriver_object_counts>(mockdriver_objects)) {
    if (!os::glob_matches(kind, count.kind)) continue;
    total.created += count.created;
    total.destroyed += count.destroyed;
    total.peak += count.peak;
  }
  return total;
}

std::uint64_t Driver::live_objects(const std::string& kind) const { return objects(kind).live(); }

std::uint64_t Driver::calls(const std::string& call) const {
  std::uint64_t count = 0;
  check(mockdriver_call_count(call.c_str(), &count));
  return count;
}

void Driver::mark_round() { mockdriver_mark_round(); }

std::vector<Finding> Driver::findings() const { return read_findings(0); }

std::vector<Finding> Driver::take_findings() { return read_findings(MOCKDRIVER_TAKE); }

std::vector<Finding> Driver::final_findings() const { return read_findings(MOCKDRIVER_AT_END); }

void Driver::expect_finding(const std::string& kind, const std::string& text) {
  check_finding_kind(kind);
  expectations_.push_back({kind, text, true});
}

void Driver::allow_finding(const std::string& kind, const std::string& text) {
  check_finding_kind(kind);
  expectations_.push_back({kind, text, false});
}

}  // namespace mockdriver::testing
