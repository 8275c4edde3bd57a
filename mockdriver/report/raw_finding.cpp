#include "mockdriver/report/raw_finding.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>

#include "mockdriver/ledger/wording.h"
#include "mockdriver/os/files.h"
#include "mockdriver/report/words.h"

namespace mockdriver::report {
namespace {

using ledger::FindingKind;
namespace field = ledger::field;

template <typename Name>
std::string identity_by(const Finding& finding, const Name& name_of_frame) {
  std::vector<std::string> places;
  for (const Party& party : finding.parties) {
    std::string& place = places.emplace_back();
    for (const Frame& frame : party.stack) place += name_of_frame(frame) + '\n';
  }
  return ledger::identity_of(finding.facts, places);
}

/// Findings that are the same are joined only if they are judged alike too.
std::string verdict_on(const Finding& finding) {
  return fmt::format("{} {} {}", static_cast<int>(finding.facts.rule),
                     finding.known ? finding.known->id : "", static_cast<int>(finding.excuse));
}

template <typename T>
void unite(std::vector<T>& all, const std::vector<T>& more) {
  all.insert(all.end(), more.begin(), more.end());
  std::ranges::sort(all);
  all.erase(std::ranges::unique(all).begin(), all.end());
}

void absorb(Finding& total, const Finding& other) {
  total.facts.count += other.facts.count;
  total.merged += other.merged;
  if (total.kind() == FindingKind::kHeapLeak) {
    total.facts.fields.set(field::kBlocks(total.facts.count));
    total.facts.fields.set(field::kBytes(total.bytes() + other.bytes()));
  }
  unite(total.processes, other.processes);
  unite(total.tests, other.tests);
  ledger::Cause& cause = total.facts.cause;
  if (cause.findings.empty() || other.facts.cause.findings.empty()) {
    cause = {};
    return;
  }
  unite(cause.findings, other.facts.cause.findings);
  cause.sole = cause.sole && other.facts.cause.sole;
}

/// `places` says where each finding has gone. One that has gone nowhere is no cause any more.
void renumber_causes(std::vector<Finding>& findings,
                     const std::vector<std::optional<std::size_t>>& places) {
  for (std::size_t own = 0; own < findings.size(); ++own) {
    std::vector<std::size_t> causes;
    for (const std::size_t cause : findings[own].facts.cause.findings) {
      const std::optional<std::size_t> place = places.at(cause);
      if (place && place != own) unite(causes, {*place});
    }
    findings[own].facts.cause.findings = std::move(causes);
  }
}

/// Joins, with `join`, those that have the same key. One with no key stays by itself.
template <typename Key, typename Join>
std::vector<Finding> joined_by(std::vector<Finding> findings, const Key& key_for,
                               const Join& join) {
  std::vector<Finding> joined;
  std::map<std::string, std::size_t> firsts;
  std::vector<std::optional<std::size_t>> places;
  for (Finding& finding : findings) {
    const std::string key = key_for(finding);
    const std::size_t place =
        key.empty() ? joined.size() : firsts.try_emplace(key, joined.size()).first->second;
    places.emplace_back(place);
    if (place == joined.size()) {
      joined.push_back(std::move(finding));
    } else {
      join(joined[place], finding);
    }
  }
  renumber_causes(joined, places);
  return joined;
}

std::vector<Finding> gather_indirect(std::vector<Finding> findings) {
  const auto key_for = [](Finding& finding) {
    if (!finding.indirect()) return std::string();
    finding.facts.parties.front().fields = finding.facts.fields;
    std::string key = verdict_on(finding);
    for (const std::size_t process : finding.processes) key += fmt::format(" {}", process);
    return key;
  };
  return joined_by(std::move(findings), key_for, [](Finding& total, const Finding& other) {
    absorb(total, other);
    total.facts.parties.push_back(other.facts.parties.front());
    total.parties.push_back(other.parties.front());
  });
}

std::vector<Finding> errors_first(std::vector<Finding> findings) {
  std::vector<std::size_t> order(findings.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t i) { return findings[i].severity; });
  std::vector<Finding> sorted;
  std::vector<std::optional<std::size_t>> places(findings.size());
  for (const std::size_t i : order) {
    places[i] = sorted.size();
    sorted.push_back(std::move(findings[i]));
  }
  renumber_causes(sorted, places);
  return sorted;
}

/// Users store these, so what goes into one must never change.
std::string stable_id(const Finding& finding) {
  // Outer frames change with every edit to a caller, and with inlining.
  constexpr std::size_t kFrames = 4;
  std::string text = fmt::format("{} {} {}", ledger::name_of(finding.kind()), finding.facts.object,
                                 finding.facts.call);
  std::size_t used = 0;
  for (const Frame& frame : finding.stack()) {
    if (is_library_plumbing(frame) || used++ >= kFrames) continue;
    const std::string name = short_name(frame.function);
    // With debug information only, an inlined function has no namespace.
    text += ' ' +
            (name.empty() ? os::file_name(frame.address.module) : name.substr(name.rfind(':') + 1));
  }
  if (used == 0) text += without_numbers(finding.message);
  return fmt::format("{:012x}", hash_of(text) >> 16U);
}

/// GoogleTest makes the class Suite_Name_Test of each test.
std::string google_test_in(const Finding& finding) {
  constexpr std::string_view kBody = "_Test::TestBody";
  for (const Party& party : finding.parties) {
    for (const Frame& frame : party.stack) {
      std::string name = short_name(frame.function);
      if (!name.ends_with(kBody)) continue;
      name.resize(name.size() - kBody.size());
      name.erase(0, name.rfind(':') + 1);
      if (const std::size_t bar = name.find('_'); bar != std::string::npos) name[bar] = '.';
      return name;
    }
  }
  return {};
}

Finding symbolised(RawFinding raw) {
  Finding& finding = raw.finding;
  for (const RawStack& stack : raw.stacks) finding.parties.push_back({"", symbolise(stack)});
  const std::string own_test =
      finding.facts.test.empty() ? google_test_in(finding) : finding.facts.test;
  if (!own_test.empty()) finding.tests = {own_test};
  return std::move(finding);
}

bool can_hide(const Finding& first, const Finding& other) {
  return (first.fails || !other.fails) && first.severity <= other.severity;
}

}  // namespace

RawFinding raw_finding(const ledger::Snapshot& snapshot, ledger::Finding facts) {
  RawFinding raw{{.rule = ledger::rule_id(facts), .severity = facts.severity()}};
  for (const ledger::Party& party : facts.parties) {
    raw.stacks.push_back(raw_stack(snapshot, party.stack));
  }
  raw.finding.facts = std::move(facts);
  return raw;
}

const Frame* user_frame_of(const Finding& finding) {
  // What was never waited for matters more than what happened to be destroyed under it.
  const std::size_t first = finding.facts.rule == ledger::Rule::kNeverWaited ? 1 : 0;
  for (std::size_t i = 0; i < finding.parties.size(); ++i) {
    const Stack& stack = finding.parties[(first + i) % finding.parties.size()].stack;
    const auto frame = std::ranges::find_if(stack, is_users);
    if (frame != stack.end()) return &*frame;
  }
  return nullptr;
}

std::string key_of(const Finding& finding) {
  return identity_by(finding, [](const Frame& frame) {
    return fmt::format("{}+{}", frame.address.module, frame.address.offset);
  });
}

std::vector<Finding> merge(std::vector<RawFinding> findings) {
  std::vector<Finding> merged;
  std::vector<std::optional<std::size_t>> places;
  for (RawFinding& raw : findings) {
    places.push_back(raw.suppressed ? std::nullopt : std::optional(merged.size()));
    if (!raw.suppressed) merged.push_back(symbolised(std::move(raw)));
  }
  renumber_causes(merged, places);
  const auto key_for = [](const Finding& finding) {
    return verdict_on(finding) +
           identity_by(finding, [](const Frame& frame) { return to_string(frame); });
  };
  merged = errors_first(gather_indirect(joined_by(std::move(merged), key_for, absorb)));

  std::map<std::string, int> uses;
  for (Finding& finding : merged) {
    finding.message = ledger::message_of(finding.facts);
    for (std::size_t i = 0; i < finding.parties.size(); ++i) {
      finding.parties[i].role = ledger::role_of(finding.facts.parties[i]);
    }
    finding.id = stable_id(finding);
    if (const int nth = ++uses[finding.id]; nth > 1) finding.id += fmt::format("-{}", nth);
  }
  return merged;
}

std::vector<Finding> fold(std::vector<Finding> findings) {
  std::vector<std::size_t> under(findings.size());
  std::iota(under.begin(), under.end(), 0);
  const auto top_of = [&](std::size_t i) {
    while (under[i] != i) i = under[i];
    return i;
  };
  for (std::size_t i = 0; i < findings.size(); ++i) {
    const std::vector<std::size_t>& causes = findings[i].facts.cause.findings;
    // Of findings that are each other's causes, one must stay on top.
    const auto cause = std::ranges::find_if(causes, [&](std::size_t other) {
      return top_of(other) != i && can_hide(findings[other], findings[i]);
    });
    if (cause != causes.end()) under[i] = *cause;
  }
  for (std::size_t i = 0; i < findings.size(); ++i) {
    if (under[i] != i) findings[top_of(i)].folded.push_back(std::move(findings[i]));
  }
  std::vector<Finding> tops;
  for (std::size_t i = 0; i < findings.size(); ++i) {
    if (under[i] == i) tops.push_back(std::move(findings[i]));
  }
  return tops;
}

}  // namespace mockdriver::report
