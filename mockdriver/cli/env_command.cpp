#include <fmt/ranges.h>

#include <cstdlib>

#include "mockdriver/cli/commands.h"
#include "mockdriver/cli/environment.h"
#include "mockdriver/cli/real_devices.h"
#include "mockdriver/cli/settings.h"
#include "mockdriver/cli/sycl_adapters.h"
#include "mockdriver/os/files.h"
#include "mockdriver/report/words.h"

namespace mockdriver::cli {
namespace {

enum class Syntax : std::uint8_t { kShell, kPlain };
constexpr std::array<std::string_view, 2> kSyntaxNames = {"sh", "plain"};

os::Environment unwrapped_environment(const Arguments& arguments) {
  const scenario::Scenario scenario = scenario_from(arguments);
  os::Environment environment = driver_environment(real_device_from(arguments, scenario));
  if (const auto adapter = adapter_from(arguments))
    environment.merge(adapter_environment(*adapter, ""));
  const auto pass_on = [&](std::string_view option, const char* variable, std::string value) {
    if (arguments.has(option)) environment[variable] = std::move(value);
  };
  if (const auto path = arguments.value("scenario")) {
    environment[scenario::kScenarioVariable] = os::absolute_path(*path);
  }
  pass_on("device", scenario::kDeviceVariable, absolute_device(scenario.device));
  pass_on("timing", scenario::kTimingVariable,
          std::string(core::name_of(scenario.schedule.timing)));
  pass_on("seed", scenario::kSeedVariable, std::to_string(scenario.schedule.seed));
  pass_on("checks", scenario::kChecksVariable,
          fmt::format("{}", fmt::join(scenario.checks.names(), ",")));
  pass_on("polled-flags", scenario::kPolledFlagsVariable, "1");
  pass_on("wall-timeouts", scenario::kWallTimeoutsVariable, "1");

  const std::optional<std::string> folder = arguments.value("ledger-dir");
  if (arguments.has("heap-leaks")) {
    if (!folder) arguments.refuse("heap-leaks", "the results need a folder: add --ledger-dir");
    environment["MOCKDRIVER_HEAP_LEAKS"] = "1";
  }
  pass_on("threads", scenario::kThreadsVariable,
          std::string(core::name_of(scenario.schedule.threads)));
  environment.merge(
      preload_environment({.heap = arguments.has("heap-leaks"),
                           .turns = scenario.schedule.threads == core::ThreadMode::kTurns}));
  if (folder) {
    arguments.blaming("ledger-dir", [&] { os::make_private_folder(*folder); });
    environment[ledger::kDirectoryVariable] = os::absolute_path(*folder);
    environment[ledger::kOpenDirectoryVariable] = std::nullopt;
  }
  return environment;
}

int print_environment(const Arguments& arguments) {
  const auto syntax = static_cast<Syntax>(arguments.blaming("syntax", [&] {
    return scenario::choose("syntax", arguments.value("syntax").value_or("sh"), kSyntaxNames);
  }));
  std::string text;
  for (const auto& [name, value] : unwrapped_environment(arguments)) {
    if (!value && !std::getenv(name.c_str())) continue;
    if (syntax == Syntax::kShell) {
      text += value ? fmt::format("export {}={}\n", name, report::shell_word(*value))
                    : fmt::format("unset {}\n", name);
    } else if (value && value->find('\n') != std::string::npos) {
      arguments.refuse("syntax", fmt::format("the value of {} has a line break", name));
    } else {
      text += fmt::format("{}={}\n", name, value.value_or(""));
    }
  }
  print(text);
  return 0;
}

}  // namespace

Command env_command() {
  const Options own = {
      {"ledger-dir", "DIR", "Where each process leaves its ledger; made if it does not exist"},
      {"syntax",
       "SYNTAX",
       "sh (the default), or plain for unquoted NAME=VALUE lines",
       Option::Form::kSingle,
       {kSyntaxNames.begin(), kSyntaxNames.end()}},
  };
  return {.name = "env",
          .synopsis = "[OPTIONS]",
          .summary = "Print the variables that load the driver with no wrapper",
          .description =
              "Use it as eval \"$(mockdriver env --ledger-dir DIR)\", run any programs, and then "
              "judge them with 'mockdriver report DIR'.",
          .options = scenario_options() + adapter_options() + real_options() + heap_options() + own,
          .run = print_environment};
}

}  // namespace mockdriver::cli
