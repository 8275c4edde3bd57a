#include <fmt/core.h>

#include <algorithm>

#include "mockdriver/scenario/toml.h"

namespace mockdriver::scenario {
namespace {
struct UnexpectedCharacter : std::exception {};
[[noreturn]] void reject_character() { throw UnexpectedCharacter(); }
}  // namespace
}  // namespace mockdriver::scenario

// toml++ asserts on some malformed keys and numbers, and under NDEBUG assumes that they never come.
#undef NDEBUG
#define TOML_ASSERT(condition) ((condition) ? void() : mockdriver::scenario::reject_character())
#define TOML_HEADER_ONLY 1
#define TOML_ENABLE_FORMATTERS 0
#define TOML_MAX_NESTED_VALUES 16
#include <toml++/toml.h>

namespace mockdriver::scenario {
namespace {

static_assert(TOML_MAX_NESTED_VALUES == kDeepestInput);

void append_utf8(std::string& text, std::uint32_t code) {
  const unsigned extra = code < 0x80 ? 0 : (code < 0x800 ? 1 : (code < 0x10000 ? 2 : 3));
  text += static_cast<char>(extra == 0 ? code : (0xff80U >> extra) | (code >> (6 * extra)));
  for (unsigned i = extra; i > 0; --i) {
    text += static_cast<char>(0x80U | ((code >> (6 * (i - 1))) & 0x3fU));
  }
}

/// Windows PowerShell writes UTF-16 when its output is redirected.
std::string from_utf16(std::string_view bytes) {
  const std::size_t high = bytes.starts_with("\xff") ? 1 : 0;
  const auto unit = [&](std::size_t at) {
    return (std::uint32_t{static_cast<unsigned char>(bytes[at + high])} << 8U) |
           static_cast<unsigned char>(bytes[at + 1 - high]);
  };
  std::string text;
  for (std::size_t at = 2; at + 1 < bytes.size(); at += 2) {
    std::uint32_t code = unit(at);
    if (code >= 0xd800 && code < 0xdc00 && at + 3 < bytes.size()) {
      at += 2;
      code = 0x10000 + ((code & 0x3ffU) << 10U) + (unit(at) & 0x3ffU);
    }
    append_utf8(text, code);
  }
  return text;
}

/// Where the string that opens at `at` ends.
std::size_t end_of_string(std::string_view text, std::size_t at) {
  const char quote = text[at];
  const std::string triple(3, quote);
  const bool multiline = text.substr(at).starts_with(triple);
  for (at += multiline ? 3 : 1; at < text.size(); ++at) {
    if (quote == '"' && text[at] == '\\') {
      ++at;
    } else if (multiline && text.substr(at).starts_with(triple)) {
      return std::min(text.find_first_not_of(quote, at), text.size()) - 1;
    } else if (!multiline && (text[at] == quote || text[at] == '\n')) {
      return at;
    }
  }
  return text.size();
}

/// toml++ limits the nesting of values but not of dotted keys, which can overflow its stack.
void refuse_deep_keys(std::string_view text, const std::string& origin) {
  std::size_t dots = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '"' || c == '\'') {
      at = end_of_string(text, at);
    } else if (c == '#') {
      at = std::min(text.find('\n', at), text.size()) - 1;
    } else if (c == '\n' || c == '=' || c == ',') {
      dots = 0;
    } else if (c == '.' && ++dots >= kDeepestInput) {
      throw InputError(fmt::format("{}:{}: a key is nested more than {} levels deep", origin,
                                   std::ranges::count(text.substr(0, at), '\n') + 1,
                                   kDeepestInput));
    }
  }
}

std::string_view line_of(std::string_view text, std::size_t line) {
  for (; line > 1 && text.find('\n') != std::string_view::npos; --line) {
    text.remove_prefix(text.find('\n') + 1);
  }
  return trimmed(text.substr(0, text.find('\n')));
}

/// Text that was pasted from a web page holds characters that look right and are not.
std::string_view lookalike_hint(std::string_view line) {
  const auto has = [&](std::string_view text) { return line.find(text) != std::string_view::npos; };
  if (has("\u00a0")) return "; the line has a no-break space";
  if (has("\u201c") || has("\u201d") || has("\u2018")) return "; the line has curly quotes";
  return "";
}

toml::table parse_table(std::string_view text, const std::string& origin) {
  refuse_deep_keys(text, origin);
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    const std::size_t line = error.source().begin.line;
    const std::string_view source = line_of(text, line);
    throw InputError(fmt::format("{}:{}: not valid TOML: {}, in {}{}", origin, line,
                                 error.description(), cite(source), lookalike_hint(source)));
  }
}

/// The library gives no place with a failed assertion: find the fewest lines that fail in that way.
std::size_t line_of_unexpected_character(std::string_view text) {
  std::vector<std::size_t> ends;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\n') ends.push_back(at + 1);
  }
  const auto first = std::ranges::partition_point(ends, [&](std::size_t end) {
    try {
      static_cast<void>(toml::parse(text.substr(0, end)));
      return true;
    } catch (const toml::parse_error&) {
      return true;
    } catch (const UnexpectedCharacter&) {
      return false;
    }
  });
  return static_cast<std::size_t>(first - ends.begin()) + 1;
}

}  // namespace

struct ValueBuilder {
  std::shared_ptr<const std::string> origin;

  [[nodiscard]] Value build(const toml::node& node, std::string_view key) const {
    Value value;
    value.origin_ = origin;
    value.line_ = std::max(node.source().begin.line, 1U);
    value.key_ = key;
    if (const auto* table = node.as_table()) {
      for (const auto& [name, member] : *table) value.children_.push_back(build(member, name));
      std::ranges::stable_sort(value.children_, {}, &Value::line_);
    } else if (const auto* array = node.as_array()) {
      value.type_ = Value::Type::kArray;
      for (const toml::node& element : *array) value.children_.push_back(build(element, key));
    } else if (const auto* string = node.as_string()) {
      value.type_ = Value::Type::kString;
      value.string_ = string->get();
    } else if (const auto* integer = node.as_integer()) {
      value.type_ = Value::Type::kInteger;
      value.integer_ = integer->get();
    } else if (const auto* real = node.as_floating_point()) {
      value.type_ = Value::Type::kFloat;
      value.float_ = real->get();
    } else if (const auto* boolean = node.as_boolean()) {
      value.type_ = Value::Type::kBoolean;
      value.integer_ = boolean->get() ? 1 : 0;
    } else {
      value.type_ = Value::Type::kDate;
    }
    return value;
  }
};

Value Value::parse(std::string_view text, const std::string& origin) {
  std::string converted;
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
    converted = from_utf16(text);
    text = converted;
  }
  if (const std::size_t at = text.find('\0'); at != std::string_view::npos) {
    throw InputError(fmt::format("{}:{}: not valid TOML: a NUL byte, as in a binary file", origin,
                                 std::ranges::count(text.substr(0, at), '\n') + 1));
  }
  if (text.find('\n') == std::string_view::npos && text.find('\r') != std::string_view::npos) {
    converted = std::string(text);
    std::ranges::replace(converted, '\r', '\n');
    text = converted;
  }
  const ValueBuilder builder{std::make_shared<const std::string>(origin)};
  Value root;
  try {
    root = builder.build(parse_table(text, origin), "");
  } catch (const UnexpectedCharacter&) {
    const std::size_t line = line_of_unexpected_character(text);
    throw InputError(fmt::format("{}:{}: not valid TOML: an unexpected character, in {}", origin,
                                 line, cite(line_of(text, line))));
  }
  if (const Value* format = root.find("format"); format && format->count() != 1) {
    format->refuse(fmt::format("format {} is not known; this version of mockdriver reads format 1",
                               format->count()));
  }
  return root;
}

}  // namespace mockdriver::scenario
