#include "tests/cli/shell.h"

namespace mockdriver {
namespace {

using Sarif = ShellTest;

TEST_F(Sarif, AFindingHasItsRuleItsLineAndTheOtherParty) {
  EXPECT_EQ(
      sh("out=$PWD/r.json; cd \"$SOURCE\"; mockdriver run --sarif $out missing_barrier").status, 1);
  EXPECT_EQ(json("[.version, (.runs[0].results[] | .ruleId, .level, (.stacks | length))]"),
            R"(["2.1.0","race/copy-after-fill","error",2])");
  EXPECT_EQ(json(".runs[0].results[0].locations[0].physicalLocation.artifactLocation"),
            R"({"uri":"fixtures/demo/missing_barrier.cpp","uriBaseId":"SRCROOT"})");
  const auto line_at = [&](const std::string& location) {
    return sh("sed -n " +
              json(".runs[0].results[0]." + location + ".physicalLocation.region.startLine") +
              "p \"$SOURCE/fixtures/demo/missing_barrier.cpp\"")
        .out;
  };
  EXPECT_THAT(line_at("locations[0]"), HasSubstr("MemoryCopy"));
  EXPECT_THAT(line_at("relatedLocations[1]"), HasSubstr("MemoryFill"));
  EXPECT_THAT(json(".runs[0].tool.driver.rules[0].help.text"), HasSubstr("Usual fix"));
}

TEST_F(Sarif, ACleanRunHasNoResults) {
  EXPECT_EQ(sh("mockdriver run --sarif r.json missing_barrier --fixed").status, 0);
  EXPECT_EQ(json(".runs[0] | [.results, .invocations[0].exitCode]"), "[[],0]");
}

TEST_F(Sarif, FilesAreNamedFromTheTopOfTheRepository) {
  sh("mkdir .git build; echo \"[[rule]]\ncall = 'clFinish'\nfail = 'CL_OUT_OF_RESOURCES'\" "
     ">'build/my #1.toml'\n"
     "cd build; mockdriver run --sarif ../r.json --scenario my*.toml cli_subject leak");
  EXPECT_EQ(json("[.runs[0].results[].locations[0].physicalLocation.artifactLocation.uri | "
                 "select(endswith(\"toml\"))]"),
            R"(["build/my%20%231.toml"])");
  EXPECT_THAT(json(".runs[0].results[0].locations"),
              ContainsRegex("file:///.*/tests/cli/subject.cpp"));
}

TEST_F(Sarif, AnExpectedFindingIsSuppressedAndKeepsItsId) {
  sh("mockdriver run --expect leak --sarif r.json --report own.json cli_subject leak");
  EXPECT_EQ(json(".runs[0].results[0] | [.level, .suppressions[0].kind]"),
            R"(["note","external"])");
  EXPECT_EQ(json(".runs[0].results[0].partialFingerprints[]"),
            sh("jq -j .findings[0].id own.json").out);
}

TEST_F(Sarif, UsersTextMakesNoLinkOrPlaceholder) {
  sh("mockdriver run --sarif r.json cli_subject leak '[a](b){0}' $'\\xff'");
  EXPECT_THAT(json(".runs[0].results[0].message.text"), HasSubstr(R"(\[a\](b){{0}})"));
}

TEST_F(Sarif, AFailureWithNoFindingIsANotification) {
  sh("mockdriver explore --sarif r.json -- sh -c 'cli_subject use; exit 3'");
  EXPECT_THAT(json(".runs[0].invocations[0].toolExecutionNotifications[0]"),
              AllOf(HasSubstr("error"), HasSubstr("status 3")));
}

}  // namespace
}  // namespace mockdriver
