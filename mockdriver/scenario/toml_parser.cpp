#include <fmt/core.h>

#include <algorithm>

#include "mockdriver/os/encoding.h"
#include "mockdriver/scenario/toml.h"

// toml++ has two gaps, and its assertions, which it makes at every character, serve to close both.
// It asserts on some malformed keys and numbers. And it limits the nesting of values but not of
// dotted keys, which can overflow its stack.
namespace mockdriver::scenario {
namespace {
struct Malformed : std::exception {
  Malformed(std::size_t at, bool deep) : line(at), too_deep(deep) {}
  std::size_t line;
  bool too_deep;
};
constexpr void check_parser(bool holds, std::size_t key_parts, std::size_t line) {
  if (!holds || key_parts > kDeepestInput) throw Malformed(line, key_parts > kDeepestInput);
}
}  // namespace
}  // namespace mockdriver::scenario

// Inside the library's parser, these names are members: the parts of the key so far, and its place.
namespace toml {
constexpr std::string_view key_buffer;  // NOLINT(readability-identifier-naming)
constexpr struct {
  std::size_t line = 1;
} prev_pos;  // NOLINT(readability-identifier-naming)
}  // namespace toml

#undef NDEBUG
#define TOML_ASSERT(condition) \
  mockdriver::scenario::check_parser(static_cast<bool>(condition), key_buffer.size(), prev_pos.line)
#define TOML_HEADER_ONLY 1
#define TOML_ENABLE_FORMATTERS 0
#define TOML_MAX_NESTED_VALUES 16
#include <toml++/toml.h>

namespace mockdriver::scenario {
namespace {

static_assert(TOML_MAX_NESTED_VALUES == kDeepestInput);

/// Windows PowerShell writes UTF-16 when its output is redirected.
std::string from_utf16(std::string_view bytes, const std::string& origin) {
  const os::Converted converted = os::convert_text(bytes, "UTF-16", "UTF-8", 2 * bytes.size());
  if (!converted.met_invalid) return converted.text;
  throw InputError(
      fmt::format("{}:{}: not valid UTF-16", origin, std::ranges::count(converted.text, '\n') + 1));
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
  const auto refusal = [&](std::size_t line, std::string_view why) {
    const std::string_view source = line_of(text, line);
    return InputError(fmt::format("{}:{}: not valid TOML: {}, in {}{}", origin, line, why,
                                  cite(source), lookalike_hint(source)));
  };
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    throw refusal(error.source().begin.line, error.description());
  } catch (const Malformed& error) {
    if (!error.too_deep) throw refusal(error.line, "an unexpected character");
    throw InputError(fmt::format("{}:{}: a key is nested more than {} levels deep", origin,
                                 error.line, kDeepestInput));
  }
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
    converted = from_utf16(text, origin);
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
  Value root = builder.build(parse_table(text, origin), "");
  if (const Value* format = root.find("format"); format && format->count() != 1) {
    format->refuse(fmt::format("format {} is not known; this version of mockdriver reads format 1",
                               format->count()));
  }
  return root;
}

}  // namespace mockdriver::scenario
