// Half arithmetic, against doubles that are rounded once.

#include "mockdriver/kernel/lanes/half.h"

#include <bit>
#include <cmath>
#include <numeric>
#include <random>

#include "mockdriver/kernel/lanes/library_ops.h"
#include "tests/kernel/support.h"

namespace mockdriver::kernel {
namespace {

using Patterns = std::vector<std::uint32_t>;
using Halves = std::vector<std::uint16_t>;

/// Runs of fewer than eight lanes take the portable code on every processor.
Patterns converted(const LaneFunction& function, const Patterns& in) {
  Patterns at_once(in.size());
  function.run(at_once.data(), in.data(), nullptr, nullptr, in.size(), 0);
  Patterns in_sevens(in.size());
  for (std::size_t i = 0; i < in.size(); i += 7) {
    function.run(&in_sevens[i], &in[i], nullptr, nullptr, std::min<std::size_t>(7, in.size() - i),
                 0);
  }
  EXPECT_TRUE(at_once == in_sevens);
  return at_once;
}

/// Every NaN is alike.
std::uint32_t canonical(std::uint32_t half) { return (half & 0x7fff) > 0x7c00 ? 0x7e00 : half; }

TEST(HalfTest, EveryValueRoundTripsAndMidpointsRoundAsAsked) {
  for (std::uint32_t half = 0; half < 0x7bff; ++half) {
    const double value = half_to_float(half);
    const double middle = (value + half_to_float(half + 1)) / 2;
    ASSERT_EQ(to_half(value), half);
    ASSERT_EQ(to_half(middle), half + half % 2);
    ASSERT_EQ(to_half(-middle, Rounding::kTowardZero), 0x8000 | half);
    ASSERT_EQ(to_half(middle, Rounding::kUp), half + 1);
    ASSERT_EQ(to_half(-middle, Rounding::kDown), 0x8000 | (half + 1));
  }
  EXPECT_EQ(to_half(65520), 0x7c00);
  EXPECT_EQ(to_half(1e9, Rounding::kDown), 0x7bff);
}

TEST(HalfTest, EveryValueWidensToItsNumber) {
  Patterns halves(1 << 16);
  std::iota(halves.begin(), halves.end(), 0);
  const Patterns floats = converted(half_to_float_function(), halves);
  for (std::uint32_t half = 0; half < 0x7c00; ++half) {
    const auto exponent = static_cast<int>(half >> 10);
    const auto units = static_cast<float>((half & 0x3ff) + (exponent > 0 ? 0x400 : 0));
    ASSERT_EQ(std::bit_cast<float>(floats[half]), std::ldexp(units, std::max(exponent, 1) - 25));
    ASSERT_EQ(floats[0x8000 | half], 0x80000000 | floats[half]);
  }
  EXPECT_EQ(std::bit_cast<float>(floats[0xfc00]), -INFINITY);
  EXPECT_TRUE(std::isnan(std::bit_cast<float>(floats[0x7c01])));
}

TEST(HalfTest, FloatsNarrowRightAroundEveryMidpoint) {
  Patterns floats;
  for (std::uint32_t top = 0; top < 1 << 20; ++top) {
    floats.insert(floats.end(), {(top << 12) - 1, top << 12, (top << 12) + 1});
  }
  const Patterns halves = converted(float_to_half_function(), floats);
  for (std::size_t i = 0; i < floats.size(); ++i) {
    ASSERT_EQ(halves[i], to_half(std::bit_cast<float>(floats[i]))) << floats[i];
  }
  EXPECT_TRUE(converted(nearest_half_function(), floats) ==
              converted(half_to_float_function(), halves));
}

class HalfKernelTest : public KernelTest {
 protected:
  static constexpr std::size_t kCases = 1 << 16;

  HalfKernelTest() {
    std::mt19937 random(5);  // NOLINT(bugprone-random-generator-seed)
    for (std::uint16_t& half : in_) half = static_cast<std::uint16_t>(random());
    // Short fractions make products that are midpoints, which the smallest addend decides.
    for (std::size_t i = 0; i < in_.size() / 2; i += 3) in_[i] &= 0xff00;
  }

  /// `body` sets the half `x` from `a`, `b` and `c`, to what `expected` gives before rounding.
  template <class Expected>
  void compare(const std::string& body, Expected expected) {
    const auto program = build(
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n#pragma OPENCL FP_CONTRACT OFF\n"
        "kernel void k(global half* in, global half* out) { const size_t i = get_global_id(0);"
        "const half a = in[3 * i], b = in[3 * i + 1], c = in[3 * i + 2]; half x;" +
        body + "; out[i] = x; }");
    Halves out(kCases);
    allocations_.clear();
    ASSERT_FALSE(launch(program, kCases, 64, {share(in_), share(out)}).fault);
    for (std::size_t i = 0; i < kCases; ++i) {
      const double a = half_to_float(in_[3 * i]);
      const double b = half_to_float(in_[3 * i + 1]);
      const double c = half_to_float(in_[3 * i + 2]);
      ASSERT_EQ(canonical(out[i]), canonical(to_half(expected(a, b, c))))
          << body << " of " << a << ", " << b << ", " << c;
    }
  }

  static double rounded(double x) { return half_to_float(to_half(x)); }

  Halves in_ = Halves(3 * kCases);
};

TEST_F(HalfKernelTest, AMultiplyAddIsRoundedOnce) {
  int changed_by_a_float = 0;
  compare("x = fma(a, b, c)", [&](double a, double b, double c) {
    const double sum = a * b + c;
    if (!std::isnan(sum) && to_half(static_cast<float>(sum)) != to_half(sum)) ++changed_by_a_float;
    return sum;
  });
  EXPECT_GT(changed_by_a_float, 20) << "the cases must include those that are hard to round";
}

TEST(HalfTest, AMultiplyAddIsRightNextToEveryMidpoint) {
  // The products are a hair short of half of c's last place, and a float loses the hair.
  std::array<std::vector<float>, 3> in;
  for (std::uint32_t c = 0; c < 0x7c00; ++c) {
    const int place = std::max(static_cast<int>(c >> 10), 1) - 25;
    for (const float sign : {1.0F, -1.0F}) {
      in[0].push_back(std::ldexp(sign * (1 + 0x1p-10F), place / 2));
      in[1].push_back(std::ldexp(1 - 0x1p-10F, place - place / 2 - 1));
      in[2].push_back(half_to_float(c));
    }
  }
  for (const std::size_t run : {std::size_t{1}, in[2].size()}) {
    std::vector<float> out(in[2].size());
    for (std::size_t i = 0; i < out.size(); i += run) {
      half_fma_function().run(&out[i], &in[0][i], &in[1][i], &in[2][i], run, 0);
    }
    for (std::size_t i = 0; i < out.size(); ++i) {
      ASSERT_EQ(out[i], half_to_float(to_half(double{in[0][i]} * in[1][i] + in[2][i]))) << i;
    }
  }
}

TEST_F(HalfKernelTest, EachStepOfAChainIsRounded) {
  compare("x = mad(sqrt(fabs(a / b)), c, a - b) * a + c", [](double a, double b, double c) {
    const double root = rounded(std::sqrt(std::fabs(rounded(a / b))));
    return rounded(rounded(root * c + rounded(a - b)) * a) + c;
  });
}

TEST_F(HalfKernelTest, WorkItemsThatLeaveALoopEarlyKeepTheirValues) {
  compare(
      "x = a; half step = 0; do { x += b; step += (half)1; } while (step < c && step < (half)5); x "
      "*= c",
      [](double a, double b, double c) {
        int step = 0;
        do {
          a = rounded(a + b);
          ++step;
        } while (step < c && step < 5);
        return a * c;
      });
}

TEST_F(HalfKernelTest, IntegersAreRoundedOnce) {
  compare("x = (long)as_short(a) << (as_ushort(b) & 15)", [&, i = std::size_t{0}](auto...) mutable {
    i += 3;
    return std::ldexp(static_cast<std::int16_t>(in_[i - 3]), in_[i - 2] & 15);
  });
}

}  // namespace
}  // namespace mockdriver::kernel
