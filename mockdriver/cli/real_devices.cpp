#include "mockdriver/cli/real_devices.h"

#include <fmt/core.h>

#include "mockdriver/cli/environment.h"
#include "mockdriver/probe/ask_probe.h"
#include "mockdriver/report/words.h"
#include "mockdriver/scenario/loaders.h"
#include "mockdriver/scenario/real.h"

namespace mockdriver::cli {

Options real_options() {
  return {{"real", "DEVICE",
           "Forward to a real device, by its id or part of its name (default: a GPU, else any)",
           Option::Form::kOptional}};
}

std::optional<std::string> real_device_from(const Arguments& arguments,
                                            const scenario::Scenario& scenario) {
  std::optional<std::string> device = arguments.value("real");
  if (!device) return device;
  // The driver would take such a value of its variable for a yes or no.
  if (scenario::truth_of(*device).has_value()) {
    arguments.refuse("real", "give a device's name or whole id, such as opencl:0, or no value");
  }
  if (arguments.has("device")) arguments.refuse("real", "it cannot go with --device");
  scenario::check_for_real(scenario);
  arguments.blaming("real", [&] { probe::ask_probe(driver_path(), {"check", *device}); });
  return device;
}

os::Environment driver_environment(const std::optional<std::string>& real) {
  return scenario::loader_environment(driver_path(), real);
}

std::string real_device_table() {
  try {
    return report::printable(probe::ask_probe(driver_path(), {"list"}));
  } catch (const std::runtime_error& error) {
    // A broken driver should not hide the profiles.
    return report::printable(fmt::format("  ({})\n", error.what()));
  }
}

std::string captured_profile(const std::string& device) {
  return probe::ask_probe(driver_path(), {"capture", device});
}

}  // namespace mockdriver::cli
