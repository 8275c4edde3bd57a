// --help and the manual page.

#include "mockdriver/cli/help.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "mockdriver/cli/build_info.h"
#include "mockdriver/cli/commands.h"

namespace mockdriver::cli {
namespace {

constexpr std::string_view kAbout =
    "mockdriver runs unmodified programs on a fake Level Zero and OpenCL GPU, whose timing and "
    "failures you choose, and reports leaks, races and misuse of either API.";
constexpr std::string_view kAboutVariables =
    "Each option has a variable, which the command line overrides: --fail-on is "
    "MOCKDRIVER_FAIL_ON. A flag's variable is 1 or 0.";

struct Definition {
  std::string_view term;
  std::string_view meaning;
};
constexpr std::array<Definition, 6> kStatuses = {{
    {"0", "The program succeeded, and no finding fails the run"},
    {"1", "A finding fails the run"},
    {"124", "The program ran past --timeout"},
    {"125", "A bad option or file, or an incomplete record of the run"},
    {"126, 127", "The program cannot be run, or was not found"},
    {"other", "The program's own status, or 128 + the signal that killed it"},
}};
constexpr std::array<Definition, 3> kExamples = {{
    {"mockdriver run -- ./my_test", "Report leaks, growth and misuse"},
    {"mockdriver run --timing lazy -- ./my_test", "Complete work as late as is legal"},
    {"mockdriver run --junit gpu.xml -- ctest", "Judge a whole suite at once"},
}};

/// `text` from column `indent` on, where the cursor already is.
std::string wrapped(std::string_view text, std::size_t indent) {
  constexpr std::size_t kWidth = 80;
  std::string result;
  while (text.size() > kWidth - indent) {
    const std::size_t space = text.rfind(' ', kWidth - indent);
    if (space == std::string_view::npos) break;
    result += fmt::format("{}\n{:{}}", text.substr(0, space), "", indent);
    text.remove_prefix(space + 1);
  }
  return fmt::format("{}{}\n", result, text);
}

std::string row(std::string_view term, std::string_view meaning, std::size_t column) {
  return fmt::format("  {:<{}}  {}", term, column - 4, wrapped(meaning, column));
}

std::string usage_of(const Option& option) {
  if (option.value.empty()) return fmt::format("--{}", option.name);
  if (option.form == Option::Form::kOptional) {
    return fmt::format("--{}[={}]", option.name, option.value);
  }
  return fmt::format("--{} {}", option.name, option.value);
}

std::string roff(std::string_view text) {
  std::string result = "\\&";
  for (const char c : text) {
    result += c == '-' ? "\\-" : (c == '\'' ? "\\(aq" : (c == '\\' ? "\\e" : std::string(1, c)));
  }
  return result;
}

std::string roff_item(std::string_view term, std::string_view meaning) {
  return fmt::format(".TP\n\\fB{}\\fR\n{}.\n", roff(term), roff(meaning));
}

int print_manual(const Arguments& /*arguments*/) {
  std::string text = fmt::format(
      ".TH MOCKDRIVER 1 \"\" \"mockdriver {}\" \"User Commands\"\n.SH NAME\n"
      "mockdriver \\- run programs on a fake Level Zero and OpenCL GPU\n.SH SYNOPSIS\n.nf\n",
      kVersion);
  for (const Command& command : commands()) {
    text += fmt::format("\\fBmockdriver {}\\fR {}\n", command.name, roff(command.synopsis));
  }
  text += fmt::format(".fi\n.SH DESCRIPTION\n{}\n.SH COMMANDS\n", roff(kAbout));
  for (const Command& command : commands()) {
    text += fmt::format(".SS {}\n{}.\n{}\n", command.name, roff(command.summary),
                        roff(command.description));
    for (const Option& option : command.options) text += roff_item(usage_of(option), option.help);
  }
  text += fmt::format(".SH ENVIRONMENT\n{}\n.SH EXIT STATUS\n", roff(kAboutVariables));
  for (const Definition& status : kStatuses) text += roff_item(status.term, status.meaning);
  text += ".SH EXAMPLES\n";
  for (const Definition& example : kExamples) text += roff_item(example.term, example.meaning);
  print(text + ".SH SEE ALSO\nThe pages installed in share/doc/mockdriver.\n");
  return 0;
}

}  // namespace

std::string general_help() {
  std::string text = "Usage: mockdriver COMMAND [OPTIONS]\n\n" + wrapped(kAbout, 0);
  text += "\nCommands:\n";
  for (const Command& command : commands()) text += row(command.name, command.summary, 14);
  text += "\nExamples:\n";
  for (const Definition& example : kExamples) text += row(example.term, example.meaning, 45);
  text += "\nExit status:\n";
  for (const Definition& status : kStatuses) text += row(status.term, status.meaning, 14);
  return text + "\nSee 'mockdriver COMMAND --help' for its options, and 'mockdriver --version'.\n";
}

std::string help_of(const Command& command) {
  std::string text =
      fmt::format("Usage: mockdriver {} {}\n\n{}", command.name, command.synopsis,
                  wrapped(fmt::format("{}. {}", command.summary, command.description), 0));
  if (command.options.empty()) return text;
  std::size_t widest = 0;
  for (const Option& option : command.options) widest = std::max(widest, usage_of(option).size());
  text += "\nOptions:\n";
  for (const Option& option : command.options)
    text += row(usage_of(option), option.help, widest + 4);
  return text + '\n' + wrapped(kAboutVariables, 0);
}

Command manual_command() {
  return {.name = "manual",
          .summary = "Print the manual page",
          .description = "Read it with 'mockdriver manual | man -l -'.",
          .run = print_manual};
}

}  // namespace mockdriver::cli
