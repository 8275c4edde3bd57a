#include "mockdriver/cli/known_bugs.h"

#include "mockdriver/cli/suppression_file.h"

namespace mockdriver::cli {
namespace {

constexpr std::string_view kKnownBugsText =
#include "mockdriver/cli/known_bugs.inc"
    ;

bool flag_in(const scenario::Value& table, std::string_view key) {
  const scenario::Value* const value = table.find(key);
  return value && value->boolean();
}

report::Sign sign_of(const scenario::Value& table) {
  report::Sign sign{.globs = suppression_of(table, {"failed_call", "most", "follows"}),
                    .follows = flag_in(table, "follows")};
  if (const scenario::Value* call = table.find("failed_call")) sign.failed_call = call->word();
  if (const scenario::Value* most = table.find("most")) sign.most = most->count();
  return sign;
}

report::KnownEntry entry_of(const scenario::Value& table) {
  table.allow_keys({"id", "cause", "versions", "reproducer", "by_design", "sign"});
  report::KnownEntry entry{{.id = table.require("id").word(),
                            .cause = table.require("cause").word(),
                            .versions = table.require("versions").word(),
                            .reproducer = table.require("reproducer").word(),
                            .by_design = flag_in(table, "by_design")}};
  for (const scenario::Value& sign : table.require("sign").elements()) {
    entry.signs.push_back(sign_of(sign));
  }
  return entry;
}

}  // namespace

const std::vector<report::KnownEntry>& known_bugs() {
  static const std::vector<report::KnownEntry> entries = [] {
    const scenario::Value root = scenario::Value::parse(kKnownBugsText, "known_bugs.toml");
    std::vector<report::KnownEntry> found;
    for (const scenario::Value& bug : root.require("bug").elements())
      found.push_back(entry_of(bug));
    return found;
  }();
  return entries;
}

}  // namespace mockdriver::cli
