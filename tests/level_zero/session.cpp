#include "tests/level_zero/session.h"

#include <dlfcn.h>

#include <cstdlib>
#include <fstream>
#include <iterator>

#include "tests/paths.h"

namespace mockdriver::level_zero_test {
namespace {

const int kMachineChosen =
    setenv("MOCKDRIVER_DEVICE", MOCKDRIVER_SOURCE_DIR "/tests/level_zero/machine.toml", 1);

std::uint32_t count_of(const std::vector<ze_event_handle_t>& events) {
  return static_cast<std::uint32_t>(events.size());
}

}  // namespace

Session::Session() {
  EXPECT_EQ(kMachineChosen, 0);
  EXPECT_OK(zeInit(ZE_INIT_FLAG_GPU_ONLY));
  std::uint32_t count = 1;
  EXPECT_OK(zeDriverGet(&count, &ze_driver));
  devices.resize(count = 2);
  EXPECT_OK(zeDeviceGet(ze_driver, &count, devices.data()));
  device = devices.front();
  context = make_context();
}

Session::~Session() {
  for (; !owned_.empty(); owned_.pop_back()) EXPECT_OK(owned_.back().destroy());
}

void* Session::function(const char* name) const {
  void* found = dlsym(RTLD_DEFAULT, name);
  if (found) return found;
  EXPECT_OK(zeDriverGetExtensionFunctionAddress(ze_driver, name, &found)) << name;
  return found;
}

void Session::forget(const void* handle) {
  EXPECT_EQ(std::erase_if(owned_, [&](const Owned& each) { return each.handle == handle; }), 1U);
}

ze_context_handle_t Session::make_context() {
  const ze_context_desc_t desc{ZE_STRUCTURE_TYPE_CONTEXT_DESC};
  ze_context_handle_t made = nullptr;
  EXPECT_OK(zeContextCreate(ze_driver, &desc, &made));
  return own(made, zeContextDestroy);
}

ze_command_queue_handle_t Session::make_queue(ze_command_queue_mode_t mode, std::uint32_t ordinal) {
  const ze_command_queue_desc_t desc{
      ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC, nullptr, ordinal, 0, 0, mode};
  ze_command_queue_handle_t made = nullptr;
  EXPECT_OK(zeCommandQueueCreate(context, device, &desc, &made));
  return own(made, zeCommandQueueDestroy);
}

ze_fence_handle_t Session::make_fence(ze_command_queue_handle_t queue, ze_fence_flags_t flags) {
  const ze_fence_desc_t desc{ZE_STRUCTURE_TYPE_FENCE_DESC, nullptr, flags};
  ze_fence_handle_t made = nullptr;
  EXPECT_OK(zeFenceCreate(queue, &desc, &made));
  return own(made, zeFenceDestroy);
}

ze_command_list_handle_t Session::make_list(ze_command_list_flags_t flags, std::uint32_t ordinal,
                                            const void* next) {
  const ze_command_list_desc_t desc{ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC, next, ordinal, flags};
  ze_command_list_handle_t made = nullptr;
  EXPECT_OK(zeCommandListCreate(context, device, &desc, &made));
  return own(made, zeCommandListDestroy);
}

ze_command_list_handle_t Session::make_immediate(ze_command_queue_flags_t flags,
                                                 ze_command_queue_mode_t mode) {
  const ze_command_queue_desc_t desc{
      ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC, nullptr, 0, 0, flags, mode};
  ze_command_list_handle_t made = nullptr;
  EXPECT_OK(zeCommandListCreateImmediate(context, device, &desc, &made));
  return own(made, zeCommandListDestroy);
}

ze_event_pool_handle_t Session::make_pool(ze_event_pool_flags_t flags, const void* next) {
  const ze_event_pool_desc_t desc{ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, next,
                                  flags | ZE_EVENT_POOL_FLAG_HOST_VISIBLE, 1};
  ze_event_pool_handle_t made = nullptr;
  EXPECT_OK(zeEventPoolCreate(context, &desc, 0, nullptr, &made));
  return own(made, zeEventPoolDestroy);
}

ze_event_handle_t Session::make_event(ze_event_pool_flags_t flags, const void* next) {
  const ze_event_desc_t desc{ZE_STRUCTURE_TYPE_EVENT_DESC, nullptr, 0, ZE_EVENT_SCOPE_FLAG_HOST};
  ze_event_handle_t made = nullptr;
  EXPECT_OK(zeEventCreate(make_pool(flags, next), &desc, &made));
  return own(made, zeEventDestroy);
}

ze_event_handle_t Session::make_counter_event(ze_event_pool_flags_t flags) {
  const ze_event_pool_counter_based_exp_desc_t counter{
      ZE_STRUCTURE_TYPE_COUNTER_BASED_EVENT_POOL_EXP_DESC, nullptr, 0x3};
  return make_event(flags, &counter);
}

std::span<int> Session::make_ints(std::size_t count) {
  const ze_device_mem_alloc_desc_t on_device{ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
  const ze_host_mem_alloc_desc_t on_host{ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
  void* made = nullptr;
  EXPECT_OK(zeMemAllocShared(context, &on_device, &on_host, count * sizeof(int), 0, device, &made));
  own(made, [owner = context](void* pointer) { return zeMemFree(owner, pointer); });
  return {static_cast<int*>(made), count};
}

std::vector<std::uint8_t> Session::spirv(const std::string& name) {
  std::ifstream in(MOCKDRIVER_BINARY_DIR "/tests/level_zero/" + name + ".spv", std::ios::binary);
  return {std::istreambuf_iterator<char>(in), {}};
}

ze_module_handle_t Session::make_module(const ze_module_desc_t& desc) {
  ze_module_handle_t made = nullptr;
  EXPECT_OK(zeModuleCreate(context, device, &desc, &made, nullptr));
  return own(made, zeModuleDestroy);
}

ze_module_handle_t Session::make_module(const std::string& name,
                                        const ze_module_constants_t* constants) {
  const std::vector<std::uint8_t> code = spirv(name);
  return make_module({ZE_STRUCTURE_TYPE_MODULE_DESC, nullptr, ZE_MODULE_FORMAT_IL_SPIRV,
                      code.size(), code.data(), "", constants});
}

ze_kernel_handle_t Session::make_kernel(const char* name, ze_module_handle_t module) {
  if (!module && !module_) module_ = make_module();
  const ze_kernel_desc_t desc{ZE_STRUCTURE_TYPE_KERNEL_DESC, nullptr, 0, name};
  ze_kernel_handle_t made = nullptr;
  EXPECT_OK(zeKernelCreate(module ? module : module_, &desc, &made));
  return own(made, zeKernelDestroy);
}

ze_kernel_handle_t Session::make_kernel(const char* name, std::span<int> data, int operand) {
  ze_kernel_handle_t kernel = make_kernel(name);
  const int* pointer = data.data();
  EXPECT_OK(zeKernelSetArgumentValue(kernel, 0, sizeof(void*), &pointer));
  EXPECT_OK(zeKernelSetArgumentValue(kernel, 1, sizeof operand, &operand));
  return kernel;
}

void Session::fill(ze_command_list_handle_t list, std::span<int> data, int value,
                   ze_event_handle_t signal, std::vector<ze_event_handle_t> waits) {
  EXPECT_OK(zeCommandListAppendMemoryFill(list, data.data(), &value, sizeof value,
                                          data.size_bytes(), signal, count_of(waits),
                                          waits.data()));
}

void Session::copy(ze_command_list_handle_t list, std::span<int> to, std::span<int> from,
                   ze_event_handle_t signal, std::vector<ze_event_handle_t> waits) {
  EXPECT_OK(zeCommandListAppendMemoryCopy(list, to.data(), from.data(), from.size_bytes(), signal,
                                          count_of(waits), waits.data()));
}

void Session::barrier(ze_command_list_handle_t list, ze_event_handle_t signal,
                      std::vector<ze_event_handle_t> waits) {
  EXPECT_OK(zeCommandListAppendBarrier(list, signal, count_of(waits), waits.data()));
}

void Session::launch(ze_command_list_handle_t list, ze_kernel_handle_t kernel, std::uint32_t groups,
                     ze_event_handle_t signal, std::vector<ze_event_handle_t> waits) {
  const ze_group_count_t count{groups, 1, 1};
  EXPECT_OK(
      zeCommandListAppendLaunchKernel(list, kernel, &count, signal, count_of(waits), waits.data()));
}

void Session::execute(ze_command_queue_handle_t queue, ze_command_list_handle_t list,
                      ze_fence_handle_t fence) {
  EXPECT_OK(zeCommandListClose(list));
  EXPECT_OK(zeCommandQueueExecuteCommandLists(queue, 1, &list, fence));
}

void Session::run(ze_command_list_handle_t list) {
  ze_command_queue_handle_t queue = give_up(make_queue(ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS));
  execute(queue, list);
  EXPECT_OK(zeCommandQueueDestroy(queue));
}

void Session::finish(ze_command_list_handle_t immediate) const {
  EXPECT_OK(NEWER(zeCommandListHostSynchronize)(immediate, kForever));
}

}  // namespace mockdriver::level_zero_test
