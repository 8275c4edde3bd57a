#include "mockdriver/level_zero/mutable_commands.h"

#include <fmt/core.h>

#include <map>

#include "mockdriver/api/features.h"
#include "mockdriver/level_zero/capabilities.h"
#include "mockdriver/level_zero/command_list.h"

namespace mockdriver::level_zero {
namespace {

CommandList& mutable_list(Call& call, ze_command_list_handle_t handle) {
  auto& list = call.get<CommandList>(handle);
  if (!list.mutations) {
    api::invalid(ZE_RESULT_ERROR_INVALID_ARGUMENT,
                 fmt::format("{} is not a mutable list", list.name()));
  }
  return list;
}

/// Call once an update is known to be valid.
void begin_update(Call& call, CommandList& list) {
  if (list.state != CommandList::State::kClosed) return;
  call.check_idle(list, "updated");
  list.state = CommandList::State::kUpdated;
}

ze_result_t zeCommandListGetNextCommandIdWithKernelsExp(
    Call& call, ze_command_list_handle_t handle, const ze_mutable_command_id_exp_desc_t* desc,
    std::uint32_t count, ze_kernel_handle_t* kernels, std::uint64_t* id) {
  CommandList::to_append_to(call, handle);
  require_pointer(desc, "desc");
  require_pointer(id, "pCommandId");
  CommandList& list = mutable_list(call, handle);
  require_at_most(desc->flags, 0xff, "desc->flags");
  require_array(kernels, count, "phKernels");
  // No flags means all but a change of kernel, which must be asked for.
  MutableCommands::Command command{desc->flags};
  if (command.allowed == 0) {
    command.allowed = kMutations & ~std::uint32_t{ZE_MUTABLE_COMMAND_EXP_FLAG_KERNEL_INSTRUCTION};
  }
  for (ze_kernel_handle_t kernel : std::span(kernels, count)) {
    command.kernels.emplace_back(&call.get<Kernel>(kernel));
  }
  *id = list.mutations->add(std::move(command));
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandListGetNextCommandIdExp(Call& call, ze_command_list_handle_t list,
                                             const ze_mutable_command_id_exp_desc_t* desc,
                                             std::uint64_t* id) {
  return zeCommandListGetNextCommandIdWithKernelsExp(call, list, desc, 0, nullptr, id);
}

/// Changes to launches, kept aside so that an update which fails changes nothing.
class LaunchChanges {
 public:
  explicit LaunchChanges(CommandList& list) : list_(list) {}

  KernelLaunch& launch(std::uint64_t id, ze_mutable_command_exp_flag_t mutation) {
    MutableCommands::Command& command = list_.mutations->find(id, mutation);
    constexpr ze_mutable_command_exp_flags_t kOfNewerDevices =
        ZE_MUTABLE_COMMAND_EXP_FLAG_KERNEL_ARGUMENTS |
        ZE_MUTABLE_COMMAND_EXP_FLAG_KERNEL_INSTRUCTION;
    needs_newer_device_ |= (mutation & kOfNewerDevices) != 0;
    return launches_.try_emplace(&command, command.launch).first->second;
  }

  void commit(Call& call) {
    begin_update(call, list_);
    if (needs_newer_device_) api::use_feature(call, ZE_MUTABLE_COMMAND_LIST_EXP_NAME);
    for (auto& [command, changed] : launches_) {
      command->launch = std::move(changed);
      command->changed = true;
    }
  }

 private:
  CommandList& list_;
  std::map<MutableCommands::Command*, KernelLaunch> launches_;
  bool needs_newer_device_ = false;  ///< An A770 can make the other changes.
};

void read_mutation(Call& call, const Chain& chain, LaunchChanges& update) {
  switch (chain.type()) {
    case ZE_STRUCTURE_TYPE_MUTABLE_KERNEL_ARGUMENT_EXP_DESC: {
      const auto& desc = chain.as<ze_mutable_kernel_argument_exp_desc_t>();
      auto& launch = update.launch(desc.commandId, ZE_MUTABLE_COMMAND_EXP_FLAG_KERNEL_ARGUMENTS);
      launch.kernel->set_argument(call, launch.state, desc.argIndex, desc.argSize, desc.pArgValue);
      break;
    }
    case ZE_STRUCTURE_TYPE_MUTABLE_GROUP_COUNT_EXP_DESC: {
      const auto& desc = chain.as<ze_mutable_group_count_exp_desc_t>();
      update.launch(desc.commandId, ZE_MUTABLE_COMMAND_EXP_FLAG_GROUP_COUNT).groups =
          required(desc.pGroupCount, "pGroupCount");
      break;
    }
    case ZE_STRUCTURE_TYPE_MUTABLE_GROUP_SIZE_EXP_DESC: {
      const auto& desc = chain.as<ze_mutable_group_size_exp_desc_t>();
      auto& launch = update.launch(desc.commandId, ZE_MUTABLE_COMMAND_EXP_FLAG_GROUP_SIZE);
      launch.kernel->set_group_size(launch.state,
                                    {desc.groupSizeX, desc.groupSizeY, desc.groupSizeZ});
      break;
    }
    case ZE_STRUCTURE_TYPE_MUTABLE_GLOBAL_OFFSET_EXP_DESC: {
      const auto& desc = chain.as<ze_mutable_global_offset_exp_desc_t>();
      update.launch(desc.commandId, ZE_MUTABLE_COMMAND_EXP_FLAG_GLOBAL_OFFSET).state.offset = {
          desc.offsetX, desc.offsetY, desc.offsetZ};
      break;
    }
    default:
      api::invalid(ZE_RESULT_ERROR_INVALID_ARGUMENT,
                   fmt::format("the structure of type {:#x} describes no change to a kernel",
                               static_cast<std::uint32_t>(chain.type())));
  }
}

ze_result_t zeCommandListUpdateMutableCommandsExp(Call& call, ze_command_list_handle_t list,
                                                  const ze_mutable_commands_exp_desc_t* desc) {
  call.get<CommandList>(list);
  require_pointer(desc, "desc");
  LaunchChanges update(mutable_list(call, list));
  for (Chain chain(desc->pNext); !chain.done(); chain.next()) {
    read_mutation(call, chain, update);
  }
  update.commit(call);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandListUpdateMutableCommandKernelsExp(Call& call, ze_command_list_handle_t handle,
                                                        std::uint32_t count, std::uint64_t* ids,
                                                        ze_kernel_handle_t* kernels) {
  call.get<CommandList>(handle);
  require_pointer(ids, "pCommandId");
  require_pointer(kernels, "phKernels");
  CommandList& list = mutable_list(call, handle);
  LaunchChanges update(list);
  for (std::uint32_t i = 0; i < count; ++i) {
    constexpr auto kMutation = ZE_MUTABLE_COMMAND_EXP_FLAG_KERNEL_INSTRUCTION;
    const Ref<Kernel> kernel = &call.get<Kernel>(kernels[i], ZE_RESULT_ERROR_INVALID_KERNEL_HANDLE);
    const auto& offered = list.mutations->find(ids[i], kMutation).kernels;
    if (std::ranges::find(offered, kernel) == offered.end()) {
      api::invalid(
          ZE_RESULT_ERROR_INVALID_KERNEL_HANDLE,
          fmt::format("{} was not listed when command {} got its id", kernel->name(), ids[i]));
    }
    // The program must give the new kernel's arguments and sizes in a later update.
    KernelLaunch& launch = update.launch(ids[i], kMutation);
    launch.kernel = kernel;
    launch.state = kernel->initial_state();
  }
  update.commit(call);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandListUpdateMutableCommandSignalEventExp(Call& call,
                                                            ze_command_list_handle_t handle,
                                                            std::uint64_t id,
                                                            ze_event_handle_t event) {
  CommandList& list = mutable_list(call, handle);
  Step& step = list.steps[*list.mutations->find(id, ZE_MUTABLE_COMMAND_EXP_FLAG_SIGNAL_EVENT).step];
  step.signal = list.signal(call, event);
  if (step.signal.point) step.signal.event->latest = step.signal.point;
  begin_update(call, list);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandListUpdateMutableCommandWaitEventsExp(Call& call,
                                                           ze_command_list_handle_t handle,
                                                           std::uint64_t id, std::uint32_t count,
                                                           ze_event_handle_t* events) {
  CommandList& list = mutable_list(call, handle);
  Step& step = list.steps[*list.mutations->find(id, ZE_MUTABLE_COMMAND_EXP_FLAG_WAIT_EVENTS).step];
  if (count != step.waits.size()) {
    api::invalid(ZE_RESULT_ERROR_INVALID_SIZE,
                 fmt::format("command {} was appended with {} wait events, not {}", id,
                             step.waits.size(), count));
  }
  std::vector<EventUse> waits = list.waits(call, {nullptr, count, events});
  require_signalled(waits);
  step.waits = std::move(waits);
  begin_update(call, list);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandListIsMutableExp(Call& call, ze_command_list_handle_t list,
                                      ze_bool_t* is_mutable) {
  return give(call.get<CommandList>(list).mutations.has_value(), is_mutable, "pIsMutable");
}

}  // namespace

std::uint64_t MutableCommands::add(Command command) {
  commands_.push_back(std::move(command));
  return commands_.size();
}

void MutableCommands::launch_appended(std::size_t step, KernelLaunch launch) {
  if (commands_.empty() || commands_.back().step) return;
  commands_.back().step = step;
  commands_.back().launch = std::move(launch);
}

MutableCommands::Command& MutableCommands::find(std::uint64_t id,
                                                ze_mutable_command_exp_flag_t mutation) {
  if (id == 0 || id > commands_.size() || !commands_[id - 1].step) {
    api::invalid(ZE_RESULT_ERROR_INVALID_ARGUMENT,
                 fmt::format("no launch in the list has the id {}", id));
  }
  Command& command = commands_[id - 1];
  if ((command.allowed & mutation) == 0) {
    api::invalid(ZE_RESULT_ERROR_INVALID_ARGUMENT,
                 fmt::format("command {} got its id with the flags {:#x}, which lack {:#x}", id,
                             command.allowed, static_cast<std::uint32_t>(mutation)));
  }
  return command;
}

void MutableCommands::apply(Call& call, std::vector<Step>& steps) {
  for (Command& command : commands_) {
    if (!command.changed) continue;
    steps[*command.step].work = command.launch.work(call);
    command.changed = false;
  }
}

void bind_mutable_commands(Bindings& bindings) {
  bindings.add({
      MOCKDRIVER_ZE_ENTRY(zeCommandListGetNextCommandIdWithKernelsExp),
      MOCKDRIVER_ZE_ENTRY(zeCommandListGetNextCommandIdExp),
      MOCKDRIVER_ZE_ENTRY(zeCommandListUpdateMutableCommandsExp),
      MOCKDRIVER_ZE_ENTRY(zeCommandListUpdateMutableCommandKernelsExp),
      MOCKDRIVER_ZE_ENTRY(zeCommandListUpdateMutableCommandSignalEventExp),
      MOCKDRIVER_ZE_ENTRY(zeCommandListUpdateMutableCommandWaitEventsExp),
      MOCKDRIVER_ZE_ENTRY(zeCommandListIsMutableExp),
  });
}

}  // namespace mockdriver::level_zero
