#include "mockdriver/cli/suppression_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "mockdriver/os/glob.h"
#include "mockdriver/report/words.h"
#include "mockdriver/scenario/toml.h"

namespace mockdriver::cli {
namespace {

using report::kSuppressionKeys;
using report::Suppression;
using scenario::Value;

/// A kind in its proper spelling, or a glob that matches some kind.
std::string kind_glob(const Value& value) {
  std::string glob = value.word();
  const auto& names = ledger::kFindingKindNames;
  const auto is_matched = [&](std::string_view n) {
    return os::glob_matches(glob, std::string(n));
  };
  if (std::ranges::any_of(names, is_matched)) return glob;
  return std::string(names.at(value.choice<std::size_t>("kind of finding", names)));
}

Suppression suppression_of(const Value& table) {
  std::array<std::string_view, kSuppressionKeys.size()> keys;
  std::ranges::transform(kSuppressionKeys, keys.begin(), &report::SuppressionKey::name);
  table.allow_keys(keys);
  Suppression entry{.location = table.location()};
  for (const report::SuppressionKey& key : kSuppressionKeys) {
    if (const Value* value = table.find(key.name)) entry.*key.member = value->word();
  }
  entry.kind = kind_glob(table.require("kind"));
  // Every object's name is in lower case.
  for (char& c : entry.object) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return entry;
}

std::string entry_text(const Suppression& entry) {
  std::string text = "\n[[suppress]]\n";
  for (const report::SuppressionKey& key : kSuppressionKeys) {
    const std::string& value = entry.*key.member;
    if (value.empty()) continue;
    text += fmt::format("{} = {}\n", key.name, scenario::toml_string(report::printable(value)));
  }
  return text;
}

}  // namespace

std::vector<Suppression> parse_suppressions(std::string_view text, const std::string& origin) {
  const Value root = Value::parse(text, origin);
  root.allow_keys({"format", "suppress"});
  std::vector<Suppression> entries;
  if (const Value* tables = root.find("suppress")) {
    for (const Value& table : tables->elements()) entries.push_back(suppression_of(table));
  }
  return entries;
}

std::vector<Suppression> load_suppressions(const std::string& path) {
  return parse_suppressions(scenario::read_input(path), path);
}

std::string suppression_file_for(const report::Report& report) {
  std::map<std::string, Suppression> entries;
  for (const report::Finding& finding : report.findings) {
    // These two say that the test is wrong, not the program.
    if (finding.expected || finding.kind == ledger::FindingKind::kUnmatchedRule ||
        finding.kind == ledger::FindingKind::kDriverUnused) {
      continue;
    }
    for (const Suppression& entry : report::suppressions_for(finding)) {
      entries.try_emplace(report::describe(entry), entry);
    }
  }
  std::string text = "# Known findings, for --suppress. Delete each entry once it is fixed.\n";
  text += "format = 1\n";
  for (const auto& [description, entry] : entries) text += entry_text(entry);
  return text;
}

}  // namespace mockdriver::cli
