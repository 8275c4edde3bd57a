#include "mockdriver/kernel/source/products.h"

#include <fmt/core.h>

namespace mockdriver::kernel {
namespace {

// Row m of A lies across the sub-group: 8 words, each in one work-item or in the halves of two.
// Each work-item has a column of B, in 8 words. A `part` is one number of a word.
constexpr const char* kMatrixProduct = R"(
static inline {sum}{rows} __attribute__((overloadable, convergent))
intel_sub_group_{name}({a}{rows} __a, {b}8 __b, {sum}{rows} __sums) {{
  for (uint __m = 0; __m < sizeof(__sums) / 4; ++__m) {{
    uint __own = ((__private u{a_size}*)&__a)[__m];
    for (uint __k = 0; __k < 8; ++__k) {{
      uint __x = sizeof({a}) == 4 ? __mock_broadcast(__own, __k)
          : __mock_broadcast(__own, 2 * __k) | __mock_broadcast(__own, 2 * __k + 1) << 16;
      for (uint __at = 0; __at < 32; __at += {bits})
        ((__private {sum}*)&__sums)[__m] += __mock_{a_part}(__x >> __at) * __mock_{b_part}((uint)__b[__k] >> __at);
    }}
  }}
  return __sums;
}})";

constexpr const char* kParts = R"(
#define __mock_broadcast intel_sub_group_shuffle
#define __mock_i8(x) (int)(char)(x)
#define __mock_u8(x) (int)(uchar)(x)
#define __mock_i4(x) ((int)((x) << 28) >> 28)
#define __mock_u4(x) (int)((x) & 15)
#define __mock_bf16(x) as_float((x) << 16)
static inline float __mock_f16(uint __x) { return vload_half(0, (__private half*)&__x); }
)";

std::string products_of(const std::string& a_part, const std::string& b_part, unsigned bits) {
  const auto sign = [](const std::string& part) { return std::string(part[0] == 'u' ? "u" : ""); };
  std::string text;
  for (const char* size : {"int", "short"}) {
    for (const char* rows : {"", "2", "4", "8"}) {
      text += fmt::format(
          fmt::runtime(kMatrixProduct),
          fmt::arg("name", fmt::format("{}_{}_matrix_mad_k{}", a_part, b_part, 256 / bits)),
          fmt::arg("sum", bits == 16 ? "float" : "int"), fmt::arg("rows", rows),
          fmt::arg("a", sign(a_part) + size), fmt::arg("a_size", size),
          fmt::arg("b", sign(b_part) + "int"), fmt::arg("bits", bits), fmt::arg("a_part", a_part),
          fmt::arg("b_part", b_part));
    }
  }
  return text;
}

}  // namespace

std::string packed_dot_products() {
  std::string text;
  for (const std::string signs : {"uu", "ss", "us", "su"}) {
    const auto bytes = [&](std::size_t i) { return signs[i] == 'u' ? "uchar4" : "char4"; };
    text += fmt::format(
        "#define dot_4x8packed_{0}_{1}(a, b) dot(as_{2}((uint)(a)), as_{3}((uint)(b)))\n"
        "#define dot_acc_sat_4x8packed_{0}_{1}(a, b, sum) "
        "dot_acc_sat(as_{2}((uint)(a)), as_{3}((uint)(b)), ({1})(sum))\n",
        signs, signs == "uu" ? "uint" : "int", bytes(0), bytes(1));
  }
  return text;
}

std::string matrix_products() {
  std::string text = kParts + products_of("f16", "f16", 16) + products_of("bf16", "bf16", 16);
  for (const unsigned bits : {4U, 8U}) {
    for (const char* a : {"i", "u"}) {
      for (const char* b : {"i", "u"})
        text += products_of(fmt::format("{}{}", a, bits), fmt::format("{}{}", b, bits), bits);
    }
  }
  return text + "\n";
}

}  // namespace mockdriver::kernel
