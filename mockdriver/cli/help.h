#pragma once

#include <string>

#include "mockdriver/cli/command.h"

namespace mockdriver::cli {

std::string general_help();
std::string help_of(const Command& command);

}  // namespace mockdriver::cli
