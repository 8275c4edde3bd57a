#include "mockdriver/cli/command.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cstdio>
#include <cstdlib>

#include "mockdriver/os/files.h"
#include "mockdriver/scenario/spelling.h"

namespace mockdriver::cli {
namespace {

const Option* option_of(const Command& command, const std::string& flag) {
  const auto found = std::ranges::find_if(
      command.options, [&](const Option& each) { return flag == "--" + std::string(each.name); });
  return found == command.options.end() ? nullptr : &*found;
}

[[noreturn]] void refuse_unknown(const Command& command, const std::string& flag) {
  std::string owners;
  for (const Command& other : commands()) {
    if (option_of(other, flag))
      owners += fmt::format("{}'{}'", owners.empty() ? "" : ", ", other.name);
  }
  if (!owners.empty()) {
    throw UsageError(
        fmt::format("{} is no option of '{}', only of {}", flag, command.name, owners));
  }
  std::vector<std::string> flags = {"--help"};
  for (const Option& option : command.options) flags.push_back("--" + std::string(option.name));
  const std::vector<std::string_view> known(flags.begin(), flags.end());
  throw UsageError(scenario::unknown("option", flag, known));
}

}  // namespace

Options operator+(Options first, const Options& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::string variable_of(const Option& option) {
  std::string name = "MOCKDRIVER_";
  for (const char c : option.name) {
    name += c == '-' ? '_' : static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  }
  return name;
}

Arguments::Arguments(const Command& command, std::span<const std::string> words)
    : command_(&command) {
  bool options_ended = false;
  while (!words.empty()) {
    const std::string& word = words.front();
    std::size_t taken = 1;
    if (!options_ended && (word == "--help" || word == "-h")) {
      wants_help_ = true;
      return;
    }
    if (!options_ended && word == "--") {
      options_ended = true;
    } else if (!options_ended && word.size() > 1 && word.starts_with('-')) {
      taken = take_option(words);
    } else if (command.takes_program &&
               (options_ended || operands_.size() == command.most_operands)) {
      program_.assign(words.begin(), words.end());
      break;
    } else {
      operands_.push_back(word);
    }
    words = words.subspan(taken);
  }
  take_variables();
  for (const Option& option : command.options) {
    if (option.names_an_output() && value(option.name) == "-") {
      given_[option.name].values.back() = "/dev/stdout";
    }
  }
  check_counts();
}

/// Returns how many words it took.
std::size_t Arguments::take_option(std::span<const std::string> words) {
  const std::string& word = words.front();
  const std::size_t equals = word.find('=');
  const std::string flag = word.substr(0, equals);
  const Option* const option = option_of(*command_, flag);
  if (!option) refuse_unknown(*command_, flag);

  const bool needs_value = option->needs_value();
  std::string value;
  std::size_t taken = 1;
  if (equals != std::string::npos) {
    if (option->value.empty()) throw UsageError(flag + " takes no value");
    value = word.substr(equals + 1);
  } else if (needs_value && words.size() > 1 && !words[1].starts_with("--")) {
    value = words[taken++];
  }
  if (needs_value && value.empty()) {
    throw UsageError(fmt::format("{0} needs a value: {0} {1}", flag, option->value));
  }
  Given& given = given_[option->name];
  given.source = flag;
  given.values.push_back(std::move(value));
  return taken;
}

void Arguments::take_variables() {
  for (const Option& option : command_->options) {
    const std::string variable = variable_of(option);
    const char* raw = std::getenv(variable.c_str());
    if (has(option.name) || !raw || *raw == '\0') continue;
    std::string_view text = raw;
    if (option.value.empty() || option.form == Option::Form::kOptional) {
      const std::optional<bool> truth = scenario::truth_of(text);
      if (!truth && option.value.empty()) {
        throw UsageError(fmt::format("{} must be 1 or 0, not {}", variable, scenario::cite(text)));
      }
      if (truth == false) continue;
      if (truth) text = "";
    }
    const std::vector<std::string> values = option.form == Option::Form::kRepeated
                                                ? scenario::split(text, ';')
                                                : std::vector{std::string(text)};
    if (!values.empty()) given_[option.name] = {variable, values};
  }
}

void Arguments::check_counts() const {
  const std::string usage =
      fmt::format("usage: mockdriver {} {}", command_->name, command_->synopsis);
  if (operands_.size() > command_->most_operands) {
    throw UsageError(fmt::format("unexpected argument {}; {}",
                                 scenario::cite(operands_[command_->most_operands]), usage));
  }
  if (operands_.size() < command_->least_operands) {
    throw UsageError("an argument is missing; " + usage);
  }
  if (command_->takes_program && program_.empty()) throw UsageError("no program to run; " + usage);
}

std::optional<std::string> Arguments::value(std::string_view option) const {
  if (!has(option)) return std::nullopt;
  return given_.at(option).values.back();
}

std::vector<std::string> Arguments::values(std::string_view option) const {
  return has(option) ? given_.at(option).values : std::vector<std::string>();
}

std::vector<std::string> Arguments::list(std::string_view option) const {
  std::vector<std::string> items;
  for (const std::string& value : values(option)) {
    const std::vector<std::string> more = scenario::split(value, ',');
    if (more.empty()) refuse(option, scenario::cite(value) + " lists nothing");
    items.insert(items.end(), more.begin(), more.end());
  }
  return items;
}

std::optional<std::uint64_t> Arguments::number(std::string_view option, std::uint64_t least,
                                               std::uint64_t most) const {
  const std::optional<std::string> text = value(option);
  if (!text) return std::nullopt;
  const std::uint64_t number = blaming(option, [&] { return scenario::parse_count(*text); });
  if (number < least || number > most) {
    refuse(option, fmt::format("{} is not from {} to {}", number, least, most));
  }
  return number;
}

std::optional<double> Arguments::seconds(std::string_view option) const {
  const std::optional<std::string> text = value(option);
  if (!text) return std::nullopt;
  const bool has_unit = text->find_first_not_of("0123456789. ") != std::string::npos;
  const std::uint64_t nanoseconds =
      blaming(option, [&] { return scenario::parse_duration(has_unit ? *text : *text + "s"); });
  return static_cast<double>(nanoseconds) / 1e9;
}

void Arguments::refuse(std::string_view option, std::string_view why) const {
  const std::string source = has(option) ? given_.at(option).source : "--" + std::string(option);
  throw UsageError(fmt::format("{}: {}", source, why));
}

void print(std::string_view text) { os::write_file("/dev/stdout", text); }

void tell(std::string_view text) {
  static_cast<void>(std::fwrite(std::to_address(text.begin()), 1, text.size(), stderr));
}

}  // namespace mockdriver::cli
