#include "mockdriver/cli/commands.h"
#include "mockdriver/cli/explanations.h"

namespace mockdriver::cli {
namespace {

int explain_topic(const Arguments& arguments) {
  print(arguments.operands().empty() ? explanation_index()
                                     : explanation_of(arguments.operands().front()));
  return 0;
}

}  // namespace

Command explain_command() {
  return {.name = "explain",
          .synopsis = "[RULE|KIND|KNOWN-BUG]",
          .summary = "Say what a rule, a kind of finding or a known bug means",
          .description = "With no argument it lists the rules and the known bugs.",
          .most_operands = 1,
          .run = explain_topic};
}

}  // namespace mockdriver::cli
