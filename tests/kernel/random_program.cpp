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

class IndexingGenerator {
 public:
  explicit IndexingGenerator(std::uint32_t seed) : random_(seed) {}

  std::string block(int depth) {
    std::string text = "{\n";
    for (auto count = 2 + below(3); count > 0; --count) text += statement(depth) + "\n";
    return text + "}";
  }

 private:
  std::size_t below(std::size_t bound) { return random_() % bound; }
  std::string one_of(std::initializer_list<const char*> list) {
    return list.begin()[below(list.size())];
  }

  std::string constant() {
    return one_of({"1",    "2",          "3",           "4",           "7",
                   "16",   "31",         "64",          "255",         "256",
                   "1000", "4095",       "n",           "n",           "-1",
                   "-16",  "0x7ffffff0", "0xffffff80u", "0xffffffffu", "0x7fffffffffffff00l"});
  }

  std::string index(int depth) {
    if (depth == 0) {
      return one_of({"get_global_id(0)", "get_global_id(0)", "get_global_id(1)", "get_global_id(2)",
                     "get_local_id(0)", "get_local_id(1)", "get_group_id(0)", "get_local_size(0)",
                     "get_global_linear_id()", "get_local_linear_id()", "a", "b", "n"});
    }
    const std::string type = one_of({"int", "uint", "long", "ulong"});
    const std::string bits = type.ends_with("int") ? "uint" : "ulong";
    const std::string left = index(depth - 1);
    const std::string right = below(3) == 0 ? index(depth - 1) : constant();
    switch (below(6)) {
      case 0:
        return fmt::format("{0}(({1}){2}, ({1}){3})", one_of({"min", "max"}), type, left, right);
      case 1:
        return fmt::format("(({1}){2} {0} ({1}){3})",
                           one_of({"&", "|", "^", ">>", "<", "<=", "=="}), type, left, right);
      case 2:
        return fmt::format("(({1}){2} {0} (({1}){3} & 1023 | 1))", one_of({"/", "%"}), type, left,
                           right);
      default:
        return fmt::format("(({4})(({1}){2} {0} ({1}){3}))", one_of({"+", "+", "-", "*", "<<"}),
                           bits, left, right, type);
    }
  }

  std::string place() {
    const std::string at = index(static_cast<int>(below(3)));
    const std::string memory =
        one_of({"out", "out", "((global uchar*)out)", "((global ulong*)out)", "own", "SHARED"});
    const bool is_small = memory == "own" || memory == "SHARED";
    return fmt::format("{}[{} & {}]", memory, at, is_small ? "15" : below(40) == 0 ? "-1" : "8191");
  }

  std::string statement(int depth) {
    const std::size_t kind = below(depth > 0 ? 9 : 5);
    const std::string value = index(2);
    const std::string first = kind < 5 ? place() : block(depth - 1);
    const std::string other = index(1);
    // clang-format off
    switch (kind) {
      case 0: return fmt::format("{} = {};", first, value);
      case 1: return fmt::format("sum = sum * 31 + {} + in[{} & 16383];", first, value);
      case 2: return fmt::format("{} = {};", one_of({"a", "b"}), value);
      case 3: return fmt::format("sum = sum * 31 + mixed({}, {});", value, other);
      case 4: return fmt::format("sum = sum * 31 + ({0}) + ((ulong)({0}) >> 32);", value);
      case 5: return fmt::format("for (uint i{0} = 0; i{0} < ({1} & 3); ++i{0}, a += n) {2}", depth, other, first);
      case 6: return fmt::format("switch ({} & 3) {{ case 0: {} case 2: b += 5; }}", other, first);
      default: return fmt::format("if ({} < {}) {} else a += 3;", value, other, first);
    }
    // clang-format on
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

std::string random_indexing_kernel(std::uint32_t seed) {
  IndexingGenerator generator(seed);
  const bool uses_group = seed % 3 == 0;
  std::string text = fmt::format(R"(
    #undef SHARED
    #undef mixed
    #define SHARED {1}
    #define mixed mixed_{0}
    __attribute__((noinline)) uint mixed(uint x, uint y) {{ return x < y ? x * 3 : x % 2 ? y : x - y; }}
    kernel void indexing_{0}(global uint* out, global const uint* in, uint n) {{
      local uint shared[16];
      uint own[16], a = n, b = get_global_id(0), sum = 0;)",
                                 seed, uses_group ? "shared" : "own");
  text += generator.block(static_cast<int>(seed % 3));
  if (uses_group) text += "barrier(CLK_LOCAL_MEM_FENCE);";
  text += generator.block(static_cast<int>(seed % 2) + 1);
  return text + "out[get_global_linear_id() & 16383] += sum + a + b; }\n";
}

}  // namespace mockdriver::kernel
