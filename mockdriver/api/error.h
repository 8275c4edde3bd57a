#pragma once

#include <cstdint>
#include <exception>
#include <optional>
#include <source_location>
#include <string>
#include <utility>

#include "mockdriver/ledger/finding.h"

namespace mockdriver::api {

/// A ze_result_t or a cl_int. In both, 0 is success.
class Code {
 public:
  template <typename T>
  constexpr Code(T value) : value_(static_cast<std::int32_t>(value)) {}
  [[nodiscard]] constexpr std::int32_t value() const { return value_; }
  [[nodiscard]] constexpr bool is_error() const { return value_ != 0; }

 private:
  std::int32_t value_;
};

inline constexpr Code kSuccess = 0;

/// Such as "CL_INVALID_VALUE".
std::string name_of(Code code);

/// Which of our tests a call has failed.
using Check = std::source_location;

/// An `invalid_usage` or `out_of_bounds` finding about a call. `object` is a kind of object.
ledger::Finding misuse(ledger::Rule rule, std::string reason, const char* object = "",
                       Check check = Check::current());
/// An `unsupported` finding, for a reason that is a whole sentence.
ledger::Finding limitation(const std::string& reason);

/// The one way in which an entry point fails. The wrapper returns the code and records the finding,
/// with the entry point's name and the caller's stack.
struct Error : std::exception {
  explicit Error(Code result, std::optional<ledger::Finding> found = std::nullopt)
      : code(result), finding(std::move(found)) {}

  Code code;
  std::optional<ledger::Finding> finding;
};

/// An error that is a specified answer, not a mistake: no finding.
[[noreturn]] void answer(Code code);
/// The program broke a rule of the specification: an `invalid_usage` finding, whose rule follows
/// from `code` unless one is given. `reason` follows the entry point's name, as in "zeEventCreate:
/// the index is past the end of event_pool#1".
[[noreturn]] void invalid(Code code, std::string reason, Check check = Check::current());
[[noreturn]] void invalid(ledger::Rule rule, Code code, std::string reason,
                          Check check = Check::current());
/// The program may only be asking what there is or what the device can do: a warning.
[[noreturn]] inline void decline(Code code, std::string reason, Check check = Check::current()) {
  invalid(ledger::Rule::kQuestion, code, std::move(reason), check);
}
/// The program asked for something valid that is not implemented: an `unsupported` warning.
[[noreturn]] void unsupported(Code code, std::string what = {});

inline void require(bool holds, Code code, const char* reason, Check check = Check::current()) {
  if (!holds) invalid(code, reason, check);
}

}  // namespace mockdriver::api
