// What PoCL cannot be the reference for: newer features, exact special values, and faults.

#include <bit>
#include <cfenv>
#include <cmath>
#include <numeric>

#include "mockdriver/kernel/group_size.h"
#include "tests/kernel/support.h"

namespace mockdriver::kernel {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

class ExecutionTest : public KernelTest {
 protected:
  /// What `items` work-items of one group leave in `out`, with and without optimisation alike.
  template <class T = int>
  std::vector<T> results(const std::string& body, std::size_t count, std::size_t items = 1) {
    const std::string source =
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
        "kernel void k(global void* raw, int zero) { global int* out = raw; global float* real = "
        "raw;"
        "const int id = get_global_id(0);" +
        body + "}";
    std::array<std::vector<T>, 2> out = {std::vector<T>(count), std::vector<T>(count)};
    for (std::size_t i = 0; i < 2; ++i) {
      const auto program =
          build(source, i == 0 ? "-cl-std=CL2.0" : "-cl-std=CL2.0 -cl-opt-disable");
      const Outcome outcome = launch(program, items, items, {share(out[i]), bytes_of(0)});
      EXPECT_FALSE(outcome.fault) << outcome.fault->message;
    }
    EXPECT_EQ(std::memcmp(out[0].data(), out[1].data(), count * sizeof(T)), 0);
    return out[0];
  }
};

TEST_F(ExecutionTest, OffsetsAndUnevenGroupsInThreeDimensions) {
  const auto program = build(R"(
    kernel void k(global int* out) {
      out[get_global_linear_id()] = get_global_id(0) + 100 * get_global_id(1) + 1000 * get_global_id(2) +
          10000 * get_local_size(0) + 100000 * get_enqueued_local_size(1) + 1000000 * get_num_groups(2);
    })",
                             "-cl-std=CL2.0");
  std::vector<int> out(105);
  const Launch uneven{3, {7, 5, 3}, {4, 2, 2}, {10, 1, 2}, {share(out)}};
  ASSERT_FALSE(run(program->kernels()[0], uneven, *this).fault);
  for (int i = 0; i < 105; ++i) {
    const int x = i % 7;
    ASSERT_EQ(
        out[static_cast<std::size_t>(i)],
        10 + x + 100 * (1 + i / 7 % 5) + 1000 * (2 + i / 35) + (x < 4 ? 40000 : 30000) + 2'200'000);
  }
}

TEST_F(ExecutionTest, MathTellsApartWorkItemsWhoseArgumentsAlmostAgree) {
  const auto of = [&](const std::string& expression) {
    return results<float>("const float two = 2 + zero; real[id] = " + expression + ";", 4, 4);
  };
  EXPECT_THAT(of("pow(two, two + 1)"), Each(8));
  EXPECT_THAT(of("pow(two + (id == 3), two)"), ElementsAre(4, 4, 4, 9));
  EXPECT_THAT(of("pow(two, two + (id == 0))"), ElementsAre(8, 4, 4, 4));
  EXPECT_THAT(of("atan2pi(copysign((float)zero, 1.5f - id), -two)"), ElementsAre(1, 1, -1, -1));
}

TEST_F(ExecutionTest, DimensionsPastTheLastHaveOneWorkItem) {
  EXPECT_THAT(results("out[id] = 10 * get_global_size(zero + 5) + get_global_id(zero - 1);", 2, 2),
              Each(10));
}

TEST_F(ExecutionTest, AWorkItemCanWaitForALaterOne) {
  const auto out = results(R"(
    if (id != 99) { while (atomic_or(out, 0) == 0) {} atomic_inc(out + 1); } else atomic_xchg(out, 1);
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[2 + id] = out[1];)",
                           102, 100);
  EXPECT_THAT(std::span(out).subspan(1), Each(99));
}

TEST_F(ExecutionTest, ASpinLockIsHandedOn) {
  EXPECT_THAT(results(R"(
    while (atomic_cmpxchg(out, 0, 1) != 0) {}
    ++*(volatile global int*)(out + 1);
    atomic_xchg(out, 0);)",
                      2, 70),
              ElementsAre(0, 70));
}

TEST_F(ExecutionTest, ABarrierDoesNotWaitForWorkItemsThatReturned) {
  EXPECT_THAT(results(R"(
    local int shared[3];
    if (id > 2) return;
    shared[id] = id;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[id] = shared[2 - id];)",
                      3, 8),
              ElementsAre(2, 1, 0));
}

TEST_F(ExecutionTest, SubGroupsMeetAgainAfterLoopsOfDifferentLengths) {
  const auto out = results(R"(
    int total = 0;
    for (int round = 0; round < 3; ++round) {
      total += sub_group_reduce_add(1);
      if (id % 2) continue;
      for (int i = 0; i < id; ++i) out[id] += i;
    }
    out[id] = total * 100 + sub_group_scan_exclusive_add(1);)",
                           20, 20);
  for (int i = 0; i < 20; ++i)
    EXPECT_EQ(out[static_cast<std::size_t>(i)], (i < 16 ? 4800 : 1200) + i % 16);
}

TEST_F(ExecutionTest, NonUniformOperationsSeeOnlyTheActiveWorkItems) {
  EXPECT_THAT(
      results(R"(
    const int clustered = sub_group_clustered_reduce_add(id, 2);
    if (id % 2 == 0) return;
    const uint4 odd = sub_group_ballot(id > 1);
    vstore8((int8)(odd.x, sub_group_elect(), sub_group_non_uniform_reduce_mul(id), sub_group_broadcast_first(id),
                   sub_group_ballot_find_msb(odd), sub_group_ballot_inclusive_scan(odd), clustered,
                   get_sub_group_lt_mask().x), id == 5 ? 0 : 1 + id, out);)",
              72, 8),
      testing::ResultOf([](const auto& all) { return std::vector(all.begin(), all.begin() + 8); },
                        ElementsAre(0b10101000, 0, 105, 1, 7, 2, 9, 0b11111)));
}

TEST_F(ExecutionTest, WorkGroupCollectives) {
  const auto out = results(R"(
    out[id] = work_group_scan_inclusive_add(id) + 1000 * work_group_reduce_min(-id) +
              work_group_broadcast(id, 7) * work_group_all(id < 99) + work_group_any(id == 99);)",
                           40, 40);
  for (int i = 0; i < 40; ++i)
    EXPECT_EQ(out[static_cast<std::size_t>(i)], i * (i + 1) / 2 - 39000 + 7);
}

TEST_F(ExecutionTest, GenericPointersKnowTheirSpace) {
  EXPECT_THAT(results(R"(
    local int shared;
    int own;
    int* const choices[] = {out, &shared, &own};
    int* const p = choices[id];
    out[id] = (to_global(p) != 0) + 2 * (to_local(p) != 0) + 4 * (to_private(p) != 0);)",
                      3, 3),
              ElementsAre(1, 2, 4));
}

TEST_F(ExecutionTest, DivisionByZeroLeavesTheHostAlive) {
  std::vector<int> out = {INT32_MIN, 0, -1, 0};
  const auto program = build(
      "kernel void k(global int* a) { a[1] = a[0] / a[1] + a[0] / a[2] + a[0] % a[2]; a[3] = 1; }");
  EXPECT_FALSE(launch(program, 1, 1, {share(out)}).fault);
  EXPECT_EQ(out[3], 1);
}

TEST_F(ExecutionTest, MathGivesTheSpecifiedSpecialValues) {
  const auto out = results<float>(R"(
    const float z = zero;
    float whole;
    int quotient;
    remquo(100 + z, -1.0f, &quotient);
    vstore16((float16)(sinpi(3 + z), cospi(2.5f + z), tanpi(0.5f + z), tanpi(1 + z), powr(z, z), rootn(-8 + z, 3),
                       fract(-1e-20f + z, &whole), quotient, ilogb(z) == FP_ILOGB0, nextafter(z, -1),
                       normalize((float2)(INFINITY, 3 + z)), length((float2)(3e30f, 4e30f + z)),
                       fmax(NAN + z, 2), convert_float_rtz(16777219 + zero), convert_float_rtp(1 + 1e-12 + z)),
             0, real);)",
                                  16);
  EXPECT_THAT(
      out, ElementsAre(0, 0, INFINITY, 0, testing::IsNan(), -2, 0x1.fffffep-1F, -100, 1, -0x1p-149F,
                       1, 0, testing::FloatEq(5e30F), 2, 16777218, 0x1.000002p0F));
  EXPECT_FALSE(std::signbit(out[0]) || std::signbit(out[1]));
  EXPECT_TRUE(std::signbit(out[3]));
}

TEST_F(ExecutionTest, HalvesRoundAfterEachOperation) {
  EXPECT_THAT(results<float>(R"(
    const half big = 2048 + zero;
    const half sum = big + (half)1;
    real[0] = sum; real[1] = (half)(big * big); real[2] = sqrt((half)(2 + zero));)",
                             3),
              ElementsAre(2048, INFINITY, 1.4140625F));
}

TEST_F(ExecutionTest, TheHostsRoundingModeNeitherAppliesNorIsLost) {
  const auto program = build("kernel void k(global float* x) { x[0] += x[1]; }");
  std::vector<float> x = {1, 1e-20F};
  std::fesetround(FE_UPWARD);
  launch(program, 1, 1, {share(x)});
  const int mode = std::fegetround();
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(mode, FE_UPWARD);
  EXPECT_EQ(x[0], 1);
}

TEST_F(ExecutionTest, PrintfFormatsScalarsVectorsAndStrings) {
  const auto program = build(R"(
    kernel void k(int n) {
      printf("%d|%+5ld|%#x|%hhd|%c|%-6.2f|%e|%.2s|%%|", -n, (long)n, 255, 257 * n, 'z', 1.5f, 2.0, "text");
      printf("%v3hd %.1v2hlf\n", (short3)(-1, n, get_global_id(0)), (float2)(0.5f, 2));
    })");
  const std::string start = "-7|   +7|0xff|7|z|1.50  |2.000000e+00|te|%|-1,7,";
  EXPECT_EQ(launch(program, 2, 2, {bytes_of(7)}).printed,
            start + "0 0.5,2.0\n" + start + "1 0.5,2.0\n");
}

TEST_F(ExecutionTest, PrintfRefusesFormatsThatDoNotMatch) {
  EXPECT_THAT(
      results(R"(out[0] = printf("%s %d", 5); out[1] = printf("%n", out); out[2] = printf("%d");)",
              3),
      Each(-1));
}

TEST_F(ExecutionTest, AFailedAssertNamesItsPlaceAndWorkItem) {
  const auto program = build(R"(
    void __assert_fail(constant char*, constant char*, uint, constant char*);
    kernel void k() { if (get_global_id(0) == 33) __assert_fail("x > 0", __FILE__, 12, "k"); })");
  EXPECT_FALSE(launch(program, 33, 1, {}).fault);
  const Fault fault = launch(program, 34, 1, {}).fault.value();
  EXPECT_EQ(fault.kind, FaultKind::kAssert);
  EXPECT_EQ(fault.message, "assertion `x > 0` failed at program.cl:12, in k");
  EXPECT_EQ(launch(program, 34, 2, {}).failed_assert,
            "program.cl:12: k: global id: [33,0,0], local id: [1,0,0] Assertion `x > 0` failed.");
}

TEST_F(ExecutionTest, InvalidLaunchesAreFaults) {
  const auto program =
      build("kernel void k(long x, volatile global int* p) { while (*p == 0) {} }");
  std::vector<int> data(1);
  EXPECT_THAT(launch(program, 1, 1, {}).fault.value().message,
              HasSubstr("argument 0 has not been set"));
  EXPECT_THAT(launch(program, 1, 1, {bytes_of(1), share(data)}).fault.value().message,
              HasSubstr("wrong kind or size"));
  EXPECT_THAT(launch(program, 4096, 2048, {bytes_of(1L), share(data)}).fault.value().message,
              HasSubstr("1 to 1024"));
  const Launch endless{.arguments = {bytes_of(1L), share(data)}, .work_limit = 1000};
  EXPECT_THAT(run(program->kernels()[0], endless, *this).fault.value().message,
              HasSubstr("work limit"));
}

using DotProductTest = KernelTest;

TEST_F(DotProductTest, TakesPackedBytesOfEitherSignAndSaturates) {
  const auto result_of = [&](const std::string& instruction) {
    const Bytes module = assemble(R"(
      OpEntryPoint Kernel %k "k"
      %void = OpTypeVoid
      %int = OpTypeInt 32 0
      %pointer = OpTypePointer CrossWorkgroup %int
      %type = OpTypeFunction %void %pointer
      %a = OpConstant %int 0xff020304
      %b = OpConstant %int 0xfe010101
      %large = OpConstant %int 0x7ffffffe
      %k = OpFunction %void None %type
      %out = OpFunctionParameter %pointer
      %entry = OpLabel
      %dot = )" + instruction + R"( PackedVectorFormat4x8Bit
      OpStore %out %dot
      OpReturn
      OpFunctionEnd)");
    std::vector<int> out(1);
    EXPECT_FALSE(
        launch(Program::link(std::array{Module::from_spirv(module)}, {}), 1, 1, {share(out)})
            .fault);
    allocations_.clear();
    return out[0];
  };
  EXPECT_EQ(result_of("OpSDot %int %a %b"), 9 + 2);
  EXPECT_EQ(result_of("OpUDot %int %a %b"), 9 + 255 * 254);
  EXPECT_EQ(result_of("OpSUDot %int %a %b"), 9 - 254);
  EXPECT_EQ(result_of("OpSDotAccSat %int %a %b %large"), INT32_MAX);
}

TEST(DefaultLocalSizeTest, DividesTheGlobalSize) {
  EXPECT_EQ(default_local_size({}, {1000, 1, 1}, 256), (Size3{200, 1, 1}));
  EXPECT_EQ(default_local_size({}, {16, 48, 5}, 256), (Size3{16, 16, 1}));
  EXPECT_EQ(default_local_size({}, {1009, 0, 1}, 256), (Size3{1, 1, 1}));
}

TEST(PixelTest, TenBitChannelsLeaveTwoForAlpha) {
  const ImageFormat format{ChannelOrder::kRGBA, ChannelType::kUint1010102};
  std::uint32_t pixel = 0;
  pack_color(format, {1, 2, 5000, 2}, reinterpret_cast<std::byte*>(&pixel));
  EXPECT_EQ(pixel, 1U | 2U << 10U | 1023U << 20U | 2U << 30U);
  EXPECT_EQ(unpack_color(format, reinterpret_cast<std::byte*>(&pixel)), (Color{1, 2, 1023, 2}));
}

class KernelImageTest : public KernelTest {
 protected:
  std::vector<float> pixels_ = {0, 1, 2, 3, 10, 11, 12, 13};
  Image image_{.base = reinterpret_cast<std::byte*>(pixels_.data()),
               .format = {ChannelOrder::kR, ChannelType::kFloat},
               .width = 4,
               .height = 2,
               .row_pitch = 16};
};

TEST_F(KernelImageTest, SamplersAddressAndFilter) {
  const auto program = build(R"(
    kernel void k(read_only image2d_t image, sampler_t sampler, float2 at, global float* out) {
      *out = read_imagef(image, sampler, at).x;
    })");
  const auto sample = [&](Sampler sampler, float x, float y) {
    std::vector<float> out(1);
    allocations_.clear();
    EXPECT_FALSE(
        launch(program, 1, 1, {image_, sampler, bytes_of(std::array{x, y}), share(out)}).fault);
    return out[0];
  };
  EXPECT_EQ(sample({}, 2.9F, 1), 12);
  EXPECT_EQ(sample({Addressing::kClampToEdge}, 9, -3), 3);
  EXPECT_EQ(sample({Addressing::kClamp}, 4, 1), 0);
  EXPECT_EQ(sample({Addressing::kRepeat, Filter::kNearest, true}, 1.3F, -0.25F), 11);
  EXPECT_EQ(sample({Addressing::kMirroredRepeat, Filter::kNearest, true}, 1.3F, -0.25F), 2);
  EXPECT_EQ(sample({Addressing::kClampToEdge, Filter::kLinear}, 1.75F, 1), 6.25F);
  EXPECT_EQ(sample({Addressing::kRepeat, Filter::kLinear, true}, 0, 0.25F), 1.5F);
}

TEST_F(KernelImageTest, WritesAreRecordedAndBounded) {
  const auto program = build(R"(
    kernel void k(write_only image2d_t image) {
      write_imagef(image, (int2)(get_global_id(0), 1),
                   get_image_width(image) + 10 * get_image_height(image) + (get_image_channel_order(image) == CLK_R));
    })");
  const Outcome outcome = launch(program, 2, 2, {image_});
  EXPECT_THAT(pixels_, ElementsAre(0, 1, 2, 3, 25, 25, 12, 13));
  EXPECT_THAT(outcome.accesses,
              ElementsAre(core::Access{core::Range::of(&pixels_[4], 8), core::AccessMode::kWrite}));
  EXPECT_THAT(launch(program, 5, 5, {image_}).fault.value().message,
              HasSubstr("write of pixel (4, 1) of argument 0, an image of 4 x 2 pixels"));
}

TEST_F(KernelImageTest, AWriteOutsideIsDroppedAndTheLaunchGoesOn) {
  const auto program = build(R"(
    kernel void k(write_only image2d_t image) {
      for (int y = 0; y < 3; ++y) write_imagef(image, (int2)(get_global_id(0), y), 7);
    })");
  EXPECT_TRUE(launch(program, 6, 6, {image_}).fault);
  EXPECT_THAT(pixels_, ::testing::Each(7));
}

TEST(ColorTest, PacksRoundsAndSaturates) {
  const auto packed = [](ChannelOrder order, ChannelType type, auto... channels) {
    std::uint64_t pixel = 0;
    pack_color({order, type}, {std::bit_cast<std::uint32_t>(channels)...},
               reinterpret_cast<std::byte*>(&pixel));
    return pixel;
  };
  EXPECT_EQ(packed(ChannelOrder::kBGRA, ChannelType::kUnorm8, 2.0F, 0.5F, -1.0F, 0.2F), 0x33ff8000);
  EXPECT_EQ(packed(ChannelOrder::kRGB, ChannelType::kUnorm565, 1.0F, 0.0F, 1.0F), 0xf81f);
  EXPECT_EQ(packed(ChannelOrder::kRG, ChannelType::kInt8, -500, 500), 0x7f80);
  EXPECT_EQ(packed(ChannelOrder::kA, ChannelType::kHalf, 0.0F, 0.0F, 0.0F, 1.0F), 0x3c00);
  EXPECT_EQ(packed(ChannelOrder::kSRGBA, ChannelType::kUnorm8, 0.5F, 0.0F, 1.0F, 0.5F), 0x80ff00bc);
  EXPECT_EQ(pixel_size({ChannelOrder::kRGB, ChannelType::kFloat}), 0);
  const std::byte stored{0xfe};
  EXPECT_EQ(unpack_color({ChannelOrder::kR, ChannelType::kInt8}, &stored),
            (Color{0xfffffffe, 0, 0, 1}));
}

}  // namespace
}  // namespace mockdriver::kernel
