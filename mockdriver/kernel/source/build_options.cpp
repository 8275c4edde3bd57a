#include "mockdriver/kernel/source/build_options.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "mockdriver/kernel/compiler.h"

namespace mockdriver::kernel {
namespace {

constexpr auto kForClang = std::to_array<std::string_view>(
    {"-w", "-Werror", "-cl-single-precision-constant", "-cl-denorms-are-zero",
     "-cl-fp32-correctly-rounded-divide-sqrt", "-cl-mad-enable", "-cl-no-signed-zeros",
     "-cl-unsafe-math-optimizations", "-cl-finite-math-only", "-cl-fast-relaxed-math",
     "-cl-strict-aliasing"});
constexpr auto kWithoutEffect = std::to_array<std::string_view>(
    {"-g", "-cl-kernel-arg-info", "-cl-no-subgroup-ifp", "-cl-no-signed-zeroes", "-create-library",
     "-enable-link-options", "-cl-take-global-address", "-vc-codegen", "-disable-finalizer-msg",
     "-library-compilation", "-doubleGRF"});
// Tuning for Intel's compiler, which programs pass to any device with Intel's vendor id.
constexpr auto kVendorPrefixes =
    std::to_array<std::string_view>({"-cl-intel-", "-ze-", "-ftarget-"});
constexpr auto kLanguages = std::to_array<std::string_view>(
    {"CL1.0", "CL1.1", "CL1.2", "CL2.0", "CL3.0", "CLC++", "CLC++1.0", "CLC++2021"});

[[noreturn]] void refuse(std::string_view why, std::string_view option) {
  throw BuildError(BuildFailure::kOptions, fmt::format("error: {} '{}'", why, option));
}

/// Splits at spaces. Quotes group, and a backslash keeps a quote or space that follows it.
std::vector<std::string> split_words(std::string_view text) {
  std::vector<std::string> words;
  bool in_word = false;
  bool quoted = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (!quoted && std::isspace(static_cast<unsigned char>(text[i])) != 0) {
      in_word = false;
      continue;
    }
    if (!in_word) words.emplace_back();
    in_word = true;
    if (text[i] == '"') {
      quoted = !quoted;
      continue;
    }
    if (text.substr(i, 2) == "\\\"" || text.substr(i, 2) == "\\ ") ++i;
    words.back() += text[i];
  }
  if (quoted) refuse("a quote is not closed in the options", text);
  return words;
}

}  // namespace

BuildOptions::BuildOptions(std::string_view text) {
  const std::vector<std::string> words = split_words(text);
  for (std::size_t i = 0; i < words.size(); ++i) {
    std::string word = words[i];
    const auto is_in = [&](const auto& list) { return std::ranges::count(list, word) > 0; };
    const auto is_prefix = [&](std::string_view prefix) { return word.starts_with(prefix); };
    if (is_prefix("-D") || is_prefix("-U") || is_prefix("-I")) {
      if (word.size() == 2 && ++i < words.size()) word += words[i];
      if (word.size() == 2) refuse("a value is missing after", word);
      clang_arguments.push_back(word);
    } else if (is_prefix("-cl-std=")) {
      language = word.substr(word.find('=') + 1);
      if (std::ranges::count(kLanguages, language) == 0)
        refuse("unknown language version in", word);
    } else if (word == "-igc_opts" || word == "-Xfinalizer") {
      // For Intel's compiler, with a value that may be in single quotes.
      if (++i == words.size()) refuse("a value is missing after", word);
      const bool quoted = words[i].starts_with('\'') && std::ranges::count(words[i], '\'') == 1;
      for (bool is_open = quoted; is_open && i + 1 < words.size();)
        is_open = !words[++i].ends_with('\'');
    } else if (word == "-cl-opt-disable") {
      optimise = false;
    } else if (word == "-cl-uniform-work-group-size") {
      uniform_groups = true;
    } else if (is_in(kForClang)) {
      clang_arguments.push_back(word);
    } else if (!is_in(kWithoutEffect) && std::ranges::none_of(kVendorPrefixes, is_prefix)) {
      refuse("unknown build option", word);
    }
  }
}

void check_options(std::string_view options) { const BuildOptions checked(options); }

}  // namespace mockdriver::kernel
