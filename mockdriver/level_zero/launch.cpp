// The commands that launch kernels.

#include "mockdriver/api/launch.h"

#include <fmt/core.h>

#include "mockdriver/api/work.h"
#include "mockdriver/kernel/cooperative.h"
#include "mockdriver/level_zero/capabilities.h"
#include "mockdriver/level_zero/command_list.h"
#include "mockdriver/level_zero/kernel.h"

namespace mockdriver::level_zero {
namespace {

/// The kernel behind a handle, which the list must be able to run.
Kernel& kernel_for(Call& call, const CommandList& list, ze_kernel_handle_t handle) {
  auto& kernel = call.get<Kernel>(handle);
  if (!list.queue_group().compute) {
    api::invalid(ZE_RESULT_ERROR_INVALID_COMMAND_LIST_TYPE,
                 fmt::format("{} is for a queue group that only copies", list.name()));
  }
  list.placement.context.check_owns(call, kernel, kernel.module.context);
  return kernel;
}

void set_groups(kernel::Launch& launch, const ze_group_count_t& groups) {
  const kernel::Size3& local = launch.local_size;
  launch.global_size = {local[0] * groups.groupCountX, local[1] * groups.groupCountY,
                        local[2] * groups.groupCountZ};
  // Level Zero has no number of dimensions: the last that is in use stands for it.
  launch.dimensions = 1;
  for (std::uint32_t i = 1; i < 3; ++i) {
    if (launch.global_size[i] != 1 || launch.offset[i] != 0) launch.dimensions = i + 1;
  }
}

ze_result_t append_launch(Call& call, CommandList& list, KernelLaunch launch,
                          const EventHandles& events) {
  if (!list.mutations || list.state != CommandList::State::kOpen)
    return list.append(call, launch.work(call), events);
  const ze_result_t result = list.append(call, launch.work(call), events);
  list.mutations->launch_appended(list.steps.size() - 1, std::move(launch));
  return result;
}

/// Returns whether the groups of a cooperative launch must run side by side.
bool needs_cooperation(Call& call, const ze_group_count_t& groups) {
  constexpr std::uint64_t kMost = kernel::kMaxCooperativeGroups;
  const std::uint64_t count =
      std::min(std::uint64_t{groups.groupCountX} * groups.groupCountY, kMost + 1) *
      groups.groupCountZ;
  if (count <= kMost) return count > 1;
  call.report(api::misuse(ledger::Rule::kWorkSize,
                          fmt::format("a cooperative launch may have at most {} groups", kMost)));
  return false;
}

ze_result_t launch_as_set(Call& call, ze_command_list_handle_t handle,
                          ze_kernel_handle_t kernel_handle, const ze_group_count_t* groups,
                          bool cooperative, const EventHandles& events) {
  CommandList& list = CommandList::to_append_to(call, handle);
  Kernel& kernel = kernel_for(call, list, kernel_handle);
  require_pointer(groups, "pLaunchFuncArgs");
  return append_launch(
      call, list, {&kernel, kernel.state, *groups, cooperative && needs_cooperation(call, *groups)},
      events);
}

ze_result_t zeCommandListAppendLaunchKernel(Call& call, ze_command_list_handle_t list,
                                            ze_kernel_handle_t kernel,
                                            const ze_group_count_t* groups,
                                            ze_event_handle_t signal, std::uint32_t wait_count,
                                            ze_event_handle_t* waits) {
  return launch_as_set(call, list, kernel, groups, false, {signal, wait_count, waits});
}

ze_result_t zeCommandListAppendLaunchCooperativeKernel(Call& call, ze_command_list_handle_t list,
                                                       ze_kernel_handle_t kernel,
                                                       const ze_group_count_t* groups,
                                                       ze_event_handle_t signal,
                                                       std::uint32_t wait_count,
                                                       ze_event_handle_t* waits) {
  return launch_as_set(call, list, kernel, groups, true, {signal, wait_count, waits});
}

template <typename T>
T read_value(core::Execution& execution, const T* source) {
  execution.read(core::Range::of(source, sizeof(T)));
  return *source;
}

/// A launch that reads `groups[index]` as it starts. With a `count` of `index` or less it is empty.
Ref<core::Work> indirect_launch(Call& call, Kernel& kernel, const ze_group_count_t* groups,
                                std::uint32_t index, const std::uint32_t* count) {
  Ref<core::Work> work = KernelLaunch{&kernel, kernel.state}.work(
      call, [=](kernel::Launch& launch, core::Execution& execution) {
        const bool runs = !count || index < read_value(execution, count);
        set_groups(launch, runs ? read_value(execution, groups + index) : ze_group_count_t{});
      });
  need_memory(call, *work, groups + index, sizeof *groups);
  if (count) need_memory(call, *work, count, sizeof *count);
  return work;
}

ze_result_t zeCommandListAppendLaunchKernelIndirect(Call& call, ze_command_list_handle_t handle,
                                                    ze_kernel_handle_t kernel_handle,
                                                    const ze_group_count_t* groups,
                                                    ze_event_handle_t signal,
                                                    std::uint32_t wait_count,
                                                    ze_event_handle_t* waits) {
  CommandList& list = CommandList::to_append_to(call, handle);
  Kernel& kernel = kernel_for(call, list, kernel_handle);
  require_pointer(groups, "pLaunchArgumentsBuffer");
  return list.append(call, indirect_launch(call, kernel, groups, 0, nullptr),
                     {signal, wait_count, waits});
}

ze_result_t zeCommandListAppendLaunchMultipleKernelsIndirect(
    Call& call, ze_command_list_handle_t handle, std::uint32_t kernel_count,
    ze_kernel_handle_t* kernels, const std::uint32_t* count, const ze_group_count_t* groups,
    ze_event_handle_t signal, std::uint32_t wait_count, ze_event_handle_t* waits) {
  CommandList& list = CommandList::to_append_to(call, handle);
  require_pointer(kernels, "phKernels");
  require_pointer(count, "pCountBuffer");
  require_pointer(groups, "pLaunchArgumentsBuffer");
  const std::vector<EventUse> awaited = list.waits(call, {nullptr, wait_count, waits});
  std::vector<Step> steps;
  for (std::uint32_t i = 0; i < kernel_count; ++i) {
    Kernel& kernel = kernel_for(call, list, kernels[i]);
    steps.push_back({indirect_launch(call, kernel, groups, i, count), core::kUnordered, awaited});
  }
  steps.push_back({api::no_work(call, core::CommandKind::kBatch), core::kAfterEarlier, awaited,
                   list.signal(call, signal)});
  for (Step& step : steps) {
    const ze_result_t result = list.append(call, std::move(step));
    if (result != ZE_RESULT_SUCCESS) return result;
  }
  return ZE_RESULT_SUCCESS;
}

/// It is the only parameter that a launch can have.
bool asks_for_cooperation(const void* next) {
  bool cooperative = false;
  for (Chain chain(next); !chain.done(); chain.next()) {
    if (chain.type() != ZE_STRUCTURE_TYPE_COMMAND_LIST_APPEND_PARAM_COOPERATIVE_DESC) {
      require_no_parameters(&chain.as<ze_base_desc_t>());
    }
    cooperative =
        chain.as<ze_command_list_append_launch_kernel_param_cooperative_desc_t>().isCooperative !=
        0;
  }
  return cooperative;
}

ze_result_t zeCommandListAppendLaunchKernelWithParameters(
    Call& call, ze_command_list_handle_t list, ze_kernel_handle_t kernel,
    const ze_group_count_t* groups, const void* next, ze_event_handle_t signal,
    std::uint32_t wait_count, ze_event_handle_t* waits) {
  call.get<CommandList>(list);
  return launch_as_set(call, list, kernel, groups, groups && asks_for_cooperation(next),
                       {signal, wait_count, waits});
}

ze_result_t zeCommandListAppendLaunchKernelWithArguments(
    Call& call, ze_command_list_handle_t handle, ze_kernel_handle_t kernel_handle,
    ze_group_count_t groups, ze_group_size_t group_size, void** values, const void* next,
    ze_event_handle_t signal, std::uint32_t wait_count, ze_event_handle_t* waits) {
  CommandList& list = CommandList::to_append_to(call, handle);
  Kernel& kernel = kernel_for(call, list, kernel_handle);
  const bool cooperative = asks_for_cooperation(next) && needs_cooperation(call, groups);
  KernelState state = kernel.state;
  kernel.set_group_size(state,
                        {group_size.groupSizeX, group_size.groupSizeY, group_size.groupSizeZ});
  const auto& arguments = kernel.code.info.arguments;
  if (!arguments.empty()) require_pointer(values, "pArguments");
  for (std::uint32_t i = 0; i < arguments.size(); ++i) {
    if (arguments[i].kind == kernel::ArgumentKind::kLocalPointer) {
      // The value of a local argument is its size.
      const auto size = required(static_cast<const std::size_t*>(values[i]), "a local size");
      kernel.set_argument(call, state, i, size, nullptr);
    } else {
      kernel.set_argument(call, state, i, arguments[i].size, values[i]);
    }
  }
  // The arguments and the group size stay set on the kernel.
  kernel.state = state;
  return append_launch(call, list, {&kernel, std::move(state), groups, cooperative},
                       {signal, wait_count, waits});
}

/// Intel's driver passes zero for an argument that is unset. With that for a pointer the kernel
/// would only fault, so then this returns false.
bool zero_unset_arguments(Call& call, const kernel::KernelInfo& info,
                          std::vector<kernel::Argument>& arguments) {
  const auto is_unset = [](const kernel::Argument& argument) {
    return std::holds_alternative<std::monostate>(argument);
  };
  const auto first = std::ranges::find_if(arguments, is_unset);
  if (first == arguments.end()) return true;
  call.report(api::misuse(
      ledger::Rule::kUnsetArgument,
      fmt::format("argument {} of '{}' has not been set", first - arguments.begin(), info.name)));
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (!is_unset(arguments[i])) continue;
    if (info.arguments[i].kind != kernel::ArgumentKind::kValue) return false;
    arguments[i] = kernel::Bytes(info.arguments[i].size);
  }
  return true;
}

void require_local_memory(const Kernel& kernel, const KernelState& state) {
  std::size_t bytes = kernel.code.info.local_memory_size;
  for (const kernel::Argument& argument : state.arguments) {
    if (const auto* local = std::get_if<kernel::LocalSize>(&argument))
      bytes = core::saturating_add(bytes, local->bytes);
  }
  if (bytes > kernel.module.device.profile.local_memory)
    api::answer(ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY);
}

}  // namespace

Ref<core::Work> KernelLaunch::work(Call& call, api::LaunchUpdate update) const {
  require_local_memory(*kernel, state);
  kernel::Launch settings{.local_size = state.group_size,
                          .offset = state.offset,
                          .arguments = state.arguments,
                          .cooperative = cooperative};
  if (!zero_unset_arguments(call, kernel->code.info, settings.arguments)) {
    return api::no_work(call, core::CommandKind::kMarker);
  }
  set_groups(settings, groups);
  Ref<core::Work> launch = api::launch_work(call, kernel->module.program, kernel->code,
                                            std::move(settings), std::move(update));
  launch->needs.emplace_back(kernel);
  launch->needs.emplace_back(&kernel->module);
  for (const Ref<api::Object>& object : state.objects) {
    if (object) launch->needs.emplace_back(object);
  }
  return launch;
}

void bind_launch(Bindings& bindings) {
  bindings.add({
      MOCKDRIVER_ZE_ENTRY(zeCommandListAppendLaunchKernel),
      MOCKDRIVER_ZE_ENTRY(zeCommandListAppendLaunchCooperativeKernel),
      MOCKDRIVER_ZE_ENTRY(zeCommandListAppendLaunchKernelIndirect),
      MOCKDRIVER_ZE_ENTRY(zeCommandListAppendLaunchMultipleKernelsIndirect),
      MOCKDRIVER_ZE_ENTRY(zeCommandListAppendLaunchKernelWithParameters),
      MOCKDRIVER_ZE_ENTRY(zeCommandListAppendLaunchKernelWithArguments),
  });
}

}  // namespace mockdriver::level_zero
