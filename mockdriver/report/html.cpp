#include <fmt/core.h>

#include <algorithm>

#include "mockdriver/report/formats.h"
#include "mockdriver/report/html_figures.h"
#include "mockdriver/report/words.h"

namespace mockdriver::report {
namespace {

constexpr std::string_view kStyleSheet =
#include "mockdriver/report/html_style.inc"
    ;

// These keep the page small enough to attach, however long the run.
constexpr std::size_t kStepsAround = 4;
constexpr std::size_t kMostFocuses = 24;
constexpr std::size_t kStepsAtEachEnd = 250;
constexpr std::size_t kStepsBeforeEnding = 16;
constexpr std::size_t kMostFigures = 50;
constexpr std::size_t kMostTimelines = 8;

std::string block(std::string_view text) {
  return fmt::format("<pre>{}</pre>", markup_escaped(text));
}

std::string folded(std::string_view summary, std::string_view body) {
  return fmt::format("<details><summary>{}</summary>{}</details>", summary, body);
}

std::string card(std::string_view body, std::string_view id = {}) {
  return fmt::format("<section class=\"card\"{}>{}</section>\n",
                     id.empty() ? "" : fmt::format(R"( id="{}")", id), body);
}

void add_steps(std::set<std::size_t>& steps, const Timeline& line, std::size_t step,
               std::size_t before, std::size_t after) {
  for (std::size_t i = step - std::min(step, before); i <= step + after && i < line.steps.size();
       ++i) {
    steps.insert(i);
  }
}

/// A row that says "1 step" would take as much room as the step.
std::set<std::size_t> without_tiny_gaps(std::set<std::size_t> steps) {
  for (auto step = steps.begin(); step != steps.end(); ++step) {
    if (*step == 1 || (*step > 1 && steps.contains(*step - 2))) steps.insert(*step - 1);
  }
  return steps;
}

void add_first_injection(std::set<std::size_t>& steps, const Timeline& line) {
  const auto injected = std::ranges::find_if(line.calls, &Timeline::Call::injected);
  if (injected != line.calls.end()) add_steps(steps, line, injected->step, 1, 1);
}

std::set<std::size_t> steps_around(const Timeline& line, const Timeline::Mark& mark) {
  std::vector<std::size_t> focuses = {mark.step};
  for (const auto& [step, role] : mark.roles) focuses.push_back(step);
  for (const std::size_t command : mark.commands) {
    if (const auto step = line.commands[command].completed_step) focuses.push_back(*step);
  }
  focuses.resize(std::min(focuses.size(), kMostFocuses));
  std::set<std::size_t> steps;
  for (const std::size_t step : focuses) add_steps(steps, line, step, kStepsAround, kStepsAround);
  add_first_injection(steps, line);
  return without_tiny_gaps(std::move(steps));
}

class Page {
 public:
  Page(const std::vector<Timeline>& timelines, const Report& report, const std::string& folder,
       std::string_view scenario)
      : timelines_(timelines), report_(report), style_{.folder = folder}, scenario_(scenario) {}

  [[nodiscard]] std::string text() const {
    const std::string command = report_.command.empty() ? "ledgers" : shell_line(report_.command);
    return fmt::format(
        "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
        "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
        "<meta http-equiv=\"Content-Security-Policy\" "
        "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
        "<title>mockdriver: {0}: {1}</title>\n<style>{2}</style></head><body>\n"
        R"(<svg width="0" height="0" style="position:absolute"><marker id="tip" viewBox="0 0 6 6" )"
        R"(refX="5" refY="3" markerWidth="6" markerHeight="6" orient="auto">)"
        R"(<path d="M0 0L6 3L0 6Z"/></marker></svg>)"
        "\n{3}{4}{5}{6}{7}<footer>Written by mockdriver. Times are on its virtual clock. The small "
        "number after a call is its <code>nth</code> in a scenario.</footer></body></html>\n",
        verdict(), markup_escaped(command), kStyleSheet, header(command), findings() + stories(),
        endings(), sweep(), processes());
  }

 private:
  [[nodiscard]] std::string_view verdict() const { return report_.passed() ? "pass" : "fail"; }

  [[nodiscard]] std::string header(const std::string& command) const {
    std::string html = fmt::format(
        R"(<h1><span class="badge {0}">{0}</span> <code>{1}</code></h1><p class="facts">)"
        "<span><b>{2}</b></span><span>{3} in {4}</span><span>virtual time <b>{5}</b></span>"
        "<span>seed <b>{6}</b></span><span>schedule <code>{7:016x}</code></span></p>",
        verdict(), markup_escaped(command), counted(report_.findings.size(), "finding"),
        counted(report_.total_calls(), "call"), counted(report_.processes.size(), "process"),
        time_text(report_.virtual_time), report_.seed, report_.schedule_hash);
    html += remarks();
    if (!report_.repeat.empty()) html += "<h4>To repeat this run</h4>" + block(report_.repeat);
    if (!scenario_.empty()) html += folded("Its scenario", block(scenario_));
    return card(html);
  }

  [[nodiscard]] std::string remarks() const {
    std::string items;
    const auto add = [&](std::string_view kind, const std::string& text) {
      items += fmt::format(R"(<li class="{}">{}</li>)", kind, markup_escaped(text));
    };
    if (!report_.ending_text.empty()) add("bad", "the program " + report_.ending_text);
    for (const std::string& kind : report_.unmet_expectations) {
      add("bad", "the expected finding did not occur: " + kind);
    }
    for (const std::string& error : report_.errors) add("bad", error);
    for (const std::string& note : report_.notes) add("", note);
    if (report_.suppressed != 0) add("", counted(report_.suppressed, "finding") + " suppressed");
    return items.empty() ? "" : fmt::format(R"(<ul class="remarks">{}</ul>)", items);
  }

  static std::string title_of(const Finding& finding) {
    return fmt::format(R"(<span class="badge {}">{}</span> {})",
                       finding.expected ? "" : (finding.is_error() ? "error" : "warning"),
                       ledger::name_of(finding.kind()),
                       markup_escaped(first_line(finding.message)));
  }

  [[nodiscard]] std::string findings() const {
    if (report_.findings.empty()) return {};
    std::string contents;
    std::string cards;
    for (std::size_t i = 0; i < report_.findings.size(); ++i) {
      const Finding& finding = report_.findings[i];
      contents += fmt::format(R"(<li><a href="#{}">{}</a></li>)", finding.id, title_of(finding));
      cards +=
          card(finding_body(finding) + (i < kMostFigures ? finding_figures(i) : ""), finding.id);
    }
    if (report_.findings.size() > 2)
      cards = card("<ol class=\"contents\">" + contents + "</ol>") + cards;
    return "<h2>Findings</h2>" + cards;
  }

  [[nodiscard]] std::string stack_block(const Stack& stack, bool full) const {
    TextStyle style = style_;
    style.full = full;
    std::string text;
    const std::string indented = to_text(stack, style);
    for (const std::string_view line : lines_of(indented)) {
      const std::size_t indent = std::min(line.find_first_not_of(' '), line.size());
      text += fmt::format("<span>{}</span>", markup_escaped(line.substr(indent)));
    }
    return fmt::format(R"(<pre class="stack">{}</pre>)", text);
  }

  [[nodiscard]] std::string finding_body(const Finding& finding) const {
    std::string html = "<h3>" + title_of(finding) + "</h3>";
    html += fmt::format(
        R"(<p class="facts"><span>id <code>{}</code></span><span>rule <code>{}</code></span>)"
        "<span>count <b>{}</b></span>",
        finding.id, finding.rule, finding.facts.count);
    for (const std::string& test : finding.tests) {
      html += "<span>test <code>" + markup_escaped(test) + "</code></span>";
    }
    if (!finding.location().empty())
      html += "<span>" + markup_escaped(finding.location()) + "</span>";
    if (report_.processes.size() > 1 && !finding.processes.empty()) {
      html +=
          fmt::format("<span>in <code>{}</code></span>",
                      markup_escaped(shell_line(report_.processes.at(finding.processes[0]).argv)));
    }
    html += "</p>";
    if (const std::size_t end = finding.message.find('\n'); end != std::string::npos) {
      html += block(finding.message.substr(end + 1));
    }
    if (const std::optional<KnownBug>& bug = finding.known) {
      html +=
          "<p>" +
          markup_escaped(fmt::format("Known as {} of {}: {}", bug->id, bug->versions, bug->cause)) +
          "</p>";
    }
    std::string others;
    for (const Finding& other : finding.folded) others += to_text(other, style_) + '\n';
    if (!others.empty()) {
      html += folded(counted(finding.folded.size(), "more finding") + " with the same cause",
                     block(others));
    }
    std::string brief;
    std::string whole;
    for (const Party& party : finding.parties) {
      if (party.stack.empty()) continue;
      const std::string role = fmt::format("<h4>{} at</h4>", markup_escaped(party.role));
      brief += fmt::format("<div>{}{}</div>", role, stack_block(party.stack, false));
      whole += role + stack_block(party.stack, true);
    }
    if (brief.empty()) return html;
    return html + "<div class=\"parties\">" + brief + "</div>" + folded("Whole stacks", whole);
  }

  [[nodiscard]] std::string finding_figures(std::size_t index) const {
    const Finding& finding = report_.findings[index];
    for (const Timeline& line : timelines_) {
      const auto mark = std::ranges::find(line.marks, index, &Timeline::Mark::finding);
      if (mark == line.marks.end()) continue;
      std::string html;
      if (finding.kind() == ledger::FindingKind::kGrowth &&
          line.levels.contains(finding.facts.object)) {
        html = "<h4>Live objects</h4>" + level_figure(line, report_, finding.facts.object);
      }
      return html + "<h4>What happened around it</h4>" +
             sequence_figure(line, report_, steps_around(line, *mark), &*mark);
    }
    return {};
  }

  [[nodiscard]] std::string stories() const {
    std::string cards;
    for (const ProcessSummary& process : report_.processes) {
      if (!process.story.empty()) cards += card(block(story_text(process.story, style_)));
    }
    return cards.empty() ? "" : "<h2>How the threads took turns</h2>" + cards;
  }

  /// For a process that was killed, or that failed with no finding to explain it.
  [[nodiscard]] std::string endings() const {
    std::string html;
    for (std::size_t i = 0; i < std::min(timelines_.size(), kMostTimelines); ++i) {
      const Timeline& line = timelines_[i];
      const bool unexplained = line.marks.empty() && line.snapshot->summary.exit_status != 0;
      if (report_.program_exit == 0 || line.steps.empty() ||
          (line.snapshot->summary.exited != 0 && !unexplained)) {
        continue;
      }
      std::set<std::size_t> steps;
      add_steps(steps, line, line.steps.size() - 1, kStepsBeforeEnding, 0);
      add_first_injection(steps, line);
      const std::string wait_graph = joined_lines(line.snapshot->stall.waits);
      html += card(process_title(line) + (wait_graph.empty() ? "" : block(wait_graph)) +
                   sequence_figure(line, report_, without_tiny_gaps(std::move(steps)), nullptr));
    }
    return html.empty() ? "" : "<h2>The last steps</h2>" + html;
  }

  [[nodiscard]] std::string sweep() const {
    if (!report_.sweep) return {};
    std::string rows;
    for (const SweepSite& site : report_.sweep->sites) {
      for (const SweepFailure& failure : site.failures) {
        rows += fmt::format(
            R"(<tr><td><span class="badge {}">{}</span></td><td><code>{}</code>{}</td></tr>)",
            failure.fails ? "error" : "", failure.response, markup_escaped(failure.rule),
            folded("Details", stack_block(site.stack, false) +
                                  block(failure.details + "to repeat: " + failure.repeat)));
      }
    }
    std::string totals;
    for (const auto& [response, count] : report_.sweep->responses) {
      totals += fmt::format("<span><b>{}</b> {}</span>", count, response);
    }
    return "<h2>The whole sweep</h2>" +
           card(fmt::format(R"(<p class="facts">{}</p><table>{}</table>)", totals, rows));
  }

  [[nodiscard]] std::string process_title(const Timeline& line) const {
    if (timelines_.size() == 1) return {};
    return fmt::format("<h3><code>{}</code></h3>", markup_escaped(shell_line(line.snapshot->argv)));
  }

  /// Those with findings come first, in case there are too many to show.
  [[nodiscard]] std::vector<const Timeline*> shown_timelines() const {
    std::vector<const Timeline*> shown;
    shown.reserve(timelines_.size());
    for (const Timeline& line : timelines_) shown.push_back(&line);
    std::ranges::stable_partition(shown, [](const Timeline* line) { return !line->marks.empty(); });
    shown.resize(std::min(shown.size(), kMostTimelines));
    return shown;
  }

  [[nodiscard]] std::string processes() const {
    std::string levels;
    std::string runs;
    for (const Timeline* line : shown_timelines()) {
      std::string figures;
      for (const auto& [kind, history] : line->levels)
        figures += level_figure(*line, report_, kind);
      if (!figures.empty()) {
        levels += card(process_title(*line) + "<div class=\"levels\">" + figures + "</div>");
      }
      runs += card(process_title(*line) + whole_run(*line));
    }
    if (timelines_.size() > kMostTimelines) {
      runs += card(counted(timelines_.size() - kMostTimelines, "more process") + " not shown");
    }
    return (levels.empty() ? "" : "<h2>Live objects</h2>" + levels) +
           (runs.empty() ? "" : "<h2>The whole run</h2>" + runs);
  }

  [[nodiscard]] std::string whole_run(const Timeline& line) const {
    if (line.steps.empty()) return {};
    std::set<std::size_t> steps;
    add_steps(steps, line, 0, 0, kStepsAtEachEnd);
    add_steps(steps, line, line.steps.size() - 1, kStepsAtEachEnd, 0);
    std::string counts;
    for (const auto& [name, count] : line.snapshot->calls) {
      counts +=
          fmt::format("<div><code>{}</code><span>{}</span></div>", markup_escaped(name), count);
    }
    return folded(fmt::format("{} and {}, in order{}", counted(line.calls.size(), "call"),
                              counted(line.commands.size(), "command"),
                              line.truncated ? ", until the trace reached its limit" : ""),
                  sequence_figure(line, report_, steps, nullptr)) +
           folded("Calls by entry point", "<div class=\"counts\">" + counts + "</div>");
  }

  const std::vector<Timeline>& timelines_;
  const Report& report_;
  TextStyle style_;
  std::string_view scenario_;
};

}  // namespace

std::string to_html(const std::vector<Timeline>& timelines, const Report& report,
                    const std::string& folder, std::string_view scenario) {
  return Page(timelines, report, folder, scenario).text();
}

}  // namespace mockdriver::report
