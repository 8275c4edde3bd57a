#include "mockdriver/ledger/names.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "mockdriver/os/demangle.h"

namespace mockdriver::ledger {
namespace {

/// How much of `text`, which follows the word "operator", is that operator's name.
std::size_t operator_length(std::string_view text) {
  if (text.starts_with("()")) return 2;
  if (text.starts_with(' ')) return std::min(text.find('('), text.size());
  return std::min(text.find_first_not_of("<>=!+-*/%&|^~,[]"), text.size());
}

bool is_word_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
}

/// The last template argument of `type`, which ends with its list of them.
std::string_view last_template_argument(std::string_view type) {
  int depth = 0;
  std::size_t start = type.size() - 1;
  for (; start > 0; --start) {
    const char c = type[start];
    depth += static_cast<int>(c == '>' || c == ')') - static_cast<int>(c == '<' || c == '(');
    if (depth == 0 || (depth == 1 && c == ',')) break;
  }
  type = type.substr(start + 1, type.size() - start - 2);
  type.remove_prefix(std::min(type.find_first_not_of(' '), type.size()));
  return type.substr(0, type.find_last_not_of(' ') + 1);
}

}  // namespace

std::string short_name(std::string_view function) {
  constexpr std::string_view kOperator = "operator";
  constexpr std::string_view kAnonymous = "(anonymous namespace)::";
  std::string name;
  int depth = 0;
  for (std::size_t i = 0; i < function.size(); ++i) {
    const std::string_view rest = function.substr(i);
    const char c = rest.front();
    const bool starts_word = i == 0 || !is_word_character(function[i - 1]);
    if (starts_word && rest.starts_with(kOperator)) {
      const std::size_t length = kOperator.size() + operator_length(rest.substr(kOperator.size()));
      if (depth == 0) name += rest.substr(0, length);
      i += length - 1;
    } else if (rest.starts_with(kAnonymous)) {
      i += kAnonymous.size() - 1;
    } else if (c == '<' || c == '(' || c == '[') {
      ++depth;
    } else if ((c == '>' && i > 0 && function[i - 1] != '-') || c == ')' || c == ']') {
      depth = std::max(depth - 1, 0);
    } else if (depth == 0 && c == ' ') {
      // After the parameters come qualifiers; before the name, its return type.
      const std::size_t end = std::min(rest.find_first_not_of("constvlaie&", 1), rest.size());
      const std::string_view word = rest.substr(1, end - 1);
      const bool is_qualifier = word == "const" || word == "volatile" || word.ends_with('&');
      if (is_qualifier) {
        i += word.size();
      } else if (!rest.starts_with(" [") && !rest.starts_with(" <")) {
        name.clear();
      }
    } else if (depth == 0) {
      name += c;
    }
  }
  return name.empty() ? std::string(function) : name;
}

std::string readable_kernel_name(std::string_view name) {
  constexpr std::string_view kTypeName = "_ZTS";
  if (!name.starts_with(kTypeName)) return std::string(name);
  const std::string whole = os::demangled(std::string(name.substr(kTypeName.size())));
  if (whole.empty()) return std::string(name);

  // The runtime wraps the user's kernel in these to round its range up.
  constexpr std::array<std::string_view, 3> kWrappers = {
      "::RoundedRangeKernel", "::RoundedRangeKernelWithKH", "::__pf_kernel_wrapper"};
  std::string_view type = whole;
  const auto wraps = [&](std::string_view wrapper) {
    return type.starts_with("sycl::") && type.substr(0, type.find('<')).ends_with(wrapper);
  };
  while (type.ends_with('>') && std::ranges::any_of(kWrappers, wraps)) {
    type = last_template_argument(type);
  }
  // A command group's lambda says nothing that the function around it does not.
  constexpr std::string_view kCallOperator = "::operator()";
  std::string brief = short_name(type);
  for (std::size_t at = 0; (at = brief.find(kCallOperator, at)) != std::string::npos;) {
    brief.erase(at, kCallOperator.size());
  }
  return brief;
}

}  // namespace mockdriver::ledger
