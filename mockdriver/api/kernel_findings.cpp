#include "mockdriver/api/kernel_findings.h"

#include <fmt/core.h>

#include <algorithm>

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

ledger::Rule rule_of(kernel::RaceKind kind) {
  // clang-format off
  switch (kind) {
    case kernel::RaceKind::kWriteWrite: return ledger::Rule::kWriteWrite;
    case kernel::RaceKind::kReadWrite: return ledger::Rule::kReadWrite;
    case kernel::RaceKind::kAtomicScope: return ledger::Rule::kAtomicScope;
    case kernel::RaceKind::kSameValue: return ledger::Rule::kSameValue;
    case kernel::RaceKind::kSpeculativeRead: return ledger::Rule::kSpeculativeRead;
    case kernel::RaceKind::kReadBeforeExchange: break;
  }
  // clang-format on
  return ledger::Rule::kReadBeforeExchange;
}

ledger::Finding finding_of(const kernel::Misalignment& access) {
  ledger::Finding finding{
      .rule = access.of_scalar ? ledger::Rule::kMisaligned : ledger::Rule::kMisalignedVector,
      .fields = {
          field::kReason(fmt::format(
              "it {} offset {} of {}{}{}, which is not aligned to {} bytes as its type needs",
              core::verb_of(access.mode), access.place.offset, access.place.memory,
              access.source.empty() ? "" : " at ", access.source, access.alignment)),
          field::kWorkItem(id_text(access.work_item)), field::kSource(access.source),
          field::kOffset(access.place.offset)}};
  if (access.place.argument) finding.fields.set(field::kArgument(*access.place.argument));
  return finding;
}

ledger::Finding finding_of(const kernel::Race& race) {
  ledger::Finding finding{
      .rule = rule_of(race.kind),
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

bool allows(const kernel::Pointer& pointer, const core::Access& access) {
  return core::is_write(access.mode) ? pointer.writable : pointer.readable;
}

/// The first access to `buffer` that its flags forbid. Another argument may reach the same bytes.
const core::Access* forbidden_access(const kernel::Pointer& buffer, core::Range bound,
                                     const kernel::Launch& launch, const kernel::Outcome& outcome) {
  const auto found = std::ranges::find_if(outcome.accesses, [&](const core::Access& access) {
    if (allows(buffer, access) || !access.range.overlaps(bound)) return false;
    const core::Range part = access.range.shared_with(bound);
    return std::ranges::none_of(launch.arguments, [&](const kernel::Argument& argument) {
      const auto* other = std::get_if<kernel::Pointer>(&argument);
      return other && allows(*other, access) &&
             (other->bound ? other->bound->overlaps(part) : bound.contains(other->address));
    });
  });
  return found == outcome.accesses.end() ? nullptr : &*found;
}

void add_forbidden_accesses(const kernel::Launch& launch, const kernel::Outcome& outcome,
                            std::vector<ledger::Finding>& findings) {
  for (std::size_t i = 0; i < launch.arguments.size(); ++i) {
    const auto* buffer = std::get_if<kernel::Pointer>(&launch.arguments[i]);
    if (!buffer || !buffer->bound || (buffer->readable && buffer->writable)) continue;
    const core::Range bound = *buffer->bound;
    const core::Access* access = forbidden_access(*buffer, bound, launch, outcome);
    if (!access) continue;
    const std::size_t offset = std::max(access->range.begin, bound.begin) - bound.begin;
    findings.push_back(
        {.rule = buffer->readable ? ledger::Rule::kReadOnly : ledger::Rule::kWriteOnly,
         .fields = {field::kReason(fmt::format("it {} offset {} of argument {}, which is {}",
                                               core::verb_of(access->mode), offset, i,
                                               buffer->readable ? "read-only" : "write-only")),
                    field::kOffset(offset), field::kArgument(i)}});
  }
}

}  // namespace

ledger::Finding finding_for(const kernel::UndefinedUse& use) {
  using Use = kernel::UndefinedUse::Kind;
  ledger::Finding finding{
      .rule = use.kind == Use::kBranch    ? ledger::Rule::kUndefinedBranch
              : use.kind == Use::kAddress ? ledger::Rule::kUndefinedAddress
                                          : ledger::Rule::kUndefinedResult,
      .fields = {field::kWorkItem(id_text(use.work_item)), field::kSource(use.source),
                 field::kMemory(use.place ? use.place->memory : "a private variable")}};
  if (use.place) finding.fields.set(field::kOffset(use.place->offset));
  if (use.place && use.place->argument) finding.fields.set(field::kArgument(*use.place->argument));
  return finding;
}

std::vector<ledger::Finding> trespasses_in(const kernel::Outcome& outcome,
                                           const MappedRegion::List& mapped) {
  std::vector<ledger::Finding> findings;
  for (const MappedRegion* region : mapped) {
    const Box& box = region->box;
    const core::Range all = box.span();
    const auto found = std::ranges::find_if(outcome.accesses, [&](const core::Access& access) {
      return (region->writes || core::is_write(access.mode)) && access.range.overlaps(all) &&
             box.overlaps(Box::of(reinterpret_cast<const void*>(access.range.begin), 0,
                                  access.range.size()));
    });
    if (found == outcome.accesses.end()) continue;
    findings.push_back(
        {.rule = ledger::Rule::kStillMapped,
         .fields = {field::kReason(fmt::format("it {} bytes of {} that are mapped for {}",
                                               core::verb_of(found->mode), region->owner,
                                               region->writes ? "writing" : "reading")),
                    field::kObject(region->owner)}});
  }
  return findings;
}

std::vector<ledger::Finding> findings_in(const kernel::Launch& launch,
                                         const kernel::Outcome& outcome) {
  std::vector<ledger::Finding> findings;
  if (outcome.fault) findings.push_back(finding_of(*outcome.fault));
  if (outcome.misalignment) findings.push_back(finding_of(*outcome.misalignment));
  if (outcome.divergence) findings.push_back(finding_of(*outcome.divergence));
  for (const kernel::Race& race : outcome.races) findings.push_back(finding_of(race));
  add_forbidden_accesses(launch, outcome, findings);
  return findings;
}

}  // namespace mockdriver::api
