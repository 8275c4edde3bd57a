#include "mockdriver/cli/sweep_report.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "mockdriver/report/raw_finding.h"
#include "mockdriver/report/words.h"
#include "mockdriver/scenario/catalog.h"

namespace mockdriver::cli {
namespace {

using search::FaultResult;
using search::Response;

constexpr std::size_t kMostFailuresShown = 20;

std::string indent(std::string_view text) {
  std::string result;
  for (const std::string_view line : report::lines_of(text)) result += fmt::format("  {}\n", line);
  return result;
}

/// A bad ending is expected along with the finding that explains it.
bool is_expected(const FaultResult& result) {
  return std::ranges::any_of(result.symptoms, &search::Symptom::expected) &&
         std::ranges::none_of(result.symptoms, [](const search::Symptom& symptom) {
           return symptom.type == search::Symptom::Type::kFinding && !symptom.expected;
         });
}

/// The findings of its run that the fault-free run did not have.
std::vector<report::Finding> caused_by(const FaultResult& result) {
  const auto is_new = [&](const report::Finding& finding) {
    return finding.is_ending() ||
           std::ranges::count(result.symptoms, key_of(finding), &search::Symptom::key) != 0;
  };
  std::vector<report::Finding> findings;
  for (const report::Finding& finding : judged_run(result.evidence).report.findings) {
    if (is_new(finding)) {
      findings.push_back(finding);
    } else {
      std::ranges::copy_if(finding.folded, std::back_inserter(findings), is_new);
    }
  }
  return findings;
}

class SweepReporter {
 public:
  SweepReporter(const search::Sweep& sweep, const SearchSession& session,
                const std::set<Response>& accepted)
      : sweep_(sweep),
        session_(session),
        accepted_(accepted),
        fault_free_(judged_run(sweep.fault_free.evidence)),
        result_{.report = fault_free_.report} {}

  SweepReport build() && {
    std::map<std::size_t, std::map<Response, std::vector<const FaultResult*>>> groups;
    for (const FaultResult& result : sweep_.results) {
      groups[result.fault.site][result.response].push_back(&result);
    }
    report::SweepSummary summary{.faults = sweep_.results.size(),
                                 .untried = sweep_.planned - sweep_.tried};
    for (const auto& [index, responses] : groups) {
      report::SweepSite& site = summary.sites.emplace_back(site_of(sweep_.sites[index]));
      for (const auto& [response, results] : responses) {
        const std::string name(name_of(response));
        site.responses[name] = results.size();
        summary.responses[name] += results.size();
        if (is_failure(response)) site.failures.push_back(failure_of(site, results));
      }
    }
    if (failures_ > shown_) {
      result_.failures_text +=
          report::note_text(report::counted(failures_ - shown_, "more failure") +
                                " not shown; use --full or --report",
                            session_.style());
    }
    result_.report.sweep = std::move(summary);
    decide();
    return std::move(result_);
  }

 private:
  [[nodiscard]] report::SweepSite site_of(const search::Site& site) const {
    const ledger::Snapshot& snapshot = fault_free_.outcome.processes.at(site.process).snapshot;
    return {site.call, report::symbolise(report::raw_stack(snapshot, site.stack)), site.count};
  }

  [[nodiscard]] bool fails(const FaultResult& result) const {
    return !accepted_.contains(result.response) && !is_expected(result);
  }

  report::SweepFailure failure_of(const report::SweepSite& site,
                                  const std::vector<const FaultResult*>& results) {
    const auto failing = std::ranges::find_if(results, [&](auto* one) { return fails(*one); });
    const FaultResult& first = failing == results.end() ? *results.front() : **failing;
    const scenario::Rule rule = search::inject({}, first.fault).rules.front();
    report::SweepFailure failure{.response = std::string(name_of(first.response)),
                                 .faults = results.size(),
                                 .rule = scenario::describe(rule),
                                 .details = ending_of(first),
                                 .repeat = repeat(first.fault),
                                 .fails = fails(first)};
    const bool accepted = accepted_.contains(first.response);
    const bool shown = !accepted && (session_.style().full || shown_ < kMostFailuresShown);
    std::string findings;
    for (const FaultResult* result : results) findings += collect_findings(*result, failure);
    if (accepted) return failure;
    ++failures_;
    if (!result_.first_failure || (failure.fails && !failed_)) result_.first_failure = &first;
    failed_ = failed_ || failure.fails;
    if (shown) show(site, first, failure, findings);
    return failure;
  }

  static std::string ending_of(const FaultResult& result) {
    const JudgedRun& run = judged_run(result.evidence);
    std::string text;
    if (!run.report.ending_text.empty()) text += fmt::format("it {}\n", run.report.ending_text);
    for (const report::ProcessSummary& process : run.report.processes) {
      if (process.wait_graph.empty()) continue;
      text += "it was waiting:\n" + indent(report::printable(process.wait_graph));
    }
    if (result.response == Response::kSwallowed) {
      text += "it exited with 0, but its output differs from the fault-free run's\n" +
              output_excerpt("the end of its standard output:", run.outcome.standard_output);
    }
    return text + output_excerpt("the end of its standard error:", run.outcome.standard_error);
  }

  /// Adds the findings that the fault caused to the report, and returns the text of the new ones.
  std::string collect_findings(const FaultResult& result, report::SweepFailure& failure) {
    const report::Report& of_run = judged_run(result.evidence).report;
    std::erase_if(result_.report.unmet_expectations, [&](const std::string& expectation) {
      return std::ranges::count(of_run.unmet_expectations, expectation) == 0;
    });
    std::string text;
    for (const report::Finding& finding : caused_by(result)) {
      const auto [known, is_new] = ids_.try_emplace(key_of(finding));
      if (is_new) known->second = add_finding(finding, fails(result));
      if (std::ranges::count(failure.findings, known->second) != 0) continue;
      failure.findings.push_back(known->second);
      const std::string full = report::to_text(finding, session_.style());
      text += is_new ? full : std::string(report::first_line(full)) + " (as before)\n";
    }
    return text;
  }

  std::string add_finding(report::Finding finding, bool fails_sweep) {
    std::vector<report::Finding>& findings = result_.report.findings;
    const std::string id = finding.id.substr(0, finding.id.find('-'));
    for (int nth = 2; std::ranges::count(findings, finding.id, &report::Finding::id) != 0; ++nth) {
      finding.id = fmt::format("{}-{}", id, nth);
    }
    const auto adopt = [&](report::Finding& each) {
      each.processes.clear();  // They are another run's.
      each.fails = each.fails && fails_sweep;
    };
    adopt(finding);
    std::ranges::for_each(finding.folded, adopt);
    return findings.emplace_back(std::move(finding)).id;
  }

  [[nodiscard]] std::string repeat(const search::Fault& fault) const {
    return session_.command_line(
        {"sweep", "--call", fault.call, "--nth", std::to_string(fault.nth)},
        {"scenario", "device", "timing", "threads", "seed", "checks", "polled-flags",
         "wall-timeouts", "heap-leaks", "timeout", "every-error"});
  }

  void show(const report::SweepSite& site, const FaultResult& first,
            const report::SweepFailure& failure, const std::string& findings) {
    ++shown_;
    const report::TextStyle& style = session_.style();
    std::string& text = result_.failures_text;
    text +=
        report::heading_text(site.stack, !failure.fails,
                             fmt::format("{} when {} fails", describe(first.response), site.call),
                             failure.response, style);
    text +=
        fmt::format("  fault: {}{}\n", report::printable(describe(first.fault)),
                    failure.faults > 1 ? fmt::format(" (and {} more)", failure.faults - 1) : "");
    if (!site.stack.empty()) text += "  called at:\n" + report::to_text(site.stack, style);
    text += indent(failure.details) + indent(findings);
    text += fmt::format("  to repeat: {}\n\n", report::printable(failure.repeat));
  }

  void decide() {
    report::Report& report = result_.report;
    const search::Symptom* own = sweep_.fault_free.failure();
    const bool failed = failed_ || (own && !own->expected) || !report.unmet_expectations.empty() ||
                        std::ranges::any_of(report.findings, &report::Finding::fails);
    report.exit = session_.exit_status(failed);
  }

  const search::Sweep& sweep_;
  const SearchSession& session_;
  const std::set<Response>& accepted_;
  const JudgedRun& fault_free_;
  SweepReport result_;
  std::map<std::string, std::string> ids_;  ///< Of the findings that faults caused, by key.
  std::size_t failures_ = 0;
  std::size_t shown_ = 0;
  bool failed_ = false;
};

}  // namespace

SweepReport report_on(const search::Sweep& sweep, const SearchSession& session,
                      const std::set<Response>& accepted) {
  return SweepReporter(sweep, session, accepted).build();
}

std::string describe(const search::Fault& fault) {
  return fmt::format("{} returns {} {} call {}{}{}", fault.call,
                     scenario::error_name(scenario::api_of(fault.call), fault.error),
                     fault.lasting ? "from" : "at", fault.nth, fault.lasting ? " on" : "",
                     fault.process.empty() ? "" : ", in " + fault.process);
}

std::string_view describe(Response response) {
  constexpr std::array<std::string_view, search::kResponseNames.size()> kPhrases = {
      "the program does not get so far",
      "the program copes",
      "the program carries on with wrong results",
      "the program leaks",
      "the program misuses the driver",
      "the program hangs",
      "the program crashes"};
  return kPhrases.at(static_cast<std::size_t>(response));
}

std::string table_of(const report::SweepSummary& summary) {
  if (summary.sites.empty()) return {};
  std::map<std::string, std::map<std::string, std::uint64_t>> rows;
  std::size_t width = 0;
  for (const report::SweepSite& site : summary.sites) {
    width = std::max(width, site.call.size());
    ++rows[site.call]["sites"];
    for (const auto& [response, count] : site.responses) rows[site.call][response] += count;
  }
  std::vector<std::string> columns = {"sites"};
  for (const std::string_view response : search::kResponseNames) {
    if (summary.responses.contains(std::string(response))) columns.emplace_back(response);
  }
  std::string text = fmt::format("{:{}}", "call", width);
  for (const std::string& column : columns) text += "  " + column;
  for (auto& [call, counts] : rows) {
    text += fmt::format("\n{:{}}", call, width);
    for (const std::string& column : columns) {
      const std::uint64_t count = counts[column];
      text += fmt::format("  {:>{}}", count == 0 ? "-" : std::to_string(count), column.size());
    }
  }
  return text + "\n\n";
}

}  // namespace mockdriver::cli
