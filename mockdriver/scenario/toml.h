#pragma once

// TOML files as values that know their place, so that every error names a file and a line. Only
// toml_parser.cpp sees the TOML library, which is slow to compile. Errors are InputError.

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "mockdriver/scenario/spelling.h"

namespace mockdriver::scenario {

inline constexpr std::size_t kLargestInput = std::size_t{16} << 20U;
inline constexpr std::size_t kDeepestInput = 16;

class Value {
 public:
  enum class Type : std::uint8_t { kTable, kArray, kString, kInteger, kFloat, kBoolean, kDate };

  /// Accepts UTF-8 with or without a byte order mark, and UTF-16 with one. Refuses a `format`
  /// other than 1.
  static Value parse(std::string_view text, const std::string& origin);

  [[nodiscard]] bool is(Type type) const { return type_ == type; }
  [[nodiscard]] const std::string& key() const { return key_; }
  /// "file:line".
  [[nodiscard]] std::string location() const;
  [[noreturn]] void refuse(std::string_view why) const;

  /// Runs `parse`, and gives any InputError from it this value's place.
  template <typename Parse>
  auto located(const Parse& parse) const {
    try {
      return parse();
    } catch (const InputError& error) {
      refuse(error.what());
    }
  }

  /// Requires a table with no other keys than these.
  void allow_keys(Names keys) const;
  void allow_keys(std::initializer_list<std::string_view> keys) const {
    allow_keys(Names(keys.begin(), keys.size()));
  }
  /// A table's member, or null.
  [[nodiscard]] const Value* find(std::string_view key) const;
  [[nodiscard]] const Value& require(std::string_view key) const;
  /// A table's members, in the order of the file.
  [[nodiscard]] const std::vector<Value>& members() const;
  [[nodiscard]] const std::vector<Value>& elements() const;

  [[nodiscard]] const std::string& string() const;
  /// A string that is not empty, without its surrounding blanks.
  [[nodiscard]] std::string word() const;
  [[nodiscard]] bool boolean() const;
  [[nodiscard]] double number() const;
  [[nodiscard]] std::int64_t integer() const;
  /// Also from a string, since TOML's integers end at 2^63.
  [[nodiscard]] std::uint64_t count(std::uint64_t least = 0, std::uint64_t most = UINT64_MAX) const;
  [[nodiscard]] std::uint64_t duration() const;
  [[nodiscard]] std::uint64_t size() const;

  /// The enumerator whose name, in `names`, this string is.
  template <typename Enum>
  [[nodiscard]] Enum choice(std::string_view what, Names names) const {
    const std::string& name = string();
    return static_cast<Enum>(located([&] { return choose(what, name, names); }));
  }

 private:
  friend struct ValueBuilder;

  void expect(Type type, std::string_view description) const;

  Type type_ = Type::kTable;
  std::shared_ptr<const std::string> origin_;
  std::uint32_t line_ = 1;
  std::string key_;  ///< An array's elements have the array's key.
  std::string string_;
  std::int64_t integer_ = 0;
  double float_ = 0;
  std::vector<Value> children_;
};

/// The bytes of a file or pipe that is neither empty nor over kLargestInput.
std::string read_input(const std::string& path);

/// `path`, taken from the folder of the file `origin`.
std::string beside(const std::string& origin, const std::string& path);

/// `text` as a TOML string.
std::string toml_string(std::string_view text);
/// `number` as Value::count reads it.
std::string toml_count(std::uint64_t number);

}  // namespace mockdriver::scenario
