#pragma once

// What the two halves of the text report share. Private to report.

#include <fmt/core.h>

#include <string>
#include <string_view>

#include "mockdriver/report/formats.h"
#include "mockdriver/report/words.h"

namespace mockdriver::report {

inline constexpr std::string_view kBold = "1";
inline constexpr std::string_view kDim = "2";
inline constexpr std::string_view kRed = "1;31";
inline constexpr std::string_view kGreen = "1;32";
inline constexpr std::string_view kMagenta = "1;35";
inline constexpr std::string_view kCyan = "1;36";

inline std::string paint(std::string_view text, std::string_view colour, const TextStyle& style) {
  if (!style.colour) return printable(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", colour, printable(text));
}

inline std::string indented(std::string_view text, std::string_view indent) {
  std::string result;
  for (const std::string_view line : lines_of(text)) {
    result += fmt::format("{}{}\n", indent, printable(line));
  }
  return result;
}

std::string frame_line(Frame frame, const TextStyle& style);
std::string process_name(const ProcessSummary& process, const TextStyle& style);

}  // namespace mockdriver::report
