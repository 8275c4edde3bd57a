#pragma once

// Subcommands are declared as data, from which the parser, --help, the manual page and the shell
// completions are all made. To add one, write its function and list it in commands.cpp.

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace mockdriver::cli {

/// The command line is wrong. Like any exception that reaches main, it gives status 125.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Option {
  enum class Form : std::uint8_t {
    kSingle,    ///< The last one given counts.
    kRepeated,  ///< Its variable separates the values with ';'.
    kOptional,  ///< --name or --name=VALUE; with no value it reads as "".
  };

  std::string_view name;   ///< Without the dashes. "fail-on" also reads MOCKDRIVER_FAIL_ON.
  std::string_view value;  ///< Such as "FILE"; empty for a flag.
  std::string_view help;
  Form form = Form::kSingle;
  std::vector<std::string> choices;  ///< For completion; the option's user checks the value.

  [[nodiscard]] bool needs_value() const { return !value.empty() && form != Form::kOptional; }
  /// Whether its value is a file to write, for which "-" is standard output.
  [[nodiscard]] bool names_an_output() const {
    return value == "FILE" && name != "scenario" && name != "suppress";
  }
};
using Options = std::vector<Option>;

Options operator+(Options first, const Options& second);
std::string variable_of(const Option& option);

class Arguments;

struct Command {
  std::string_view name;
  std::string_view synopsis;  ///< What follows the name.
  std::string_view summary;
  std::string_view description;
  Options options;
  std::size_t least_operands = 0;
  std::size_t most_operands = 0;
  bool takes_program = false;  ///< After its operands, or after "--".
  int (*run)(const Arguments&) = nullptr;
};

const std::vector<Command>& commands();

/// A command line, with the variables of the options that it leaves out. Throws UsageError.
class Arguments {
 public:
  Arguments(const Command& command, std::span<const std::string> words);

  [[nodiscard]] const Command& command() const { return *command_; }
  [[nodiscard]] bool wants_help() const { return wants_help_; }
  [[nodiscard]] const std::vector<std::string>& operands() const { return operands_; }
  [[nodiscard]] const std::vector<std::string>& program() const { return program_; }

  [[nodiscard]] bool has(std::string_view option) const { return given_.contains(option); }
  [[nodiscard]] bool is_on_command_line(std::string_view option) const {
    return has(option) && given_.at(option).source.starts_with("--");
  }
  [[nodiscard]] std::optional<std::string> value(std::string_view option) const;
  [[nodiscard]] std::vector<std::string> values(std::string_view option) const;
  /// The items of values such as "a,b".
  [[nodiscard]] std::vector<std::string> list(std::string_view option) const;
  [[nodiscard]] std::optional<std::uint64_t> number(std::string_view option,
                                                    std::uint64_t least = 0,
                                                    std::uint64_t most = UINT64_MAX) const;
  /// "2.5", or with a unit: "500ms", "10min".
  [[nodiscard]] std::optional<double> seconds(std::string_view option) const;

  /// Names the flag or variable that gave the value.
  [[noreturn]] void refuse(std::string_view option, std::string_view why) const;

  /// Runs `parse` on an option's value, and blames the option for what it throws.
  template <typename Parse>
  auto blaming(std::string_view option, const Parse& parse) const {
    try {
      return parse();
    } catch (const std::runtime_error& error) {
      refuse(option, error.what());
    }
  }

 private:
  struct Given {
    std::string source;
    std::vector<std::string> values;
  };

  std::size_t take_option(std::span<const std::string> words);
  void take_variables();
  void check_counts() const;

  const Command* command_;
  bool wants_help_ = false;
  std::map<std::string_view, Given> given_;
  std::vector<std::string> operands_;
  std::vector<std::string> program_;
};

/// Writes to standard output. Throws if it cannot.
void print(std::string_view text);
/// Writes to standard error.
void tell(std::string_view text);

}  // namespace mockdriver::cli
