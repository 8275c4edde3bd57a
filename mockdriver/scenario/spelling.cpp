#include "mockdriver/scenario/spelling.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <numeric>
#include <optional>
#include <vector>

namespace mockdriver::scenario {
namespace {

struct Unit {
  std::string_view name;
  std::uint64_t factor;
};

// Largest first. Where two have one factor, the first is the one that is written.
constexpr std::array<Unit, 8> kTimeUnits = {{{"h", 3'600'000'000'000},
                                             {"min", 60'000'000'000},
                                             {"s", 1'000'000'000},
                                             {"ms", 1'000'000},
                                             {"us", 1'000},
                                             {"\u00b5s", 1'000},
                                             {"\u03bcs", 1'000},
                                             {"ns", 1}}};
constexpr std::array<Unit, 10> kSizeUnits = {{{"TiB", 1ULL << 40U},
                                              {"TB", 1'000'000'000'000},
                                              {"GiB", 1ULL << 30U},
                                              {"GB", 1'000'000'000},
                                              {"MiB", 1ULL << 20U},
                                              {"MB", 1'000'000},
                                              {"KiB", 1ULL << 10U},
                                              {"kB", 1'000},
                                              {"B", 1},
                                              {"", 1}}};

constexpr std::array<Unit, 4> kFrequencyUnits = {
    {{"GHz", 1'000'000'000}, {"MHz", 1'000'000}, {"kHz", 1'000}, {"Hz", 1}}};

char folded(char c) {
  if (c == '-') return '_';
  return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}

bool same_letter(char a, char b) { return folded(a) == folded(b); }

/// Insertions, deletions, replacements and swaps of neighbours.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> before(b.size() + 1);
  std::vector<std::size_t> last(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), std::size_t{0});
  for (std::size_t i = 1; i <= a.size(); ++i) {
    before.swap(last);
    last.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t change = same_letter(a[i - 1], b[j - 1]) ? 0 : 1;
      row[j] = std::min({last[j] + 1, row[j - 1] + 1, last[j - 1] + change});
      if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) && same_letter(a[i - 2], b[j - 1])) {
        row[j] = std::min(row[j], before[j - 2] + 1);
      }
    }
  }
  return row[b.size()];
}

std::optional<std::string_view> nearest(std::string_view name, Names known, bool always) {
  constexpr std::size_t kLongestName = 128;
  if (name.empty() || name.size() > kLongestName) return std::nullopt;
  std::optional<std::string_view> best;
  std::size_t least = always ? kLongestName : (name.size() / 3) + 2;
  for (const std::string_view candidate : known) {
    std::size_t distance = edit_distance(name, candidate);
    const bool is_part =
        name.size() > 3 && std::search(candidate.begin(), candidate.end(), name.begin(), name.end(),
                                       same_letter) != candidate.end();
    if (is_part) distance = std::min(distance, 1 + (distance / 8));
    if (distance < least) {
      least = distance;
      best = candidate;
    }
  }
  return best;
}

std::optional<std::uint64_t> digits_value(std::string_view digits, int base) {
  std::uint64_t value = 0;
  const char* first = std::to_address(digits.begin());
  const char* last = first + digits.size();
  const auto [end, error] = std::from_chars(first, last, value, base);
  if (error != std::errc{} || end != last) return std::nullopt;
  return value;
}

/// A decimal number and a unit, in whole numbers so that nothing is rounded.
std::uint64_t parse_quantity(std::string_view text, std::span<const Unit> units,
                             std::string_view expected) {
  const std::string_view whole = trimmed(text);
  const std::size_t unit_at = std::min(whole.find_first_not_of("0123456789._"), whole.size());
  const auto unit = std::ranges::find_if(
      units, [&](const Unit& each) { return same_name(each.name, whole.substr(unit_at)); });
  std::string digits(whole.substr(0, unit_at));
  std::erase(digits, '_');
  std::size_t decimals = 0;
  if (const std::size_t point = digits.find('.'); point != std::string::npos) {
    digits.erase(point, 1);
    decimals = digits.size() - point;
  }
  if (unit == units.end() || digits.empty() || digits.find('.') != std::string::npos) {
    throw InputError(fmt::format("{} is not {}", cite(text), expected));
  }
  const std::optional<std::uint64_t> number = digits_value(digits, 10);
  __uint128_t value = static_cast<__uint128_t>(number.value_or(0)) * unit->factor;
  for (; decimals > 0; --decimals, value /= 10) {
    if (value % 10 != 0) {
      const std::string_view smallest = units.back().name.empty() ? "bytes" : units.back().name;
      throw InputError(fmt::format("{} is not a whole number of {}", cite(text), smallest));
    }
  }
  if (!number || value > UINT64_MAX) throw InputError(fmt::format("{} is too large", cite(text)));
  return static_cast<std::uint64_t>(value);
}

std::string quantity_text(std::uint64_t value, std::span<const Unit> units) {
  const auto unit = std::ranges::find_if(units, [&](const Unit& each) {
    return value % each.factor == 0 && (value != 0 || each.factor == 1);
  });
  return fmt::format("{}{}", value / unit->factor, unit->name);
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kBlanks = " \t\r\n";
  const std::size_t first = text.find_first_not_of(kBlanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kBlanks) - first + 1);
}

std::vector<std::string> split(std::string_view list, char separator) {
  std::vector<std::string> items;
  while (!list.empty()) {
    const std::string_view item = list.substr(0, list.find(separator));
    if (!item.empty()) items.emplace_back(item);
    list.remove_prefix(std::min(list.size(), item.size() + 1));
  }
  return items;
}

bool same_name(std::string_view a, std::string_view b) {
  return std::ranges::equal(trimmed(a), trimmed(b), same_letter);
}

std::optional<bool> truth_of(std::string_view text) {
  const auto is = [&](std::string_view word) { return same_name(text, word); };
  if (is("1") || is("true") || is("yes") || is("on")) return true;
  if (is("0") || is("false") || is("no") || is("off")) return false;
  return std::nullopt;
}

std::string cite(std::string_view text) {
  constexpr std::size_t kLongest = 200;
  std::string result = "'";
  for (const char c : text.substr(0, kLongest)) {
    const auto byte = static_cast<unsigned char>(c);
    result += byte < ' ' || byte == 0x7f ? fmt::format("\\x{:02x}", byte) : std::string(1, c);
  }
  return result + (text.size() > kLongest ? "...'" : "'");
}

std::string unknown(std::string_view what, std::string_view name, Names known) {
  constexpr std::size_t kLongestList = 32;
  const bool too_many = known.size() > kLongestList;
  std::string message = fmt::format("unknown {} {}", what, cite(name));
  if (const auto near = nearest(trimmed(name), known, too_many)) {
    return fmt::format("{}; did you mean '{}'?", message, *near);
  }
  if (too_many) return message;
  for (std::size_t i = 0; i < known.size(); ++i) {
    message += i == 0 ? "; expected " : (i + 1 == known.size() ? " or " : ", ");
    message += known[i];
  }
  return message;
}

std::size_t choose(std::string_view what, std::string_view name, Names known) {
  for (std::size_t i = 0; i < known.size(); ++i) {
    if (same_name(name, known[i])) return i;
  }
  throw InputError(unknown(what, name, known));
}

std::uint64_t parse_count(std::string_view text) {
  const std::string_view digits = trimmed(text);
  const bool hex = digits.starts_with("0x") || digits.starts_with("0X");
  if (const auto value = digits_value(digits.substr(hex ? 2 : 0), hex ? 16 : 10)) return *value;
  throw InputError(fmt::format("{} is not a whole number from 0 to {}", cite(text), UINT64_MAX));
}

std::uint64_t parse_duration(std::string_view text) {
  if (trimmed(text) == "0") return 0;
  return parse_quantity(text, kTimeUnits,
                        "a duration such as \"1.5ms\" (units: ns, us, ms, s, min, h)");
}

std::uint64_t parse_size(std::string_view text) {
  return parse_quantity(text, kSizeUnits,
                        "a size such as \"64MiB\" (units: B, KiB, MiB, GiB, TiB, kB, MB, GB, TB)");
}

std::uint64_t parse_frequency(std::string_view text) {
  return parse_quantity(text, kFrequencyUnits,
                        "a frequency such as \"19.2MHz\" (units: Hz, kHz, MHz, GHz)");
}

std::string frequency_text(std::uint64_t hertz) { return quantity_text(hertz, kFrequencyUnits); }

std::string duration_text(std::uint64_t nanoseconds) {
  return quantity_text(nanoseconds, kTimeUnits);
}

std::string size_text(std::uint64_t bytes) { return quantity_text(bytes, kSizeUnits); }

}  // namespace mockdriver::scenario
