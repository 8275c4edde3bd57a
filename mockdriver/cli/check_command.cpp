#include <fmt/core.h>

#include <algorithm>

#include "mockdriver/cli/commands.h"
#include "mockdriver/cli/suppression_file.h"
#include "mockdriver/report/words.h"
#include "mockdriver/scenario/profile.h"
#include "mockdriver/scenario/scenario.h"
#include "mockdriver/scenario/toml.h"

namespace mockdriver::cli {
namespace {

/// What the file holds. Its keys tell which kind it is.
std::string checked_contents(const std::string& path) {
  const std::string text = scenario::read_input(path);
  const scenario::Value root = scenario::Value::parse(text, path);
  const auto has_any = [&](std::initializer_list<std::string_view> keys) {
    return std::ranges::any_of(keys, [&](std::string_view key) { return root.find(key); });
  };
  if (has_any({"suppress"})) {
    return report::counted(parse_suppressions(text, path).size(), "suppression");
  }
  if (!has_any({"rule", "timing", "device"}) &&
      has_any({"base", "name", "vendor", "global_memory", "queue_group", "level_zero", "opencl"})) {
    return "the profile of " + scenario::parse_profile(text, path).name;
  }
  const scenario::Scenario scenario = scenario::parse_scenario(text, path);
  scenario::load_profile(scenario.device);
  return fmt::format("a scenario with {}, under {} timing with seed {}, on {}",
                     report::counted(scenario.rules.size(), "rule"),
                     core::name_of(scenario.schedule.timing), scenario.schedule.seed,
                     scenario.device);
}

int check_files(const Arguments& arguments) {
  int status = 0;
  for (const std::string& path : arguments.operands()) {
    try {
      print(report::printable(fmt::format("{}: ok: {}\n", path, checked_contents(path))));
    } catch (const scenario::InputError& error) {
      tell(report::printable(fmt::format("mockdriver: error: {}\n", error.what())));
      status = report::kOwnErrorStatus;
    }
  }
  return status;
}

}  // namespace

Command check_command() {
  return {.name = "check",
          .synopsis = "FILE...",
          .summary = "Validate scenarios, device profiles and suppression files",
          .description = "Every file is checked. The status is 125 if any is wrong.",
          .least_operands = 1,
          .most_operands = SIZE_MAX,
          .run = check_files};
}

}  // namespace mockdriver::cli
