#pragma once

// The first Level Zero device, and objects on it. Questions leave these to the end of the process.

#include <level_zero/ze_api.h>

#include <cstdint>
#include <string>
#include <vector>

#include "tests/intel/question.h"

namespace mockdriver::intel_test::ze {

inline constexpr std::uint32_t kCompute = 0;
inline constexpr std::uint32_t kCopy = 1;  ///< The queue group.
inline constexpr std::size_t kBytes = 4096;
inline constexpr ze_base_desc_t kUnknownStructure{static_cast<ze_structure_type_t>(0x7777)};

ze_driver_handle_t driver();
ze_device_handle_t device();
ze_context_handle_t context();
ze_context_handle_t other_context();

template <typename Function>
Function* extension(const char* name) {
  void* address = nullptr;
  zeDriverGetExtensionFunctionAddress(driver(), name, &address);
  return reinterpret_cast<Function*>(address);
}

char* device_memory(std::size_t size = kBytes, ze_context_handle_t in = context());
char* host_memory(std::size_t size = kBytes);
char* shared_memory(std::size_t size = kBytes);
/// kBytes that the driver knows nothing of.
char* own_memory();

ze_command_queue_desc_t queue_desc(std::uint32_t ordinal = kCompute,
                                   ze_command_queue_flags_t flags = 0);
ze_command_queue_handle_t queue(std::uint32_t ordinal = kCompute);
ze_command_list_handle_t list(std::uint32_t ordinal = kCompute, ze_command_list_flags_t flags = 0);
ze_command_list_handle_t closed_list(std::uint32_t ordinal = kCompute,
                                     ze_command_list_flags_t flags = 0);
ze_command_list_handle_t immediate(std::uint32_t ordinal = kCompute,
                                   ze_command_queue_flags_t flags = 0);
inline ze_command_list_handle_t in_order_immediate() {
  return immediate(kCompute, ZE_COMMAND_QUEUE_FLAG_IN_ORDER);
}
ze_fence_handle_t fence(ze_command_queue_handle_t on);

ze_event_pool_handle_t pool(ze_event_pool_flags_t flags = ZE_EVENT_POOL_FLAG_HOST_VISIBLE,
                            const void* next = nullptr);
ze_event_handle_t event(ze_event_pool_handle_t from = pool(), std::uint32_t index = 0);
ze_event_pool_handle_t counter_pool(ze_event_pool_counter_based_exp_flags_t lists);
/// One that has no pool.
ze_event_handle_t counter_event(ze_event_counter_based_flags_t lists);

ze_result_t build(const std::vector<std::uint8_t>& code, ze_module_format_t format,
                  ze_module_handle_t* module, const char* flags = "",
                  const ze_module_constants_t* constants = nullptr);
/// Of kernels.cl.
ze_module_handle_t module();
ze_kernel_handle_t kernel(const char* name = "scale");
/// `scale`, with its arguments and group size set.
ze_kernel_handle_t ready_kernel();
ze_result_t launch(ze_command_list_handle_t on, ze_kernel_handle_t launched,
                   std::uint32_t groups = 1, ze_event_handle_t signal = nullptr);

}  // namespace mockdriver::intel_test::ze
