#include <fmt/core.h>

#include <array>

#include "mockdriver/cli/commands.h"
#include "mockdriver/report/words.h"
#include "mockdriver/scenario/spelling.h"

namespace mockdriver::cli {
namespace {

constexpr std::array<std::string_view, 3> kShells = {"bash", "zsh", "fish"};

bool takes_path(const Option& option) {
  return option.value.ends_with("FILE") || option.value == "DIR";
}

std::string choices_of(const Option& option) { return report::shell_line(option.choices); }

std::string bash_script() {
  std::string names;
  std::string flags;
  std::string values;
  for (const Command& command : commands()) {
    names += fmt::format("{} ", command.name);
    flags += fmt::format("      {}) words='--help", command.name);
    for (const Option& option : command.options) {
      flags += fmt::format(" --{}", option.name);
      if (option.choices.empty()) continue;
      values += fmt::format("      '{} --{}') words='{}' ;;\n", command.name, option.name,
                            choices_of(option));
    }
    flags += "' ;;\n";
  }
  return fmt::format(R"sh(_mockdriver() {{
  local current=${{COMP_WORDS[COMP_CWORD]}} previous=${{COMP_WORDS[COMP_CWORD-1]}} words= i
  for ((i = 2; i < COMP_CWORD; i++)); do
    if [[ ${{COMP_WORDS[i]}} == -- ]]; then
      COMPREPLY=()
      ((i + 1 == COMP_CWORD)) && mapfile -t COMPREPLY < <(compgen -c -- "$current")
      return 0
    fi
  done
  [[ $previous == = ]] && previous=${{COMP_WORDS[COMP_CWORD-2]}}
  [[ $current == = ]] && current=
  if ((COMP_CWORD == 1)); then
    words='{}--help --version'
  elif [[ $current == -* ]]; then
    case ${{COMP_WORDS[1]}} in
{}    esac
  else
    case "${{COMP_WORDS[1]}} $previous" in
{}    esac
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}}
complete -o default -F _mockdriver mockdriver
)sh",
                     names, flags, values);
}

std::string zsh_specification(const Option& option) {
  std::string text = fmt::format("{}--{}{}[{}]", option.form == Option::Form::kRepeated ? "*" : "",
                                 option.name, option.needs_value() ? "=" : "", option.help);
  if (!option.needs_value()) return text;
  const std::string list = fmt::format("({})", choices_of(option));
  if (option.choices.empty()) return text + (takes_path(option) ? ":file:_files" : ":value: ");
  if (!takes_path(option)) return text + ":value:" + list;
  return text + fmt::format(R"(:value:_alternative "names\:name\:{}" "files\:file\:_files")", list);
}

std::string zsh_script() {
  std::string names;
  std::string cases;
  for (const Command& command : commands()) {
    names += fmt::format("    {}\n",
                         report::shell_word(fmt::format("{}:{}", command.name, command.summary)));
    cases += fmt::format("  {}) _arguments -S", command.name);
    for (const Option& option : command.options) {
      cases += " \\\n    " + report::shell_word(zsh_specification(option));
    }
    cases += command.takes_program ? " '*::program:_normal' ;;\n" : " '*:file:_files' ;;\n";
  }
  return fmt::format(R"sh(#compdef mockdriver
if ((CURRENT == 2)); then
  local -a subcommands=(
{}  )
  _describe command subcommands
  return
fi
shift words
((CURRENT--))
case $words[1] in
{}esac
)sh",
                     names, cases);
}

std::string fish_script() {
  std::string text;
  for (const Command& command : commands()) {
    text += fmt::format("complete -c mockdriver -f -n __fish_use_subcommand -a {} -d {}\n",
                        command.name, report::shell_word(command.summary));
    for (const Option& option : command.options) {
      text += fmt::format("complete -c mockdriver -n '__fish_seen_subcommand_from {}' -l {} -d {}",
                          command.name, option.name, report::shell_word(option.help));
      if (option.needs_value()) text += takes_path(option) ? " -r" : " -x";
      if (!option.choices.empty()) text += fmt::format(" -a '{}'", choices_of(option));
      text += '\n';
    }
  }
  return text;
}

int print_completion(const Arguments& arguments) {
  constexpr std::array kScripts = {bash_script, zsh_script, fish_script};
  print(kScripts.at(scenario::choose("shell", arguments.operands().front(), kShells))());
  return 0;
}

}  // namespace

Command completion_command() {
  return {.name = "completion",
          .synopsis = "bash|zsh|fish",
          .summary = "Print a shell's completion script",
          .description = "An installation has them in place already.",
          .least_operands = 1,
          .most_operands = 1,
          .run = print_completion};
}

}  // namespace mockdriver::cli
