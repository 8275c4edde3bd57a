#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <string>

#include "mockdriver/os/child.h"
#include "mockdriver/os/files.h"
#include "mockdriver/report/words.h"
#include "tests/paths.h"

/// Skips the test without a tool, except in CI, which must have them all.
#define REQUIRE_TOOL(name) REQUIRE_FOUND(sh("command -v " name).status == 0, name)
#define REQUIRE_LIBRARY(name) REQUIRE_FOUND(sh("env LD_PRELOAD=" name " true").err.empty(), name)
#define REQUIRE_FOUND(found, name)                       \
  if (!(found)) {                                        \
    if (std::getenv("CI")) FAIL() << name " is missing"; \
    GTEST_SKIP() << name " is missing";                  \
  }

namespace mockdriver {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

struct Ran {
  int status = 0;
  std::string out;
  std::string err;
};

inline void PrintTo(const Ran& ran, std::ostream* stream) {
  *stream << "status " << ran.status << "\n" << ran.out << ran.err;
}

/// Its status, and something that it wrote to standard error.
MATCHER_P2(Gives, status, text, "") {
  return arg.status == status && arg.err.find(text) != std::string::npos;
}

/// Runs shell commands as a user would, in a fresh folder, and checks that they leave no process
/// and no temporary file behind.
class ShellTest : public ::testing::Test {
 protected:
  void SetUp() override { REQUIRE_TOOL("jq"); }

  Ran sh(const std::string& command) {
    const os::TemporaryFolder output;
    const os::ChildResult result = os::run_child(
        {.argv = {"bash", "-c",
                  "cd " + report::shell_word(folder_.path().string()) + "\n" + command + "\nexit"},
         .environment = {{"PATH", MOCKDRIVER_BINARY_DIR "/bin:" + std::string(std::getenv("PATH"))},
                         {"TMPDIR", temporary_.path().string()},
                         {"SOURCE", MOCKDRIVER_SOURCE_DIR},
                         {"BUILD", MOCKDRIVER_BINARY_DIR}},
         .stdout_path = output / "out",
         .stderr_path = output / "err",
         .timeout_seconds = 300,
         .linger_seconds = 10});
    EXPECT_EQ(result.ending, os::ChildResult::Ending::kExited) << command;
    EXPECT_EQ(result.stragglers.size(), 0U) << command;
    EXPECT_THAT(os::files_ending(temporary_.path(), ""), ::testing::IsEmpty()) << command;
    return {result.code, os::read_file(output / "out"), os::read_file(output / "err")};
  }

  void write(const std::string& name, const std::string& text) {
    os::write_file(folder_ / name, text);
  }
  std::string read(const std::string& name) { return os::read_file(folder_ / name); }

  /// One line of JSON, picked by a jq filter from the report r.json.
  std::string json(const std::string& filter) {
    const Ran ran = sh("jq -cj " + report::shell_word(filter) + " r.json");
    return ran.out + ran.err;
  }

 private:
  os::TemporaryFolder folder_;
  os::TemporaryFolder temporary_;
};

}  // namespace mockdriver
