#include "mockdriver/cli/timeline_outputs.h"

#include <exception>

#include "mockdriver/cli/outputs.h"
#include "mockdriver/os/files.h"
#include "mockdriver/report/timeline.h"
#include "mockdriver/scenario/catalog.h"

namespace mockdriver::cli {

Options timeline_options() {
  return {
      {"timeline", "FILE", "Write every call and command as a trace that Perfetto opens"},
      {"html", "FILE", "Write one web page with the findings and the timeline around each"},
  };
}

bool wants_timeline(const Arguments& arguments) {
  return arguments.has("timeline") || arguments.has("html");
}

void write_timelines(const scenario::Scenario* scenario, const report::Outcome& outcome,
                     const report::Report& report, const Arguments& arguments) {
  if (!wants_timeline(arguments)) return;
  const std::vector<report::Timeline> timelines =
      report::timelines_of(outcome, report, [](std::string_view call, std::int32_t result) {
        return scenario::error_name(scenario::api_of(call), result);
      });
  if (const auto path = arguments.value("timeline")) {
    write_output(*path, report::to_perfetto(timelines, report));
  }
  if (const auto path = arguments.value("html")) {
    write_output(*path, report::to_html(timelines, report, os::working_folder(),
                                        scenario ? to_toml(*scenario) : ""));
  }
}

int publish(const scenario::Scenario* scenario, const report::Outcome& outcome,
            const report::Report& report, const Arguments& arguments) {
  // First, since publishing may end the process; but a failure here must not cost the report.
  std::exception_ptr failure;
  try {
    write_timelines(scenario, outcome, report, arguments);
  } catch (const std::runtime_error&) {
    failure = std::current_exception();
  }
  const int status = publish(report, arguments);
  if (failure) std::rethrow_exception(failure);
  return status;
}

}  // namespace mockdriver::cli
