#include "mockdriver/report/test_names.h"

#include <algorithm>
#include <filesystem>
#include <map>

#include "mockdriver/os/files.h"
#include "mockdriver/report/words.h"

namespace mockdriver::report {
namespace {

using CommandLine = std::vector<std::string>;

/// A script's name is the second word.
bool runs(const CommandLine& line, std::initializer_list<std::string_view> programs) {
  const std::size_t words = std::min<std::size_t>(line.size(), 2);
  return std::any_of(line.begin(), line.begin() + static_cast<std::ptrdiff_t>(words),
                     [&](const std::string& word) {
                       return std::ranges::count(programs, os::file_name(word)) != 0;
                     });
}

bool is_lit(const CommandLine& line) { return runs(line, {"lit", "lit.py", "llvm-lit"}); }
bool is_test_runner(const CommandLine& line) {
  return is_lit(line) || runs(line, {"ctest", "meson", "pytest"});
}

/// lit keeps the files of the test DIR/NAME in DIR/Output, as NAME.tmp and NAME.script.
std::string lit_test_in(std::span<const CommandLine> lines) {
  constexpr std::string_view kOutput = "/Output/";
  for (const CommandLine& line : lines) {
    for (const std::string& word : line) {
      const std::size_t folder = word.rfind(kOutput);
      const std::size_t start = folder + kOutput.size();
      if (folder == std::string::npos) continue;
      const std::size_t end = std::min(word.find(".tmp", start), word.find(".script", start));
      if (end == std::string::npos) continue;
      return os::file_name(word.substr(0, folder)) + '/' + word.substr(start, end - start);
    }
  }
  return {};
}

/// CTest tells its tests nothing, but logs each one's name and command.
class CTestLogs {
 public:
  /// `folder` is where the test ran. Empty if no test, or more than one, has that command.
  std::string name_of(const CommandLine& command, std::filesystem::path folder) {
    for (; folder.has_relative_path() && tests_in(folder).empty(); folder = folder.parent_path()) {
    }
    const Tests& tests = tests_in(folder);
    // The kernel puts a script's interpreter in front.
    std::string quoted;
    for (auto word = command.rbegin(); word != command.rend(); ++word) {
      quoted.insert(0, " \"" + *word + '"');
      if (tests.count(quoted) == 1) return tests.find(quoted)->second;
    }
    return {};
  }

 private:
  using Tests = std::multimap<std::string, std::string>;

  const Tests& tests_in(const std::filesystem::path& folder) {
    const auto [known, is_new] = logs_.try_emplace(folder);
    if (!is_new) return known->second;
    const std::string log =
        os::try_read_file(folder / "Testing/Temporary/LastTest.log").value_or("");
    constexpr std::string_view kName = " Test: ";
    constexpr std::string_view kCommand = "Command:";
    std::string_view before;
    for (const std::string_view line : lines_of(log)) {
      if (const std::size_t at = before.find(kName);
          at != before.npos && line.starts_with(kCommand)) {
        known->second.emplace(line.substr(kCommand.size()), before.substr(at + kName.size()));
      }
      before = line;
    }
    return known->second;
  }

  std::map<std::filesystem::path, Tests> logs_;
};

}  // namespace

void name_tests(std::vector<Process>& processes) {
  CTestLogs ctest;
  for (Process& process : processes) {
    const ledger::Snapshot& snapshot = process.snapshot;
    std::vector<CommandLine> lines = {snapshot.argv};
    lines.insert(lines.end(), snapshot.ancestors.begin(), snapshot.ancestors.end());
    const auto runner = std::find_if(lines.begin() + 1, lines.end(), is_test_runner);
    // LLVM's `not` succeeds only if its command fails.
    process.under_test_runner =
        runner != lines.end() || (lines.size() > 1 && runs({lines[1].front()}, {"not"}));
    process.test = snapshot.text(snapshot.summary.test);
    if (!process.test.empty() || runner == lines.end()) continue;
    if (is_lit(*runner)) process.test = lit_test_in({lines.begin(), runner});
    if (runs(*runner, {"ctest"})) {
      process.test = ctest.name_of(runner[-1], snapshot.text(snapshot.summary.working_folder));
    }
    if (process.test.empty() && runner - lines.begin() > 1) process.test = shell_line(runner[-1]);
  }
}

}  // namespace mockdriver::report
