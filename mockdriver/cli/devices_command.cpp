#include <fmt/core.h>

#include "mockdriver/cli/commands.h"
#include "mockdriver/scenario/profile.h"
#include "mockdriver/scenario/scenario.h"

namespace mockdriver::cli {
namespace {

std::string profile_table() {
  std::string text = "Profiles, for --device:\n";
  for (const std::string& name : scenario::builtin_profile_names()) {
    const scenario::Profile profile = scenario::load_profile(name);
    text += fmt::format("  {:<12}{}, {}{}\n", name, profile.name,
                        scenario::size_text(profile.global_memory),
                        name == scenario::Scenario().device ? " (the default)" : "");
  }
  return text;
}

int list_devices(const Arguments& arguments) {
  if (arguments.operands().empty()) {
    print(profile_table());
  } else {
    print(scenario::to_toml(scenario::load_profile(arguments.operands().front())));
  }
  return 0;
}

}  // namespace

Command devices_command() {
  return {.name = "devices",
          .synopsis = "[NAME|FILE]",
          .summary = "List the device profiles, or print one",
          .description = "A profile is printed whole, as a file to edit and pass to --device.",
          .most_operands = 1,
          .run = list_devices};
}

}  // namespace mockdriver::cli
