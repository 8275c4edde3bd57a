// Memory and events that two processes share.

#include "tests/cli/shell.h"

namespace mockdriver {
namespace {

using TwoProcesses = ShellTest;

TEST_F(TwoProcesses, ExchangeDataThroughMemoryAndEvents) {
  for (const std::string flags :
       {"--timing instant", "--timing timed", "--timing lazy", "--timing random --seed 5",
        "--threads turns", "--checks all", "--device arc-b580-strict"}) {
    const Ran ran = sh("mockdriver run " + flags + " -- ipc_subject exchange");
    EXPECT_THAT(ran, AllOf(Gives(0, "no findings"), Gives(0, "2 processes"))) << flags;
    EXPECT_EQ(ran.out, "21\n") << flags;
  }
}

TEST_F(TwoProcesses, ExchangeDataThroughMemoryThatSharesItsPage) {
  const Ran ran = sh("mockdriver run -- ipc_subject exchange-packed");
  EXPECT_THAT(ran, Gives(0, "no findings"));
  EXPECT_EQ(ran.out, "21\n");
}

TEST_F(TwoProcesses, MustNotUseWhatItsOwnerHasFreed) {
  const Ran ran = sh("mockdriver run --report r.json -- ipc_subject frees-before-open");
  EXPECT_THAT(ran, Gives(1, "freed by its owner"));
  EXPECT_EQ(ran.out, "refused\n");
  EXPECT_EQ(json("[.findings[].kind] | unique"), R"(["use_after_destroy"])");
  EXPECT_THAT(sh("mockdriver run --report r.json -- ipc_subject frees-before-use"),
              Gives(1, "freed by its owner"));
  EXPECT_EQ(json("[.findings[].kind] | unique"), R"(["use_after_destroy"])");
}

}  // namespace
}  // namespace mockdriver
