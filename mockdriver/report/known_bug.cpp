#include "mockdriver/report/known_bug.h"

#include <algorithm>
#include <map>

#include "mockdriver/ledger/modules.h"
#include "mockdriver/os/glob.h"

namespace mockdriver::report {
namespace {

/// The frames from the outermost call into the runtime on.
std::span<const RawFrame> users_part(const RawStack& stack) {
  const auto runtime = std::find_if(stack.rbegin(), stack.rend(), [](const RawFrame& frame) {
    return ledger::is_gpu_runtime(frame.module);
  });
  return {runtime.base(), stack.end()};
}

bool comes_of_failure(const Sign& sign, const RawFinding& raw, const ledger::Snapshot& snapshot) {
  const ledger::Summary& summary = snapshot.summary;
  if (summary.first_injected_call == ledger::TextId::kNone ||
      !os::glob_matches(sign.failed_call, snapshot.text(summary.first_injected_call))) {
    return false;
  }
  // What the runtime made in a call that failed never reached the user, who cannot have lost it.
  return raw.finding.kind() != ledger::FindingKind::kLeak ||
         std::ranges::equal(users_part(raw.stacks.front()),
                            users_part(raw_stack(snapshot, summary.first_injected_stack)));
}

bool shows(const RawFinding& raw, const Sign& sign, const ledger::Snapshot& snapshot) {
  return !raw.finding.known && raw.finding.facts.count <= sign.most &&
         (sign.failed_call.empty() || comes_of_failure(sign, raw, snapshot)) &&
         matches(sign.globs, raw, snapshot.argv);
}

}  // namespace

void label_known(const std::vector<KnownEntry>& entries, const ledger::Snapshot& snapshot,
                 std::vector<RawFinding>& findings) {
  for (const KnownEntry& entry : entries) {
    // Who marks rounds asks for every rise.
    if (entry.bug.by_design && snapshot.summary.marked_rounds != 0) continue;
    std::map<ledger::FindingKind, std::size_t> firsts;
    for (const Sign& sign : entry.signs) {
      if (sign.follows && firsts.empty()) continue;
      for (std::size_t i = 0; i < findings.size(); ++i) {
        if (!shows(findings[i], sign, snapshot)) continue;
        Finding& finding = findings[i].finding;
        finding.known = entry.bug;
        const std::size_t first = firsts.try_emplace(finding.kind(), i).first->second;
        if (first != i && finding.facts.cause.findings.empty()) finding.facts.cause = {{first}};
      }
    }
  }
}

}  // namespace mockdriver::report
