#include "mockdriver/cli/run_folder.h"

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <thread>

#include "mockdriver/ledger/snapshot.h"
#include "mockdriver/os/child.h"
#include "mockdriver/os/self.h"
#include "mockdriver/os/stack_dump.h"
#include "mockdriver/report/outcome.h"

namespace mockdriver::cli {
namespace {

constexpr const char* kScenarioFile = "/scenario.toml";
constexpr auto kTimeToStartStacks = std::chrono::seconds(1);
constexpr auto kTimeToWriteStacks = std::chrono::seconds(5);

}  // namespace

RunFolder::RunFolder() : own_(top_.path()) {
  if (!os::is_root()) return;
  own_ += "/own";
  os::make_private_folder(own_);
  open_ = os::make_drop_box(top_.path());
}

std::vector<std::string> RunFolder::all() const {
  return open_ ? std::vector{own_, *open_} : std::vector{own_};
}

std::string RunFolder::write_scenario(std::string_view text) const {
  for (const std::string& folder : all()) os::write_file(folder + kScenarioFile, text);
  std::string path = all().back() + kScenarioFile;
  if (open_) os::make_public(path);
  return path;
}

bool RunFolder::is_intact() const {
  return std::ranges::all_of(
      all(), [](const std::string& folder) { return os::is_file(folder + kScenarioFile); });
}

void RunFolder::collect_stacks() const {
  if (!is_intact()) return;
  std::vector<std::string> awaited;
  for (const std::string& folder : all()) {
    for (const std::string& path : os::files_ending(folder, ledger::kFileExtension)) {
      const std::string name = os::file_name(path);
      const auto pid = static_cast<int>(std::strtol(name.c_str(), nullptr, 10));
      if (!os::has_mapped(pid, name)) continue;
      os::write_file(path + report::kHungExtension, "");
      os::send_signal(pid, os::stack_dump::request_signal());
      awaited.push_back(all().back() + '/' + name + os::stack_dump::kFileExtension);
    }
  }
  for (const auto start = std::chrono::steady_clock::now(); !awaited.empty();) {
    const auto waited = std::chrono::steady_clock::now() - start;
    const std::optional<std::string> text = os::try_read_file(awaited.back());
    if (text ? text->ends_with(os::stack_dump::kEnd) || waited > kTimeToWriteStacks
             : waited > kTimeToStartStacks) {
      awaited.pop_back();
    } else {
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
  }
}

}  // namespace mockdriver::cli
