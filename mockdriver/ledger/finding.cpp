#include "mockdriver/ledger/finding.h"

#include <fmt/core.h>

namespace mockdriver::ledger {
namespace {

/// What tells these kinds' rules apart is a verdict, which can change as the run goes on.
bool is_judged_late(FindingKind kind) {
  return kind == FindingKind::kLeak || kind == FindingKind::kGrowth ||
         kind == FindingKind::kHeapGrowth || kind == FindingKind::kDestroyInFlight;
}

/// How many parties, from the first, make the fault what it is. The others only explain it.
std::size_t defining_parties(FindingKind kind) {
  const bool two_sided = kind == FindingKind::kRace || kind == FindingKind::kUseAfterDestroy ||
                         kind == FindingKind::kDestroyInFlight || kind == FindingKind::kHostAccess;
  return two_sided ? 2 : 1;
}

std::string identifying(const Fields& fields) {
  std::string key;
  for (const Entry& entry : fields.entries()) {
    if (!entry.identifies) continue;
    if (const auto* number = std::get_if<Number>(&entry.value)) key += std::to_string(*number);
    if (const auto* text = std::get_if<Text>(&entry.value)) key += *text;
    key += '\t';
  }
  return key;
}

}  // namespace

Party Finding::party(Part part) const {
  const auto found = std::ranges::find(parties, part, &Party::part);
  return found == parties.end() ? Party{part} : *found;
}

std::string rule_id(const Finding& finding) {
  if (finding.rule != Rule::kRace || finding.parties.size() < 2) {
    return std::string(info_of(finding.rule).id);
  }
  return fmt::format("race/{}-after-{}", finding.parties[0].fields[field::kCommandKind],
                     finding.parties[1].fields[field::kCommandKind]);
}

std::string identity_of(const Finding& finding, const std::vector<std::string>& places) {
  const FindingKind kind = finding.kind();
  std::vector<std::string> sides;
  for (std::size_t i = 0; i < std::min(defining_parties(kind), finding.parties.size()); ++i) {
    sides.push_back(identifying(finding.parties[i].fields) + places.at(i));
  }
  // Two threads may submit the two sides of a race in either order.
  if (kind == FindingKind::kRace) std::ranges::sort(sides);
  std::string key =
      fmt::format("{} {} {} {} {}", is_judged_late(kind) ? name_of(kind) : info_of(finding.rule).id,
                  finding.object, finding.call, finding.check, identifying(finding.fields));
  for (const std::string& side : sides) key += '|' + side;
  return key;
}

std::string identity_of(const Finding& finding) {
  std::vector<std::string> places;
  places.reserve(finding.parties.size());
  for (const Party& party : finding.parties) {
    places.push_back(std::to_string(static_cast<std::uint32_t>(party.stack)));
  }
  return identity_of(finding, places);
}

}  // namespace mockdriver::ledger
