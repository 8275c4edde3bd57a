// The packages of docs/guide/install.md and the recipes of docs/guide/block-merges.md.

#include "tests/cli/shell.h"

namespace mockdriver {
namespace {

using Packages = ShellTest;

class Recipes : public ShellTest {
 protected:
  /// The code block of docs/guide/block-merges.md that holds `words`.
  static std::string recipe(const std::string& words) {
    const std::string page = os::read_file(MOCKDRIVER_SOURCE_DIR "/docs/guide/block-merges.md");
    const std::size_t at = page.find(words);
    const std::size_t start = page.find('\n', page.rfind("```", at)) + 1;
    return page.substr(start, page.find("```", at) - start);
  }
};

TEST_F(Packages, AMovedInstallationServesCMakeAndPkgConfig) {
  REQUIRE_TOOL("pkg-config");
  const Ran ran = sh(R"sh(set -ex
    cmake --install "$BUILD" --prefix first --strip >/dev/null
    mv first 'moved here'
    test -s 'moved here/share/man/man1/mockdriver.1'
    'moved here/bin/mockdriver' env | grep 'moved here/lib'
    cmake -S "$SOURCE/tests/cli/consumer" -B consumer -DCMAKE_PREFIX_PATH="$PWD/moved here"
    cmake --build consumer
    ctest --test-dir consumer --output-on-failure

    mv 'moved here' again
    export PKG_CONFIG_PATH=$(dirname $(find "$PWD/again" -name mockdriver.pc))
    cc "$SOURCE/tests/cli/consumer/leaky.c" -o leaky $(pkg-config --cflags --libs mockdriver) \
       -lOpenCL -Wl,-rpath,$(pkg-config --variable=libdir mockdriver)
    $(pkg-config --variable=command mockdriver) run --expect leak:main ./leaky
    test "$(again/bin/mockdriver --version)" = "mockdriver $(pkg-config --modversion mockdriver)"
  )sh");
  EXPECT_THAT(ran, Gives(0, "1 expected finding"));
}

TEST_F(Packages, TheTarballAndTheDebEachCatchALeak) {
  REQUIRE_TOOL("dpkg-shlibdeps");
  const Ran ran = sh(R"sh(set -ex
    cpack --config "$BUILD/CPackConfig.cmake" -B .
    mkdir tar; tar -xf mockdriver-*.tar.gz -C tar --strip-components 1
    dpkg-deb -x mockdriver_*.deb deb
    dpkg-deb -f mockdriver_*.deb Depends | grep libdw
    dpkg-deb -f mockdriver_*.deb Recommends | grep -E 'clang-([0-9]+), llvm-spirv-\1'
    for root in tar deb/usr; do
      $root/bin/mockdriver run --heap-leaks --expect leak --expect heap_leak cli_subject leak lose
    done)sh");
  EXPECT_THAT(ran, Gives(0, "2 expected findings"));
}

TEST_F(Recipes, OneReportForACTestSuite) {
  sh("mkdir build; echo 'add_test(a cli_subject use)\nadd_test(b cli_subject leak)' "
     ">build/CTestTestfile.cmake");
  EXPECT_THAT(sh(recipe("--junit mockdriver.xml")), Gives(1, "cli_subject leak\n"));
  EXPECT_THAT(read("mockdriver.xml"), HasSubstr("failures=\"1\""));
}

TEST_F(Recipes, LitPassesTheVariablesOn) {
  const std::string path = "PATH=$PATH:$(printf '%s:' /usr/lib/llvm-*/build/utils/lit)\n";
  const std::string lit = "$(command -v lit || command -v lit.py)";
  if (sh(path + "test -n \"" + lit + '"').status != 0) {
    REQUIRE_TOOL("lit");
  }
  write("a.test", "RUN: cli_subject leak\n");
  write("lit.cfg.py",
        "import lit.formats\nconfig.name = 'a'\nconfig.suffixes = ['.test']\n"
        "config.test_format = lit.formats.ShTest()\n" +
            recipe("config.environment"));
  EXPECT_THAT(sh(path + "mockdriver run --heap-leaks -- python3 " + lit + " ."),
              Gives(1, "[leak]"));
}

TEST_F(Recipes, TheJobOnGitHubWritesSarif) {
  sh("mkdir build; echo 'add_test(a cli_subject leak)' >build/CTestTestfile.cmake");
  const std::string job = recipe("upload-sarif");
  EXPECT_EQ(sh(std::string(report::first_line(job.substr(job.find("mockdriver run"))))).status, 1);
  EXPECT_THAT(read("findings.sarif"), HasSubstr("leak/lost"));
}

TEST_F(Recipes, ShardsMergeIntoOneVerdict) {
  write("my_test", "#!/bin/sh\nexec cli_subject use");
  EXPECT_THAT(sh("chmod +x my_test\n" + recipe("--shard")), Gives(0, "0 of 2 reports failed"));
}

TEST_F(Recipes, KnownLeaksAreSuppressedOnceAndForAll) {
  sh("mkdir build; echo 'add_test(a cli_subject leak lose)' >build/CTestTestfile.cmake");
  EXPECT_THAT(sh("set -e\n" + recipe("--write-suppressions")), Gives(0, "2 suppressed"));
}

}  // namespace
}  // namespace mockdriver
