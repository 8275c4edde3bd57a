#pragma once

#include "mockdriver/cli/command.h"

namespace mockdriver::cli {

/// --adapter all: runs the command once for each, and gives one table and one verdict.
int run_on_every_adapter(const Arguments& arguments);

}  // namespace mockdriver::cli
