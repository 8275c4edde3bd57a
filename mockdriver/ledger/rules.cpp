#include "mockdriver/ledger/rules.h"

#include <algorithm>

namespace mockdriver::ledger {
namespace {

constexpr FindingKind kind_in(std::string_view id) {
  const auto* const name = std::ranges::find(kFindingKindNames, id.substr(0, id.find('/')));
  return static_cast<FindingKind>(name - kFindingKindNames.begin());
}

constexpr RuleInfo kRules[] = {
#define MOCKDRIVER_ROW(name, id, weight) {Rule::name, id, kind_in(id), Weight::weight},
    MOCKDRIVER_RULES(MOCKDRIVER_ROW)
#undef MOCKDRIVER_ROW
};

}  // namespace

std::optional<FindingKind> finding_kind_named(std::string_view name) {
  if (std::ranges::count(kFindingKindNames, name) == 0) return std::nullopt;
  return kind_in(name);
}

std::span<const RuleInfo> all_rules() { return kRules; }

}  // namespace mockdriver::ledger
