#include "mockdriver/scenario/toml.h"

#include <fmt/core.h>

#include <algorithm>
#include <system_error>

#include "mockdriver/os/files.h"

namespace mockdriver::scenario {

std::string Value::location() const { return fmt::format("{}:{}", *origin_, line_); }

void Value::refuse(std::string_view why) const {
  throw InputError(fmt::format("{}: {}", location(), why));
}

void Value::expect(Type type, std::string_view description) const {
  constexpr std::array<std::string_view, 7> kTypeNames = {
      "a table", "an array", "a string", "an integer", "a fraction", "true or false", "a date"};
  if (is(type)) return;
  refuse(fmt::format("'{}' must be {}, not {}", key_, description,
                     kTypeNames.at(static_cast<std::size_t>(type_))));
}

void Value::allow_keys(Names keys) const {
  for (const Value& member : members()) {
    if (std::ranges::find(keys, member.key_) == keys.end()) {
      member.refuse(unknown("key", member.key_, keys));
    }
  }
}

const Value* Value::find(std::string_view key) const {
  const auto found = std::ranges::find(members(), key, &Value::key_);
  return found == children_.end() ? nullptr : &*found;
}

const Value& Value::require(std::string_view key) const {
  const Value* member = find(key);
  if (!member) refuse(fmt::format("the key '{}' is missing", key));
  return *member;
}

const std::vector<Value>& Value::members() const {
  expect(Type::kTable, "a table");
  return children_;
}

const std::vector<Value>& Value::elements() const {
  if (is(Type::kTable)) refuse(fmt::format("'{0}' must be an array: write [[{0}]]", key_));
  expect(Type::kArray, "an array");
  return children_;
}

const std::string& Value::string() const {
  expect(Type::kString, "a string in quotes");
  return string_;
}

std::string Value::word() const {
  const std::string_view text = trimmed(string());
  if (text.empty()) refuse(fmt::format("'{}' is empty", key_));
  if (text.find('\0') != std::string_view::npos) refuse(fmt::format("'{}' holds a NUL", key_));
  return std::string(text);
}

bool Value::boolean() const {
  expect(Type::kBoolean, "true or false");
  return integer_ != 0;
}

double Value::number() const {
  if (is(Type::kInteger)) return static_cast<double>(integer_);
  expect(Type::kFloat, "a number");
  return float_;
}

std::int64_t Value::integer() const {
  expect(Type::kInteger, "an integer");
  return integer_;
}

std::uint64_t Value::count(std::uint64_t least, std::uint64_t most) const {
  const std::uint64_t value = is(Type::kString) ? located([&] { return parse_count(string_); })
                                                : static_cast<std::uint64_t>(integer());
  if (integer_ < 0 || value < least) refuse(fmt::format("'{}' must be at least {}", key_, least));
  if (value > most) refuse(fmt::format("'{}' must be at most {}", key_, most));
  return value;
}

std::uint64_t Value::duration() const {
  if (is(Type::kInteger) && integer_ == 0) return 0;
  expect(Type::kString, "a duration with its unit, such as \"5ms\"");
  return located([&] { return parse_duration(string_); });
}

std::uint64_t Value::size() const {
  if (is(Type::kInteger)) return count();
  expect(Type::kString, "a number of bytes, or a size such as \"64MiB\"");
  return located([&] { return parse_size(string_); });
}

std::string read_input(const std::string& path) {
  std::string text;
  try {
    text = os::read_file(path, kLargestInput + 1);
  } catch (const std::system_error& error) {
    throw InputError(fmt::format("{}: cannot be read: {}", path, error.code().message()));
  }
  if (text.size() > kLargestInput)
    throw InputError(fmt::format("{}: larger than the limit of 16 MiB", path));
  // An empty scenario would inject nothing and pass. It is what a failed export leaves.
  if (trimmed(text).empty()) {
    throw InputError(fmt::format("{}:1: the file is empty; it needs at least format = 1", path));
  }
  return text;
}

std::string beside(const std::string& origin, const std::string& path) {
  const std::size_t slash = origin.rfind('/');
  if (path.starts_with('/') || slash == std::string::npos) return path;
  return origin.substr(0, slash + 1) + path;
}

std::string toml_string(std::string_view text) {
  std::string result = "\"";
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (c == '\n') {
      result += "\\n";
    } else if (byte < ' ' || byte == 0x7f) {
      result += fmt::format("\\u{:04x}", byte);
    } else {
      if (c == '"' || c == '\\') result += '\\';
      result += c;
    }
  }
  return result + '"';
}

std::string toml_count(std::uint64_t number) {
  return number > INT64_MAX ? fmt::format("\"{}\"", number) : std::to_string(number);
}

}  // namespace mockdriver::scenario
