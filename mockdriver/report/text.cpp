#include <fmt/ranges.h>

#include <algorithm>

#include "mockdriver/report/formats.h"
#include "mockdriver/report/paint.h"
#include "mockdriver/report/words.h"

namespace mockdriver::report {
namespace {

constexpr std::size_t kMostFindings = 20;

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
    text += note_text(fmt::format("{} was running the kernel {}", name,
                                  ledger::readable_kernel_name(process.running_kernel)),
                      style);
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
    const std::string ending = fmt::format("{} {}", shell_word(name), report.ending_text);
    text += report.passed() ? note_text(ending, style) : remark("error:", kRed, ending, style);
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

/// It passed, with no finding but those that the user has accepted.
bool is_clean(const Report& report) {
  return report.passed() && std::ranges::all_of(report.findings, [](const Finding& finding) {
           return finding.expected || finding.known;
         });
}

std::string verdict_line(const Report& report, const TextStyle& style) {
  std::uint64_t errors = 0;
  std::uint64_t warnings = 0;
  std::uint64_t expected = 0;
  for (const Finding& finding : report.findings) {
    ++(finding.expected ? expected : (finding.is_error() ? errors : warnings));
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
  std::string text = fmt::format("{} ({} in {})", parts, counted(report.total_calls(), "call"),
                                 counted(report.processes.size(), "process"));
  const bool one_is_unmet =
      std::ranges::any_of(report.checks_off.names(), [&](std::string_view name) {
        return std::ranges::any_of(report.unmet_expectations, [&](const std::string& unmet) {
          return unmet.starts_with(name);
        });
      });
  if (report.checks_off != ledger::Checks() && (report.passed() || one_is_unmet)) {
    text += fmt::format("; checks off: {}", fmt::join(report.checks_off.names(), ", "));
  }
  return verdict_text(report.passed(), text, style);
}

}  // namespace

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

std::string body_text(const Report& report, const TextStyle& style) {
  if (style.quiet && is_clean(report)) return {};
  return findings_text(report, style) + stories_text(report, style) + remarks_text(report, style);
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
    if (report.can_debug) text += note_text("with --gdb, it stops at the finding", style);
  }
  return text + verdict_line(report, style);
}

}  // namespace mockdriver::report
