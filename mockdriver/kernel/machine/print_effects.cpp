#include <fmt/core.h>

#include <algorithm>
#include <clocale>
#include <cstdio>

#include "mockdriver/kernel/machine/machine.h"

namespace mockdriver::kernel {
namespace {

using Kind = Staging::Kind;
using StagedScalars = std::span<const Machine::Staged>;

constexpr unsigned kMaxFieldWidth = 4096;

std::string read_text(Machine& machine, std::size_t lane, StagedScalars pointer,
                      std::size_t most = SIZE_MAX) {
  std::string text;
  const auto region = static_cast<std::uint32_t>(pointer[1][lane]);
  for (core::Address at = pointer[0][lane]; text.size() < most; ++at) {
    const auto next =
        static_cast<char>(*machine.access(lane, at, region, 1, core::AccessMode::kRead));
    if (next == '\0') break;
    text += next;
  }
  return text;
}

/// %[flags][width][.precision][vN][length]conversion
struct Conversion {
  std::string flags;
  unsigned width = 0;
  std::optional<unsigned> precision;
  std::uint32_t bits = 0;  ///< From the length, or 0.
  char letter = '\0';
};

Conversion take_conversion(std::string_view& rest) {
  const auto take_all = [&](std::string_view letters) {
    const std::string_view taken = rest.substr(0, rest.find_first_not_of(letters));
    rest.remove_prefix(taken.size());
    return taken;
  };
  const auto take_number = [&] {
    unsigned number = 0;
    for (const char digit : take_all("0123456789")) {
      number = std::min(kMaxFieldWidth, number * 10 + static_cast<unsigned>(digit - '0'));
    }
    return number;
  };
  Conversion conversion;
  conversion.flags = take_all("-+ #0");
  conversion.width = take_number();
  if (!take_all(".").empty()) conversion.precision = take_number();
  if (!take_all("v").empty()) take_number();
  const std::string_view length = take_all("hlzjt");
  conversion.bits = length == "hh" ? 8 : length == "h" ? 16 : 0;
  if (!rest.empty()) {
    conversion.letter = rest.front();
    rest.remove_prefix(1);
  }
  return conversion;
}

/// As C does in its own locale, whichever one the host program has set.
template <class T>
std::string format_as_c(const Conversion& conversion, std::string_view ending, T value) {
  std::string format = "%" + conversion.flags;
  if (conversion.width > 0) format += std::to_string(conversion.width);
  if (conversion.precision) format += fmt::format(".{}", *conversion.precision);
  format += ending;
  static const locale_t kPlain = ::newlocale(LC_ALL_MASK, "C", nullptr);
  const locale_t previous = ::uselocale(kPlain);
  std::string text(
      static_cast<std::size_t>(std::max(0, std::snprintf(nullptr, 0, format.c_str(), value))),
      '\0');
  std::snprintf(text.data(), text.size() + 1, format.c_str(), value);
  ::uselocale(previous);
  return text;
}

std::optional<std::string> format_number(const Conversion& conversion, Staging staging,
                                         std::uint64_t bits) {
  const auto is_one_of = [&](std::string_view letters) {
    return letters.find(conversion.letter) != std::string_view::npos;
  };
  if (staging.kind == Kind::kDouble) {
    if (!is_one_of("fFeEgGaA")) return std::nullopt;
    return format_as_c(conversion, {&conversion.letter, 1}, std::bit_cast<double>(bits));
  }
  const std::uint32_t width = conversion.bits != 0 ? conversion.bits : staging.bits;
  const std::uint64_t sign = std::uint64_t{1} << (width - 1);
  bits &= low_bits(width);
  if (is_one_of("di"))
    return format_as_c(conversion, "lld", static_cast<long long>((bits ^ sign) - sign));
  if (is_one_of("c")) return format_as_c(conversion, "c", static_cast<int>(bits & 0xff));
  if (is_one_of("p")) return format_as_c(conversion, "s", fmt::format("{:#x}", bits).c_str());
  if (!is_one_of("ouxX")) return std::nullopt;
  return format_as_c(conversion, std::string("ll") + conversion.letter,
                     static_cast<unsigned long long>(bits));
}

StagedScalars take_argument(StagedScalars& rest) {
  std::size_t size = rest.empty() ? 0 : 1;
  while (size < rest.size() && rest[size].staging.continues != 0) ++size;
  const StagedScalars argument = rest.first(size);
  rest = rest.subspan(size);
  return argument;
}

/// Nothing when the format does not match the arguments.
std::optional<std::string> format_for(Machine& machine, std::size_t lane) {
  StagedScalars arguments = machine.staged;
  const std::string format = read_text(machine, lane, take_argument(arguments));
  std::string text;
  for (std::string_view rest = format;;) {
    const std::size_t percent = rest.find('%');
    text += rest.substr(0, percent);
    if (percent == std::string_view::npos) return text;
    rest.remove_prefix(percent + 1);
    const Conversion conversion = take_conversion(rest);
    if (conversion.letter == '%') {
      text += '%';
      continue;
    }
    StagedScalars argument = take_argument(arguments);
    if (argument.empty()) return std::nullopt;
    if (argument[0].staging.kind == Kind::kAddress) {
      if (conversion.letter == 's') {
        const std::string string =
            argument[0][lane] == 0
                ? "(null)"
                : read_text(machine, lane, argument, conversion.precision.value_or(UINT32_MAX));
        text += format_as_c(conversion, "s", string.c_str());
        continue;
      }
      argument = argument.first(1);
    }
    for (const Machine::Staged& component : argument) {
      const auto number = format_number(conversion, component.staging, component[lane]);
      if (!number) return std::nullopt;
      if (component.staging.continues != 0) text += ',';
      text += *number;
    }
  }
}

}  // namespace

void effects::print(Machine& machine, const Instruction& /*instruction*/) {
  machine.active().for_each([&](std::size_t lane) {
    std::optional<std::string> text = format_for(machine, lane);
    machine.results[0][lane] = text && machine.print(lane, std::move(*text)) ? 0 : UINT32_MAX;
  });
  machine.staged.clear();
}

void effects::fail_assert(Machine& machine, const Instruction& /*instruction*/) {
  const std::size_t lane = machine.active().first();
  const StagedScalars in = machine.staged;
  const auto text_at = [&](std::size_t index) {
    return in[index][lane] == 0 ? "?" : read_text(machine, lane, in.subspan(index));
  };
  const std::string condition = text_at(0);
  const std::string place = fmt::format("{}:{}", text_at(2), in[4][lane]);
  const std::string function = text_at(5);
  const Size3 global = machine.batch().global_id(lane);
  const auto local = [&](std::size_t axis) {
    return (global.at(axis) - machine.launch().offset.at(axis)) %
           machine.launch().local_size.at(axis);
  };
  machine.failed_assert = fmt::format(
      "{}: {}: global id: [{},{},{}], local id: [{},{},{}] Assertion `{}` failed.", place, function,
      global[0], global[1], global[2], local(0), local(1), local(2), condition);
  machine.stop(lane, {.kind = FaultKind::kAssert,
                      .message = fmt::format("assertion `{}` failed at {}, in {}", condition, place,
                                             function)});
}

void effects::fail_call(Machine& machine, const Instruction& /*instruction*/) {
  machine.stop(machine.active().first(),
               {.message = "it calls a pointer that names no function of that type"});
}

}  // namespace mockdriver::kernel
