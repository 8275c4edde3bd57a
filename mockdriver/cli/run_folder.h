#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "mockdriver/os/files.h"

namespace mockdriver::cli {

/// Where the processes of one run leave their records. It is removed with all that it holds.
class RunFolder {
 public:
  RunFolder();

  [[nodiscard]] std::string top() const { return top_.path(); }
  /// Private to this user.
  [[nodiscard]] const std::string& own() const { return own_; }
  /// Only if this user is root: for the processes that become another.
  [[nodiscard]] const std::optional<std::string>& open() const { return open_; }
  [[nodiscard]] std::vector<std::string> all() const;

  /// Returns the file's path.
  [[nodiscard]] std::string write_scenario(std::string_view text) const;
  /// False if the program has removed what was in it.
  [[nodiscard]] bool is_intact() const;

  /// Has each process that uses the driver write its threads' stacks, after which it only waits to
  /// be killed.
  void collect_stacks() const;

 private:
  os::TemporaryFolder top_;
  std::string own_;
  std::optional<std::string> open_;
};

}  // namespace mockdriver::cli
