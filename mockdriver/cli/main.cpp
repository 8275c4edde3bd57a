#include <fmt/core.h>

#include <exception>

#include "mockdriver/cli/build_info.h"
#include "mockdriver/cli/command.h"
#include "mockdriver/cli/every_adapter.h"
#include "mockdriver/cli/help.h"
#include "mockdriver/cli/sycl_adapters.h"
#include "mockdriver/os/child.h"
#include "mockdriver/report/report.h"
#include "mockdriver/report/words.h"
#include "mockdriver/scenario/spelling.h"

namespace mockdriver::cli {
namespace {

const Command& command_named(const std::string& name) {
  if (name.starts_with('-') || name.find('/') != std::string::npos) {
    throw UsageError("the command must come first, as in: mockdriver run [OPTIONS] -- PROGRAM");
  }
  std::vector<std::string_view> names;
  for (const Command& command : commands()) names.push_back(command.name);
  return commands()[scenario::choose("command", name, names)];
}

int dispatch(std::span<const std::string> words) {
  if (words.empty()) {
    tell(general_help());
    return report::kOwnErrorStatus;
  }
  if (words[0] == "--version" || words[0] == "-V" || words[0] == "version") {
    print(fmt::format("mockdriver {}\n", kVersion));
    return 0;
  }
  if (words[0] == "--help" || words[0] == "-h" || words[0] == "help") {
    print(words.size() > 1 ? help_of(command_named(words[1])) : general_help());
    return 0;
  }
  const Command& command = command_named(words[0]);
  const Arguments arguments(command, words.subspan(1));
  if (arguments.wants_help()) {
    print(help_of(command));
    return 0;
  }
  if (command.takes_program) os::catch_interrupts();
  if (command.takes_program && wants_every_adapter(arguments))
    return run_on_every_adapter(arguments);
  return command.run(arguments);
}

}  // namespace
}  // namespace mockdriver::cli

int main(int argc, char** argv) {
  using namespace mockdriver;
  try {
    return cli::dispatch(std::vector<std::string>(argv + 1, argv + argc));
  } catch (const std::exception& error) {
    cli::tell(report::printable(fmt::format("mockdriver: error: {}\n", error.what())));
    return report::kOwnErrorStatus;
  }
}
