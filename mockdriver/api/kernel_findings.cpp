#include "mockdriver/api/kernel_findings.h"

#include <fmt/core.h>

#include <array>

namespace mockdriver::api {
namespace {

namespace field = ledger::field;

std::string id_text(const kernel::Size3& id) {
  return fmt::format("{}, {}, {}", id[0], id[1], id[2]);
}

ledger::Rule rule_of(kernel::FaultKind fault) {
  if (fault == kernel::FaultKind::kOutOfBounds) return ledger::Rule::kKernelAccess;
  return fault == kernel::FaultKind::kAssert ? ledger::Rule::kDeviceAssert
                                             : ledger::Rule::kKernelTrap;
}

ledger::Finding finding_of(const kernel::Fault& fault) {
  ledger::Finding finding{.rule = rule_of(fault.kind), .fields = {field::kReason(fault.message)}};
  if (fault.kind != kernel::FaultKind::kRefused) {
    finding.fields.set(field::kWorkItem(id_text(fault.work_item)));
  }
  if (fault.argument) finding.fields.set(field::kArgument(*fault.argument));
  return finding;
}

ledger::Finding finding_of(const kernel::Race& race) {
  // In the order of kernel::RaceKind.
  constexpr std::array kRules = {ledger::Rule::kWriteWrite,      ledger::Rule::kReadWrite,
                                 ledger::Rule::kAtomicScope,     ledger::Rule::kSameValue,
                                 ledger::Rule::kSpeculativeRead, ledger::Rule::kReadBeforeExchange};
  ledger::Finding finding{
      .rule = kRules.at(static_cast<std::size_t>(race.kind)),
      .fields = {field::kWorkItem(id_text(race.later.work_item)),
                 field::kAccess(core::verb_of(race.later.mode)), field::kSource(race.later.source),
                 field::kOtherWorkItem(id_text(race.earlier.work_item)),
                 field::kOtherAccess(core::verb_of(race.earlier.mode)),
                 field::kOtherSource(race.earlier.source), field::kMemory(race.place.memory),
                 field::kOffset(race.place.offset)}};
  if (race.place.argument) finding.fields.set(field::kArgument(*race.place.argument));
  return finding;
}

ledger::Finding finding_of(const kernel::Divergence& divergence) {
  return {
      .rule = divergence.other_barrier ? ledger::Rule::kDifferentBarriers
                                       : ledger::Rule::kBarrierNotReached,
      .fields = {field::kWorkItem(id_text(divergence.work_item)), field::kSource(divergence.source),
                 field::kOtherWorkItem(id_text(divergence.other_work_item)),
                 field::kOtherSource(divergence.other_barrier.value_or(""))}};
}

}  // namespace

std::vector<ledger::Finding> findings_in(const kernel::Outcome& outcome) {
  std::vector<ledger::Finding> findings;
  if (outcome.fault) findings.push_back(finding_of(*outcome.fault));
  if (outcome.divergence) findings.push_back(finding_of(*outcome.divergence));
  for (const kernel::Race& race : outcome.races) findings.push_back(finding_of(race));
  return findings;
}

}  // namespace mockdriver::api
