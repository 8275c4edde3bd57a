// The files in fixtures/format-1 were written by the first release, and must never be changed.

#include "tests/cli/shell.h"

namespace mockdriver {
namespace {

class Format1 : public ShellTest {};

TEST_F(Format1, EveryReplayFileRepeatsItsFailure) {
  const std::vector<std::string> files =
      os::files_ending(MOCKDRIVER_SOURCE_DIR "/fixtures/format-1/replays", ".toml");
  ASSERT_GE(files.size(), 20U);
  for (const std::string& file : files) {
    const std::string name = os::file_name(file);
#ifdef __SANITIZE_ADDRESS__
    // AddressSanitizer's own checks end these differently.
    if (name.find("heap_leak") != std::string::npos) continue;
#endif
    const Ran ran = sh("mockdriver replay --report r.json " + report::shell_word(file) +
                       " -- planted " + name.substr(0, name.find('.')) + " bug");
    // This one aims at the moment of a call, and loaders differ in how many they make at the start.
    if (name.starts_with("ze_ignores_timer_wrap") &&
        json(".replay.departure").ends_with("has zeInit"))
      continue;
    EXPECT_EQ(json("[.threads, .replay.reproduced]"), R"(["free",true])") << name << '\n'
                                                                          << ran.err;
  }
}

TEST_F(Format1, ScenariosProfilesAndSuppressionsStillLoad) {
  EXPECT_EQ(sh("cd $SOURCE/fixtures/format-1; mockdriver check scenario.toml profile.toml "
               "suppressions.toml")
                .status,
            0);
}

// The loader makes calls of its own, and which depends on its version.
TEST_F(Format1, AReportKeepsEveryKeyAndWhatItSays) {
  sh("mockdriver run --report r.json -- planted ze_missing_wait bug");
  const Ran changed = sh(R"(jq -c --slurpfile new r.json '
      [paths(scalars) as $path | select($path | index("stack") | not)
       | select($path | index("calls") or index("schedule_hash") or index("virtual_time_ns") | not)
       | select(getpath($path) != ($new[0] | getpath($path))) | $path]' \
      $SOURCE/fixtures/format-1/report.json)");
  EXPECT_EQ(changed.out + changed.err, "[]\n");
}

}  // namespace
}  // namespace mockdriver
