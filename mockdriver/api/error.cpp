#include "mockdriver/api/error.h"

#include <array>

#include "mockdriver/os/glob.h"
#include "mockdriver/scenario/catalog.h"

namespace mockdriver::api {
namespace {

struct RuleOfError {
  const char* errors;  ///< A glob.
  ledger::Rule rule;
};

/// The first row that matches counts.
constexpr auto kRulesOfErrors = std::to_array<RuleOfError>({
    {"*_OVERLAP*", ledger::Rule::kOverlap},
    {"CL_INVALID_PROGRAM_EXECUTABLE", ledger::Rule::kNotBuilt},
    {"*_MODULE_UNLINKED", ledger::Rule::kNotBuilt},
    {"CL_INVALID_KERNEL_ARGS", ledger::Rule::kUnsetArgument},
    {"CL_INVALID_ARG_*", ledger::Rule::kKernelArgument},
    {"*_KERNEL_ARGUMENT_*", ledger::Rule::kKernelArgument},
    {"CL_INVALID_WORK_*", ledger::Rule::kWorkSize},
    {"CL_INVALID_GLOBAL_*", ledger::Rule::kWorkSize},
    {"*_DIMENSION", ledger::Rule::kWorkSize},
    {"CL_INVALID_OPERATION", ledger::Rule::kWrongState},
    {"*_GRAPH*", ledger::Rule::kWrongState},
    {"CL_INVALID_CONTEXT", ledger::Rule::kBadHandle},
    {"CL_INVALID_DEVICE", ledger::Rule::kBadHandle},
    {"CL_INVALID_EVENT", ledger::Rule::kBadHandle},
    {"CL_INVALID_MEM_OBJECT", ledger::Rule::kBadHandle},
    {"*_SYNCHRONIZATION_OBJECT", ledger::Rule::kBadHandle},
    {"*_COMMAND_LIST_TYPE", ledger::Rule::kBadHandle},
});

ledger::Rule rule_of_error(Code code) {
  const std::string name = name_of(code);
  for (const RuleOfError& row : kRulesOfErrors) {
    if (os::glob_matches(row.errors, name)) return row.rule;
  }
  return ledger::Rule::kBadArgument;
}

}  // namespace

std::string name_of(Code code) {
  return scenario::error_name(scenario::api_of_error(code.value()), code.value());
}

ledger::Finding misuse(ledger::Rule rule, std::string reason, const char* object, Check check) {
  return {.rule = rule,
          .object = object,
          .fields = {ledger::field::kReason(std::move(reason))},
          .check = check.line()};
}

ledger::Finding limitation(const std::string& reason) {
  return {.rule = ledger::Rule::kNotImplemented,
          .fields = {ledger::field::kReason(reason), ledger::field::kFeature(reason)}};
}

void answer(Code code) { throw Error(code); }

void invalid(Code code, std::string reason, Check check) {
  invalid(rule_of_error(code), code, std::move(reason), check);
}

void invalid(ledger::Rule rule, Code code, std::string reason, Check check) {
  throw Error(code, misuse(rule, std::move(reason), "", check));
}

void unsupported(Code code, std::string what) {
  throw Error(code, ledger::Finding{.rule = ledger::Rule::kNotImplemented,
                                    .fields = {ledger::field::kFeature(std::move(what))}});
}

}  // namespace mockdriver::api
