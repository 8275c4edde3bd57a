#include "mockdriver/cli/outputs.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <exception>

#include "mockdriver/cli/build_info.h"
#include "mockdriver/cli/explanations.h"
#include "mockdriver/cli/suppression_file.h"
#include "mockdriver/os/child.h"
#include "mockdriver/os/files.h"
#include "mockdriver/os/host.h"
#include "mockdriver/report/last_moments.h"
#include "mockdriver/report/sarif.h"
#include "mockdriver/report/words.h"

namespace mockdriver::cli {
namespace {

/// Code review names files from the top of the repository.
std::string repository_folder() {
  const std::filesystem::path here = os::working_folder();
  for (auto folder = here; folder.has_relative_path(); folder = folder.parent_path()) {
    if (std::error_code ignored; exists(folder / ".git", ignored)) return folder;
  }
  return here;
}

std::string sarif_of(const report::Report& report) {
  return report::to_sarif(
      report, {.version = kVersion, .root = repository_folder(), .explain = explanation_of});
}

struct OutputFile {
  std::string_view option;
  std::string (*render)(const report::Report&);
};
constexpr std::array<OutputFile, 4> kOutputFiles = {{{"report", report::to_json},
                                                     {"junit", report::to_junit},
                                                     {"sarif", sarif_of},
                                                     {"write-suppressions", suppression_file_for}}};
constexpr std::array<std::string_view, 5> kReportOptions = {"report", "junit", "sarif", "timeline",
                                                            "html"};

/// The variables by which the runtimes choose a device, an adapter or a way of working.
bool decides_run(std::string_view name) {
  constexpr std::array<std::string_view, 7> kPrefixes = {"ONEAPI_", "SYCL_", "UR_", "UMF_",
                                                         "ZE_",     "ZES_",  "ZET_"};
  // We set the first two ourselves, and the third only says where oneAPI is installed.
  constexpr std::array<std::string_view, 3> kOthers = {"ZE_ENABLE_ALT_DRIVERS",
                                                       "ZE_ENABLE_NULL_DRIVER", "ONEAPI_ROOT"};
  return std::ranges::any_of(kPrefixes, [&](auto prefix) { return name.starts_with(prefix); }) &&
         std::ranges::count(kOthers, name) == 0 &&
         std::ranges::all_of(name, [](unsigned char c) { return std::isalnum(c) || c == '_'; });
}

}  // namespace

Options output_options() {
  return {
      {"report", "FILE", "Write the report as JSON"},
      {"junit", "FILE", "Write the report as JUnit XML"},
      {"sarif", "FILE", "Write the findings as SARIF, for code review"},
      {"write-suppressions", "FILE", "Write a file for --suppress that hides this run's findings"},
      {"full", "", "Show every finding and frame, with whole function names"},
      {"quiet", "",
       "Print nothing for a run that passes with no findings but known and expected ones"},
  };
}

report::TextStyle style_from(const Arguments& arguments) {
  return {.colour = os::stderr_has_colour(),
          .full = arguments.has("full"),
          .quiet = arguments.has("quiet"),
          .folder = os::working_folder()};
}

void prepare_outputs(const Arguments& arguments) {
  std::vector<std::string> taken = arguments.operands();
  if (!arguments.program().empty()) taken.push_back(arguments.program().front());
  for (const std::string_view input : {"scenario", "device", "suppress"}) {
    for (const std::string& path : arguments.values(input)) taken.push_back(path);
  }
  for (const Option& each : arguments.command().options) {
    const std::string_view option = each.name;
    const std::optional<std::string> path = arguments.value(option);
    if (!path || !each.names_an_output()) continue;
    arguments.blaming(option, [&] { os::check_writable(*path); });
    if (path->starts_with("/dev/std")) continue;
    if (std::ranges::any_of(taken,
                            [&](const auto& other) { return os::same_file(*path, other); })) {
      arguments.refuse(option, fmt::format("'{}' is another of this command's files", *path));
    }
    taken.push_back(*path);
  }
  for (const std::string_view option : kReportOptions) {
    if (const auto path = arguments.value(option)) os::set_aside(*path);
  }
}

void write_output(const std::string& path, std::string_view text) {
  os::bring_back(path);
  os::write_file(path, text);
}

void write_outputs(const report::Report& report, const Arguments& arguments) {
  // One that fails must not cost the others.
  std::exception_ptr failure;
  for (const OutputFile& file : kOutputFiles) {
    try {
      const auto path = arguments.value(file.option);
      if (path) write_output(*path, file.render(report));
    } catch (const std::runtime_error&) {
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

int publish(const report::Report& report, const Arguments& arguments) {
  tell(report::to_text(report, style_from(arguments)));
  write_outputs(report, arguments);
  if (report.ending == report::Outcome::Ending::kInterrupted && os::interrupt_signal() != 0) {
    os::die_of(os::interrupt_signal());
  }
  // So that whatever runs us sees the crash, as it would without us.
  const int signal = report::fatal_signal_of(report.ending, report.exit);
  if (signal != 0 && report.exit == report.program_exit) os::die_of(signal);
  return report.exit;
}

std::string with_variables(const std::vector<std::string>& words) {
  std::string line;
  for (const auto& [name, value] : os::own_environment()) {
    if (value && decides_run(name)) line += fmt::format("{}={} ", name, report::shell_word(*value));
  }
  return line + report::shell_line(words);
}

std::vector<std::string> words_of(const Arguments& arguments, std::string_view except) {
  std::vector<std::string> words = {std::string(arguments.command().name)};
  words.insert(words.end(), arguments.operands().begin(), arguments.operands().end());
  for (const Option& option : arguments.command().options) {
    if (option.names_an_output() || option.name == except) continue;
    for (const std::string& value : arguments.values(option.name)) {
      words.push_back("--" + std::string(option.name));
      if (value.empty()) continue;
      if (option.form == Option::Form::kOptional || value.starts_with("--")) {
        words.back() += '=' + value;
      } else {
        words.push_back(value);
      }
    }
  }
  return words;
}

std::string repeat_command(const Arguments& arguments) {
  std::vector<std::string> words = words_of(arguments, "gdb");
  words.insert(words.begin(), "mockdriver");
  if (!arguments.program().empty()) words.emplace_back("--");
  words.insert(words.end(), arguments.program().begin(), arguments.program().end());
  return with_variables(words);
}

}  // namespace mockdriver::cli
