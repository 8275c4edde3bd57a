// The text of one finding, and of its stacks.

#include <fmt/core.h>

#include <algorithm>

#include "mockdriver/os/files.h"
#include "mockdriver/report/formats.h"
#include "mockdriver/report/paint.h"
#include "mockdriver/report/raw_finding.h"
#include "mockdriver/report/words.h"

namespace mockdriver::report {
namespace {

constexpr std::size_t kInnerFrames = 5;
constexpr std::size_t kOuterFrames = 2;
constexpr std::size_t kRuntimeFrames = 4;
constexpr std::size_t kMostParties = 4;
constexpr std::size_t kMostThreadsShown = 16;
constexpr std::size_t kMostListed = 3;
constexpr std::size_t kLongestName = 100;

std::string nearby_path(const std::string& file, const TextStyle& style) {
  const bool is_near = !style.folder.empty() && file.starts_with(style.folder + '/');
  return is_near ? file.substr(style.folder.size() + 1) : file;
}

std::string frames_text(std::span<const Frame> frames, std::size_t inner, std::size_t outer,
                        const TextStyle& style) {
  const bool cut = !style.full && frames.size() > inner + outer + 1;
  std::string text;
  for (std::size_t i = 0; i < frames.size(); ++i) {
    if (cut && i == inner) {
      const std::size_t hidden = frames.size() - inner - outer;
      text += fmt::format("    {}\n", paint("... " + counted(hidden, "frame"), kDim, style));
      i += hidden;
    }
    if (i < frames.size()) text += frame_line(frames[i], style);
  }
  return text;
}

/// "file:line", as editors and CI logs expect at the start of a line. Without debug information,
/// the user's function if it has called through a runtime.
std::string place_of(const Stack& stack, const Frame* users, const TextStyle& style) {
  const auto has_line = [](const Frame& f) { return !f.file.empty() && !is_library_plumbing(f); };
  const auto located = std::ranges::find_if(stack, has_line);
  const Frame* frame = users && has_line(*users) ? users : nullptr;
  if (!frame && users && !users->function.empty() && std::ranges::any_of(stack, is_runtimes)) {
    return os::file_name(users->address.module) + '(' + short_name(users->function) + ')';
  }
  if (!frame && located != stack.end()) frame = &*located;
  return frame ? fmt::format("{}:{}", nearby_path(frame->file, style), frame->line) : "mockdriver";
}

std::string heading(const Finding& finding, const TextStyle& style) {
  const std::string place = finding.location().empty()
                                ? place_of(finding.stack(), user_frame_of(finding), style)
                                : finding.location();
  const std::string label = finding.expected     ? paint("expected:", kCyan, style)
                            : finding.is_error() ? paint("error:", kRed, style)
                                                 : paint("warning:", kMagenta, style);
  const std::string_view message = finding.message;
  const std::size_t end = std::min(message.find('\n'), message.size());
  return fmt::format("{} {} {} [{}]\n{}", paint(place + ':', kBold, style), label,
                     paint(message.substr(0, end), kBold, style), ledger::name_of(finding.kind()),
                     indented(message.substr(std::min(end + 1, message.size())), "  "));
}

std::string parties_text(const Finding& finding, const TextStyle& style) {
  std::vector<Party> parties = finding.parties;
  if (finding.facts.rule == ledger::Rule::kNeverWaited && parties.size() > 1) {
    std::swap(parties[0], parties[1]);
  }
  std::erase_if(parties, [](const Party& party) { return party.stack.empty(); });
  const std::size_t most = finding.is_ending() ? kMostThreadsShown : kMostParties;
  const std::size_t shown = style.full ? parties.size() : std::min(parties.size(), most);
  std::string text;
  for (const Party& party : std::span(parties).first(shown)) {
    text += fmt::format("  {} at:\n{}", printable(party.role), to_text(party.stack, style));
  }
  if (shown == parties.size()) return text;
  return text + fmt::format("  ... {}\n", counted(parties.size() - shown, "more stack"));
}

std::string repetition(const Finding& finding) {
  using ledger::FindingKind;
  const std::uint64_t count = finding.facts.count;
  if (finding.kind() == FindingKind::kHeapLeak || finding.kind() == FindingKind::kHeapGrowth)
    return "";
  if (finding.kind() == FindingKind::kLeak || finding.kind() == FindingKind::kGrowth) {
    return finding.merged > 1 ? fmt::format("  {} in all\n", counted(count, "object")) : "";
  }
  return count > 1 ? fmt::format("  this happened {} times\n", count) : "";
}

std::string folded_text(const Finding& finding, const TextStyle& style) {
  if (finding.folded.empty()) return {};
  std::string text = "  with the same cause:\n";
  const std::size_t total = finding.folded.size();
  const std::size_t shown = style.full ? total : std::min(total, kMostListed);
  for (const Finding& other : std::span(finding.folded).first(shown)) {
    text += fmt::format("    {} [{}]\n", printable(first_line(other.message)),
                        ledger::name_of(other.kind()));
    if (style.full)
      text += indented(parties_text(other, {.full = true, .folder = style.folder}), "    ");
  }
  return shown == total ? text : text + fmt::format("    ... {} more\n", total - shown);
}

std::string standing_text(const Finding& finding) {
  std::string text;
  if (const std::optional<KnownBug>& bug = finding.known) {
    text += fmt::format("  {} {} of {}: {}\n", bug->by_design ? "known behaviour" : "known bug",
                        bug->id, bug->versions, bug->cause);
    if (finding.is_error() && !finding.expected) text += "  --known warn makes it a warning\n";
  }
  if (finding.excuse == Excuse::kTakenByTest) text += "  its test expects it\n";
  if (finding.excuse == Excuse::kExpectedFailure) {
    text += "  its process failed, and the command that ran it passed all the same\n";
  }
  return text + fmt::format("  rule: {}\n", finding.rule);
}

std::string listed(const std::vector<std::string>& names, std::string_view noun,
                   const TextStyle& style) {
  const std::size_t shown = style.full ? names.size() : std::min(names.size(), kMostListed);
  std::string text;
  for (const std::string& name : std::span(names).first(shown)) {
    text += fmt::format("  in {}: {}\n", noun, printable(name));
  }
  if (shown == names.size()) return text;
  return text +
         fmt::format("  and in {}\n", counted(names.size() - shown, fmt::format("more {}", noun)));
}

}  // namespace

std::string frame_line(Frame frame, const TextStyle& style) {
  if (!style.full) {
    frame.function = short_name(frame.function);
    if (frame.function.size() > kLongestName) {
      frame.function = "..." + frame.function.substr(frame.function.size() - kLongestName);
    }
  }
  frame.file = nearby_path(frame.file, style);
  return fmt::format("    {}\n", printable(to_string(frame)));
}

std::string process_name(const ProcessSummary& process, const TextStyle& style) {
  constexpr std::size_t kLongest = 160;
  std::string name = shell_line(process.argv);
  if (style.full || name.size() <= kLongest) return name;
  return name.substr(0, kLongest) + "...";
}

std::string to_text(const Stack& stack, const TextStyle& style) {
  Stack frames = stack;
  if (!style.full && !std::ranges::all_of(frames, is_library_plumbing)) {
    std::erase_if(frames, is_library_plumbing);
  }
  const auto users = std::ranges::find_if(frames, is_users);
  if (style.full || users == frames.end() || users == frames.begin()) {
    return frames_text(frames, kInnerFrames, kOuterFrames, style);
  }
  Stack own(users, frames.end());
  std::erase_if(own, is_runtimes);
  return frames_text(own, kInnerFrames, kOuterFrames, style) +
         fmt::format("    {}\n", paint("inside the runtime:", kDim, style)) +
         frames_text({frames.begin(), users}, kRuntimeFrames, 0, style);
}

std::string to_text(const Finding& finding, const TextStyle& style) {
  return heading(finding, style) + parties_text(finding, style) + repetition(finding) +
         folded_text(finding, style) + standing_text(finding) +
         listed(finding.tests, "test", style);
}

std::string to_text(const Finding& finding, const Report& report, const TextStyle& style) {
  std::string text = to_text(finding, style);
  if (report.processes.size() == 1 && report.processes.front().argv == report.command) return text;
  std::vector<std::string> names;
  names.reserve(finding.processes.size());
  for (const std::size_t process : finding.processes) {
    names.push_back(process_name(report.processes.at(process), style));
  }
  return text + listed(names, "process", style);
}

std::string heading_text(const Stack& stack, bool expected, std::string_view message,
                         std::string_view tag, const TextStyle& style) {
  const auto users = std::ranges::find_if(stack, is_users);
  const std::string place = place_of(stack, users == stack.end() ? nullptr : &*users, style);
  return fmt::format("{} {} {} [{}]\n", paint(place + ':', kBold, style),
                     expected ? paint("expected:", kCyan, style) : paint("error:", kRed, style),
                     paint(message, kBold, style), tag);
}

}  // namespace mockdriver::report
