// The planted bugs in SYCL, and their corrected twins, on each of Intel's adapters.

#include <gmock/gmock.h>

#include <cstring>

#include "tests/sycl/adapter.h"

namespace mockdriver::programs {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

struct SyclBug {
  const char* name;
  const char* rule;
  bool needs_checks = true;
};

constexpr auto kSyclBugs = std::to_array<SyclBug>({
    {"overruns_by_one", "out_of_bounds/kernel", false},
    {"overruns_into_neighbour", "out_of_bounds/kernel", false},
    {"copies_too_much", "out_of_bounds/command", false},
    {"uses_after_free", "use_after_destroy/by-command", false},
    {"frees_twice", "use_after_destroy/twice", false},
    {"frees_twice/large", "use_after_destroy/twice", false},
    {"frees_in_flight/large", "destroy_in_flight/too-early", false},
    {"frees_in_flight", "destroy_in_flight/too-early", false},
    {"leaks_allocations", "leak/lost", false},
    {"leaks_only_allocation", "leak/lost", false},
    {"leaks_only_allocation/large", "leak/lost", false},
    {"splits_group", "divergent_barrier/not-reached", false},
    {"reads_shared_before_wait", "host_access/early-load"},
    {"reads_through_table_before_wait", "host_access/early-load"},
    {"reads_device_pointer", "host_access/device-memory"},
    {"copies_from_temporary", "host_access/early-free"},
    {"keeps_every_message", "heap_growth/steady"},
    {"increments_fresh_memory", "uninitialized/result"},
    {"sets_half_on_host", "uninitialized/result"},
    {"misses_barrier", "kernel_race/read-write"},
    {"narrows_atomic", "kernel_race/atomic-scope"},
});

class PlantedSyclBug : public ::testing::TestWithParam<Adapter> {};
INSTANTIATE_TEST_SUITE_P(Intel, PlantedSyclBug, ::testing::Values(v1(), v2(), opencl()),
                         ::testing::PrintToStringParamName());

TEST_P(PlantedSyclBug, IsNamedWithTheUsersStackAndItsTwinIsNot) {
  for (const SyclBug& bug : kSyclBugs) {
    const std::string function(bug.name, std::strcspn(bug.name, "/"));
    for (const char* timing : {"instant", "lazy"}) {
      SCOPED_TRACE(std::string(bug.name) + ' ' + timing);
      const Words all = {"--timing", timing, "--checks", "all"};
      const Result twin = GetParam().run(all, {"planted_sycl", bug.name, "fixed"});
      EXPECT_EQ(twin.exit, 0) << twin.err;
      EXPECT_THAT(twin.findings, IsEmpty());
      // That adapter's free waits for the work.
      if (GetParam().name == "opencl" && function == "frees_in_flight") continue;
      const Result result = GetParam().run(bug.needs_checks ? all : Words{"--timing", timing},
                                           {"planted_sycl", bug.name, "bug"});
      EXPECT_THAT(result.findings, ElementsAre(AllOf(Field(&Found::rule, bug.rule),
                                                     Field(&Found::frames, HasSubstr(function)))))
          << result.err;
    }
  }
}

TEST_P(PlantedSyclBug, InsideAKernelIsNamedByTheUsersLine) {
  for (const char* name :
       {"misses_barrier", "narrows_atomic", "splits_group", "increments_fresh_memory"}) {
    EXPECT_THAT(GetParam().run({"--checks", "all"}, {"planted_sycl", name, "bug"}).findings,
                ElementsAre(Field(&Found::message, HasSubstr("planted/sycl.cpp:"))));
  }
}

}  // namespace
}  // namespace mockdriver::programs
