#pragma once

// A question is a few calls to whichever driver the loader finds. Its answer is their results.

#include <fmt/ranges.h>

#include <cstdint>
#include <functional>
#include <string>
#include <type_traits>
#include <vector>

#include "mockdriver/os/files.h"
#include "mockdriver/scenario/catalog.h"
#include "tests/paths.h"

namespace mockdriver::intel_test {

/// Words. Signed numbers and ze_result_t are result codes; unsigned numbers are values.
class Answer {
 public:
  template <typename... Words>
  Answer(const Words&... words) {
    (add(words), ...);
  }

  template <typename Word>
  void add(const Word& word) {
    if (!text_.empty()) text_ += ' ';
    if constexpr (std::is_enum_v<Word>) {
      text_ += scenario::error_name(scenario::Api::kLevelZero, static_cast<std::int32_t>(word));
    } else if constexpr (std::is_same_v<Word, std::int32_t>) {
      text_ += scenario::error_name(scenario::Api::kOpenCl, word);
    } else if constexpr (std::is_same_v<Word, Answer>) {
      text_ += word.text_;
    } else {
      text_ += fmt::format("{}", word);
    }
  }
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  std::string text_;
};

struct Question {
  std::string name;
  bool is_mistake;
  std::function<Answer()> ask;
};

class Questions {
 public:
  /// A correct program may ask it, so the mock driver must report no error.
  void legal(std::string name, std::function<Answer()> ask) {
    all.push_back({std::move(name), false, std::move(ask)});
  }
  /// It breaks one rule, so the mock driver must make one finding.
  void mistake(std::string name, std::function<Answer()> ask) {
    all.push_back({std::move(name), true, std::move(ask)});
  }

  std::vector<Question> all;
};

/// A file that the build has made from kernels.cl, such as "kernels.spv".
inline std::vector<std::uint8_t> built_file(const std::string& name) {
  const std::string bytes = os::read_file(MOCKDRIVER_BINARY_DIR "/tests/intel/" + name);
  return {bytes.begin(), bytes.end()};
}

void add_level_zero_properties(Questions& questions);
void add_level_zero_memory(Questions& questions);
void add_level_zero_commands(Questions& questions);
void add_level_zero_kernels(Questions& questions);
void add_level_zero_topology(Questions& questions);
void add_opencl_properties(Questions& questions);
void add_opencl_calls(Questions& questions);

/// Each makes seeded random calls, and answers with one line for each.
Answer level_zero_sequence(std::uint64_t seed);
Answer opencl_sequence(std::uint64_t seed);

}  // namespace mockdriver::intel_test
