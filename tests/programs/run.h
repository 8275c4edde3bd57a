#pragma once

// Runs the fixture programs under the `mockdriver` command, and reads its JSON report.

#include <cstdint>
#include <iosfwd>
#include <map>
#include <string>
#include <vector>

namespace mockdriver::programs {

using Words = std::vector<std::string>;
using Variables = std::map<std::string, std::string>;

struct Found {
  std::string kind;
  std::string object;
  std::string message;
  bool is_error = false;
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;
  bool indirect = false;
  std::string frames;  ///< Of all its stacks, one a line.
  Words processes;
  std::string rule;
  std::string known;  ///< The id of the known bug; or empty.
  Words folded;       ///< "kind object" of each, sorted.
};

struct Result {
  int exit = 0;
  std::string out;
  std::string err;
  std::string json;

  Words processes;  ///< Each one's file name and arguments.
  std::vector<Found> findings;
  std::map<std::string, std::uint64_t> calls;
  std::map<std::string, std::uint64_t> peak;  ///< Of live objects, by kind.

  /// "kind object" for each error finding, sorted, without repeats.
  [[nodiscard]] Words errors() const;
  [[nodiscard]] std::vector<Found> of_kind(const std::string& kind) const;
};

std::ostream& operator<<(std::ostream& out, const Found& found);

/// The path of a program that this build made, and of a file in fixtures/scenarios.
std::string built(const std::string& program);
std::string scenario(const std::string& name);

/// `mockdriver run FLAGS -- COMMAND`
Result run(const Words& flags, const Words& command, const Variables& variables = {});

/// The modes of a program that is built on fixtures/programs/modes.h.
Words modes_of(const std::string& program, const Variables& variables = {});

/// The flags of `instant`, `lazy`, `timed` and two seeds of `random`.
std::vector<Words> flags_of_every_policy();
/// Those, and two more with `--checks all`.
std::vector<Words> flags_of_every_policy_and_check();

}  // namespace mockdriver::programs
