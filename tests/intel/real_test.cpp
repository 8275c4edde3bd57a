// --real in front of Intel's driver, and the programs that Intel's compiler makes.

#include "tests/intel/intel_test.h"

namespace mockdriver::intel_test {
namespace {

class OnIntel : public IntelTest {
 protected:
  /// The command asks a helper beside its library for the devices, and that needs Intel's C
  /// library.
  void SetUp() override {
    IntelTest::SetUp();
    write("probe",
          "#!/bin/sh\nexec $SOURCE/scripts/with-intel-libc $BUILD/lib/mockdriver-probe \"$@\"\n");
    ASSERT_THAT(sh("mkdir bin lib && cp $BUILD/bin/mockdriver bin && cp "
                   "$BUILD/lib/libmockdriver*.so lib && "
                   "install probe lib/mockdriver-probe"),
                Gives(0, ""));
  }

  Ran forwarded(const std::string& profile, const std::string& command,
                const std::string& variables = "", const std::string& real = "--real") {
    return on_intel(profile,
                    "env bin/mockdriver run " + real +
                        " --report r.json -- $SOURCE/scripts/with-intel-libc " + command,
                    variables);
  }
  std::string rules() { return json("[.findings[].rule]"); }
};

TEST_F(OnIntel, FindsTheSameDriversAndDevices) {
  for (const std::string name : {"only-npu", "sysman", "late-mask", "default-objects"}) {
    const Ran direct = on_intel("max-1550", "intel_programs " + name);
    ASSERT_THAT(direct, Gives(0, ""));
    for (const char* real : {"--real", "--real=Intel"}) {
      EXPECT_EQ(forwarded("max-1550", "intel_programs " + name, "", real).out, direct.out)
          << name << real;
      EXPECT_EQ(rules(), "[]") << name;
    }
  }
}

TEST_F(OnIntel, PassesCorrectProgramsAndCatchesTheirTwins) {
  const std::pair<std::string, std::string> programs[] = {
      {"device-wait", "destroy_in_flight"},
      {"early-destroy", "destroy_in_flight"},
      {"capture", "destroy_in_flight"},
      {"launch-with-arguments", "destroy_in_flight"},
      {"lists-with-parameters", "destroy_in_flight"},
      {"blocking-free", "destroy_in_flight"},
      {"two-writers", "race"},
      {"link-and-physical-memory", ""}};
  for (const auto& [name, kind] : programs) {
    const std::string command = "intel_programs " + name;
    for (const char* profile : {"arc-a770", "arc-b580"}) {
      const Ran direct = on_intel(profile, command);
      EXPECT_THAT(direct.out, AllOf(HasSubstr("SUCCESS"), Not(HasSubstr("ERROR")))) << name;
      const Ran ran = forwarded(profile, command);
      EXPECT_EQ(ran.out, direct.out) << name;
      EXPECT_EQ(rules(), "[]") << name << ran.err;
    }
    if (kind.empty()) continue;
    const Ran ran = forwarded("arc-b580", command + " wrong");
    EXPECT_EQ(json("[.findings[].kind] | join(\" \")"), kind) << name << ran.err;
  }
}

TEST_F(OnIntel, PassesOnAFunctionThatItDoesNotKnowAndNamesIt) {
  const Ran ran = forwarded("arc-a770", "intel_programs vendor-function");
  EXPECT_THAT(ran, Gives(0, "zexKernelGetArgumentSize was passed on unchecked"));
  EXPECT_THAT(ran.out, ::testing::StartsWith("ZE_RESULT_SUCCESS 4 "));
}

const std::array kAdapters = {
    std::string("ONEAPI_DEVICE_SELECTOR=level_zero:gpu SYCL_UR_USE_LEVEL_ZERO_V2=0 "),
    std::string("ONEAPI_DEVICE_SELECTOR=level_zero:gpu SYCL_UR_USE_LEVEL_ZERO_V2=1 "),
    std::string("ONEAPI_DEVICE_SELECTOR=opencl:gpu ")};

TEST_F(OnIntel, RunsSyclOnBothLevelZeroAdapters) {
  for (const std::string& adapter : {kAdapters[0], kAdapters[1]}) {
    const std::string variables = kWithSycl + adapter +
                                  "ZE_ENABLE_LOADER_DRIVER_DDI_PATH=0 "
                                  "MOCKDRIVER_INTEL_LEVEL_ZERO=$BUILD/lib/libintel_resident.so ";
    for (const char* profile : {"arc-a770", "arc-b580"}) {
      const Ran direct = on_intel(profile, "intel_sycl_program", variables);
      ASSERT_THAT(direct, Gives(0, "")) << adapter;
      const Ran ran = forwarded(profile, "intel_sycl_program", variables);
      EXPECT_EQ(ran.out, direct.out);
      EXPECT_EQ(rules(), "[]") << adapter << ran.err;
      EXPECT_THAT(json(".calls | keys"), HasSubstr("zeCommandListAppendLaunchKernel"));
    }
  }
}

using CompiledAhead = IntelTest;

TEST_F(CompiledAhead, SyclRunsOnEveryAdapter) {
  for (const std::string& adapter : kAdapters) {
    for (const char* profile : {"arc-a770", "arc-b580"}) {
      const Ran ran = on_mock(profile, "intel_sycl_program", kWithSycl + adapter);
      EXPECT_THAT(ran, Gives(0, "no findings")) << adapter << profile;
      EXPECT_EQ(ran.out, "4096\n") << adapter << profile;
    }
  }
}

TEST_F(CompiledAhead, SaysHowToRebuildABinaryWithNoSpirv) {
  EXPECT_THAT(on_mock("arc-a770", "intel_ask questions '*binary with no SPIR-V'"),
              Gives(0, "-exclude_ir"));
}

}  // namespace
}  // namespace mockdriver::intel_test
