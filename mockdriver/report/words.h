#pragma once

// Small pieces of text that every form of report shares.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace mockdriver::report {

/// "1 block", "2 blocks", "2 processes".
std::string counted(std::uint64_t count, std::string_view noun);

/// As one word that a POSIX shell reads back unchanged.
std::string shell_word(std::string_view text);
std::string shell_line(const std::vector<std::string>& words);

/// Valid UTF-8 with no control characters but newlines and tabs: the rest become "\xNN".
std::string printable(std::string_view text);

/// Printable, and safe in the text and attributes of XML and HTML.
std::string markup_escaped(std::string_view text);

std::vector<std::string_view> lines_of(std::string_view text);
/// With no newline at the end.
std::string joined_lines(const std::vector<std::string>& lines);
inline std::string_view first_line(std::string_view text) {
  return text.substr(0, text.find('\n'));
}

/// What stays of a message from run to run, or process to process: counts and names vary.
std::string without_numbers(std::string text);

/// FNV-1a, which is the same on every machine.
std::uint64_t hash_of(std::string_view text);

}  // namespace mockdriver::report
