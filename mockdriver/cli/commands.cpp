#include "mockdriver/cli/commands.h"

namespace mockdriver::cli {

const std::vector<Command>& commands() {
  static const std::vector<Command> all = {
      run_command(),         //
      explore_command(),     //
      sweep_command(),       //
      replay_command(),      //
      explain_command(),     //
      doctor_command(),      //
      check_command(),       //
      devices_command(),     //
      env_command(),         //
      report_command(),      //
      completion_command(),  //
      manual_command(),      //
  };
  return all;
}

}  // namespace mockdriver::cli
