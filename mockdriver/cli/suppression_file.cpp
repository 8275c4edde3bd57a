#include "mockdriver/cli/suppression_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "mockdriver/os/glob.h"
#include "mockdriver/report/rule_pattern.h"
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

std::string entry_text(const Suppression& entry) {
  std::string text = "\n[[suppress]]\n";
  for (const report::SuppressionKey& key : kSuppressionKeys) {
    const std::string& value = entry.*key.member;
    if (value.empty()) continue;
    text += fmt::format("{} = {}\n", key.name, scenario::toml_string(report::printable(value)));
  }
  return text;
}

void add_entries(const report::Finding& finding, std::map<std::string, Suppression>& entries) {
  // These two say that the test is wrong, not the program.
  if (finding.expected || finding.kind() == ledger::FindingKind::kUnmatchedRule ||
      finding.kind() == ledger::FindingKind::kDriverUnused) {
    return;
  }
  // It is hidden along with its causes, and an entry of its own would hide more.
  if (finding.facts.cause.sole && !finding.facts.cause.findings.empty()) return;
  for (const Suppression& entry : report::suppressions_for(finding)) {
    entries.try_emplace(report::describe(entry), entry);
  }
}

}  // namespace

std::string rule_pattern(const std::string& text) {
  if (report::is_rule_pattern(text)) return text;
  const std::vector<std::string_view> ids(report::all_rule_ids().begin(),
                                          report::all_rule_ids().end());
  return std::string(ids[scenario::choose("rule", text, ids)]);
}

std::string kind_or_rules(const std::string& text) {
  if (report::names_rules(text)) return rule_pattern(text);
  const auto& kinds = ledger::kFindingKindNames;
  return std::string(kinds.at(scenario::choose("kind of finding", text, kinds)));
}

Suppression suppression_of(const Value& table, std::vector<std::string_view> keys) {
  std::ranges::transform(kSuppressionKeys, std::back_inserter(keys), &report::SuppressionKey::name);
  table.allow_keys(keys);
  Suppression entry{.location = table.location()};
  for (const report::SuppressionKey& key : kSuppressionKeys) {
    if (const Value* value = table.find(key.name)) entry.*key.member = value->word();
  }
  const Value* rule = table.find("rule");
  if (!rule && report::names_rules(entry.kind)) {
    rule = table.find("kind");
    entry.kind.clear();
  } else if (!rule || table.find("kind")) {
    entry.kind = kind_glob(table.require("kind"));
  }
  if (rule) entry.rule = rule->located([&] { return rule_pattern(rule->word()); });
  // Every object's name is in lower case.
  for (char& c : entry.object) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return entry;
}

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
  for (const report::Finding* finding : report.all_findings()) add_entries(*finding, entries);
  std::string text = "# Known findings, for --suppress. Delete each entry once it is fixed.\n";
  text += "format = 1\n";
  for (const auto& [description, entry] : entries) text += entry_text(entry);
  return text;
}

}  // namespace mockdriver::cli
