// Counts and findings: all that is read from the ledger.

#include <algorithm>
#include <map>

#include "mockdriver/api/runtime.h"
#include "mockdriver/checks/findings.h"
#include "mockdriver/control/boundary.h"
#include "mockdriver/ledger/recorder.h"
#include "mockdriver/ledger/wording.h"
#include "mockdriver/os/glob.h"
#include "mockdriver/scenario/catalog.h"

namespace mockdriver::control {
namespace {

ledger::Snapshot snapshot_now() { return ledger::read(api::Control().runtime.ledger_bytes()); }

void add_unmatched_rules(const scenario::Scenario& scenario, const ledger::Snapshot& snapshot,
                         std::vector<ledger::Finding>& findings) {
  for (std::size_t index = 0; index < scenario.rules.size(); ++index) {
    const scenario::Rule& rule = scenario.rules[index];
    const auto fired = snapshot.rules_fired.find(index);
    if (fired != snapshot.rules_fired.end() && fired->second != 0) continue;
    if (!rule.process.empty()) continue;  // It may be meant for another process.
    findings.push_back({.rule = ledger::Rule::kNeverFired,
                        .fields = {ledger::field::kScenarioRule(describe(rule)),
                                   ledger::field::kLocation(rule.location)},
                        .call = rule.call});
  }
}

/// Leaves out what was taken, and the warning about the device: a test that expects no findings may
/// well be the test of such a feature.
void leave_out_taken(const ledger::Snapshot& snapshot, std::vector<ledger::Finding>& findings) {
  std::map<std::string, std::uint64_t> taken = snapshot.taken;
  std::vector<std::size_t> places;
  std::size_t kept = 0;
  for (ledger::Finding& finding : findings) {
    std::uint64_t& left = taken[ledger::identity_of(finding)];
    const std::uint64_t old = std::min(left, finding.count);
    left -= old;
    finding.count = finding.rule == ledger::Rule::kBeyondDevice ? 0 : finding.count - old;
    places.push_back(finding.count == 0 ? SIZE_MAX : kept++);
  }
  std::erase_if(findings, [](const ledger::Finding& finding) { return finding.count == 0; });
  for (ledger::Finding& finding : findings) {
    for (std::size_t& cause : finding.cause.findings) cause = places[cause];
    std::erase(finding.cause.findings, SIZE_MAX);
  }
}

mockdriver_party to_c(const ledger::Party& party, const ledger::Snapshot& snapshot, Arena& arena) {
  std::vector<mockdriver_frame> frames;
  for (const ledger::Frame& frame : snapshot.stack(party.stack)) {
    frames.push_back({arena.keep(snapshot.text(frame.module)), frame.offset});
  }
  const std::size_t count = frames.size();
  return {arena.keep(ledger::role_of(party)), count, arena.keep(std::move(frames))};
}

mockdriver_finding to_c(const ledger::Finding& finding, const ledger::Snapshot& snapshot,
                        Arena& arena) {
  std::vector<mockdriver_party> parties;
  parties.reserve(finding.parties.size());
  for (const ledger::Party& party : finding.parties)
    parties.push_back(to_c(party, snapshot, arena));
  const std::string location = finding.fields[ledger::field::kLocation];
  return {.kind = arena.keep(std::string(name_of(finding.kind()))),
          .object = arena.keep(finding.object),
          .call = arena.keep(finding.call),
          .message =
              arena.keep((location.empty() ? "" : location + ": ") + ledger::message_of(finding)),
          .count = finding.count,
          .is_error = finding.severity() == ledger::Severity::kError,
          .party_count = finding.parties.size(),
          .parties = arena.keep(std::move(parties))};
}

}  // namespace

extern "C" MOCKDRIVER_API mockdriver_status
mockdriver_objects(const mockdriver_object_counts** list) {
  return guarded([&] {
    auto& result = required(list, "the list");
    Arena arena;
    std::vector<mockdriver_object_count> items;
    for (const auto& [kind, record] : snapshot_now().objects) {
      items.push_back({arena.keep(kind), record.created, record.destroyed, record.peak});
    }
    result = std::move(arena).publish<mockdriver_object_counts>(std::move(items));
  });
}

extern "C" MOCKDRIVER_API mockdriver_status mockdriver_live_objects(const char* kind,
                                                                    uint64_t* count) {
  return guarded([&] {
    const std::string pattern = required_text(kind, "the kind");
    std::uint64_t& live = required(count, "the result") = 0;
    for (const auto& [name, record] : snapshot_now().objects) {
      if (os::glob_matches(pattern, name)) live += record.created - record.destroyed;
    }
  });
}

extern "C" MOCKDRIVER_API mockdriver_status mockdriver_call_count(const char* call,
                                                                  uint64_t* count) {
  return guarded([&] {
    const std::string pattern = required_text(call, "the entry point");
    const auto matches = [&](std::string_view name) {
      return os::glob_matches(pattern, std::string(name));
    };
    if (std::ranges::none_of(scenario::known_calls(), matches)) {
      refuse(scenario::unknown("entry point", pattern, scenario::known_calls()));
    }
    std::uint64_t& total = required(count, "the result") = 0;
    for (const auto& [name, calls] : snapshot_now().calls) {
      if (matches(name)) total += calls;
    }
  });
}

extern "C" MOCKDRIVER_API void mockdriver_declare_flag(const volatile void* flag, size_t size) {
  const auto begin = reinterpret_cast<core::Address>(flag);
  guarded([&] { api::Control().runtime.declare_flag({begin, core::saturating_add(begin, size)}); });
}

extern "C" MOCKDRIVER_API void mockdriver_mark_round() {
  guarded([] { api::Control().runtime.mark_round(); });
}

extern "C" MOCKDRIVER_API void mockdriver_wind_down() {
  guarded([] { api::Control().runtime.wind_down(); });
}

extern "C" MOCKDRIVER_API mockdriver_status mockdriver_name_test(const char* name) {
  return guarded([&] {
    const std::string text = required_text(name, "the name");
    const api::Control control;
    ledger::Recorder& recorder = control.runtime.recorder();
    recorder.summary().test = recorder.intern(text);
  });
}

extern "C" MOCKDRIVER_API mockdriver_status
mockdriver_findings(unsigned flags, const mockdriver_finding_list** list) {
  return guarded([&] {
    auto& result = required(list, "the list");
    if ((flags & ~unsigned{MOCKDRIVER_AT_END | MOCKDRIVER_TAKE}) != 0) refuse("unknown flags");
    const bool at_end = (flags & MOCKDRIVER_AT_END) != 0;

    const api::Control control;
    if (at_end) control.runtime.take_census();
    ledger::Snapshot snapshot = ledger::read(control.runtime.ledger_bytes());
    snapshot.summary.exited = at_end;
    std::vector<ledger::Finding> findings = checks::findings_of(snapshot);
    if (at_end) add_unmatched_rules(control.runtime.scenario(), snapshot, findings);
    leave_out_taken(snapshot, findings);

    Arena arena;
    std::vector<mockdriver_finding> items;
    std::vector<mockdriver_finding_details> details;
    for (const ledger::Finding& finding : findings) {
      if ((flags & MOCKDRIVER_TAKE) != 0) control.runtime.recorder().take(finding);
      items.push_back(to_c(finding, snapshot, arena));
      details.push_back({arena.keep(ledger::rule_id(finding)), finding.cause.findings.size(),
                         arena.keep(finding.cause.findings), finding.cause.sole});
    }
    const mockdriver_finding_details* const kept = arena.keep(std::move(details));
    result = std::move(arena).publish<mockdriver_finding_list>(std::move(items), kept);
  });
}

}  // namespace mockdriver::control
