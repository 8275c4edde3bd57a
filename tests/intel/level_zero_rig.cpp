#include "tests/intel/level_zero_rig.h"

#include <cstdlib>

namespace mockdriver::intel_test::ze {
namespace {

/// What `create` gives through its last parameter. The question is void if it fails.
template <typename Handle, typename Create, typename... Args>
Handle made(Create create, Args... args) {
  Handle handle{};
  if (create(args..., &handle) != ZE_RESULT_SUCCESS) std::abort();
  return handle;
}

ze_context_handle_t new_context() {
  const ze_context_desc_t desc{ZE_STRUCTURE_TYPE_CONTEXT_DESC};
  return made<ze_context_handle_t>(zeContextCreate, driver(), &desc);
}

constexpr ze_device_mem_alloc_desc_t kOnDevice{ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
constexpr ze_host_mem_alloc_desc_t kOnHost{ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};

}  // namespace

ze_driver_handle_t driver() {
  static const auto handle = [] {
    std::uint32_t one = 1;
    if (zeInit(0) != ZE_RESULT_SUCCESS) std::abort();
    return made<ze_driver_handle_t>(zeDriverGet, &one);
  }();
  return handle;
}

ze_device_handle_t device() {
  static std::uint32_t one = 1;
  static const auto handle = made<ze_device_handle_t>(zeDeviceGet, driver(), &one);
  return handle;
}

ze_context_handle_t context() {
  static const auto handle = new_context();
  return handle;
}

ze_context_handle_t other_context() {
  static const auto handle = new_context();
  return handle;
}

char* device_memory(std::size_t size, ze_context_handle_t in) {
  return static_cast<char*>(made<void*>(zeMemAllocDevice, in, &kOnDevice, size, 0U, device()));
}

char* host_memory(std::size_t size) {
  return static_cast<char*>(made<void*>(zeMemAllocHost, context(), &kOnHost, size, 0U));
}

char* shared_memory(std::size_t size) {
  return static_cast<char*>(
      made<void*>(zeMemAllocShared, context(), &kOnDevice, &kOnHost, size, 0U, device()));
}

char* own_memory() {
  alignas(kBytes) static char bytes[kBytes];
  return bytes;
}

ze_command_queue_desc_t queue_desc(std::uint32_t ordinal, ze_command_queue_flags_t flags) {
  return {.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
          .ordinal = ordinal,
          .flags = flags,
          .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS};
}

ze_command_queue_handle_t queue(std::uint32_t ordinal) {
  const ze_command_queue_desc_t desc = queue_desc(ordinal);
  return made<ze_command_queue_handle_t>(zeCommandQueueCreate, context(), device(), &desc);
}

ze_command_list_handle_t list(std::uint32_t ordinal, ze_command_list_flags_t flags) {
  const ze_command_list_desc_t desc{ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC, nullptr, ordinal, flags};
  return made<ze_command_list_handle_t>(zeCommandListCreate, context(), device(), &desc);
}

ze_command_list_handle_t closed_list(std::uint32_t ordinal, ze_command_list_flags_t flags) {
  ze_command_list_handle_t handle = list(ordinal, flags);
  zeCommandListAppendBarrier(handle, nullptr, 0, nullptr);
  zeCommandListClose(handle);
  return handle;
}

ze_command_list_handle_t immediate(std::uint32_t ordinal, ze_command_queue_flags_t flags) {
  const ze_command_queue_desc_t desc = queue_desc(ordinal, flags);
  return made<ze_command_list_handle_t>(zeCommandListCreateImmediate, context(), device(), &desc);
}

ze_fence_handle_t fence(ze_command_queue_handle_t on) {
  const ze_fence_desc_t desc{ZE_STRUCTURE_TYPE_FENCE_DESC};
  return made<ze_fence_handle_t>(zeFenceCreate, on, &desc);
}

ze_event_pool_handle_t pool(ze_event_pool_flags_t flags, const void* next) {
  const ze_event_pool_desc_t desc{ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, next, flags, 4};
  ze_device_handle_t only = device();
  return made<ze_event_pool_handle_t>(zeEventPoolCreate, context(), &desc, 1U, &only);
}

ze_event_handle_t event(ze_event_pool_handle_t from, std::uint32_t index) {
  const ze_event_desc_t desc{ZE_STRUCTURE_TYPE_EVENT_DESC, nullptr, index, ZE_EVENT_SCOPE_FLAG_HOST,
                             ZE_EVENT_SCOPE_FLAG_HOST};
  return made<ze_event_handle_t>(zeEventCreate, from, &desc);
}

ze_event_pool_handle_t counter_pool(ze_event_pool_counter_based_exp_flags_t lists) {
  const ze_event_pool_counter_based_exp_desc_t counter{
      ZE_STRUCTURE_TYPE_COUNTER_BASED_EVENT_POOL_EXP_DESC, nullptr, lists};
  return pool(ZE_EVENT_POOL_FLAG_HOST_VISIBLE, &counter);
}

ze_event_handle_t counter_event(ze_event_counter_based_flags_t lists) {
  const ze_event_counter_based_desc_t desc{ZE_STRUCTURE_TYPE_EVENT_COUNTER_BASED_DESC, nullptr,
                                           lists | ZE_EVENT_COUNTER_BASED_FLAG_HOST_VISIBLE};
  return made<ze_event_handle_t>(zeEventCounterBasedCreate, context(), device(), &desc);
}

ze_result_t build(const std::vector<std::uint8_t>& code, ze_module_format_t format,
                  ze_module_handle_t* module, const char* flags,
                  const ze_module_constants_t* constants) {
  const ze_module_desc_t desc{
      ZE_STRUCTURE_TYPE_MODULE_DESC, nullptr, format, code.size(), code.data(), flags, constants};
  return zeModuleCreate(context(), device(), &desc, module, nullptr);
}

ze_module_handle_t module() {
  static ze_module_handle_t handle = nullptr;
  if (!handle) build(built_file("kernels.spv"), ZE_MODULE_FORMAT_IL_SPIRV, &handle);
  return handle;
}

ze_kernel_handle_t kernel(const char* name) {
  const ze_kernel_desc_t desc{ZE_STRUCTURE_TYPE_KERNEL_DESC, nullptr, 0, name};
  return made<ze_kernel_handle_t>(zeKernelCreate, module(), &desc);
}

ze_kernel_handle_t ready_kernel() {
  static char* const data = device_memory();
  ze_kernel_handle_t handle = kernel();
  const int factor = 2;
  zeKernelSetArgumentValue(handle, 0, sizeof data, &data);
  zeKernelSetArgumentValue(handle, 1, sizeof factor, &factor);
  zeKernelSetGroupSize(handle, 8, 1, 1);
  return handle;
}

ze_result_t launch(ze_command_list_handle_t on, ze_kernel_handle_t launched, std::uint32_t groups,
                   ze_event_handle_t signal) {
  const ze_group_count_t count{groups, 1, 1};
  return zeCommandListAppendLaunchKernel(on, launched, &count, signal, 0, nullptr);
}

}  // namespace mockdriver::intel_test::ze
