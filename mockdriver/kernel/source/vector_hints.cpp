#include "mockdriver/kernel/source/vector_hints.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

namespace mockdriver::kernel {
namespace {

constexpr std::array kHintTypes = {"char", "short", "int", "long", "half", "float", "double"};
constexpr std::uint32_t kIntegerHintTypes = 4;

std::uint32_t type_of_hint(std::uint32_t hint) { return hint & 0xffff; }

std::string sign_key(std::string_view kernel) {
  return fmt::format("vec_type_hint_sign.{}.", kernel);
}

bool hints_at_integers(const Unit& unit, const EntryPoint& entry) {
  return std::ranges::any_of(unit.execution_modes(entry.function), [](Words mode) {
    return mode.as<spv::ExecutionMode>(2) == spv::ExecutionMode::VecTypeHint &&
           type_of_hint(mode[3]) < kIntegerHintTypes;
  });
}

/// From the end of the first `start` up to the next `end`. Empty if there is no `start`.
std::string_view text_between(std::string_view text, std::string_view start, char end) {
  const std::size_t at = text.find(start);
  if (at == std::string_view::npos) return {};
  text.remove_prefix(at + start.size());
  return text.substr(0, text.find(end));
}

/// A kernel is `define ... @NAME(...) ... !vec_type_hint !8 {`, and its hint is
/// `!8 = !{<4 x i32> undef, i32 IS_SIGNED}`.
bool hint_is_unsigned(std::string_view assembly, std::string_view kernel) {
  const std::string name = fmt::format(" @{}(", kernel);
  for (std::size_t at = 0; (at = assembly.find("\ndefine ", at)) != std::string_view::npos; ++at) {
    const std::string_view line = text_between(assembly.substr(at), "\n", '\n');
    if (line.find(name) == std::string_view::npos) continue;
    const std::string_view node = text_between(line, "!vec_type_hint ", ' ');
    return text_between(assembly, fmt::format("\n{} = ", node), '\n').ends_with(", i32 0}");
  }
  return false;
}

std::vector<std::uint32_t> string_instruction(Id id, std::string_view text) {
  std::vector<std::uint32_t> words(2 + text.size() / 4 + 1);
  words[0] = static_cast<std::uint32_t>(words.size()) << spv::WordCountShift |
             static_cast<std::uint32_t>(Op::OpString);
  words[1] = id;
  std::memcpy(&words[2], text.data(), text.size());
  return words;
}

/// Where strings go: right after the last execution mode.
std::ptrdiff_t start_of_strings(const Unit& unit) {
  const std::uint32_t* end = unit.words().data();
  for (const EntryPoint& entry : unit.entry_points()) {
    for (const Words mode : unit.execution_modes(entry.function)) {
      end = std::max(end, mode.from(0).data() + mode.size());
    }
  }
  return end - unit.words().data();
}

}  // namespace

bool has_integer_hint(const Unit& unit) {
  return std::ranges::any_of(
      unit.entry_points(), [&](const EntryPoint& entry) { return hints_at_integers(unit, entry); });
}

std::string with_hint_signs(const Unit& unit, std::string_view llvm_assembly) {
  constexpr std::size_t kBoundWord = 3;
  std::vector<std::uint32_t> words(unit.words().begin(), unit.words().end());
  const std::ptrdiff_t place = start_of_strings(unit);
  for (const EntryPoint& entry : unit.entry_points()) {
    if (!hints_at_integers(unit, entry) || !hint_is_unsigned(llvm_assembly, entry.name)) continue;
    const auto added = string_instruction(words[kBoundWord]++, sign_key(entry.name) + "unsigned");
    words.insert(words.begin() + place, added.begin(), added.end());
  }
  return {reinterpret_cast<const char*>(words.data()), words.size() * sizeof words[0]};
}

std::string hint_attribute(const Unit& unit, std::string_view kernel, std::uint32_t hint) {
  const std::uint32_t count = hint >> 16;
  return fmt::format("vec_type_hint({}{}{})",
                     unit.string_after(sign_key(kernel)) == "unsigned" ? "u" : "",
                     kHintTypes[std::min<std::size_t>(type_of_hint(hint), kHintTypes.size() - 1)],
                     count > 1 ? std::to_string(count) : "");
}

}  // namespace mockdriver::kernel
