// Recording launches, and updating them.

#include <fmt/core.h>

#include <map>

#include "mockdriver/opencl/command_buffer.h"
#include "mockdriver/opencl/extensions.h"
#include "mockdriver/opencl/handlers.h"

namespace mockdriver::opencl {
namespace {

using DispatchState = MutableCommand::State;

cl_bitfield updatable_fields(const Properties& properties) {
  return properties.find(CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR).value_or(kAllDispatchFields);
}

/// From revision 0.9.8, arguments that can be updated may be left unset until then.
Operation recorded_launch(Call& call, const CommandBuffer& buffer, Kernel& object,
                          const Properties& properties, DispatchState& state) {
  state.bindings.hold_memory(call);
  const cl_bitfield asked =
      properties.find(CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR)
          .value_or(buffer.flags & CL_COMMAND_BUFFER_MUTABLE_KHR ? kAllDispatchFields : 0);
  if (!state.bindings.complete() && (asked & CL_MUTABLE_DISPATCH_ARGUMENTS_KHR) &&
      command_buffer_revision(call.profile()) >= kRevisionWithoutPendingState) {
    static_cast<void>(state.range.group_size(call.profile(), object.info()));
    return {};
  }
  return launch(call, *buffer.queue.device, object, state.bindings, state.range);
}

void check_updatable(const MutableCommand& command, bool changed, cl_bitfield field,
                     const char* what) {
  if (changed && !(updatable_fields(command.properties) & field)) {
    api::invalid(CL_INVALID_OPERATION,
                 fmt::format("{} was not recorded with an updatable {}", command.name(), what));
  }
}

void apply_update(Call& call, const MutableCommand& command, const DispatchUpdate& update,
                  DispatchState& state) {
  const auto values = optional_list(update.arg_list, update.num_args, CL_INVALID_VALUE, "arg_list");
  const auto pointers =
      optional_list(update.arg_svm_list, update.num_svm_args, CL_INVALID_VALUE, "arg_svm_list");
  const auto infos = optional_list(update.exec_info_list, update.num_exec_infos, CL_INVALID_VALUE,
                                   "exec_info_list");
  require(update.work_dim == 0 || update.work_dim == state.range.dimensions, CL_INVALID_OPERATION,
          "work_dim cannot change");
  check_updatable(command, update.global_work_offset != nullptr,
                  CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR, "global offset");
  check_updatable(command, update.global_work_size != nullptr, CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR,
                  "global size");
  check_updatable(command, update.local_work_size != nullptr, CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR,
                  "local size");
  check_updatable(command, !values.empty() || !pointers.empty(), CL_MUTABLE_DISPATCH_ARGUMENTS_KHR,
                  "argument list");
  check_updatable(command, !infos.empty(), CL_MUTABLE_DISPATCH_EXEC_INFO_KHR, "execution info");

  for (const auto& value : values)
    state.bindings.set(call, value.arg_index, value.arg_size, value.arg_value);
  for (const auto& pointer : pointers)
    state.bindings.set_pointer(pointer.arg_index, pointer.arg_value);
  for (const auto& info : infos) {
    state.bindings.set_exec_info(info.param_name, info.param_value_size, info.param_value);
  }
  state.range.update(update.global_work_offset, update.global_work_size, update.local_work_size);
}

CommandBuffer& updatable_buffer(Call& call, cl_command_buffer_khr handle) {
  CommandBuffer& buffer = call.get<CommandBuffer>(handle);
  if (!buffer.finalized) api::invalid(CL_INVALID_OPERATION, buffer.name() + " is not finalized");
  if (!(buffer.flags & CL_COMMAND_BUFFER_MUTABLE_KHR)) {
    api::invalid(CL_INVALID_OPERATION, buffer.name() + " was not made mutable");
  }
  return buffer;
}

/// Applies all of the updates or none. Executions that are already enqueued keep their old work.
cl_int apply_updates(Call& call, CommandBuffer& buffer,
                     const std::vector<const DispatchUpdate*>& updates) {
  struct Change {
    MutableCommand& command;
    DispatchState state;
    Operation operation;
  };
  std::map<size_t, Change> changes;
  for (const DispatchUpdate* update : updates) {
    MutableCommand& command = call.get<MutableCommand>(update->command);
    require(&command.buffer == &buffer, CL_INVALID_MUTABLE_COMMAND_KHR,
            "the command belongs to another command buffer");
    Change& change =
        changes.try_emplace(command.index, Change{command, command.state}).first->second;
    apply_update(call, command, *update, change.state);
  }
  for (auto& [index, change] : changes) {
    change.operation = recorded_launch(call, buffer, *change.command.kernel,
                                       change.command.properties, change.state);
  }
  for (auto& [index, change] : changes) {
    buffer.entries[index].operation = std::move(change.operation);
    change.command.state = std::move(change.state);
  }
  return CL_SUCCESS;
}

}  // namespace

cl_int clCommandNDRangeKernelKHR(Call& call, cl_command_buffer_khr buffer_handle,
                                 cl_command_queue queue, const cl_properties* list,
                                 cl_kernel handle, cl_uint work_dim, const size_t* offsets,
                                 const size_t* global_sizes, const size_t* local_sizes,
                                 cl_uint wait_count, const cl_sync_point_khr* wait_list,
                                 cl_sync_point_khr* sync_point,
                                 cl_mutable_command_khr* mutable_handle) {
  Recording recording(call, buffer_handle, queue, wait_count, wait_list, sync_point);
  CommandBuffer& buffer = recording.buffer;
  Kernel& object = buffer.context.member<Kernel>(call, handle);
  Properties properties(list, {CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR, kCommandDispatchAsserts},
                        CL_INVALID_VALUE);
  if ((mutable_handle || properties.words().size() > 1) &&
      !has_extension(call.profile(), "cl_khr_command_buffer_mutable_dispatch")) {
    api::decline(CL_INVALID_VALUE, "the device has no mutable commands");
  }
  const cl_bitfield asserts = properties.find(kCommandDispatchAsserts).value_or(0) |
                              buffer.properties.find(kCommandBufferDispatchAsserts).value_or(0);
  require(only_bits(updatable_fields(properties), kAllDispatchFields) &&
              only_bits(asserts, kAssertNoAdditionalWorkGroups),
          CL_INVALID_VALUE, "a property has unknown bits");
  require(asserts == 0 || local_sizes, CL_INVALID_VALUE,
          "an assertion about the number of groups needs local_work_size");

  DispatchState state{object.bindings, NdRange(work_dim, offsets, global_sizes, local_sizes)};
  recording.add(recorded_launch(call, buffer, object, properties, state));
  if (mutable_handle) {
    auto& command = call.create<MutableCommand>(buffer, buffer.entries.size() - 1, object,
                                                std::move(state), std::move(properties));
    buffer.mutable_commands.emplace_back(&command);
    // The program never releases it: the handle is good for as long as the command buffer's.
    *mutable_handle = command.lend<cl_mutable_command_khr>();
    call.release(command);
  }
  return CL_SUCCESS;
}

cl_int clUpdateMutableCommandsKHR(Call& call, cl_command_buffer_khr handle, cl_uint count,
                                  const cl_uint* types, const void** configs) {
  CommandBuffer& buffer = updatable_buffer(call, handle);
  for (const cl_uint type : optional_list(types, count, CL_INVALID_VALUE, "config_types")) {
    require(type == DispatchUpdate::kType, CL_INVALID_VALUE, "a type of update is unknown");
  }
  std::vector<const DispatchUpdate*> updates;
  for (const void* config : optional_list(configs, count, CL_INVALID_VALUE, "configs")) {
    require(config != nullptr, CL_INVALID_VALUE, "an update is null");
    updates.push_back(static_cast<const DispatchUpdate*>(config));
  }
  return apply_updates(call, buffer, updates);
}

cl_int update_chained_commands(Call& call, cl_command_buffer_khr handle,
                               const ChainedUpdates* chain) {
  CommandBuffer& buffer = updatable_buffer(call, handle);
  require(chain && chain->type == ChainedUpdates::kType && !chain->next, CL_INVALID_VALUE,
          "mutable_config is null, of the wrong type, or followed by an unknown structure");
  std::vector<const DispatchUpdate*> updates;
  for (const auto& item : required_list(chain->updates, chain->count, "mutable_dispatch_list")) {
    require(item.type == ChainedDispatchUpdate::kType && !item.next, CL_INVALID_VALUE,
            "an update is of the wrong type, or followed by an unknown structure");
    updates.push_back(&item.update);
  }
  return apply_updates(call, buffer, updates);
}

cl_int clGetMutableCommandInfoKHR(Call& call, cl_mutable_command_khr handle,
                                  cl_mutable_command_info_khr name, size_t size, void* value,
                                  size_t* size_ret) {
  const MutableCommand& command = call.get<MutableCommand>(handle);
  const NdRange& range = command.state.range;
  const Reply reply(size, value, size_ret);
  const auto sizes = [&](const kernel::Size3& all) {
    return reply.array(std::span(all).first(range.dimensions));
  };
  switch (name) {
    case CL_MUTABLE_COMMAND_COMMAND_QUEUE_KHR:
      return reply.handle(&command.buffer.queue);
    case CL_MUTABLE_COMMAND_COMMAND_BUFFER_KHR:
      return reply.handle(&command.buffer);
    case CL_MUTABLE_COMMAND_COMMAND_TYPE_KHR:
      return reply.as<cl_command_type>(CL_COMMAND_NDRANGE_KERNEL);
    case kMutableCommandPropertiesArray:
      return reply.array(command.properties.words());
    case CL_MUTABLE_DISPATCH_KERNEL_KHR:
      return reply.handle(command.kernel.get());
    case CL_MUTABLE_DISPATCH_DIMENSIONS_KHR:
      return reply.as<cl_uint>(range.dimensions);
    case CL_MUTABLE_DISPATCH_GLOBAL_WORK_OFFSET_KHR:
      return sizes(range.offset);
    case CL_MUTABLE_DISPATCH_GLOBAL_WORK_SIZE_KHR:
      return sizes(range.global);
    case CL_MUTABLE_DISPATCH_LOCAL_WORK_SIZE_KHR:
      return sizes(range.local.value_or(kernel::Size3{}));
    default:
      return Reply::kUnknownQuery;
  }
}

}  // namespace mockdriver::opencl
