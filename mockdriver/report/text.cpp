#include <fmt/core.h>

#include <algorithm>

#include "mockdriver/report/formats.h"
#include "mockdriver/report/words.h"

namespace mockdriver::report {
namespace {

constexpr std::size_t kInnerFrames = 5;
constexpr std::size_t kOuterFrames = 2;
constexpr std::size_t kMostParties = 4;
constexpr std::size_t kMostProcesses = 3;
constexpr std::size_t kMostFindings = 20;
constexpr std::size_t kLongestName = 100;

constexpr std::string_view kBold = "1";
constexpr std::string_view kDim = "2";
constexpr std::string_view kRed = "1;31";
constexpr std::string_view kGreen = "1;32";
constexpr std::string_view kMagenta = "1;35";
constexpr std::string_view kCyan = "1;36";

std::string paint(std::string_view text, std::string_view colour, const TextStyle& style) {
  if (!style.colour) return printable(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", colour, printable(text));
}

std::string indented(std::string_view text, std::string_view indent) {
  std::string result;
  for (const std::string_view line : lines_of(text)) {
    result += fmt::format("{}{}\n", indent, printable(line));
  }
  return result;
}

std::string nearby_path(const std::string& file, const TextStyle& style) {
  const bool is_near = !style.folder.empty() && file.starts_with(style.folder + '/');
  return is_near ? file.substr(style.folder.size() + 1) : file;
}

std::string process_name(const ProcessSummary& process, const TextStyle& style) {
  constexpr std::size_t kLongest = 160;
  std::string name = shell_line(process.argv);
  if (style.full || name.size() <= kLongest) return name;
  return name.substr(0, kLongest) + "...";
}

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

/// "file:line" of the innermost frame that has one, as editors and CI logs expect at the start.
std::string place_of(const Stack& stack, const TextStyle& style) {
  for (const Frame& frame : stack) {
    if (frame.file.empty() || is_library_plumbing(frame)) continue;
    return fmt::format("{}:{}", nearby_path(frame.file, style), frame.line);
  }
  return "mockdriver";
}

std::string place_of(const Finding& finding, const TextStyle& style) {
  if (!finding.location.empty()) return finding.location;
  return place_of(finding.parties.empty() ? Stack() : finding.parties.front().stack, style);
}

std::string heading(const Finding& finding, const TextStyle& style) {
  const bool is_error = finding.severity == ledger::Severity::kError;
  const std::string label = finding.expected ? paint("expected:", kCyan, style)
                            : is_error       ? paint("error:", kRed, style)
                                             : paint("warning:", kMagenta, style);
  const std::string_view message = finding.message;
  const std::size_t end = std::min(message.find('\n'), message.size());
  return fmt::format("{} {} {} [{}]\n{}", paint(place_of(finding, style) + ':', kBold, style),
                     label, paint(message.substr(0, end), kBold, style),
                     ledger::name_of(finding.kind),
                     indented(message.substr(std::min(end + 1, message.size())), "  "));
}

std::string repetition(const Finding& finding) {
  using ledger::FindingKind;
  if (finding.kind == FindingKind::kHeapLeak) return "";
  if (finding.kind == FindingKind::kLeak || finding.kind == FindingKind::kGrowth) {
    return finding.merged > 1 ? fmt::format("  {} in all\n", counted(finding.count, "object")) : "";
  }
  return finding.count > 1 ? fmt::format("  this happened {} times\n", finding.count) : "";
}

std::string remark(std::string_view label, std::string_view colour, std::string_view text,
                   const TextStyle& style) {
  return fmt::format("{} {} {}\n", paint("mockdriver:", kBold, style), paint(label, colour, style),
                     printable(text));
}

std::string findings_text(const Report& report, const TextStyle& style) {
  std::string text;
  std::size_t shown = 0;
  // Those that fail the run must not be the ones that are cut.
  for (const bool failing : {true, false}) {
    for (const Finding& finding : report.findings) {
      if (finding.fails != failing || (!style.full && shown == kMostFindings)) continue;
      text += to_text(finding, report, style) + '\n';
      ++shown;
    }
  }
  if (shown < report.findings.size()) {
    text += note_text(fmt::format("{} not shown; use --full or --report",
                                  counted(report.findings.size() - shown, "more finding")),
                      style);
  }
  return text;
}

std::string stuck_text(const ProcessSummary& process, const TextStyle& style) {
  const std::string name = process_name(process, style);
  std::string text;
  if (!process.running_kernel.empty()) {
    text +=
        note_text(fmt::format("{} was running the kernel {}", name, process.running_kernel), style);
    if (!process.running_kernel_stack.empty()) {
      text += "  launched at:\n" + to_text(process.running_kernel_stack, style);
    }
  }
  if (!process.wait_graph.empty()) {
    text += note_text(name + " was waiting:", style) + indented(process.wait_graph, "  ");
  }
  return text;
}

std::string stories_text(const Report& report, const TextStyle& style) {
  std::string text;
  for (const ProcessSummary& process : report.processes) {
    if (process.story.empty()) continue;
    const std::string whose = report.processes.size() == 1
                                  ? "the threads"
                                  : "the threads of " + process_name(process, style);
    text += note_text(fmt::format("how {} took turns:", whose), style) +
            story_text(process.story, style);
  }
  return text;
}

std::string remarks_text(const Report& report, const TextStyle& style) {
  std::string text;
  for (const std::string& expectation : report.unmet_expectations) {
    text += remark("error:", kRed, "the expected finding did not occur: " + expectation, style);
  }
  for (const std::string& error : report.errors) text += remark("error:", kRed, error, style);
  if (!report.ending_text.empty()) {
    const std::string name = report.command.empty() ? "the program" : report.command.front();
    text +=
        remark("error:", kRed, fmt::format("{} {}", shell_word(name), report.ending_text), style);
  }
  for (const ProcessSummary& process : report.processes) text += stuck_text(process, style);
  for (const std::string& line : report.notes) text += note_text(line, style);
  for (const SuppressionUse& use : report.suppressions) {
    if (use.builtin || use.findings != 0) continue;
    text += fmt::format("{} {} unused suppression: {}\n", paint(use.location + ':', kBold, style),
                        paint("note:", kCyan, style), printable(use.text));
  }
  if (report.helper_steps != 0) {
    text += note_text(fmt::format("{} completed because the host spun or slept outside the driver",
                                  counted(report.helper_steps, "command")),
                      style);
  }
  if (report.skipped_kernels != 0) {
    text += note_text(
        fmt::format("{} skipped by a rule", counted(report.skipped_kernels, "kernel")), style);
  }
  return text;
}

std::string verdict_line(const Report& report, const TextStyle& style) {
  std::uint64_t errors = 0;
  std::uint64_t warnings = 0;
  std::uint64_t expected = 0;
  for (const Finding& finding : report.findings) {
    const bool is_error = finding.severity == ledger::Severity::kError;
    ++(finding.expected ? expected : (is_error ? errors : warnings));
  }
  std::string parts;
  const auto add = [&](std::uint64_t count, const std::string& part) {
    if (count != 0) parts += (parts.empty() ? "" : ", ") + part;
  };
  add(errors, counted(errors, "error"));
  add(warnings, counted(warnings, "warning"));
  add(expected, counted(expected, "expected finding"));
  if (parts.empty()) parts = "no findings";
  add(report.suppressed, fmt::format("{} suppressed", report.suppressed));
  return verdict_text(report.passed(),
                      fmt::format("{} ({} in {})", parts, counted(report.total_calls(), "call"),
                                  counted(report.processes.size(), "process")),
                      style);
}

}  // namespace

std::string to_text(const Stack& stack, const TextStyle& style) {
  Stack frames = stack;
  if (!style.full && !std::ranges::all_of(frames, is_library_plumbing)) {
    std::erase_if(frames, is_library_plumbing);
  }
  const bool cut = !style.full && frames.size() > kInnerFrames + kOuterFrames + 1;
  std::string text;
  for (std::size_t i = 0; i < frames.size(); ++i) {
    if (cut && i == kInnerFrames) {
      const std::size_t hidden = frames.size() - kInnerFrames - kOuterFrames;
      text += fmt::format("    {}\n", paint("... " + counted(hidden, "frame"), kDim, style));
      i += hidden;
    }
    text += frame_line(frames[i], style);
  }
  return text;
}

std::string story_text(const std::vector<StoryLine>& story, const TextStyle& style) {
  std::string text;
  for (const StoryLine& line : story) {
    if (line.skipped_before != 0) {
      text += fmt::format("  {}\n",
                          paint(fmt::format("... {} more", line.skipped_before), kDim, style));
    }
    text +=
        fmt::format("{} {}\n", line.change.departs ? "*" : " ", printable(describe(line.change)));
    for (const Frame& frame : style.full ? line.stack : telling_frames(line.stack)) {
      text += frame_line(frame, style);
    }
  }
  if (std::ranges::any_of(story, [](const StoryLine& line) { return line.change.departs; })) {
    text +=
        fmt::format("  {}\n", paint("(* chosen by the schedule; the rest follows)", kDim, style));
  }
  return text;
}

std::string to_text(const Finding& finding, const TextStyle& style) {
  std::string text = heading(finding, style);
  std::size_t shown = 0;
  for (const Party& party : finding.parties) {
    if (party.stack.empty() || (++shown > kMostParties && !style.full)) continue;
    text += fmt::format("  {} at:\n{}", printable(party.role), to_text(party.stack, style));
  }
  if (shown > kMostParties && !style.full) {
    text += fmt::format("  ... {}\n", counted(shown - kMostParties, "more stack"));
  }
  return text + repetition(finding);
}

std::string to_text(const Finding& finding, const Report& report, const TextStyle& style) {
  std::string text = to_text(finding, style);
  if (report.processes.size() == 1 && report.processes.front().argv == report.command) return text;
  const std::size_t total = finding.processes.size();
  const std::size_t shown = style.full ? total : std::min(total, kMostProcesses);
  for (std::size_t i = 0; i < shown; ++i) {
    const ProcessSummary& process = report.processes.at(finding.processes[i]);
    text += fmt::format("  in process: {}\n", printable(process_name(process, style)));
  }
  if (shown < total) text += fmt::format("  and in {}\n", counted(total - shown, "more process"));
  return text;
}

std::string body_text(const Report& report, const TextStyle& style) {
  return findings_text(report, style) + stories_text(report, style) + remarks_text(report, style);
}

std::string heading_text(const Stack& stack, bool expected, std::string_view message,
                         std::string_view tag, const TextStyle& style) {
  return fmt::format("{} {} {} [{}]\n", paint(place_of(stack, style) + ':', kBold, style),
                     expected ? paint("expected:", kCyan, style) : paint("error:", kRed, style),
                     paint(message, kBold, style), tag);
}

std::string note_text(std::string_view text, const TextStyle& style) {
  return remark("note:", kCyan, text, style);
}

std::string verdict_text(bool passed, std::string_view text, const TextStyle& style) {
  return remark(passed ? "pass:" : "fail:", passed ? kGreen : kRed, text, style);
}

std::string to_text(const Report& report, const TextStyle& style) {
  std::string text = body_text(report, style);
  if (report.ending == Outcome::Ending::kNotStarted) return text;
  if (style.quiet && text.empty() && report.passed()) return text;
  if (!report.passed() && !report.repeat.empty()) {
    text += note_text("to repeat this run: " + report.repeat, style);
  }
  return text + verdict_line(report, style);
}

}  // namespace mockdriver::report
