// DPC++'s kernels through Intel's runtime and each of its adapters.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>

#include "mockdriver/os/tool.h"
#include "tests/paths.h"

namespace mockdriver::kernel {
namespace {

using testing::HasSubstr;

struct Adapter {
  const char* name;
  const char* backend;
  const char* second_generation;
};

/// A newer Level Zero loader may come first.
std::string library_path() {
  const char* const inherited = std::getenv("LD_LIBRARY_PATH");
  return "LD_LIBRARY_PATH=" + (inherited != nullptr ? std::string(inherited) + ":" : "") +
         MOCKDRIVER_SYCL_ROOT "/lib";
}

class SyclKernelsTest : public testing::TestWithParam<Adapter> {
 protected:
  static os::ToolResult run(const std::string& program, const std::string& mode = "",
                            const std::string& expected = "",
                            const std::string& checks = "divergent_barrier",
                            const std::string& device = "arc-a770") {
    const std::string bin = MOCKDRIVER_BINARY_DIR "/bin/";
    std::vector<std::string> command = {
        "env",
        std::string("ONEAPI_DEVICE_SELECTOR=") + GetParam().backend,
        std::string("SYCL_UR_USE_LEVEL_ZERO_V2=") + GetParam().second_generation,
        library_path(),
        bin + "mockdriver",
        "run",
        "--checks",
        checks,
        "--device",
        device,
        "--timeout",
        "120"};
    if (!expected.empty()) command.insert(command.end(), {"--expect", expected});
    command.insert(command.end(), {"--", bin + program, mode});
    return os::run_tool(command);
  }

  static bool is_opencl() { return std::string_view(GetParam().name) == "OpenCL"; }

  static void expect_all_cases_pass(const std::string& program) {
    for (const char* checks : {"divergent_barrier", "all"}) {
      const os::ToolResult result = run(program, "", "", checks);
      EXPECT_TRUE(result.succeeded) << result.output;
      int passed = 0;
      for (std::size_t at = 0; (at = result.output.find("ok ", at)) != std::string::npos; ++at)
        ++passed;
      EXPECT_GE(passed, 44) << result.output;
    }
  }
};

INSTANTIATE_TEST_SUITE_P(Kernel, SyclKernelsTest,
                         testing::Values(Adapter{"LevelZeroV1", "level_zero:gpu", "0"},
                                         Adapter{"LevelZeroV2", "level_zero:gpu", "1"},
                                         Adapter{"OpenCL", "opencl:gpu", "0"}),
                         [](const auto& each) { return each.param.name; });

TEST_P(SyclKernelsTest, OptimisedKernelsGiveTheHostsResults) {
  expect_all_cases_pass("sycl_kernels");
}

TEST_P(SyclKernelsTest, UnoptimisedKernelsGiveTheHostsResults) {
  expect_all_cases_pass("sycl_kernels_O0");
}

TEST_P(SyclKernelsTest, AnOverrunIsAFindingAndTheProgramLives) {
  for (const char* program : {"sycl_kernels", "sycl_kernels_O0"}) {
    const os::ToolResult result = run(program, "overrun", "out_of_bounds");
    EXPECT_TRUE(result.succeeded) << result.output;
    EXPECT_THAT(result.output,
                testing::AllOf(HasSubstr("Overrun"), HasSubstr("work-item (383, 0, 0)"),
                               HasSubstr("offset 1536 of argument 0")));
  }
}

TEST_P(SyclKernelsTest, WhatTheDeviceAdvertisesRunsUnderEveryCheck) {
  const auto expect_right = [](const char* program, const std::string& mode) {
    const bool needs_newer = mode == "bfloat16-matrix";
    EXPECT_THAT(
        run(program, mode, "", "all", needs_newer ? "arc-b580-strict" : "arc-a770-strict").output,
        testing::AllOf(HasSubstr("right\n"), HasSubstr("no findings")))
        << mode;
  };
  for (const char* mode : {"virtual-functions", "joint-matrix", "bfloat16-matrix"})
    expect_right("sycl_features", mode);
  // The OpenCL adapter has no cooperative launch.
  if (!is_opencl()) expect_right("sycl_features", "root-barrier");
  for (const std::string mode :
       {"regions", "math", "memory", "newer-memory", "atomics", "local-accessor", "buffer", "dpas",
        "bits", "block-2d", "channels", "media-block", "named-barrier", "private-global",
        "short-atomics"}) {
    expect_right("sycl_esimd", "esimd-" + mode);
  }
  expect_right("sycl_esimd", "invoke-simd");
}

TEST_P(SyclKernelsTest, MistakesWithThoseFeaturesAreFindings) {
  const auto output_of = [](const char* program, const char* mode) {
    return run(program, mode, "", "all").output;
  };
  EXPECT_THAT(output_of("sycl_features", "virtual-functions-stray"),
              HasSubstr("names no function of that type"));
  EXPECT_THAT(output_of("sycl_esimd", "esimd-memory-race"), HasSubstr("[kernel_race]"));
  EXPECT_THAT(output_of("sycl_esimd", "esimd-named-barrier-race"), HasSubstr("[kernel_race]"));
  EXPECT_THAT(output_of("sycl_esimd", "esimd-memory-overrun"),
              HasSubstr("which has 96 bytes [out_of_bounds]"));
  if (is_opencl()) {
    EXPECT_THAT(output_of("sycl_features", "root-barrier"),
                HasSubstr("the launch is not cooperative"));
  }
}

TEST_P(SyclKernelsTest, InlineAssemblyIsRefusedByName) {
  EXPECT_THAT(run("sycl_features", "assembly").output,
              HasSubstr("does not support inline assembly"));
}

TEST_P(SyclKernelsTest, AHierarchicalKernelMayReadItsLeadersPrivateMemory) {
  EXPECT_THAT(run("sycl_features", "logical-range").output,
              testing::AllOf(HasSubstr("right\n"), HasSubstr("no findings")));
}

TEST_P(SyclKernelsTest, KernelsPrintAndAssert) {
  EXPECT_THAT(run("sycl_kernels", "printf").output, HasSubstr("item 0 of two\nitem 1 of two\n"));
  const os::ToolResult failed = run("sycl_kernels", "assert");
  EXPECT_FALSE(failed.succeeded);
  EXPECT_THAT(failed.output, HasSubstr("work-item (200, 0, 0): assertion `i != 200` failed"));
}

}  // namespace
}  // namespace mockdriver::kernel
