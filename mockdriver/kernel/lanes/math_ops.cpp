#include <spirv/unified1/OpenCL.std.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <numbers>

#include "mockdriver/kernel/lanes/half.h"
#include "mockdriver/kernel/lanes/library_ops.h"

namespace mockdriver::kernel {
namespace {

namespace cl = OpenCLLIB;
// Functions that the C library lacks are computed with more precision than a double has.
using Extended = long double;

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr double kInfinite = std::numeric_limits<double>::infinity();
constexpr Extended kPi = std::numbers::pi_v<Extended>;

double over_pi(double x) { return static_cast<double>(x / kPi); }

/// sin(pi * x) for x in [-0.5, 2], reduced exactly so that the zeros are exact.
Extended reduced_sin_pi(Extended x) {
  if (x > 1.5L) return std::sin(kPi * (x - 2));
  return std::sin(kPi * (x > 0.5L ? 1 - x : x));
}

Extended sin_pi(double x) {
  const Extended result = reduced_sin_pi(std::fmod(std::fabs(x), 2.0));
  return std::signbit(x) ? -result : result;
}

Extended cos_pi(double x) {
  const Extended turn = std::fmod(std::fabs(x), 2.0);
  return reduced_sin_pi(turn > 1 ? turn - 1.5L : 0.5L - turn);
}

double power_of_positive(double x, double y) {
  if (x < 0 || std::isnan(x) || std::isnan(y)) return kNan;
  if ((y == 0 && (x == 0 || std::isinf(x))) || (x == 1 && std::isinf(y))) return kNan;
  return std::pow(std::fabs(x), y);
}

double nth_root(double x, double n) {
  const bool odd = std::fmod(n, 2.0) != 0;
  if (n == 0 || (x < 0 && !odd)) return kNan;
  const auto root = static_cast<double>(std::pow(Extended{std::fabs(x)}, 1 / Extended{n}));
  return odd ? std::copysign(root, x) : root;
}

double fraction(double x, std::uint64_t bits) {
  if (std::isnan(x) || x == 0) return x;
  if (std::isinf(x)) return std::copysign(0.0, x);
  const double below_one = 1 - (bits == 16 ? 0x1p-11 : bits == 32 ? 0x1p-24 : 0x1p-53);
  return std::fmin(x - std::floor(x), below_one);
}

/// OpenCL asks for seven bits of the quotient, where C gives three.
double low_quotient(double x, double y) {
  if (!std::isfinite(x) || !std::isfinite(y) || y == 0) return 0;
  const Extended divisor = std::fabs(y);
  const Extended part = std::fmod(Extended{std::fabs(x)}, divisor * 128);
  const Extended quotient = std::rint((part - std::remainder(part, divisor)) / divisor);
  const double low = std::fmod(static_cast<double>(quotient), 128.0);
  return std::signbit(x) == std::signbit(y) ? low : -low;
}

double by_magnitude(double x, double y, bool greater) {
  if (std::fabs(x) > std::fabs(y)) return greater ? x : y;
  if (std::fabs(y) > std::fabs(x)) return greater ? y : x;
  return greater ? std::fmax(x, y) : std::fmin(x, y);
}

template <class Float>
Float round_to(Extended exact, Immediate mode) {
  const auto nearest = static_cast<Float>(exact);
  auto rounding = static_cast<Rounding>(mode.value);
  if (rounding == Rounding::kTowardZero) rounding = exact < 0 ? Rounding::kUp : Rounding::kDown;
  constexpr Float kFar = std::numeric_limits<Float>::infinity();
  if (rounding == Rounding::kUp && nearest < exact) return std::nextafter(nearest, kFar);
  if (rounding == Rounding::kDown && nearest > exact) return std::nextafter(nearest, -kFar);
  return nearest;
}

template <class From>
LaneFunction rounding_from(std::uint32_t bits) {
  if (bits == 64) return lane_by_lane([](From x, Immediate m) { return round_to<double>(x, m); });
  if (bits == 32) return lane_by_lane([](From x, Immediate m) { return round_to<float>(x, m); });
  // An integer that a double cannot hold is far outside a half's range either way.
  return lane_by_lane([](From x, Immediate m) {
    return to_half(static_cast<double>(x), static_cast<Rounding>(m.value));
  });
}

bool all_lanes_same(const void* lanes, std::size_t count) {
  return count > 1 && std::memcmp(lanes, static_cast<const double*>(lanes) + 1,
                                  (count - 1) * sizeof(double)) == 0;
}

/// A call into the C library costs far more than seeing that all lanes ask the same of it.
template <class Scalar>
LaneFunction once_if_uniform(Scalar /*unused*/) {
  using Loop = LaneLoop<Scalar>;
  const LaneFn run = [](void* out, const void* a, const void* b, const void* c, std::size_t count,
                        std::uint64_t immediate) {
    constexpr bool kUnary = std::is_invocable_v<Scalar, double>;
    const bool uniform = all_lanes_same(a, count) && (kUnary || all_lanes_same(b, count));
    Loop::portable(out, a, b, c, uniform ? 1 : count, immediate);
    auto* results = static_cast<double*>(out);
    if (uniform) std::fill_n(results, count, double{*results});
  };
  return Loop::describe(run, true);
}

}  // namespace

#define MOCKDRIVER_OF_X(expression) once_if_uniform([](double x) -> double { return expression; })
#define MOCKDRIVER_OF_XY(expression) \
  once_if_uniform([](double x, double y) -> double { return expression; })

std::optional<LaneFunction> math_function(std::uint32_t instruction) {
  // clang-format off
  switch (instruction) {
    case cl::Acos: return MOCKDRIVER_OF_X(std::acos(x));
    case cl::Acosh: return MOCKDRIVER_OF_X(std::acosh(x));
    case cl::Acospi: return MOCKDRIVER_OF_X(over_pi(std::acos(x)));
    case cl::Asin: return MOCKDRIVER_OF_X(std::asin(x));
    case cl::Asinh: return MOCKDRIVER_OF_X(std::asinh(x));
    case cl::Asinpi: return MOCKDRIVER_OF_X(over_pi(std::asin(x)));
    case cl::Atan: return MOCKDRIVER_OF_X(std::atan(x));
    case cl::Atan2: return MOCKDRIVER_OF_XY(std::atan2(x, y));
    case cl::Atanh: return MOCKDRIVER_OF_X(std::atanh(x));
    case cl::Atanpi: return MOCKDRIVER_OF_X(over_pi(std::atan(x)));
    case cl::Atan2pi: return MOCKDRIVER_OF_XY(over_pi(std::atan2(x, y)));
    case cl::Cbrt: return MOCKDRIVER_OF_X(static_cast<double>(std::cbrt(Extended{x})));
    case cl::Cos: case cl::Half_cos: case cl::Native_cos: return MOCKDRIVER_OF_X(std::cos(x));
    case cl::Cosh: return MOCKDRIVER_OF_X(std::cosh(x));
    case cl::Cospi: return MOCKDRIVER_OF_X(static_cast<double>(cos_pi(x)));
    case cl::Degrees: return MOCKDRIVER_OF_X(static_cast<double>(x * (180 / kPi)));
    case cl::Erf: return MOCKDRIVER_OF_X(std::erf(x));
    case cl::Erfc: return MOCKDRIVER_OF_X(std::erfc(x));
    case cl::Exp: case cl::Half_exp: case cl::Native_exp: return MOCKDRIVER_OF_X(std::exp(x));
    case cl::Exp2: case cl::Half_exp2: case cl::Native_exp2: return MOCKDRIVER_OF_X(std::exp2(x));
    case cl::Exp10: case cl::Half_exp10: case cl::Native_exp10:
      return MOCKDRIVER_OF_X(std::pow(10.0, x));
    case cl::Expm1: return MOCKDRIVER_OF_X(std::expm1(x));
    case cl::Fdim: return MOCKDRIVER_OF_XY(std::fdim(x, y));
    case cl::Fmod: return MOCKDRIVER_OF_XY(std::fmod(x, y));
    case cl::Fract:
      return lane_by_lane([](double x, Immediate bits) { return fraction(x, bits.value); });
    case cl::Frexp:
      return lane_by_lane([](double x) { int exponent = 0; return std::frexp(x, &exponent); });
    case cl::Hypot: return MOCKDRIVER_OF_XY(std::hypot(x, y));
    // The conversion to int saturates, which gives FP_ILOGB0 and FP_ILOGBNAN.
    case cl::Ilogb: return MOCKDRIVER_OF_X(std::isnan(x) ? kInfinite : std::logb(x));
    case cl::Ldexp:
      return MOCKDRIVER_OF_XY(std::ldexp(x, static_cast<int>(std::fmax(-9999, std::fmin(y, 9999)))));
    case cl::Lgamma: case cl::Lgamma_r:
      return lane_by_lane([](double x) { int sign = 0; return ::lgamma_r(x, &sign); });
    case cl::Log: case cl::Half_log: case cl::Native_log: return MOCKDRIVER_OF_X(std::log(x));
    case cl::Log2: case cl::Half_log2: case cl::Native_log2: return MOCKDRIVER_OF_X(std::log2(x));
    case cl::Log10: case cl::Half_log10: case cl::Native_log10:
      return MOCKDRIVER_OF_X(std::log10(x));
    case cl::Log1p: return MOCKDRIVER_OF_X(std::log1p(x));
    case cl::Logb: return MOCKDRIVER_OF_X(std::logb(x));
    case cl::Maxmag: return MOCKDRIVER_OF_XY(by_magnitude(x, y, true));
    case cl::Minmag: return MOCKDRIVER_OF_XY(by_magnitude(x, y, false));
    case cl::Modf: return MOCKDRIVER_OF_X(std::copysign(std::isinf(x) ? 0 : x - std::trunc(x), x));
    case cl::Pow: case cl::Pown: return MOCKDRIVER_OF_XY(std::pow(x, y));
    case cl::Powr: case cl::Half_powr: case cl::Native_powr:
      return MOCKDRIVER_OF_XY(power_of_positive(x, y));
    case cl::Radians: return MOCKDRIVER_OF_X(static_cast<double>(x * (kPi / 180)));
    case cl::Remainder: case cl::Remquo: return MOCKDRIVER_OF_XY(std::remainder(x, y));
    case cl::Rootn: return MOCKDRIVER_OF_XY(nth_root(x, y));
    case cl::Round: return MOCKDRIVER_OF_X(std::round(x));
    case cl::Rsqrt: case cl::Half_rsqrt: case cl::Native_rsqrt:
      return vectorised([](double x) { return 1 / std::sqrt(x); });
    case cl::Half_recip: case cl::Native_recip: return vectorised([](double x) { return 1 / x; });
    case cl::Sign: return MOCKDRIVER_OF_X(std::isnan(x) ? 0 : x == 0 ? x : std::copysign(1.0, x));
    case cl::Sin: case cl::Sincos: case cl::Half_sin: case cl::Native_sin:
      return MOCKDRIVER_OF_X(std::sin(x));
    case cl::Sinh: return MOCKDRIVER_OF_X(std::sinh(x));
    case cl::Sinpi: return MOCKDRIVER_OF_X(static_cast<double>(sin_pi(x)));
    case cl::Step: return vectorised([](double x, double y) { return y < x ? 0.0 : 1.0; });
    case cl::Tan: case cl::Half_tan: case cl::Native_tan: return MOCKDRIVER_OF_X(std::tan(x));
    case cl::Tanh: return MOCKDRIVER_OF_X(std::tanh(x));
    case cl::Tanpi: return MOCKDRIVER_OF_X(static_cast<double>(sin_pi(x) / cos_pi(x)));
    case cl::Tgamma: return MOCKDRIVER_OF_X(std::tgamma(x));
    case cl::Mix: return vectorised([](double x, double y, double a) { return x + (y - x) * a; });
    case cl::Smoothstep:
      return lane_by_lane([](double low, double high, double x) {
        const double t = std::fmin(std::fmax((x - low) / (high - low), 0.0), 1.0);
        return t * t * (3 - 2 * t);
      });
    default: return std::nullopt;
  }
  // clang-format on
}

std::optional<LaneFunction> second_result_function(std::uint32_t instruction) {
  switch (instruction) {
    case cl::Fract:
      return MOCKDRIVER_OF_X(std::floor(x));
    case cl::Modf:
      return MOCKDRIVER_OF_X(std::trunc(x));
    case cl::Sincos:
      return MOCKDRIVER_OF_X(std::cos(x));
    case cl::Frexp:
      return MOCKDRIVER_OF_X(x == 0 || !std::isfinite(x) ? 0 : std::logb(x) + 1);
    case cl::Remquo:
      return MOCKDRIVER_OF_XY(low_quotient(x, y));
    case cl::Lgamma_r:
      return lane_by_lane([](double x) -> double {
        if (x <= 0 && x == std::floor(x)) return 0;
        return x < 0 && std::fmod(std::floor(x), 2.0) != 0 ? -1 : 1;
      });
    default:
      return std::nullopt;
  }
}

#undef MOCKDRIVER_OF_X
#undef MOCKDRIVER_OF_XY

LaneFunction rounding_function(Number from, std::uint32_t bits) {
  if (from == Number::kSigned) return rounding_from<std::int64_t>(bits);
  if (from == Number::kUnsigned) return rounding_from<std::uint64_t>(bits);
  return rounding_from<double>(bits);
}

}  // namespace mockdriver::kernel
