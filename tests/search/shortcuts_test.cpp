// What makes explore fast must not change what it finds; and shards merge into one verdict.

#include "tests/cli/shell.h"

namespace mockdriver {
namespace {

class Shortcuts : public ShellTest {
 protected:
  Ran explore(const std::string& rest) {
    return sh("rm -f starts; mockdriver explore --report r.json --save s.toml " + rest);
  }
  int starts() { return std::stoi(sh("wc -l < starts").out); }
  int runs() { return std::stoi(json(".explore.runs")); }
};

TEST_F(Shortcuts, MostRunsAreCopiesOfOneStart) {
  const Ran forked = explore("--jobs 1 -- search_subject polls");
  EXPECT_THAT(forked, AllOf(Gives(0, "pass"), Not(Gives(0, "afresh"))));
  EXPECT_GT(runs(), 10);
  EXPECT_EQ(starts(), 4);

  EXPECT_EQ(explore("--jobs 1 --no-fork -- search_subject polls").err, forked.err);
  EXPECT_EQ(starts(), runs());
}

TEST_F(Shortcuts, AProgramThatCannotBeCopiedStartsAfreshWithANote) {
  for (const auto& [command, reason] : std::vector<std::pair<std::string, std::string>>{
           {"-- search_subject keeps-file", "has a file, pipe or socket open"},
           {"-- search_subject owns-folder", "does not run the same way when it is copied"},
           {"-- sh -c 'search_subject polls; true'", "is started by another process"},
           {"--checks uninitialized -- search_subject polls", "has its memory checked"}}) {
    EXPECT_THAT(explore("--jobs 1 " + command), Gives(0, "slower, because it " + reason));
    EXPECT_GE(starts(), runs()) << command;
  }
}

TEST_F(Shortcuts, AFailureOfACopyIsSavedAsItIsAfreshAndReplays) {
  ASSERT_EQ(explore("--no-fork --jobs 1 -- search_subject polls 5").status, 1);
  ASSERT_GT(runs(), 4);
  const std::string fresh = read("s.toml");
  for (const char* jobs : {"1", "3"}) {
    EXPECT_EQ(explore(std::string("--jobs ") + jobs + " -- search_subject polls 5").status, 1);
    EXPECT_EQ(read("s.toml"), fresh);
  }
  EXPECT_THAT(sh("mockdriver replay s.toml -- search_subject polls 5"), Gives(1, "occurred again"));
}

TEST_F(Shortcuts, OrdersThatTheHostCannotTellApartAreSkipped) {
  // A rule turns the shortcut off.
  write("u.toml", "format = 1\n[[rule]]\ncommand = \"fill\"\nnth = 1\ntakes = \"1us\"\n");
  EXPECT_THAT(explore("--runs 2000 --scenario u.toml -- search_subject waits"),
              Gives(0, "every order was covered"));
  const int all = runs();
  EXPECT_THAT(explore("--runs 2000 -- search_subject waits"), Gives(0, "every order was covered"));
  EXPECT_LT(2 * runs(), all);
}

TEST_F(Shortcuts, EveryOutcomeThatTheHostCanSeeIsStillReached) {
  for (const char* name : {"polls", "peeks"}) {
    for (int pattern = 0; pattern < 8; ++pattern) {
      const std::string subject = std::string(name) + " " + std::to_string(pattern);
      EXPECT_EQ(explore("--runs 2000 --shrink-runs 0 -- search_subject " + subject).status, 1)
          << subject;
    }
  }
}

class MergedReports : public ShellTest {
 protected:
  /// Leaves 1.json to 3.json.
  void run_shards(const std::string& search, const std::string& program) {
    sh("for i in 1 2 3; do mockdriver " + search +
       " --shard $i/3 --save $i.toml --report $i.json -- " + program + "; done");
  }
};

TEST_F(MergedReports, PassOnlyIfEveryShardIsThere) {
  run_shards("explore", "search_subject polls");
  EXPECT_THAT(sh("mockdriver report ?.json --report r.json"), Gives(0, "0 of 3 reports failed"));
  EXPECT_EQ(json("[.verdict, .runs == ([.parts[].explore.runs] | add)]"), R"(["pass",true])");

  EXPECT_THAT(sh("mockdriver report 1.json 3.json --report r.json"),
              Gives(125, "shard 2/3 of the exploration of search_subject polls is missing"));
  EXPECT_EQ(json(".verdict"), "fail");
  EXPECT_THAT(sh("mockdriver report 1.json 1.json 3.json"), Gives(125, "shard 2/3"));
}

TEST_F(MergedReports, FailWithTheFindingOnceAndHowToRepeatIt) {
  run_shards("explore", "planted ze_missing_wait bug");
  EXPECT_THAT(sh("mockdriver report ?.json --report r.json --junit j.xml --error-exitcode 7"),
              AllOf(Gives(7, "(shard 1/3) failed"), Gives(7, "to repeat: mockdriver replay")));
  EXPECT_EQ(json("[.verdict, [.findings[].kind]]"), R"(["fail",["race"]])");
  EXPECT_THAT(read("j.xml"), HasSubstr("<failure"));

  run_shards("sweep", "planted ze_pool_leaks_on_error bug");
  EXPECT_THAT(sh("mockdriver report [123].json"), Gives(1, "[leaked]"));
}

TEST_F(MergedReports, RefuseWhatIsNoReportAndNameIt) {
  ASSERT_EQ(sh("mockdriver run --report good.json -- search_subject waits").status, 0);
  for (const std::string& text : {std::string(), std::string("[]"), std::string(R"({"format": 2})"),
                                  std::string(R"({"format": 1})"), std::string(100000, '[')}) {
    write("bad.json", text);
    EXPECT_THAT(sh("mockdriver report good.json bad.json"),
                Gives(125, "bad.json is not a report that can be merged"));
  }
  EXPECT_THAT(sh("mockdriver report good.json none.json"), Gives(125, "none.json"));
  EXPECT_THAT(sh("mockdriver report good.json --known warn"), Gives(125, "give it to each run"));
}

}  // namespace
}  // namespace mockdriver
