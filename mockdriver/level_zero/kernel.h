#pragma once

#include <cstddef>
#include <cstdint>

#include "mockdriver/api/launch.h"
#include "mockdriver/core/command.h"
#include "mockdriver/kernel/launch.h"
#include "mockdriver/level_zero/module.h"

namespace mockdriver::level_zero {

/// What a launch takes from its kernel, as the kernel is when the launch is appended.
struct KernelState {
  std::vector<kernel::Argument> arguments;
  std::vector<Ref<api::Object>> objects;  ///< By argument: its image or sampler, if it is one.
  kernel::Size3 group_size = {1, 1, 1};
  kernel::Size3 offset = {0, 0, 0};
};

class Kernel : public api::Object {
 public:
  static constexpr api::Kind kKind = handle_kind("ze_kernel", "kernel");

  Kernel(Module& owner, const kernel::Kernel& entry_point);

  /// With no argument set.
  [[nodiscard]] KernelState initial_state() const;
  /// These check a change against the kernel's code, and make it in `target`.
  void set_argument(Call& call, KernelState& target, std::uint32_t index, std::size_t size,
                    const void* value) const;
  void set_group_size(KernelState& target, const kernel::Size3& size) const;

  Module& module;
  const kernel::Kernel& code;
  KernelState state;
  ze_kernel_indirect_access_flags_t indirect_access = 0;
};

/// All that decides what a launch does.
struct KernelLaunch {
  /// Throws if it is past the device's limits.
  [[nodiscard]] Ref<core::Work> work(Call& call, api::LaunchUpdate update = {}) const;

  Ref<Kernel> kernel;
  KernelState state;
  ze_group_count_t groups{};
  bool cooperative = false;
};

}  // namespace mockdriver::level_zero
