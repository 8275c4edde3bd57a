// Half arithmetic is float arithmetic, with each result rounded to the nearest half.

#include <bit>
#include <cmath>

#include "mockdriver/kernel/lanes/half.h"
#include "mockdriver/kernel/lanes/library_ops.h"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

namespace mockdriver::kernel {
namespace {

// Each function has a portable form, and one that uses the processor's own instructions on eight
// lanes. The two give the same bits, but for which of several NaNs is passed on.

struct Widen {
  std::uint32_t operator()(std::uint32_t half) const { return widen_half(half); }
#if defined(__x86_64__)
  MOCKDRIVER_WIDE_VECTORS static __m256i eight(__m256i halves) {
    return _mm256_castps_si256(_mm256_cvtph_ps(
        _mm_packus_epi32(_mm256_castsi256_si128(halves), _mm256_extracti128_si256(halves, 1))));
  }
#endif
};

struct Narrow {
  std::uint32_t operator()(std::uint32_t bits) const { return narrow_float(bits); }
#if defined(__x86_64__)
  MOCKDRIVER_WIDE_VECTORS static __m256i eight(__m256i floats) {
    return _mm256_cvtepu16_epi32(
        _mm256_cvtps_ph(_mm256_castsi256_ps(floats), _MM_FROUND_TO_NEAREST_INT));
  }
#endif
};

struct NarrowAndWiden {
  std::uint32_t operator()(std::uint32_t bits) const { return widen_half(narrow_float(bits)); }
#if defined(__x86_64__)
  MOCKDRIVER_WIDE_VECTORS static __m256i eight(__m256i floats) {
    return _mm256_castps_si256(
        _mm256_cvtph_ps(_mm256_cvtps_ph(_mm256_castsi256_ps(floats), _MM_FROUND_TO_NEAREST_INT)));
  }
#endif
};

struct HalfFma {
  /// An inexact float gets an odd last bit, which keeps it on its side of every midpoint between
  /// two halves, so that rounding it again is harmless.
  std::uint32_t operator()(float a, float b, float c) const {
    const float product = a * b;  // Exact, in 22 bits.
    const float sum = product + c;
    const float c_share = sum - product;
    const float lost = (product - (sum - c_share)) + (c - c_share);
    const auto bits = std::bit_cast<std::uint32_t>(sum);
    const std::uint32_t overshot = (bits ^ std::bit_cast<std::uint32_t>(lost)) >> 31;
    return NarrowAndWiden()(std::fabs(lost) > 0 ? (bits - overshot) | 1 : bits);
  }
#if defined(__x86_64__)
  /// Rounding twice goes wrong only by way of a midpoint: a float that is no half, and whose last
  /// twelve bits are zero. Those are rare, and take the long way.
  MOCKDRIVER_WIDE_VECTORS static __m256i eight(__m256i a, __m256i b, __m256i c) {
    const __m256i sum = _mm256_castps_si256(
        _mm256_fmadd_ps(_mm256_castsi256_ps(a), _mm256_castsi256_ps(b), _mm256_castsi256_ps(c)));
    const __m256i rounded = NarrowAndWiden::eight(sum);
    const __m256i is_short = _mm256_cmpeq_epi32(_mm256_slli_epi32(sum, 20), _mm256_setzero_si256());
    const bool is_safe = _mm256_testz_si256(is_short, _mm256_xor_si256(sum, rounded)) != 0;
    return is_safe ? rounded : long_way(a, b, c);
  }
  [[gnu::noinline]] MOCKDRIVER_WIDE_VECTORS static __m256i long_way(__m256i a, __m256i b,
                                                                    __m256i c) {
    __m256i result = {};
    LaneLoop<HalfFma>::wide(&result, &a, &b, &c, 8, 0);
    return result;
  }
#endif
};

#if defined(__x86_64__)
template <class Scalar>
MOCKDRIVER_WIDE_VECTORS void in_eights(void* out, const void* a, const void* b, const void* c,
                                       std::size_t count, std::uint64_t /*immediate*/) {
  constexpr bool kIsUnary = std::is_invocable_v<Scalar, std::uint32_t>;
  auto* const to = static_cast<__m256i*>(out);
  const auto* const x = static_cast<const __m256i*>(a);
  const auto* const y = kIsUnary ? x : static_cast<const __m256i*>(b);
  const auto* const z = kIsUnary ? x : static_cast<const __m256i*>(c);
  const std::size_t whole = count / 8;
#pragma GCC unroll 4
  for (std::size_t i = 0; i < whole; ++i) {
    if constexpr (kIsUnary) {
      _mm256_storeu_si256(to + i, Scalar::eight(_mm256_loadu_si256(x + i)));
    } else {
      _mm256_storeu_si256(to + i,
                          Scalar::eight(_mm256_loadu_si256(x + i), _mm256_loadu_si256(y + i),
                                        _mm256_loadu_si256(z + i)));
    }
  }
  if (count % 8 != 0) {
    LaneLoop<Scalar>::portable(to + whole, x + whole, y + whole, z + whole, count % 8, 0);
  }
}
#endif

template <class Scalar>
LaneFunction best_form() {
  using Loop = LaneLoop<Scalar>;
#if defined(__x86_64__)
  if (has_wide_vectors()) return Loop::describe(in_eights<Scalar>, false);
#endif
  return Loop::describe(Loop::portable, false);
}

}  // namespace

LaneFunction half_to_float_function() { return best_form<Widen>(); }
LaneFunction float_to_half_function() { return best_form<Narrow>(); }
LaneFunction nearest_half_function() { return best_form<NarrowAndWiden>(); }
LaneFunction half_fma_function() { return best_form<HalfFma>(); }

}  // namespace mockdriver::kernel
