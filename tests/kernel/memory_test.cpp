// Bounds checks, and the ranges that a launch reports.

#include "tests/kernel/support.h"

namespace mockdriver::kernel {
namespace {

using core::Access;
using core::AccessMode;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

/// Each test runs on optimised code, and on code that keeps its pointers in memory.
class BoundsTest : public KernelTest, public testing::WithParamInterface<const char*> {
 protected:
  static std::shared_ptr<const Program> program(const std::string& source) {
    return build(source, std::string("-cl-std=CL2.0 ") + GetParam());
  }
  static Access access(const Pointer& base, std::size_t begin, std::size_t end, AccessMode mode) {
    return {{base.address + begin, base.address + end}, mode};
  }

  static constexpr const char* kShifted =
      "kernel void k(int by, global int* data) { data[(int)get_global_id(0) + by] = 1; }";
};

INSTANTIATE_TEST_SUITE_P(Kernel, BoundsTest, testing::Values("", "-cl-opt-disable"));

TEST_P(BoundsTest, NamesKernelWorkItemArgumentAndOffset) {
  std::vector<int> data(1000);
  EXPECT_FALSE(launch(program(kShifted), 1000, 50, {bytes_of(0), share(data)}).fault);
  const Fault fault = launch(program(kShifted), 1000, 50, {bytes_of(3), share(data)}).fault.value();
  EXPECT_EQ(fault.kind, FaultKind::kOutOfBounds);
  EXPECT_EQ(fault.message,
            "write of 4 bytes at offset 4000 of argument 1 "
            "('data'), which has 4000 bytes");
  EXPECT_EQ(fault.work_item, (Size3{997, 0, 0}));
  EXPECT_EQ(fault.argument, 1);
  EXPECT_EQ(launch(program(kShifted), 8, 8, {bytes_of(-2), share(data)}).fault.value().offset, -8);
}

TEST_P(BoundsTest, CatchesAnOverrunThatLandsInAnotherAllocation) {
  std::vector<int> both(64);
  allocations_ = {core::Range::of(both.data(), 128), core::Range::of(&both[32], 128)};
  EXPECT_TRUE(
      launch(program(kShifted), 4, 4, {bytes_of(40), Pointer{allocations_[0].begin}}).fault);
  EXPECT_THAT(both, Each(0));
}

TEST_P(BoundsTest, ABadReadGivesZeroAndTheLaunchGoesOn) {
  std::vector<int> in = {5, 6};
  std::vector<int> out(4);
  const auto copy = program(
      "kernel void k(global int* in, global int* out) { out[get_global_id(0)] = "
      "in[get_global_id(0)] + 1; }");
  EXPECT_EQ(launch(copy, 5, 5, {share(in), share(out)}).fault.value().work_item[0], 2);
  EXPECT_THAT(out, ElementsAre(6, 7, 1, 1));
}

TEST_P(BoundsTest, TheBytesInsideOfAVectorAreReal) {
  std::vector<int> in = {1, 2, 3, 4, 5, 6};
  std::vector<int> out(7, -1);
  const auto copy = program(R"(kernel void k(global int* in, global int* out) {
    vstore4(vload4(get_global_id(0), in), get_global_id(0), out);
  })");
  EXPECT_TRUE(launch(copy, 2, 2, {share(in), share(out)}).fault);
  EXPECT_THAT(out, ElementsAre(1, 2, 3, 4, 5, 6, 0));
}

TEST_P(BoundsTest, ALaunchGoesOnAfterAnyNumberOfWorkItemsThatMiss) {
  std::vector<int> data(4);
  const auto backwards = program(R"(typedef struct { int v[4]; } S;
    kernel void k(global S* p) { S s = {{1, 2, 3, 4}}; p[get_global_size(0) - 1 - get_global_id(0)] = s; })");
  EXPECT_TRUE(launch(backwards, 1 << 18, 64, {share(data)}).fault);
  EXPECT_THAT(data, ElementsAre(1, 2, 3, 4));
}

TEST_P(BoundsTest, ALoopThatRunsAwayIsStopped) {
  std::vector<int> data(4);
  const Outcome outcome =
      launch(program("kernel void k(volatile global int* p) { while (*p == 0) ++p; }"), 1, 1,
             {share(data)});
  EXPECT_EQ(outcome.fault.value().offset, 16);
  EXPECT_LT(outcome.work, 10'000'000);
}

TEST_P(BoundsTest, APointerToTheEndReachesBack) {
  std::vector<int> both(64);
  allocations_ = {core::Range::of(both.data(), 128)};
  const Pointer end{allocations_[0].end};
  EXPECT_FALSE(launch(program(kShifted), 4, 4, {bytes_of(-4), end}).fault);
  allocations_.push_back(core::Range::of(&both[32], 128));
  EXPECT_FALSE(launch(program(kShifted), 4, 4, {bytes_of(-4), end}).fault);
}

TEST_P(BoundsTest, ASubBufferIsBoundedByItself) {
  std::vector<int> data(64);
  const core::Address middle = share(data).address + 64;
  const Pointer part{middle, core::Range{middle, middle + 32}};
  EXPECT_FALSE(launch(program(kShifted), 8, 8, {bytes_of(0), part}).fault);
  EXPECT_TRUE(launch(program(kShifted), 8, 8, {bytes_of(1), part}).fault);
  EXPECT_TRUE(launch(program(kShifted), 8, 8, {bytes_of(-1), part}).fault);
}

TEST_P(BoundsTest, RefusesNullAndHostPointers) {
  int on_stack = 0;
  EXPECT_THAT(launch(program(kShifted), 1, 1, {bytes_of(0), Pointer{}}).fault.value().message,
              HasSubstr("argument 1 ('data'), which is null"));
  EXPECT_THAT(
      launch(program(kShifted), 1, 1, {bytes_of(0), bytes_of(&on_stack)}).fault.value().message,
      HasSubstr("which is in no allocation"));
  EXPECT_EQ(on_stack, 0);
}

TEST_P(BoundsTest, FollowsPointersInsideBuffers) {
  const auto nested = program(R"(
    typedef struct { long index; global int* data; } View;
    kernel void k(global View* view) { view->data[view->index++] = 5; })");
  std::vector<int> data(4);
  std::vector<std::uint64_t> view = {3, share(data).address};
  const Pointer argument = share(view);
  EXPECT_FALSE(launch(nested, 1, 1, {argument}).fault);
  EXPECT_THAT(data, ElementsAre(0, 0, 0, 5));
  EXPECT_THAT(launch(nested, 1, 1, {argument}).fault.value().message,
              HasSubstr("offset 16 of an allocation, which has 16 bytes"));
}

TEST_P(BoundsTest, ChecksEveryAddressSpace) {
  const auto spaces = program(R"(
    constant int table[3] = {1, 2, 3};
    kernel void k(global int* out, local int* given, int4 at) {
      local int shared[5];
      int own[7];
      for (int i = 0; i < 7; ++i) own[i] = out[i];
      shared[at.x] = given[at.y] = 1;
      barrier(CLK_LOCAL_MEM_FENCE);
      *out = own[at.z] + table[at.w] + shared[out[1]];
    })");
  std::vector<int> out(7);
  const auto fault_at = [&](std::array<int, 4> at) {
    return launch(spaces, 2, 2, {share(out), LocalSize{8}, bytes_of(at)})
        .fault.value_or(Fault{})
        .message;
  };
  EXPECT_EQ(fault_at({4, 1, 6, 2}), "");
  EXPECT_THAT(fault_at({5, 1, 6, 2}), HasSubstr("offset 20 of local variable 'k.shared'"));
  EXPECT_THAT(fault_at({4, 2, 6, 2}), HasSubstr("offset 8 of argument 1 ('given')"));
  EXPECT_THAT(fault_at({4, 1, 7, 2}),
              HasSubstr("read of 4 bytes at offset 28 of private variable 'own'"));
  EXPECT_THAT(fault_at({4, 1, 6, 3}), HasSubstr("offset 12 of constant variable 'table'"));
}

TEST_P(BoundsTest, AnAccessThatStraddlesTheEndIsOutOfBounds) {
  const auto wide = program("kernel void k(global int* data) { vstore4((int4)(1), 1, data); }");
  std::vector<int> enough(8);
  std::vector<int> short_by_one(7);
  EXPECT_FALSE(launch(wide, 1, 1, {share(enough)}).fault);
  EXPECT_TRUE(launch(wide, 1, 1, {share(short_by_one)}).fault);
}

TEST_P(BoundsTest, ReportsExactlyTheBytesOfTheWorkItemsThatRan) {
  std::vector<int> data(2048);
  const Pointer base = share(data);
  const Outcome outcome = launch(program(R"(
    kernel void k(global int* data) {
      const size_t i = get_global_id(0);
      if (i >= 10 && i < 600) data[1000 + i] = data[i];
      if (i % 500 == 0) atomic_inc(data + 2000 + i / 250);
    })"),
                                 1000, 100, {base});
  EXPECT_THAT(outcome.accesses, ElementsAre(access(base, 40, 2400, AccessMode::kRead),
                                            access(base, 4040, 6400, AccessMode::kWrite),
                                            access(base, 8000, 8004, AccessMode::kAtomic),
                                            access(base, 8008, 8012, AccessMode::kAtomic)));
}

TEST_P(BoundsTest, AnAtomicLoadIsOnlyARead) {
  std::vector<int> data(2);
  const Pointer base = share(data);
  const auto loads =
      program("kernel void k(global atomic_int* p) { atomic_store(p + 1, atomic_load(p)); }");
  EXPECT_THAT(launch(loads, 4, 4, {base}).accesses,
              ElementsAre(access(base, 4, 8, AccessMode::kAtomic),
                          access(base, 0, 4, AccessMode::kAtomicRead)));
}

TEST_P(BoundsTest, InterleavedWritesStayApart) {
  std::vector<char> data(3000);
  const Pointer base = share(data);
  const Outcome outcome =
      launch(program("kernel void k(global char* data) { data[3 * get_global_id(0)] = 1; }"), 1000,
             8, {base});
  std::vector<Access> stretches;
  for (const Access& each : outcome.accesses) {
    each.for_each_stretch([&](core::Range bytes) { stretches.push_back({bytes, each.mode}); });
  }
  ASSERT_EQ(stretches.size(), 1000);
  for (std::size_t i = 0; i < 1000; ++i) {
    ASSERT_EQ(stretches[i], access(base, 3 * i, 3 * i + 1, AccessMode::kWrite));
  }
}

}  // namespace
}  // namespace mockdriver::kernel
