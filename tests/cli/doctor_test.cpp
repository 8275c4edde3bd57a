// `doctor`, and the part of --adapter that needs no SYCL.

#include "tests/cli/shell.h"

namespace mockdriver {
namespace {

using Doctor = ShellTest;
using AdapterOption = ShellTest;

TEST_F(Doctor, TriesEachPart) {
  const Ran ran = sh("mockdriver doctor cli_subject");
  EXPECT_EQ(ran.status, 0);
  EXPECT_THAT(ran.out,
              AllOf(ContainsRegex("ok +Level Zero +/.*libze_loader.* reaches .*A770"),
                    ContainsRegex("ok +OpenCL +/.*libOpenCL.* reaches .*A770"),
                    ContainsRegex("ok +OpenCL C"), ContainsRegex("ok +--heap-leaks"),
                    ContainsRegex("ok +--threads turns"), Not(HasSubstr("links no loader"))));
}

TEST_F(Doctor, SaysHowToGetWhatIsMissing) {
  const Ran ran = sh("MOCKDRIVER_CLANG=/none MOCKDRIVER_LSAN_LIBRARY=/none mockdriver doctor");
  EXPECT_EQ(ran.status, 0);
  EXPECT_THAT(ran.out, AllOf(ContainsRegex("missing OpenCL C .*llvm-spirv"),
                             ContainsRegex("missing --heap-leaks"), HasSubstr("liblsan0")));
}

TEST_F(Doctor, FindsALoaderThatIgnoresTheDriver) {
  write("loader.c", "int zeInit(int flags) { return 0x78000001; }");
  write("main.c", "int zeInit(int); int main() { return zeInit(0) == 0; }");
  sh("cc -shared -fPIC loader.c -o libze_loader.so.1 && cc main.c -o own -L. -l:libze_loader.so.1 "
     "-Wl,-rpath,'$ORIGIN'");
  const std::string plain = "unset LD_LIBRARY_PATH; ";
  EXPECT_THAT(sh(plain + "mockdriver run ./own").err, HasSubstr("mockdriver doctor ./own"));
  const Ran ran = sh(plain + "mockdriver doctor ./own");
  EXPECT_EQ(ran.status, 1);
  EXPECT_THAT(ran.out, ContainsRegex("missing Level Zero .* does not load the mock"));
}

TEST_F(Doctor, NamesALibraryThatIsNotFound) {
  sh("echo 'int main() {}' >main.c; cc -shared -fPIC main.c -o libgone.so\n"
     "cc main.c -o own -L. -Wl,--no-as-needed -lgone");
  const Ran ran = sh("mockdriver doctor ./own");
  EXPECT_EQ(ran.status, 1);
  EXPECT_THAT(ran.out, AllOf(HasSubstr("libgone.so is not found"), HasSubstr("links no loader")));
  EXPECT_THAT(sh("mockdriver doctor ./none"), Gives(125, "./none is not found"));
}

TEST_F(Doctor, ARunThatReachedTheDriverDoesNotPointToIt) {
  EXPECT_THAT(sh("mockdriver run cli_subject leak").err, Not(HasSubstr("doctor")));
}

constexpr const char* kShowAdapter =
    " -- sh -c 'echo $ONEAPI_DEVICE_SELECTOR $SYCL_UR_USE_LEVEL_ZERO_V2; cli_subject use'";

TEST_F(AdapterOption, OverridesTheVariables) {
  EXPECT_EQ(
      sh(std::string("ONEAPI_DEVICE_SELECTOR=cuda:0 mockdriver run --adapter v2") + kShowAdapter)
          .out,
      "level_zero:* 1\n");
  EXPECT_THAT(sh("mockdriver env --adapter opencl").out,
              HasSubstr("ONEAPI_DEVICE_SELECTOR='opencl:*'"));
  EXPECT_THAT(sh("mockdriver run --adapter v3 true"), Gives(125, "unknown adapter 'v3'"));
  EXPECT_THAT(sh("mockdriver env --adapter all"), Gives(125, "only one"));
  EXPECT_THAT(sh("MOCKDRIVER_SYCL_ROOT=/none mockdriver run --adapter v1 true"),
              Gives(125, "has no folder lib"));
}

TEST_F(AdapterOption, AllRunsEach) {
  const Ran ran = sh(std::string("mockdriver run --adapter all") + kShowAdapter);
  EXPECT_THAT(ran, Gives(0, "0 of 3"));
  EXPECT_EQ(ran.out, "level_zero:* 0\nlevel_zero:* 1\nopencl:* 0\n");
  EXPECT_EQ(sh(std::string("MOCKDRIVER_ADAPTER=all mockdriver run --quiet") + kShowAdapter).err,
            "");
}

TEST_F(AdapterOption, AllGivesOneTableAndOneOfEachReport) {
  write("test",
        "case $ONEAPI_DEVICE_SELECTOR$SYCL_UR_USE_LEVEL_ZERO_V2 in\n"
        "  level*0) exec cli_subject use;; level*1) exec cli_subject leak;; *) exec cli_subject "
        "abort;;\nesac");
  const Ran ran =
      sh("mockdriver run --adapter all --report r.json --junit r.xml --sarif r.sarif --html r.html "
         "sh test");
  EXPECT_THAT(ran, Gives(1, "to repeat this run: mockdriver run --adapter v2 -- sh test"));
  EXPECT_THAT(
      ran.err,
      ContainsRegex(
          "v1 +pass +0 +0\nv2 +fail +1 +0 +leak/lost\nopencl +fail +1 +0 +crash/fatal-signal\n"));
  EXPECT_EQ(json("[.verdict, (.parts[] | .file, .verdict)]"),
            R"(["fail","v1","pass","v2","fail","opencl","fail"])");
  EXPECT_THAT(read("r.xml"), HasSubstr(R"(tests="3" failures="2")"));
  EXPECT_EQ(sh("jq -cj '[.runs[].results | length]' r.sarif; echo '' *.html").out,
            "[0,1,1] r.opencl.html r.v1.html r.v2.html\n");
}

TEST_F(AdapterOption, AllStopsAtABadOption) {
  const Ran ran = sh("mockdriver run --adapter all --timing never true");
  EXPECT_THAT(ran, Gives(125, "unknown timing"));
  EXPECT_THAT(ran.err, Not(HasSubstr("adapter v2")));
}

TEST_F(AdapterOption, AReplayFileRemembersIt) {
  const std::string program = " -- sh -c 'echo $ONEAPI_DEVICE_SELECTOR; cli_subject leak'";
  sh("mockdriver explore --adapter opencl --save bug.toml" + program);
  EXPECT_EQ(sh("mockdriver replay bug.toml" + program).out, "opencl:*\n");
  EXPECT_EQ(sh("mockdriver replay bug.toml --adapter v1" + program).out, "level_zero:*\n");
}

}  // namespace
}  // namespace mockdriver
