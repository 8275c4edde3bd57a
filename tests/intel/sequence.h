#pragma once

#include <initializer_list>
#include <vector>

#include "mockdriver/core/random.h"
#include "tests/intel/question.h"

namespace mockdriver::intel_test {

/// The choices of a random sequence of calls, and what each call returned. No choice depends on an
/// address or on time, so two drivers get the same calls for as long as they answer alike.
class Sequence {
 public:
  static constexpr int kCalls = 40;

  explicit Sequence(std::uint64_t seed) : random_(seed) {}

  [[nodiscard]] const Answer& answer() const { return answer_; }

 protected:
  std::size_t below(std::size_t count) { return random_.below(count); }
  bool one_in(std::size_t count) { return below(count) == 0; }
  template <typename T>
  T one_of(std::initializer_list<T> values) {
    return values.begin()[below(values.size())];
  }
  template <typename T>
  T& one_of(std::vector<T>& values) {
    return values[below(values.size())];
  }

  /// Returns whether the call succeeded.
  template <typename Code>
  bool note(const std::string& call, Code code) {
    answer_.add(Answer{call, "=", code, ";"});
    return code == 0;
  }

 private:
  core::Random random_;
  Answer answer_;
};

}  // namespace mockdriver::intel_test
