#include "mockdriver/testing/support.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <array>

#include "mockdriver/core/vocabulary.h"
#include "mockdriver/ledger/finding.h"
#include "mockdriver/os/glob.h"
#include "mockdriver/report/rule_pattern.h"

namespace mockdriver::testing {
namespace {

constexpr auto kObjectKinds = std::to_array<std::string_view>({"cl_command_buffer_khr",
                                                               "cl_command_queue",
                                                               "cl_context",
                                                               "cl_device_id",
                                                               "cl_event",
                                                               "cl_kernel",
                                                               "cl_mem",
                                                               "cl_program",
                                                               "cl_sampler",
                                                               "cl_svm",
                                                               "cl_usm",
                                                               "ze_command_list",
                                                               "ze_command_queue",
                                                               "ze_context",
                                                               "ze_event",
                                                               "ze_event_pool",
                                                               "ze_fence",
                                                               "ze_kernel",
                                                               "ze_memory",
                                                               "ze_image",
                                                               "ze_sampler",
                                                               "ze_graph",
                                                               "ze_executable_graph",
                                                               "ze_physical_mem",
                                                               "ze_virtual_mem",
                                                               "ze_module",
                                                               "ze_module_build_log"});

// GoogleTest takes this exception to mean that the result has been recorded already.
[[noreturn]] void unwind(::testing::TestPartResult::Type type, const std::string& message) {
  throw ::testing::AssertionException({type, __FILE__, __LINE__, message.c_str()});
}

void check_among(const std::string& pattern, std::span<const std::string_view> names,
                 const char* what) {
  std::string known;
  for (const std::string_view name : names) {
    if (os::glob_matches(pattern, std::string(name))) return;
    known += fmt::format("{}{}", known.empty() ? "" : ", ", name);
  }
  end_as_failed(fmt::format("'{}' is not a kind of {}. The kinds are {}.", pattern, what, known));
}

}  // namespace

void end_as_failed(const std::string& message) {
  [&] { GTEST_FAIL() << message; }();
  unwind(::testing::TestPartResult::kFatalFailure, message);
}

void end_as_skipped(const std::string& message) {
  [&] { GTEST_SKIP() << message; }();
  unwind(::testing::TestPartResult::kSkip, message);
}

void check_finding_kind(const std::string& kind) {
  if (report::names_rules(kind) && report::is_rule_pattern(kind)) return;
  check_among(kind, ledger::kFindingKindNames, "finding");
}

void check_command_kind(const std::string& kind) {
  check_among(kind, core::kCommandKindNames, "command");
}

void check_object_kind(const std::string& pattern) {
  for (const auto& count : Owned<mockdriver_object_counts>(mockdriver_objects)) {
    if (os::glob_matches(pattern, count.kind)) return;
  }
  check_among(pattern, kObjectKinds, "object");
}

bool finding_matches(const Finding& finding, const std::string& kind, const std::string& text) {
  return os::glob_matches(kind, report::names_rules(kind) ? finding.rule : finding.kind) &&
         (finding.message.find(text) != std::string::npos ||
          finding.call.find(text) != std::string::npos ||
          finding.object.find(text) != std::string::npos);
}

}  // namespace mockdriver::testing
