#include <fmt/core.h>

#include "mockdriver/cli/commands.h"
#include "mockdriver/cli/real_devices.h"
#include "mockdriver/scenario/profile.h"
#include "mockdriver/scenario/scenario.h"

namespace mockdriver::cli {
namespace {

std::string profile_table() {
  constexpr double kGibibyte = 1U << 30U;
  std::string text = "Profiles, for --device:\n";
  for (const std::string& name : scenario::builtin_profile_names()) {
    const scenario::Profile profile = scenario::load_profile(name);
    text += fmt::format("  {:<16} {}, {:.3g} GiB{}\n", name, profile.name,
                        static_cast<double>(profile.global_memory) / kGibibyte,
                        name == scenario::Scenario().device ? " (the default)" : "");
  }
  return text;
}

int list_devices(const Arguments& arguments) {
  if (const auto device = arguments.value("capture")) {
    if (!arguments.operands().empty()) arguments.refuse("capture", "it takes no profile");
    print(captured_profile(*device));
  } else if (arguments.operands().empty()) {
    print(profile_table());
    print("\nReal devices, for --real and --capture:\n" + real_device_table());
  } else {
    print(scenario::to_toml(scenario::load_profile(arguments.operands().front())));
  }
  return 0;
}

}  // namespace

Command devices_command() {
  return {.name = "devices",
          .synopsis = "[NAME|FILE | --capture DEVICE]",
          .summary = "List the profiles and the real devices, or print a profile",
          .description = "A profile is printed whole, as a file to edit and pass to --device.",
          .options = {{"capture", "DEVICE", "Print a profile of this real device"}},
          .most_operands = 1,
          .run = list_devices};
}

}  // namespace mockdriver::cli
