#include "mockdriver/cli/explanations.h"

#include <fmt/core.h>

#include <algorithm>

#include "mockdriver/cli/known_bugs.h"
#include "mockdriver/cli/suppression_file.h"
#include "mockdriver/os/glob.h"

namespace mockdriver::cli {
namespace {

/// docs/reference/findings.md: a section for each kind, and in it a list item for each rule.
constexpr std::string_view kFindingsPage =
#include "mockdriver/cli/findings.inc"
    ;

/// From the line that starts with `start`, up to the first of `ends`.
std::string_view passage(std::string_view text, const std::string& start,
                         std::initializer_list<std::string_view> ends) {
  const std::size_t at = text.find('\n' + start);
  if (at == std::string_view::npos) return {};
  text.remove_prefix(at + 1);
  for (const std::string_view end : ends) text = text.substr(0, text.find(end));
  return text.substr(0, text.find_last_not_of('\n') + 1);
}

/// "[text](page.md)" becomes "text".
std::string without_links(std::string_view markdown) {
  std::string text(markdown);
  for (std::size_t end = 0; (end = text.find("](", end)) != std::string::npos;) {
    text.erase(end, text.find(')', end) - end + 1);
    text.erase(text.rfind('[', end), 1);
  }
  return text + '\n';
}

std::string_view section_on(ledger::FindingKind kind) {
  return passage(kFindingsPage, fmt::format("## {}\n", ledger::name_of(kind)), {"\n## "});
}

std::string entries_on(const std::string& pattern) {
  std::string text;
  std::optional<ledger::FindingKind> kind;
  for (const ledger::RuleInfo& rule : ledger::all_rules()) {
    const std::string id(rule.id);
    if (!os::glob_matches(id, pattern) && !os::glob_matches(pattern, id)) continue;
    kind = rule.kind;
    text +=
        without_links(passage(section_on(rule.kind), "- `" + id + '`', {"\n- ", "\n\n"}).substr(2));
  }
  // Such as "race/copy-*", which matches ids that only a run makes.
  if (!kind) return without_links(section_on(ledger::FindingKind::kRace));
  if (const std::string_view fix = passage(section_on(*kind), "**Usual fix", {"\n\n"});
      !fix.empty()) {
    text += '\n' + without_links(fix);
  }
  return text + fmt::format("\nFor more: mockdriver explain {}\n", ledger::name_of(*kind));
}

std::string text_on(const report::KnownEntry& entry) {
  const report::KnownBug& bug = entry.bug;
  std::string text = fmt::format("{}: {}\n\nSeen in: {}\nTo reproduce: {}\nIt shows as:\n", bug.id,
                                 bug.cause, bug.versions, bug.reproducer);
  for (const report::Sign& sign : entry.signs) {
    text += fmt::format("  {}{}\n", report::describe(sign.globs),
                        sign.failed_call.empty() ? "" : ", after " + sign.failed_call + " fails");
  }
  return text;
}

}  // namespace

std::string explanation_index() {
  std::string text = "Rules:\n";
  for (const ledger::RuleInfo& rule : ledger::all_rules()) {
    text += fmt::format("  {:34}{}\n", rule.id,
                        rule.weight == ledger::Weight::kError ? "error" : "warning");
  }
  text += "\nKnown bugs:\n";
  for (const report::KnownEntry& entry : known_bugs()) text += fmt::format("  {}\n", entry.bug.id);
  return text;
}

std::string explanation_of(const std::string& topic) {
  for (const report::KnownEntry& entry : known_bugs()) {
    if (entry.bug.id == topic) return text_on(entry);
  }
  const std::string name = kind_or_rules(topic);
  const std::optional<ledger::FindingKind> kind = ledger::finding_kind_named(name);
  return kind ? without_links(section_on(*kind)) : entries_on(name);
}

}  // namespace mockdriver::cli
