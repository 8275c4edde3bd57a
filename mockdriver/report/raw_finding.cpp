#include "mockdriver/report/raw_finding.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "mockdriver/os/files.h"
#include "mockdriver/report/words.h"

namespace mockdriver::report {
namespace {

using ledger::FindingKind;

std::string blocks_text(const Finding& finding) {
  return fmt::format("{} in {}", counted(finding.bytes, "byte"), counted(finding.count, "block"));
}

/// Equal for findings that should be shown as one.
std::string identity(const Finding& finding) {
  const bool has_stack = !finding.parties.empty() && !finding.parties.front().stack.empty();
  const bool site_says_all =
      finding.kind == FindingKind::kLeak || finding.kind == FindingKind::kGrowth;
  std::string key = fmt::format("{} {} {} {} {} {} ", ledger::name_of(finding.kind),
                                static_cast<int>(finding.severity), finding.object, finding.call,
                                finding.location, finding.indirect);
  if (!has_stack) key += finding.message;
  if (has_stack && !site_says_all) key += without_numbers(finding.message);
  for (const Party& party : finding.parties) {
    key += '|';
    for (const Frame& frame : party.stack) key += to_string(frame) + '\n';
  }
  return key;
}

void absorb(Finding& total, const Finding& other) {
  total.count += other.count;
  total.bytes += other.bytes;
  total.merged += other.merged;
  total.processes.insert(total.processes.end(), other.processes.begin(), other.processes.end());
  std::ranges::sort(total.processes);
  total.processes.erase(std::ranges::unique(total.processes).begin(), total.processes.end());
}

std::vector<Finding> join_equal(std::vector<Finding> findings) {
  std::vector<Finding> joined;
  std::map<std::string, std::size_t> places;
  for (Finding& finding : findings) {
    const auto [place, is_new] = places.try_emplace(identity(finding), joined.size());
    if (is_new) {
      joined.push_back(std::move(finding));
    } else {
      absorb(joined[place->second], finding);
    }
  }
  return joined;
}

std::vector<Finding> gather_indirect(std::vector<Finding> findings) {
  std::vector<Finding> gathered;
  std::map<std::vector<std::size_t>, std::size_t> places;
  for (Finding& finding : findings) {
    if (finding.indirect) {
      finding.parties.front().role = blocks_text(finding) + " allocated";
      const auto [place, is_new] = places.try_emplace(finding.processes, gathered.size());
      if (!is_new) {
        absorb(gathered[place->second], finding);
        gathered[place->second].parties.push_back(std::move(finding.parties.front()));
        continue;
      }
    }
    gathered.push_back(std::move(finding));
  }
  return gathered;
}

void describe_heap_leaks(std::vector<Finding>& findings) {
  std::set<std::size_t> with_direct_leak;
  for (const Finding& finding : findings) {
    if (finding.kind != FindingKind::kHeapLeak || finding.indirect) continue;
    with_direct_leak.insert(finding.processes.begin(), finding.processes.end());
  }
  for (Finding& finding : findings) {
    if (finding.kind != FindingKind::kHeapLeak || !finding.message.empty()) continue;
    finding.merged = 1;
    finding.message = blocks_text(finding) + " of host memory lost";
    if (!finding.indirect) continue;
    const bool all_indirect = std::ranges::any_of(
        finding.processes, [&](std::size_t index) { return !with_direct_leak.contains(index); });
    finding.message += all_indirect ? ", all indirect: the sign of a reference cycle"
                                    : " along with the lost blocks that point to them";
  }
}

std::string stable_id(const Finding& finding) {
  // Outer frames change with every edit to a caller, and with inlining.
  constexpr std::size_t kFrames = 4;
  std::string text =
      fmt::format("{} {} {}", ledger::name_of(finding.kind), finding.object, finding.call);
  std::size_t used = 0;
  for (const Frame& frame : finding.parties.empty() ? Stack() : finding.parties.front().stack) {
    if (is_library_plumbing(frame) || used++ >= kFrames) continue;
    const std::string name = short_name(frame.function);
    // With debug information only, an inlined function has no namespace.
    text += ' ' +
            (name.empty() ? os::file_name(frame.address.module) : name.substr(name.rfind(':') + 1));
  }
  if (used == 0) text += without_numbers(finding.message);
  return fmt::format("{:012x}", hash_of(text) >> 16U);
}

void assign_ids(std::vector<Finding>& findings) {
  std::map<std::string, int> uses;
  for (Finding& finding : findings) {
    finding.id = stable_id(finding);
    if (const int nth = ++uses[finding.id]; nth > 1) finding.id += fmt::format("-{}", nth);
  }
}

}  // namespace

RawFinding raw_finding(const ledger::Snapshot& snapshot, const ledger::Finding& finding) {
  RawFinding raw{{.kind = finding.kind,
                  .severity = finding.severity,
                  .object = finding.object,
                  .call = finding.call,
                  .message = finding.message,
                  .count = finding.count}};
  for (const ledger::Party& party : finding.parties) {
    raw.finding.parties.push_back({party.role, {}});
    raw.stacks.push_back(raw_stack(snapshot, party.stack));
  }
  return raw;
}

RawFinding raw_finding(const LostBlocks& lost) {
  RawFinding raw{{.kind = FindingKind::kHeapLeak,
                  .count = lost.blocks,
                  .bytes = lost.bytes,
                  .indirect = lost.indirect}};
  raw.finding.parties.push_back({"allocated", {}});
  raw.stacks.push_back(lost.stack);
  return raw;
}

std::vector<Finding> merge(std::vector<RawFinding> findings) {
  std::vector<Finding> merged;
  for (RawFinding& raw : findings) {
    for (std::size_t i = 0; i < raw.stacks.size(); ++i) {
      raw.finding.parties[i].stack = symbolise(raw.stacks[i]);
    }
    merged.push_back(std::move(raw.finding));
  }
  merged = gather_indirect(join_equal(std::move(merged)));
  describe_heap_leaks(merged);
  std::ranges::stable_sort(merged, {}, &Finding::severity);
  assign_ids(merged);
  return merged;
}

}  // namespace mockdriver::report
