#include "mockdriver/api/kernel_findings.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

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

/// The first bytes of `buffer` that its flags forbid. Another argument may reach the same bytes.
std::optional<core::Access> forbidden_access(const kernel::Pointer& buffer, core::Range bound,
                                             const kernel::Launch& launch,
                                             const kernel::Outcome& outcome) {
  for (const core::Access& access : outcome.accesses) {
    if (allows(buffer, access)) continue;
    for (auto part = access.first_in(bound); part; part = access.first_in({part->end, bound.end})) {
      const bool is_allowed =
          std::ranges::any_of(launch.arguments, [&](const kernel::Argument& argument) {
            const auto* other = std::get_if<kernel::Pointer>(&argument);
            return other && allows(*other, access) &&
                   (other->bound ? other->bound->overlaps(*part) : bound.contains(other->address));
          });
      if (!is_allowed) return core::Access{*part, access.mode};
    }
  }
  return std::nullopt;
}

void add_forbidden_accesses(const kernel::Launch& launch, const kernel::Outcome& outcome,
                            std::vector<ledger::Finding>& findings) {
  for (std::size_t i = 0; i < launch.arguments.size(); ++i) {
    const auto* buffer = std::get_if<kernel::Pointer>(&launch.arguments[i]);
    if (!buffer || !buffer->bound || (buffer->readable && buffer->writable)) continue;
    const core::Range bound = *buffer->bound;
    const std::optional<core::Access> access = forbidden_access(*buffer, bound, launch, outcome);
    if (!access) continue;
    const std::size_t offset = access->range.begin - bound.begin;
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
  std::map<std::uint64_t, std::pair<const MappedRegion*, core::AccessMode>> touched;
  for (const core::Access& access : outcome.accesses) {
    mapped.for_each_overlapping(access.range, [&](const MappedRegion* region) {
      if (!region->writes && !core::is_write(access.mode)) return;
      for (std::size_t row = 0; row < region->box.rows() && !touched.contains(region->serial);
           ++row) {
        if (access.first_in(region->box.row(row))) touched[region->serial] = {region, access.mode};
      }
    });
  }
  for (const auto& [serial, each] : touched) {
    const auto [region, mode] = each;
    findings.push_back(
        {.rule = ledger::Rule::kStillMapped,
         .fields = {field::kReason(fmt::format("it {} bytes of {} that are mapped for {}",
                                               core::verb_of(mode), region->owner,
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
