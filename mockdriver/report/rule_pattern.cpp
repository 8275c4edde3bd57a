#include "mockdriver/report/rule_pattern.h"

#include <algorithm>

#include "mockdriver/core/command.h"
#include "mockdriver/os/glob.h"

namespace mockdriver::report {

const std::vector<std::string>& all_rule_ids() {
  static const std::vector<std::string> ids = [] {
    std::vector<std::string> found;
    for (const ledger::RuleInfo& info : ledger::all_rules()) {
      if (info.rule != ledger::Rule::kRace) found.emplace_back(info.id);
    }
    const auto side = [](std::string_view kind) {
      return ledger::Party{.fields = {ledger::field::kCommandKind(std::string(kind))}};
    };
    for (const std::string_view later : core::kCommandKindNames) {
      for (const std::string_view earlier : core::kCommandKindNames) {
        found.push_back(ledger::rule_id(
            {.rule = ledger::Rule::kRace, .parties = {side(later), side(earlier)}}));
      }
    }
    return found;
  }();
  return ids;
}

bool is_rule_pattern(const std::string& glob) {
  return std::ranges::any_of(all_rule_ids(),
                             [&](const std::string& id) { return os::glob_matches(glob, id); });
}

}  // namespace mockdriver::report
