#include "mockdriver/report/html_figures.h"

#include <fmt/core.h>

#include <algorithm>

#include "mockdriver/report/words.h"

namespace mockdriver::report {
namespace {

using RowType = Timeline::Step::Type;

constexpr int kRowHeight = 24;  // As in the style sheet.
constexpr int kLaneWidth = 20;
constexpr std::size_t kMostLanes = 10;
constexpr std::size_t kQueueColours = 6;
constexpr std::size_t kMostNamesInRow = 2;

std::string chip(const Timeline& line, const Timeline::Command& command) {
  return fmt::format(R"(<span class="chip q{}" title="{} on {}">{}</span>)",
                     command.queue % kQueueColours, markup_escaped(command.title()),
                     markup_escaped(line.queues[command.queue]), markup_escaped(command.title()));
}

class SequenceFigure {
 public:
  SequenceFigure(const Timeline& line, const Report& report, const std::set<std::size_t>& steps,
                 const Timeline::Mark* mark)
      : line_(line), report_(report), steps_(steps), mark_(mark) {}

  std::string draw() && {
    for (std::size_t i = 0; i < line_.commands.size(); ++i) {
      const std::size_t step = line_.commands[i].submitted_step;
      if (steps_.contains(step)) submitted_[step].push_back(i);
    }
    std::size_t next = 0;
    for (const std::size_t step : steps_) {
      add_gap(next, step);
      add_step(step);
      next = step + 1;
    }
    add_gap(next, line_.steps.size());
    place_bars();
    return fmt::format(R"(<div class="sequence">{}<div class="rows">{}</div></div>{})", lanes(),
                       rows_, legend());
  }

 private:
  struct Bar {
    int x = 0;
    int top = 0;
    int bottom = 0;
  };

  void add_row(std::size_t first_step, std::string_view classes, std::string_view cells) {
    rows_by_step_[first_step] = static_cast<int>(rows_by_step_.size());
    rows_ += fmt::format("<div class=\"row {}\">{}</div>\n", classes, cells);
  }

  void add_gap(std::size_t begin, std::size_t end) {
    if (begin == end) return;
    add_row(begin, "gap",
            fmt::format(R"(<span class="time"></span><span class="what">⋯ {}</span>)",
                        counted(end - begin, "step")));
  }

  [[nodiscard]] std::string place_cell(ledger::StackId stack) const {
    return fmt::format(R"(<span class="where" title="{0}">{0}</span>)",
                       markup_escaped(line_.place_of(stack)));
  }

  void add_step(std::size_t index) {
    const Timeline::Step& step = line_.steps[index];
    std::string classes;
    std::string what;
    std::string where;
    if (step.type == RowType::kCall) {
      const Timeline::Call& call = line_.calls[step.index];
      what = call_text(call);
      where = place_cell(call.stack);
    } else if (step.type == RowType::kCompletion) {
      const Timeline::Command& command = line_.commands[step.index];
      classes = "completion";
      what =
          chip(line_, command) + (command.failed ? R"( <b class="bad">fails</b>)" : " completes");
    } else if (step.type == RowType::kSwitch) {
      const ThreadSwitch& change = line_.switches[step.index];
      classes = change.departs ? "switch departs" : "switch";
      what = "⇄ " + markup_escaped(describe(change));
      where = place_cell(change.stack);
    } else {
      const Finding& finding = report_.findings.at(step.index);
      classes = "found";
      what = fmt::format(R"(<a href="#{}">{}</a> {})", finding.id, ledger::name_of(finding.kind()),
                         markup_escaped(first_line(finding.message)));
    }
    if (mark_ && mark_->roles.contains(index)) {
      classes = "party";
      what +=
          fmt::format(R"( <span class="role">◂ {}</span>)", markup_escaped(mark_->roles.at(index)));
    }
    add_row(index, classes,
            fmt::format(R"(<span class="time">{}</span><span class="what">{}</span>{})",
                        time_text(step.time), what, where));
  }

  std::string call_text(const Timeline::Call& call) {
    std::string text;
    if (line_.threads > 1) text = fmt::format(R"(<span class="thread">T{}</span> )", call.thread);
    text += fmt::format(R"(<code>{}</code><sub>{}</sub>)", markup_escaped(line_.name_of(call)),
                        call.nth);
    if (!call.returned) {
      text += R"( <b class="bad">never returned</b>)";
    } else if (call.result != 0) {
      const std::string& result = line_.result_of(call);
      text += fmt::format(R"( <span class="result {}">{}{}</span>)",
                          result.ends_with("NOT_READY") ? "" : "bad", markup_escaped(result),
                          call.injected ? " (injected)" : "");
    }
    const std::vector<std::size_t>& commands = submitted_[call.step];
    for (std::size_t i = 0; i < std::min(commands.size(), kMostNamesInRow); ++i) {
      text += ' ' + chip(line_, line_.commands[commands[i]]);
      queues_.insert(line_.commands[commands[i]].queue);
    }
    if (commands.size() > kMostNamesInRow) {
      text += fmt::format(" and {} more", commands.size() - kMostNamesInRow);
    }
    return text;
  }

  /// The middle of the row that shows `step`, or of the gap that hides it.
  [[nodiscard]] int y_of(std::size_t step) const {
    return std::prev(rows_by_step_.upper_bound(step))->second * kRowHeight + kRowHeight / 2;
  }
  [[nodiscard]] int height() const { return static_cast<int>(rows_by_step_.size()) * kRowHeight; }

  [[nodiscard]] bool is_party(std::size_t command) const {
    return mark_ && std::ranges::count(mark_->commands, command) != 0;
  }

  void place_bar(std::size_t index) {
    const Timeline::Command& command = line_.commands[index];
    const auto shown = steps_.lower_bound(command.submitted_step);
    if (bars_.contains(index) || shown == steps_.end() ||
        *shown > command.completed_step.value_or(SIZE_MAX)) {
      return;
    }
    Bar bar{0, y_of(command.submitted_step),
            command.completed_step ? y_of(*command.completed_step) : height()};
    // A row apart, so that the arrow from one to the next has room.
    const auto clashes = [&](const Bar& other) {
      return other.top <= bar.bottom + kRowHeight && bar.top <= other.bottom + kRowHeight;
    };
    auto lane = std::ranges::find_if(
        lanes_, [&](const std::vector<Bar>& bars) { return std::ranges::none_of(bars, clashes); });
    if (lane == lanes_.end()) {
      if (lanes_.size() == kMostLanes) {
        ++undrawn_;
        return;
      }
      lane = lanes_.emplace(lanes_.end());
    }
    bar.x = static_cast<int>(lane - lanes_.begin() + 1) * kLaneWidth - kLaneWidth / 4;
    lane->push_back(bar);
    bars_[index] = bar;
    queues_.insert(command.queue);
  }

  void place_bars() {
    if (mark_) std::ranges::for_each(mark_->commands, [&](std::size_t i) { place_bar(i); });
    for (std::size_t i = 0; i < line_.commands.size(); ++i) place_bar(i);
  }

  [[nodiscard]] std::string bar_shape(std::size_t index, const Bar& bar) const {
    const Timeline::Command& command = line_.commands[index];
    std::string shape =
        fmt::format(R"(<g class="bar q{}{}"><title>{} on {}</title><path d="M{} {}V{}"/>)"
                    R"(<circle class="begin" cx="{}" cy="{}" r="4"/>)",
                    command.queue % kQueueColours, is_party(index) ? " party" : "",
                    markup_escaped(command.title()), markup_escaped(line_.queues[command.queue]),
                    bar.x, bar.top, bar.bottom, bar.x, bar.top);
    if (command.completed_step) {
      shape += fmt::format(R"(<circle cx="{}" cy="{}" r="4"/>)", bar.x, bar.bottom);
    }
    return shape + "</g>\n";
  }

  /// From where the earlier command completed to the first point of the later one below that.
  static std::string arrow_shape(const Bar& from, const Bar& to) {
    const int y = std::min(std::max(from.bottom + kRowHeight / 2, to.top - 6), to.bottom - 6);
    if (y <= from.bottom) return {};
    const int side = from.x == to.x ? 0 : (from.x < to.x ? -3 : 3);
    return fmt::format(
        R"svg(<path class="edge" d="M{0} {1}Q{0} {3} {2} {3}" marker-end="url(#tip)"/>)svg", from.x,
        from.bottom + 4, to.x + side, y);
  }

  [[nodiscard]] std::string lanes() const {
    std::string shapes;
    for (const auto& [index, bar] : bars_) shapes += bar_shape(index, bar);
    for (const auto& [index, bar] : bars_) {
      for (const std::size_t earlier : line_.commands[index].after) {
        if (bars_.contains(earlier)) shapes += arrow_shape(bars_.at(earlier), bar);
      }
    }
    return fmt::format(R"(<svg width="{}" height="{}" aria-hidden="true">{}</svg>)",
                       static_cast<int>(lanes_.size()) * kLaneWidth + kLaneWidth / 2, height(),
                       shapes);
  }

  [[nodiscard]] std::string legend() const {
    if (bars_.empty()) return {};
    std::string text =
        R"(<p class="legend">○ submitted &nbsp; ● complete &nbsp; → ordered before &nbsp;)";
    for (const std::size_t queue : queues_) {
      text += fmt::format(R"( <span class="chip q{}">{}</span>)", queue % kQueueColours,
                          markup_escaped(line_.queues[queue]));
    }
    if (undrawn_ != 0)
      text += fmt::format(" &nbsp; {} not drawn", counted(undrawn_, "more command"));
    return text + "</p>";
  }

  const Timeline& line_;
  const Report& report_;
  const std::set<std::size_t>& steps_;
  const Timeline::Mark* mark_;
  std::string rows_;
  std::map<std::size_t, int> rows_by_step_;
  std::map<std::size_t, std::vector<std::size_t>> submitted_;
  std::map<std::size_t, Bar> bars_;
  std::vector<std::vector<Bar>> lanes_;
  std::set<std::size_t> queues_;
  std::size_t undrawn_ = 0;
};

constexpr std::size_t kPlotWidth = 300;
constexpr std::int64_t kPlotHeight = 70;

/// A staircase that keeps the extremes of each column of the plot.
std::string staircase(const std::vector<Timeline::Level>& levels, std::size_t calls,
                      std::int64_t peak) {
  const auto y = [&](std::int64_t live) {
    constexpr double kScale = kPlotHeight - 4;
    return kPlotHeight - kScale * static_cast<double>(live) / static_cast<double>(peak);
  };
  const auto x = [&](const Timeline::Level& level) {
    return level.call * kPlotWidth / (calls + 1);
  };
  std::string path = fmt::format("M0 {}", kPlotHeight);
  for (auto first = levels.begin(); first != levels.end();) {
    const auto last =
        std::find_if(first, levels.end(), [&](const auto& level) { return x(level) != x(*first); });
    const auto [low, high] = std::ranges::minmax_element(first, last, {}, &Timeline::Level::live);
    path += fmt::format("H{}V{:.1f}V{:.1f}V{:.1f}", x(*first), y(low->live), y(high->live),
                        y(std::prev(last)->live));
    first = last;
  }
  return fmt::format("{}H{}", path, kPlotWidth);
}

}  // namespace

std::string time_text(std::uint64_t nanoseconds) {
  const auto time = static_cast<double>(nanoseconds);
  if (nanoseconds < 1'000'000) return fmt::format("{:.1f} µs", time / 1e3);
  if (nanoseconds < 1'000'000'000) return fmt::format("{:.3f} ms", time / 1e6);
  return fmt::format("{:.6f} s", time / 1e9);
}

std::string sequence_figure(const Timeline& line, const Report& report,
                            const std::set<std::size_t>& steps, const Timeline::Mark* mark) {
  return SequenceFigure(line, report, steps, mark).draw();
}

std::string level_figure(const Timeline& line, const Report& report, const std::string& kind) {
  const std::vector<Timeline::Level>& levels = line.levels.at(kind);
  const std::int64_t peak =
      std::max<std::int64_t>(std::ranges::max(levels, {}, &Timeline::Level::live).live, 1);
  const bool blamed = std::ranges::any_of(line.marks, [&](const Timeline::Mark& mark) {
    const Finding& finding = report.findings.at(mark.finding);
    return finding.facts.object == kind && (finding.kind() == ledger::FindingKind::kLeak ||
                                            finding.kind() == ledger::FindingKind::kGrowth);
  });
  return fmt::format(
      R"(<figure class="level{0}"><figcaption><code>{1}</code><span>peak {2}, {3} at the end</span>)"
      R"(</figcaption><svg viewBox="0 0 {4} {5}" preserveAspectRatio="none" role="img" )"
      R"(aria-label="Live {1} objects"><path class="area" d="{6}V{5}Z"/><path d="{6}"/></svg>)"
      R"(<div class="axis"><span>0</span><span>{7}</span></div></figure>)",
      blamed ? " blamed" : "", markup_escaped(kind), peak, levels.back().live, kPlotWidth,
      kPlotHeight, staircase(levels, line.calls.size(), peak), counted(line.calls.size(), "call"));
}

}  // namespace mockdriver::report
