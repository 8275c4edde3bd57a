#pragma once

// What the Level Zero tables and their handlers share.

#include <level_zero/ze_ddi.h>

#include "mockdriver/forward/route.h"
#include "mockdriver/level_zero/command_list.h"
#include "mockdriver/level_zero/command_queue.h"
#include "mockdriver/level_zero/event_pool.h"
#include "mockdriver/level_zero/fence.h"
#include "mockdriver/level_zero/image.h"
#include "mockdriver/level_zero/kernel.h"
#include "mockdriver/level_zero/sampler.h"
#include "mockdriver/os/library.h"

namespace mockdriver::forward {

inline constexpr api::Kind kZeMemory = level_zero::handle_kind("ze_memory", "memory");
inline constexpr api::Kind kZePhysicalMemory =
    level_zero::handle_kind("ze_physical_mem", "physical_mem");
inline constexpr api::Kind kZeBuildLog =
    level_zero::handle_kind("ze_module_build_log", "module_build_log");

// clang-format off
template <> inline constexpr const api::Kind* kKindOf<ze_context_handle_t> = &level_zero::Context::kKind;
template <> inline constexpr const api::Kind* kKindOf<ze_command_queue_handle_t> = &level_zero::CommandQueue::kKind;
template <> inline constexpr const api::Kind* kKindOf<ze_command_list_handle_t> = &level_zero::CommandList::kKind;
template <> inline constexpr const api::Kind* kKindOf<ze_fence_handle_t> = &level_zero::Fence::kKind;
template <> inline constexpr const api::Kind* kKindOf<ze_event_pool_handle_t> = &level_zero::EventPool::kKind;
template <> inline constexpr const api::Kind* kKindOf<ze_event_handle_t> = &level_zero::Event::kKind;
template <> inline constexpr const api::Kind* kKindOf<ze_module_handle_t> = &level_zero::Module::kKind;
template <> inline constexpr const api::Kind* kKindOf<ze_kernel_handle_t> = &level_zero::Kernel::kKind;
template <> inline constexpr const api::Kind* kKindOf<ze_module_build_log_handle_t> = &kZeBuildLog;
template <> inline constexpr const api::Kind* kKindOf<ze_image_handle_t> = &level_zero::Image::kKind;
template <> inline constexpr const api::Kind* kKindOf<ze_sampler_handle_t> = &level_zero::Sampler::kKind;
template <> inline constexpr const api::Kind* kKindOf<ze_physical_mem_handle_t> = &kZePhysicalMemory;
// clang-format on

/// What we call of the real driver ourselves.
struct RealLevelZero {
  ze_command_list_dditable_t list;
  ze_event_pool_dditable_t pool;
  ze_event_dditable_t event;
  ze_kernel_dditable_t kernel;
  ze_mem_dditable_t memory;
  ze_result_t (*get_argument_size)(ze_kernel_handle_t, std::uint32_t,
                                   std::uint32_t*);  ///< Or null.
};
/// Call with no lock held, and only once the program has initialised the driver.
const RealLevelZero& real_level_zero();

/// The library that stands behind ours; null if no device of this API is wanted.
os::Library real_library();
/// The handler of a call that finds drivers or devices; null for any other.
Handler level_zero_device_handler(const scenario::EntryInfo& info);
/// The handler of any other but those that find functions.
Handler level_zero_handler(const scenario::EntryInfo& info);
/// The handler of one that is not about commands.
Handler level_zero_object_handler(const scenario::EntryInfo& info);

/// Notes the arguments of a launch that comes with the addresses of their values.
void take_arguments(const Crossing& crossing, void* const* values);

}  // namespace mockdriver::forward
