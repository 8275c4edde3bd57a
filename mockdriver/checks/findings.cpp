#include "mockdriver/checks/findings.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "mockdriver/checks/growth.h"
#include "mockdriver/checks/heap_growth.h"
#include "mockdriver/checks/leak.h"
#include "mockdriver/ledger/modules.h"

namespace mockdriver::checks {
namespace {

using ledger::Finding;
using ledger::FindingKind;
using ledger::Part;

/// Equal for findings that one mistake makes, of which the first stands for the rest; or empty.
std::string common_cause(const Finding& finding) {
  if (finding.severity() != ledger::Severity::kError) return {};
  if (finding.kind() == FindingKind::kDestroyInFlight) {
    // One missing wait leaves a command's list, events, kernel and memory all in use.
    const ledger::Fields command = finding.party(Part::kSubmitted).fields;
    return finding.rule == ledger::Rule::kNeverWaited ? command[ledger::field::kQueue]
                                                      : command[ledger::field::kCommand];
  }
  return finding.cascade == 0 ? "" : fmt::format("call {}", finding.cascade);
}

void link_common_causes(std::vector<Finding>& findings) {
  std::map<std::string, std::size_t> firsts;
  for (std::size_t i = 0; i < findings.size(); ++i) {
    const std::string cause = common_cause(findings[i]);
    const auto [first, is_new] = firsts.try_emplace(cause, i);
    if (!cause.empty() && !is_new) findings[i].cause = {{first->second}};
  }
}

/// Objects that are lost in every round pile up for that reason alone.
void link_growth_to_leaks(std::vector<Finding>& findings) {
  for (Finding& growth : findings) {
    if (growth.kind() != FindingKind::kGrowth) continue;
    const auto leak = std::ranges::find_if(findings, [&](const Finding& other) {
      return other.kind() == FindingKind::kLeak && other.object == growth.object &&
             other.parties.front().stack == growth.parties.front().stack &&
             2 * (other.count - other.fields[ledger::field::kReachable]) >= growth.count;
    });
    if (leak != findings.end()) {
      growth.cause = {{static_cast<std::size_t>(leak - findings.begin())}, true};
    }
  }
}

/// A pool's blocks pile up, or are left over, when the allocations in them are.
void link_slabs_to_pieces(const ledger::Snapshot& snapshot, FindingKind kind,
                          std::vector<Finding>& findings) {
  const auto pieces = std::ranges::find_if(findings, [&](const Finding& finding) {
    return finding.kind() == kind && finding.cause.findings.empty() &&
           finding.object == ledger::kPieceKind;
  });
  if (pieces == findings.end()) return;
  for (Finding& slabs : findings) {
    if (slabs.kind() == kind && slabs.cause.findings.empty() &&
        slabs.object != ledger::kPieceKind && is_by_pool(snapshot, slabs.parties.front().stack)) {
      slabs.cause = {{static_cast<std::size_t>(pieces - findings.begin())}, true};
    }
  }
}

}  // namespace

std::vector<Finding> findings_of(const ledger::Snapshot& snapshot) {
  std::vector<Finding> findings = snapshot.findings;
  link_common_causes(findings);
  // A program that gives up after a broken deadlock leaves objects behind only because of it.
  const bool deadlocked = std::ranges::any_of(findings, [](const Finding& finding) {
    return finding.kind() == FindingKind::kDeadlock && !finding.fields.has(ledger::field::kFlushed);
  });
  std::vector<Finding> growth = growth_of(snapshot);
  std::ranges::stable_sort(growth, std::greater(), &Finding::count);
  findings.insert(findings.end(), growth.begin(), growth.end());
  link_slabs_to_pieces(snapshot, FindingKind::kGrowth, findings);
  std::ranges::move(heap_growth_of(snapshot, findings.size()), std::back_inserter(findings));
  if (snapshot.summary.exited != 0 && !deadlocked && snapshot.summary.refused_in_handler == 0) {
    add_leaks(snapshot, findings);
    link_slabs_to_pieces(snapshot, FindingKind::kLeak, findings);
    link_growth_to_leaks(findings);
  }
  return findings;
}

}  // namespace mockdriver::checks
