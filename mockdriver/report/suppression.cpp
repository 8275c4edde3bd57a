#include "mockdriver/report/suppression.h"

#include <fmt/core.h>

#include <algorithm>

#include "mockdriver/ledger/modules.h"
#include "mockdriver/os/files.h"
#include "mockdriver/os/glob.h"
#include "mockdriver/report/words.h"

namespace mockdriver::report {
namespace {

bool text_fits(const std::string& glob, const std::string& text) {
  return glob.empty() || os::glob_matches(glob, text);
}

bool path_fits(const std::string& glob, const std::string& path) {
  return text_fits(glob, path) || text_fits(glob, os::file_name(path));
}

bool process_fits(const std::string& glob, const std::vector<std::string>& argv) {
  std::string line;
  for (const std::string& word : argv) line += (line.empty() ? "" : " ") + word;
  return text_fits(glob, line) || (!argv.empty() && path_fits(glob, argv.front()));
}

bool origin_fits(const std::string& glob, const RawStack& stack) {
  const auto origin =
      std::ranges::find_if_not(stack, ledger::is_language_runtime, &RawFrame::module);
  return origin != stack.end() && path_fits(glob, origin->module);
}

bool module_fits(const std::string& glob, const RawStack& stack) {
  return std::ranges::any_of(stack, [&](const RawFrame& f) { return path_fits(glob, f.module); });
}

bool frame_fits(const std::string& glob, const RawStack& stack) {
  return std::ranges::any_of(symbolise(stack), [&](const Frame& f) { return matches(glob, f); });
}

bool caller_fits(const std::string& glob, const RawStack& stack) {
  const Stack frames = symbolise(stack);
  const auto users = std::ranges::find_if(frames, is_users);
  return users != frames.end() && matches(glob, *users);
}

std::string glob_escaped(std::string_view text) {
  std::string glob;
  for (const char c : text) {
    if (c == '*' || c == '?' || c == '[' || c == '\\') glob += '\\';
    glob += c;
  }
  return glob;
}

/// Names the innermost frame that is the program's own doing. One of a runtime's is on the way of
/// all its users, so then it names the user's too.
void narrow_to(const Stack& stack, Suppression& entry) {
  const auto frame = std::ranges::find_if_not(stack, is_library_plumbing);
  if (frame == stack.end() || frame->address.module.empty()) return;
  entry.frame = glob_escaped(short_name(frame->function));
  if (const auto users = std::ranges::find_if(stack, is_users);
      users != stack.end() && users != frame) {
    entry.caller = glob_escaped(short_name(users->function));
  }
  const std::string module = os::file_name(frame->address.module);
  const std::size_t version = module.find(".so.");
  entry.module = version == std::string::npos ? glob_escaped(module)
                                              : glob_escaped(module.substr(0, version)) + ".so*";
}

}  // namespace

std::vector<Suppression> default_suppressions() {
  return {
      {.kind = "heap_leak", .origin = "libze_loader.so*"},
      {.kind = "heap_leak", .origin = "libOpenCL.so*"},
  };
}

bool matches(const Suppression& entry, const RawFinding& raw,
             const std::vector<std::string>& argv) {
  const auto any_stack = [&](const std::string& glob, auto fits) {
    return glob.empty() ||
           std::ranges::any_of(raw.stacks, [&](const RawStack& s) { return fits(glob, s); });
  };
  const Finding& finding = raw.finding;
  // The frames come last, because only they need symbols.
  return text_fits(entry.kind, std::string(ledger::name_of(finding.kind()))) &&
         text_fits(entry.rule, finding.rule) && text_fits(entry.object, finding.facts.object) &&
         text_fits(entry.call, finding.facts.call) && process_fits(entry.process, argv) &&
         any_stack(entry.origin, origin_fits) && any_stack(entry.module, module_fits) &&
         any_stack(entry.frame, frame_fits) && any_stack(entry.caller, caller_fits);
}

std::vector<Suppression> suppressions_for(const Finding& finding) {
  const Suppression common{.kind = std::string(ledger::name_of(finding.kind())),
                           .rule = finding.indirect() ? "" : finding.rule,
                           .object = glob_escaped(finding.facts.object),
                           .call = glob_escaped(finding.facts.call),
                           .reason = printable(first_line(finding.message))};
  std::vector<Suppression> entries(finding.indirect() ? finding.parties.size() : 1, common);
  for (std::size_t i = 0; i < std::min(entries.size(), finding.parties.size()); ++i) {
    narrow_to(finding.parties[i].stack, entries[i]);
  }
  return entries;
}

std::string describe(const Suppression& entry) {
  std::string text;
  for (const SuppressionKey& key : kSuppressionKeys) {
    if ((entry.*key.member).empty() || key.member == &Suppression::reason) continue;
    text += fmt::format("{}{} = \"{}\"", text.empty() ? "" : ", ", key.name, entry.*key.member);
  }
  return text;
}

}  // namespace mockdriver::report
