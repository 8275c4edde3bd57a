#include <fmt/core.h>

#include "mockdriver/os/files.h"
#include "mockdriver/report/formats.h"
#include "mockdriver/report/merge.h"
#include "mockdriver/report/words.h"

namespace mockdriver::report {
namespace {

/// The program is one test case, and so is each finding, so that CI systems can follow it by name.
class JunitSuite {
 public:
  explicit JunitSuite(const Report& report)
      : name_(markup_escaped(report.command.empty()
                                 ? "mockdriver"
                                 : "mockdriver." + os::file_name(report.command.front()))) {}

  void pass(std::string_view name, std::string_view output) {
    add(name, output.empty()
                  ? ""
                  : fmt::format("      <system-out>{}</system-out>\n", markup_escaped(output)));
  }

  void fail(std::string_view name, std::string_view type, std::string_view message,
            std::string_view details) {
    ++failures_;
    add(name, problem("failure", type, message, details));
  }

  void error(std::string_view name, std::string_view message) {
    ++errors_;
    add(name, problem("error", "mockdriver", message, message));
  }

  [[nodiscard]] std::string text() const {
    return fmt::format(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
        "<testsuites name=\"mockdriver\" {1}>\n  <testsuite name=\"{0}\" {1} skipped=\"0\">\n"
        "{2}  </testsuite>\n</testsuites>\n",
        name_, fmt::format(R"(tests="{}" failures="{}" errors="{}")", tests_, failures_, errors_),
        cases_);
  }

 private:
  static std::string problem(std::string_view tag, std::string_view type, std::string_view message,
                             std::string_view details) {
    return fmt::format("      <{0} type=\"{1}\" message=\"{2}\">{3}</{0}>\n", tag, type,
                       markup_escaped(first_line(message)), markup_escaped(details));
  }

  void add(std::string_view name, std::string_view body) {
    ++tests_;
    cases_ += fmt::format("    <testcase classname=\"{}\" name=\"{}\">\n{}    </testcase>\n", name_,
                          markup_escaped(name), body);
  }

  std::string name_;
  std::string cases_;
  int tests_ = 0;
  int failures_ = 0;
  int errors_ = 0;
};

/// Each site is one test case.
void add_sweep(const SweepSummary& sweep, JunitSuite& suite) {
  std::map<std::string, int> numbers;
  for (const SweepSite& site : sweep.sites) {
    const std::string name = fmt::format("{} fails at site {}", site.call, ++numbers[site.call]);
    const SweepFailure* worst = nullptr;
    std::string details = "called at:\n" + to_text(site.stack);
    for (const SweepFailure& failure : site.failures) {
      if (failure.fails) worst = &failure;
      details += fmt::format("{}: {}\n{}to repeat: {}\n", failure.response, failure.rule,
                             failure.details, failure.repeat);
    }
    if (worst) {
      suite.fail(name, worst->response, worst->response + ": " + worst->rule, details);
    } else {
      suite.pass(name, site.failures.empty() ? "" : details);
    }
  }
}

}  // namespace

std::string to_junit(const Report& report) {
  JunitSuite suite(report);
  const std::string program = report.command.empty() ? "ledgers" : shell_line(report.command);
  if (report.program_exit == 0 || report.passed()) {
    suite.pass(program, "");
  } else {
    suite.fail(program, "exit", report.ending_text, to_text(report));
  }
  const std::string repeat = report.repeat.empty() ? "" : "to repeat this run: " + report.repeat;
  for (const Finding& finding : report.findings) {
    const std::string_view kind = ledger::name_of(finding.kind());
    const std::string name = fmt::format("{}{}{} {}", kind, finding.facts.object.empty() ? "" : " ",
                                         finding.facts.object, finding.id);
    const std::string details = to_text(finding, report, {.full = true});
    if (finding.fails) {
      suite.fail(name, kind, finding.message, details + repeat);
    } else {
      suite.pass(name, details);
    }
  }
  if (report.sweep) add_sweep(*report.sweep, suite);
  for (const std::string& expectation : report.unmet_expectations) {
    suite.fail("expect " + expectation, "expect", "the expected finding did not occur", repeat);
  }
  for (const std::string& error : report.errors) suite.error("complete record", error);
  return suite.text();
}

std::string to_junit(const Merged& merged) {
  JunitSuite suite{Report()};
  for (const Merged::Part& part : merged.parts) {
    part.passed ? suite.pass(part.name, "")
                : suite.fail(part.name, "report", part.details, part.details);
  }
  for (const std::string& error : merged.errors) suite.error("complete record", error);
  return suite.text();
}

}  // namespace mockdriver::report
