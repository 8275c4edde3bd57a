// Puts questions to the driver that the loaders find, and prints a line for each, with tabs:
//
//   NAME  legal|mistake  ERRORS  WARNINGS  ANSWER
//
// The two counts are the mock driver's findings. A driver that ends the process answers "dies".
//
//   intel_ask questions [GLOB] | topology | sequences FIRST COUNT

#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <span>

#include "mockdriver/control/control.h"
#include "mockdriver/os/glob.h"
#include "tests/intel/question.h"

namespace mockdriver::intel_test {
namespace {

constexpr unsigned kSecondsForOne = 60;

/// The mock driver's controls, which do nothing on another driver.
class Mock {
 public:
  void reset() const {
    if (reset_) reset_(nullptr);
  }
  [[nodiscard]] std::pair<std::uint64_t, std::uint64_t> errors_and_warnings() const {
    std::pair<std::uint64_t, std::uint64_t> counts;
    const mockdriver_finding_list* list = nullptr;
    if (!findings_ || findings_(MOCKDRIVER_TAKE, &list) != MOCKDRIVER_OK) return counts;
    for (const mockdriver_finding& finding : std::span(list->items, list->count)) {
      (finding.is_error ? counts.first : counts.second) += finding.count;
    }
    free_(list);
    return counts;
  }

 private:
  template <typename Function>
  [[nodiscard]] Function* find(const char* name) const {
    return library_ ? reinterpret_cast<Function*>(dlsym(library_, name)) : nullptr;
  }

  const char* path_ = std::getenv("ZE_ENABLE_ALT_DRIVERS");
  void* library_ = path_ ? dlopen(path_, RTLD_NOW) : nullptr;
  decltype(mockdriver_reset)* reset_ = find<decltype(mockdriver_reset)>("mockdriver_reset");
  decltype(mockdriver_findings)* findings_ =
      find<decltype(mockdriver_findings)>("mockdriver_findings");
  decltype(mockdriver_free)* free_ = find<decltype(mockdriver_free)>("mockdriver_free");
};

void print(const Question& question, std::pair<std::uint64_t, std::uint64_t> findings,
           const Answer& answer) {
  fmt::print("{}\t{}\t{}\t{}\t{}\n", question.name, question.is_mistake ? "mistake" : "legal",
             findings.first, findings.second, answer.text());
  std::fflush(stdout);
}

/// In a child, and after a question that ends it in another.
void ask_all(const std::vector<Question>& questions) {
  auto& next = *static_cast<std::size_t*>(mmap(nullptr, sizeof(std::size_t), PROT_READ | PROT_WRITE,
                                               MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  while (next < questions.size()) {
    if (fork() == 0) {
      const Mock mock;
      for (; next < questions.size(); ++next) {
        alarm(kSecondsForOne);
        mock.reset();
        const Answer answer = questions[next].ask();
        print(questions[next], mock.errors_and_warnings(), answer);
      }
      _exit(0);
    }
    wait(nullptr);
    if (next < questions.size()) print(questions[next++], {}, "dies");
  }
}

Questions chosen_by(const std::vector<std::string>& words) {
  Questions questions;
  if (words.at(0) == "topology") {
    add_level_zero_topology(questions);
  } else if (words[0] == "sequences") {
    const std::uint64_t first = std::stoull(words.at(1));
    for (std::uint64_t seed = first; seed < first + std::stoull(words.at(2)); ++seed) {
      questions.mistake(fmt::format("sequence {}", seed), [seed] {
        return seed % 2 == 0 ? level_zero_sequence(seed) : opencl_sequence(seed);
      });
    }
  } else {
    for (const auto add :
         {add_level_zero_properties, add_level_zero_memory, add_level_zero_commands,
          add_level_zero_kernels, add_opencl_properties, add_opencl_calls}) {
      add(questions);
    }
    std::erase_if(questions.all, [&](const Question& question) {
      return words.size() > 1 && !os::glob_matches(words[1], question.name);
    });
  }
  return questions;
}

}  // namespace

}  // namespace mockdriver::intel_test

int main(int argc, char** argv) {
  using namespace mockdriver::intel_test;  // NOLINT(google-build-using-namespace)
  ask_all(chosen_by({argv + 1, argv + argc}).all);
}
