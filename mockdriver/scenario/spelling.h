#pragma once

// How people write names, durations and sizes. Every parser here throws InputError.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace mockdriver::scenario {

/// A scenario, profile or setting is wrong. The message starts with "file:line: " where it can.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

using Names = std::span<const std::string_view>;

std::string_view trimmed(std::string_view text);

/// The items of a list, without the empty ones.
std::vector<std::string> split(std::string_view list, char separator);

/// Equal but for letter case, surrounding blanks, and `-` in place of `_`.
bool same_name(std::string_view a, std::string_view b);

/// Whether `text` says yes or no; unset if it says neither.
std::optional<bool> truth_of(std::string_view text);

/// `text` in quotes for a message: on one line, and cut short if it is long.
std::string cite(std::string_view text);

/// "unknown WHAT 'name'; did you mean ...?", or the list of `known` if none is near.
std::string unknown(std::string_view what, std::string_view name, Names known);

/// The index of `name` in `known`.
std::size_t choose(std::string_view what, std::string_view name, Names known);

/// Decimal, or hexadecimal after "0x".
std::uint64_t parse_count(std::string_view text);
/// "5ms" or "1.5 s", in nanoseconds.
std::uint64_t parse_duration(std::string_view text);
/// "64MiB", "1.5 GB" or "4096", in bytes.
std::uint64_t parse_size(std::string_view text);

/// "19.2MHz", in hertz.
std::uint64_t parse_frequency(std::string_view text);

/// Exact, in the largest unit that gives a whole number.
std::string duration_text(std::uint64_t nanoseconds);
std::string size_text(std::uint64_t bytes);
std::string frequency_text(std::uint64_t hertz);

}  // namespace mockdriver::scenario
