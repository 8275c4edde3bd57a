#include "tests/kernel/random_program.h"

#include <fmt/core.h>

#include <array>
#include <random>

namespace mockdriver::kernel {
namespace {

constexpr std::array kTypes = {"char", "uchar", "short", "ushort", "int", "uint", "long", "ulong"};

class Generator {
 public:
  explicit Generator(std::uint32_t seed) : random_(seed) {}

  std::string block(int depth, bool in_loop) {
    std::string text = "{\n";
    for (auto count = 2 + below(3); count > 0; --count) text += statement(depth, in_loop) + "\n";
    return text + "}";
  }

 private:
  std::size_t below(std::size_t bound) { return random_() % bound; }
  template <class List>
  auto one_of(const List& list) {
    return list[below(list.size())];
  }
  std::string variable() { return fmt::format("v{}", below(kTypes.size())); }

  std::string expression(int depth) {
    if (depth == 0) return below(4) == 0 ? fmt::format("{}u", random_() >> 20) : variable();
    const std::string type = one_of(kTypes);
    const std::string a = fmt::format("({})({})", type, expression(depth - 1));
    const std::string b = fmt::format("({})({})", type, expression(depth - 1));
    switch (below(7)) {
      case 0:
      case 1: {
        // Unsigned, so that overflow wraps.
        const std::string wide = one_of(std::array{"uint", "ulong"});
        return fmt::format("({0}){1} {2} ({0}){3}", wide, a,
                           one_of(std::array{"+", "-", "*", "<<"}), b);
      }
      case 2:
        return fmt::format("{} {} {}", a, one_of(std::array{"&", "|", "^", ">>", "<", ">=", "!="}),
                           b);
      case 3:
        return fmt::format("{} {} (({} & 63) + 1)", a, one_of(std::array{"/", "%"}), b);
      case 4:
        return fmt::format(
            "{}({}, {})",
            one_of(std::array{"min", "max", "add_sat", "sub_sat", "mul_hi", "rotate", "hadd"}), a,
            b);
      case 5:
        return fmt::format("{} < {} ? {} : table[{} & 7]", a, b, variable(), b);
      default:
        return fmt::format("convert_{}_sat({}) ^ popcount({})", one_of(kTypes), a, b);
    }
  }

  std::string condition() { return fmt::format("({}) & 1", expression(1)); }

  // Operands of `+` may be evaluated in any order, so each part is drawn in a statement of its own.
  std::string statement(int depth, bool in_loop) {
    const std::size_t kind = below(depth > 0 ? 8 : 4);
    const std::string test = condition();
    if (kind == 3 && in_loop)
      return fmt::format("if ({}) {};", test, below(2) == 0 ? "break" : "continue");
    if (kind == 3) return fmt::format("table[({}) & 7] += {};", test, variable());
    if (kind < 3) {
      const std::string target = variable();
      return fmt::format("{} ^= {};", target, expression(2));
    }
    const std::string first = block(depth - 1, in_loop || kind == 4);
    if (kind == 4) {
      return fmt::format("for (uint i{0} = {1} & 3; i{0} < 5; ++i{0}) {2}", depth, variable(),
                         first);
    }
    const std::string second = block(depth - 1, in_loop);
    if (kind == 5)
      return fmt::format("switch ({} & 3) {{ case 0: {} case 2: {} }}", variable(), first, second);
    return fmt::format("if ({}) {} else {}", test, first, second);
  }

  std::mt19937 random_;
};

}  // namespace

std::string random_kernel(std::uint32_t seed) {
  std::string text = fmt::format(
      "kernel void random_{}(global uint* out, global const uint* in) {{\n"
      "const size_t id = get_global_id(0);\nuint table[8];\n",
      seed);
  for (std::size_t i = 0; i < kTypes.size(); ++i) {
    text += fmt::format(
        "{0} v{1} = in[id + {1}] * 0x100000001b3ul >> 7; table[{1}] = in[id + 9 + {1}];\n",
        kTypes[i], i);
  }
  Generator generator(seed);
  for (int i = 0; i < 2; ++i) text += generator.block(2, false);
  return text +
         "\nvstore4((uint4)(v0 ^ v1 << 8 ^ v2 << 12 ^ v3 << 3, v4 ^ v5, v6 ^ v6 >> 32 ^ table[id % "
         "8],"
         " v7 ^ v7 >> 32), id, out);\n}\n";
}

}  // namespace mockdriver::kernel
