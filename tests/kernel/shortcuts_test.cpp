// Shapes and threads make launches faster, and must change nothing else.

#include <fmt/core.h>

#include <cstdlib>
#include <numeric>
#include <random>

#include "mockdriver/kernel/lanes/lane_ops.h"
#include "tests/kernel/random_program.h"
#include "tests/kernel/support.h"

namespace mockdriver::kernel {
namespace {

using Words = std::vector<std::uint32_t>;

std::string text_of(const Outcome& outcome) {
  std::string text = fmt::format("work {}, printed '{}'\n", outcome.work, outcome.printed);
  if (const auto& fault = outcome.fault) {
    text += fmt::format("{} {} {}: {}\n", fault->work_item[0], fault->work_item[1],
                        fault->work_item[2], fault->message);
  }
  if (outcome.divergence) text += fmt::format("diverges at {}\n", outcome.divergence->work_item[0]);
  if (outcome.misalignment)
    text += fmt::format("misaligned at {}\n", outcome.misalignment->work_item[0]);
  for (const core::Access& access : outcome.accesses) {
    const std::size_t bits =
        access.mask
            ? std::hash<std::string_view>()(
                  {reinterpret_cast<const char*>(access.mask.get()), sizeof(core::ByteMask)})
            : 0;
    text += fmt::format("{} {} to {} {}\n", core::verb_of(access.mode), access.range.begin,
                        access.range.end, bits);
  }
  return text;
}

class ShortcutsTest : public KernelTest {
 protected:
  explicit ShortcutsTest(std::size_t words = 1 << 14) : out_(words), in_(words) {
    std::ranges::generate(in_, std::mt19937(1));
    arguments_ = {share(out_), share(in_), bytes_of(37)};
  }

  /// Against the plainest run of the same launch.
  void expect_same(const Kernel& kernel, Launch launch) {
    launch.arguments = arguments_;
    Launch plain = launch;
    plain.threads = 1;
    plain.uses_shapes = false;
    std::iota(out_.begin(), out_.end(), 0);
    const std::string expected = text_of(run(kernel, plain, *this));
    const Words expected_words = out_;
    std::iota(out_.begin(), out_.end(), 0);
    EXPECT_EQ(text_of(run(kernel, launch, *this)), expected);
    EXPECT_TRUE(out_ == expected_words);
  }

  Words out_;
  Words in_;
  std::vector<Argument> arguments_;
};

// --gtest_random_seed=N with --gtest_shuffle tries other programs.
TEST_F(ShortcutsTest, RandomIndexingGivesTheSameWithShapes) {
  constexpr std::uint32_t kPrograms = 48;
  const auto round = static_cast<std::uint32_t>(
      GTEST_FLAG_GET(shuffle) ? testing::UnitTest::GetInstance()->random_seed() : 0);
  std::string source;
  for (std::uint32_t i = 0; i < kPrograms; ++i)
    source += random_indexing_kernel(round * kPrograms + i);
  const std::vector<Launch> launches = {
      {1, {1500, 1, 1}, {64, 1, 1}},
      {1, {70, 1, 1}, {1, 1, 1}, {0x7fffffe0, 0, 0}},
      {1, {600, 1, 1}, {200, 1, 1}, {0xffffff00, 0, 0}},
      {2, {80, 32, 1}, {16, 16, 1}},
      {2, {43, 11, 1}, {8, 3, 1}, {5, 9, 0}},
      {2, {3, 64, 1}, {1, 32, 1}},
      {3, {64, 4, 6}, {4, 2, 3}},
      {3, {8, 8, 8}, {8, 8, 4}},
      {.global_size = {40'000, 1, 1}, .local_size = {128, 1, 1}, .threads = 3}};
  for (const char* const options : {"-w -cl-std=CL2.0", "-w -cl-std=CL2.0 -cl-opt-disable"}) {
    const auto program = build(source, options);
    for (const Kernel& kernel : program->kernels()) {
      for (std::size_t i = 0; i < launches.size() && !HasFailure(); ++i) {
        SCOPED_TRACE(fmt::format("{} {}, launch {}", kernel.info.name, options, i));
        expect_same(kernel, launches[i]);
      }
    }
  }
}

struct ThreadsCase {
  const char* name;
  const char* body;
  bool is_shared;  ///< Or else the threads must give up.
};

class ThreadsTest : public ShortcutsTest, public testing::WithParamInterface<ThreadsCase> {
 protected:
  static constexpr std::size_t kItems = 1 << 18;
  ThreadsTest() : ShortcutsTest(kItems) {}
};

TEST_P(ThreadsTest, GiveWhatOneThreadGives) {
  const std::string source = fmt::format(R"(
    kernel void k(global uint* out, global const uint* in, uint n) {{
      const uint i = get_global_id(0), last = get_global_size(0) - 1;
      uint x = in[i];
      for (uint round = 0; round < n / 8; ++round) x = x * 33 ^ x >> 7;
      {}
    }})",
                                         GetParam().body);
  for (const std::size_t threads : {2U, 5U}) {
    const auto program = build(source, "-w");
    const Kernel& kernel = program->kernels()[0];
    expect_same(kernel,
                {.global_size = {kItems, 1, 1}, .local_size = {256, 1, 1}, .threads = threads});
    EXPECT_EQ(kernel.code->failed_speculations == 0, GetParam().is_shared);
  }
}

INSTANTIATE_TEST_SUITE_P(
    Kernels, ThreadsTest,
    testing::ValuesIn(std::vector<ThreadsCase>{
        {"InPlace", "out[i] += x;", true},
        {"Permutation", "out[i * 2654435761u & last] += x;", true},
        {"InterleavedBytes", "((global uchar*)out)[i % 4096 * 64 + i / 4096] += x;", true},
        {"Gather", "out[i] = in[x & last];", true},
        {"UnsetPrivate",
         "uint own[8]; out[i] = own[x & 7]; own[x >> 4 & 7] = x; out[i] += own[x >> 8 & 7];", true},
        {"ReadsEarlierGroup", "out[i] = x + out[i < 256 ? i : i - 256];", false},
        {"ReadsLaterGroup", "out[i] = x + out[i + 256 & last];", false},
        {"RacingWrites", "out[x & last] = i;", false},
        {"OneSharedByte", "out[i] = x; if (i == 300 || i == 40000) ++*(global uchar*)out;", false},
        {"LateAtomic", "out[i] = i > 99999 ? atomic_inc(out) : x;", false},
        {"LateOverrun", "out[i % 99999 == 99998 ? last + i : i] += x;", false},
        {"LatePrintf", "out[i] += x; if (i % 50000 == 49999) printf(\"%u \", i);", false},
        {"LateDivergence", "out[i] += x; if (i < 200000) barrier(CLK_LOCAL_MEM_FENCE);", false},
        {"LateMisalignment", "out[i] = *(global uint*)((global char*)in + i / 100000) + x;", false},
        {"LoopsUntilEarlierGroupHasRun",
         "if (i >= 256) for (uint seen = out[i - 256]; seen != 7; seen |= x & 8) out[i] = ++x; "
         "out[i] = 7;",
         false}}),
    [](const auto& each) { return std::string(each.param.name); });

template <class T>
void expect_divides_as_the_host(LaneOp quotient_op, LaneOp rest_op) {
  std::mt19937_64 random(5);
  std::vector<T> a;
  std::vector<T> b;
  const auto any = [&] {
    return static_cast<T>((random() >> random() % 64) * (random() % 2 == 0 ? 1 : UINT64_MAX));
  };
  while (a.size() < 20'000) {
    const T divisor = any();
    const T near = any();
    if (divisor == 0 || divisor == static_cast<T>(-1)) continue;
    // Beside a multiple, where rounding would show.
    a.push_back(
        static_cast<T>(static_cast<std::uint64_t>(near / divisor * divisor) + random() % 3 - 1));
    b.push_back(divisor);
  }
  std::vector<T> quotients(a.size());
  std::vector<T> rests(a.size());
  lane_function(quotient_op, sizeof(T) == 8)
      .run(quotients.data(), a.data(), b.data(), nullptr, a.size(), 0);
  lane_function(rest_op, sizeof(T) == 8)
      .run(rests.data(), a.data(), b.data(), nullptr, a.size(), 0);
  for (std::size_t i = 0; i < a.size(); ++i) {
    ASSERT_EQ(quotients[i], a[i] / b[i]) << a[i] << " / " << b[i];
    ASSERT_EQ(rests[i], a[i] % b[i]) << a[i] << " % " << b[i];
  }
}

TEST(DivisionTest, IsExactThoughItUsesDoubles) {
  expect_divides_as_the_host<std::uint32_t>(LaneOp::kUDiv, LaneOp::kURem);
  expect_divides_as_the_host<std::uint64_t>(LaneOp::kUDiv, LaneOp::kURem);
  expect_divides_as_the_host<std::int32_t>(LaneOp::kSDiv, LaneOp::kSRem);
  expect_divides_as_the_host<std::int64_t>(LaneOp::kSDiv, LaneOp::kSRem);
}

}  // namespace
}  // namespace mockdriver::kernel
