#pragma once

#include <optional>
#include <vector>

#include "mockdriver/opencl/extension_types.h"
#include "mockdriver/opencl/kernel.h"

namespace mockdriver::opencl {

class CommandBuffer;

/// A recorded launch that can be updated. Its command buffer owns it.
class MutableCommand : public api::Object {
 public:
  static constexpr api::Kind kKind{.name = "cl_mutable_command_khr",
                                   .label = "mutable_command",
                                   .null_error = CL_INVALID_MUTABLE_COMMAND_KHR,
                                   .bad_error = CL_INVALID_MUTABLE_COMMAND_KHR,
                                   .reference_counted = true};

  struct State {
    Bindings bindings;
    NdRange range;
  };

  MutableCommand(CommandBuffer& owner, size_t position, Kernel& launched, State initial,
                 Properties given)
      : Object(kKind),
        buffer(owner),
        index(position),
        kernel(&launched),
        properties(std::move(given)),
        state(std::move(initial)) {}

  CommandBuffer& buffer;
  const size_t index;
  const Ref<Kernel> kernel;
  const Properties properties;
  State state;
};

class CommandBuffer : public api::Object {
 public:
  static constexpr api::Kind kKind{.name = "cl_command_buffer_khr",
                                   .label = "command_buffer",
                                   .null_error = CL_INVALID_COMMAND_BUFFER_KHR,
                                   .bad_error = CL_INVALID_COMMAND_BUFFER_KHR,
                                   .reference_counted = true};

  CommandBuffer(Queue& owner, Properties given)
      : Object(kKind, &owner),
        queue(owner),
        context(owner.context),
        properties(std::move(given)),
        flags(properties.find(CL_COMMAND_BUFFER_FLAGS_KHR).value_or(0)) {}

  /// Whether every launch has all its arguments.
  [[nodiscard]] bool executable() const;

  Queue& queue;
  Context& context;
  const Properties properties;
  const cl_command_buffer_flags_khr flags;
  bool finalized = false;

  struct Entry {
    Operation operation;  ///< It has no work while a launch lacks arguments.
    std::vector<cl_sync_point_khr> waits;
  };
  /// The sync point of each is its position plus 1.
  std::vector<Entry> entries;
  std::vector<Ref<MutableCommand>> mutable_commands;
  core::CommandRef last_execution;
};

/// What all clCommand... calls share: the command buffer and the sync points.
class Recording {
 public:
  Recording(Call& call, cl_command_buffer_khr handle, cl_command_queue queue, cl_uint wait_count,
            const cl_sync_point_khr* wait_list, cl_sync_point_khr* sync_point);

  /// Returns CL_SUCCESS.
  cl_int add(Operation operation);

  CommandBuffer& buffer;

 private:
  std::span<const cl_sync_point_khr> waits_;
  cl_sync_point_khr* sync_point_;
};

}  // namespace mockdriver::opencl
