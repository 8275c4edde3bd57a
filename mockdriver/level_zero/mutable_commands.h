#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "mockdriver/level_zero/kernel.h"
#include "mockdriver/level_zero/stream.h"

namespace mockdriver::level_zero {

/// The commands of a mutable list that have an id.
class MutableCommands {
 public:
  struct Command {
    ze_mutable_command_exp_flags_t allowed = 0;
    std::vector<Ref<Kernel>> kernels;  ///< That it may be changed to.
    std::optional<std::size_t> step;   ///< Its place in the list, once it is appended.
    KernelLaunch launch;
    bool changed = false;
  };

  /// Gives an id to the launch that is appended next.
  std::uint64_t add(Command command);
  void launch_appended(std::size_t step, KernelLaunch launch);
  /// Throws unless a command has this id and allows `mutation`.
  Command& find(std::uint64_t id, ze_mutable_command_exp_flag_t mutation);
  /// Remakes the work of the launches that have changed. That waits for the list to be closed,
  /// because a launch may be invalid between two updates.
  void apply(Call& call, std::vector<Step>& steps);

 private:
  std::vector<Command> commands_;
};

}  // namespace mockdriver::level_zero
