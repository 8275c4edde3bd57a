#include <fmt/core.h>

#include <algorithm>
#include <ostream>

#include "mockdriver/os/glob.h"
#include "mockdriver/report/formats.h"
#include "mockdriver/testing/driver.h"
#include "mockdriver/testing/fixture.h"

namespace mockdriver::testing {
namespace {

bool is_test_runner(const report::Frame& frame) {
  const std::string name = report::short_name(frame.function);
  return name.starts_with("testing::internal::HandleExceptions") ||
         name.starts_with("testing::internal::HandleSehExceptions") ||
         name.starts_with("testing::internal::TestFactoryImpl") || name == "testing::Test::Run";
}

/// From the code under test to the test's body, with neither GoogleMock above nor GoogleTest below.
report::Stack own_frames(report::Stack stack) {
  const auto stand_in = std::ranges::find_if(stack, [](const report::Frame& frame) {
    return report::short_name(frame.function) == "mockdriver::testing::MockCall::stand_in";
  });
  if (stand_in != stack.end()) stack.erase(stack.begin(), stand_in + 1);
  stack.erase(std::ranges::find_if(stack, is_test_runner), stack.end());
  return stack;
}

}  // namespace

std::string Finding::text() const {
  const auto rules = ledger::all_rules();
  const auto info = std::ranges::find_if(rules, [&](const ledger::RuleInfo& each) {
    return rule.empty() ? ledger::name_of(each.kind) == kind
                        : os::glob_matches(std::string(each.id), rule);
  });
  report::Finding shown{
      .rule = rule,
      .facts = {.rule = info == rules.end() ? ledger::Rule::kBadArgument : info->rule,
                .count = count},
      .severity = is_error ? ledger::Severity::kError : ledger::Severity::kWarning,
      .message = message};
  for (const Party& party : parties) {
    report::RawStack raw;
    for (const Frame& frame : party.frames) raw.push_back({frame.module, frame.offset});
    shown.parties.push_back({party.role, own_frames(report::symbolise(raw))});
  }
  return report::to_text(shown);
}

std::ostream& operator<<(std::ostream& out, const Policy& policy) { return out << name_of(policy); }

std::ostream& operator<<(std::ostream& out, const Command& command) {
  return out << command.description;
}

std::ostream& operator<<(std::ostream& out, const Finding& finding) {
  return out << fmt::format("{}: {}: {}", finding.is_error ? "error" : "warning", finding.kind,
                            finding.message);
}

std::ostream& operator<<(std::ostream& out, const Driver& driver) {
  return out << "the driver (" << driver.policy() << " timing)";
}

}  // namespace mockdriver::testing
