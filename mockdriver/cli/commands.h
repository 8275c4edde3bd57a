#pragma once

#include "mockdriver/cli/command.h"

namespace mockdriver::cli {

Command run_command();
Command explore_command();
Command sweep_command();
Command replay_command();
Command env_command();
Command report_command();
Command explain_command();
Command doctor_command();
Command check_command();
Command devices_command();
Command completion_command();
Command manual_command();

}  // namespace mockdriver::cli
