#include "mockdriver/cli/every_adapter.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "mockdriver/cli/outputs.h"
#include "mockdriver/os/child.h"
#include "mockdriver/os/files.h"
#include "mockdriver/os/unwind.h"
#include "mockdriver/report/merge.h"
#include "mockdriver/report/sarif.h"
#include "mockdriver/scenario/adapter.h"

namespace mockdriver::cli {
namespace {

/// These are written once, from the files of all. Each adapter has its own of any other.
constexpr std::array<std::string_view, 3> kJoinedOutputs = {"report", "junit", "sarif"};

/// "page.html" becomes "page.v1.html".
std::string own_file(const std::string& path, const std::string& adapter) {
  if (path.starts_with("/dev/")) return path;
  std::filesystem::path file = path;
  return file.replace_extension(adapter + file.extension().string());
}

/// Another mockdriver does the work, since one dies of the signal that its program died of.
os::ChildRequest request_on(const std::string& adapter, const Arguments& arguments,
                            const os::TemporaryFolder& folder) {
  os::ChildRequest request{.argv = words_of(arguments, "adapter"), .scratch_folder = folder.path()};
  std::vector<std::string>& words = request.argv;
  words.insert(words.begin(), os::program_path());
  words.insert(words.end(), {"--adapter", adapter});
  for (const Option& option : arguments.command().options) {
    request.environment[variable_of(option)] = std::nullopt;
    const std::optional<std::string> path = arguments.value(option.name);
    if (!option.names_an_output() || (!path && option.name != "report")) continue;
    const bool joined = std::ranges::count(kJoinedOutputs, option.name) != 0;
    words.push_back(fmt::format("--{}={}", option.name,
                                joined ? folder / fmt::format("{}.{}", adapter, option.name)
                                       : own_file(path.value_or(""), adapter)));
  }
  words.emplace_back("--");
  words.insert(words.end(), arguments.program().begin(), arguments.program().end());
  return request;
}

}  // namespace

int run_on_every_adapter(const Arguments& arguments) {
  prepare_outputs(arguments);
  const report::TextStyle style = style_from(arguments);
  std::vector<report::ReportFile> reports;
  std::vector<report::ReportFile> logs;
  {
    const os::TemporaryFolder folder;
    for (const scenario::Adapter adapter : scenario::kAdapters) {
      const std::string name(name_of(adapter));
      if (!style.quiet) tell(report::note_text("on the adapter " + name, style));
      os::run_child(request_on(name, arguments, folder));
      if (os::interrupt_signal() != 0) break;
      const std::optional<std::string> report = os::try_read_file(folder / (name + ".report"));
      // It has said why, and the others would say the same.
      if (!report) return report::kOwnErrorStatus;
      reports.push_back({name, *report});
      if (arguments.has("sarif")) logs.push_back({name, os::read_file(folder / (name + ".sarif"))});
    }
  }
  if (os::interrupt_signal() != 0) os::die_of(os::interrupt_signal());

  const report::Merged merged = report::merge_reports(reports);
  if (!style.quiet || merged.has_failure()) tell('\n' + report::to_table(merged, "adapter", style));
  if (const auto path = arguments.value("report")) write_output(*path, merged.json);
  if (const auto path = arguments.value("junit")) write_output(*path, report::to_junit(merged));
  if (const auto path = arguments.value("sarif")) write_output(*path, report::joined_sarif(logs));
  const auto failed = std::ranges::find(merged.parts, false, &report::Merged::Part::passed);
  return failed == merged.parts.end() ? 0 : failed->exit;
}

}  // namespace mockdriver::cli
