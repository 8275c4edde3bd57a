// SYCL's extensions, on each of Intel's adapters that has them.

#include <gmock/gmock.h>

#include "tests/sycl/adapter.h"

namespace mockdriver::programs {
namespace {

void expect_right(const Adapter& adapter, const Words& modes) {
  for (const std::string& mode : modes) {
    for (const char* timing : {"instant", "lazy"}) {
      const Result result = adapter.run({"--known", "warn", "--checks", "all", "--timing", timing},
                                        {"sycl_extensions", mode});
      EXPECT_EQ(result.out, "right\n") << mode << ' ' << timing;
      EXPECT_EQ(result.exit, 0) << mode << ' ' << timing << '\n' << result.err;
    }
  }
}

TEST(SyclExtensions, RunOnEveryAdapter) {
  for (const Adapter& adapter : {v1(), v2(), opencl()}) {
    expect_right(adapter, {"enqueue-functions", "device-global", "specialize-and-link", "sampler",
                           "host-accessors"});
  }
}

TEST(SyclExtensions, SourceIsCompiledAtRunTime) {
  const Result result = v2().run({}, {"sycl_extensions", "source"});
  EXPECT_EQ(result.exit, 0) << result.err;
  EXPECT_EQ(result.out, "right\n");
}

class LevelZeroExtensions : public ::testing::TestWithParam<Adapter> {};
INSTANTIATE_TEST_SUITE_P(Intel, LevelZeroExtensions, ::testing::Values(v1(), v2()),
                         ::testing::PrintToStringParamName());

TEST_P(LevelZeroExtensions, Run) {
  expect_right(GetParam(), {"bindless", "pitched-image", "semaphore", "virtual-memory",
                            "async-allocation", "failed-build"});
}

TEST_P(LevelZeroExtensions, AGraphCanBeUpdated) {
  // Under `lazy`, v1 gets any second run of a graph wrong.
  const Result result =
      GetParam().run({"--timing", "instant"}, {"sycl_extensions", "graph-update"});
  EXPECT_EQ(result.exit, 0) << result.err;
  EXPECT_THAT(result.err, ::testing::HasSubstr("not on the real device"));
}

TEST_P(LevelZeroExtensions, ABindlessImageMustOutliveItsKernels) {
  const auto run = [](const char* timing, const char* mode) {
    return GetParam().run({"--timing", timing}, {"sycl_extensions", mode});
  };
  const auto names_no_image = ::testing::HasSubstr("a bindless image that does not exist");
  EXPECT_THAT(run("instant", "bindless-stale").err, names_no_image);
  EXPECT_THAT(run("lazy", "bindless-early-destroy").err, names_no_image);
  const Result unseen = run("instant", "bindless-early-destroy");
  EXPECT_EQ(unseen.out, "right\n");
  EXPECT_THAT(unseen.errors(), ::testing::ElementsAre("destroy_in_flight ze_image"));
}

}  // namespace
}  // namespace mockdriver::programs
