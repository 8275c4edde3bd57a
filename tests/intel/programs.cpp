// Level Zero programs for --real. Each prints what its calls returned, and is correct unless the
// word `wrong` follows its name: then it leaves out the one call that makes it so.
//
//   intel_programs NAME [wrong]

#include <level_zero/zer_api.h>
#include <level_zero/zes_api.h>

#include <array>
#include <cstdlib>
#include <map>

#include "tests/intel/level_zero_rig.h"

namespace mockdriver::intel_test {
namespace {

bool is_wrong = false;

ze_result_t fill(ze_command_list_handle_t list, void* memory, ze_event_handle_t signal = nullptr) {
  return zeCommandListAppendMemoryFill(list, memory, "x", 1, ze::kBytes, signal, 0, nullptr);
}

ze_result_t finish(ze_command_list_handle_t list) {
  return zeCommandListHostSynchronize(list, UINT64_MAX);
}

ze_result_t finish_unless_wrong(ze_command_list_handle_t list) {
  return is_wrong ? ZE_RESULT_SUCCESS : finish(list);
}

ze_result_t free_memory(void* memory) { return zeMemFree(ze::context(), memory); }

Answer only_npu() {
  std::uint32_t count = 0;
  return {zeInit(ZE_INIT_FLAG_VPU_ONLY), zeDriverGet(&count, nullptr), count};
}

Answer sysman() {
  std::uint32_t count = 0;
  return {zesInit(0), zesDriverGet(&count, nullptr), count};
}

Answer late_mask() {
  // This loads the drivers, and initialises none.
  std::uint32_t drivers = 0;
  ze_init_driver_type_desc_t npu{ZE_STRUCTURE_TYPE_INIT_DRIVER_TYPE_DESC, nullptr,
                                 ZE_INIT_DRIVER_TYPE_FLAG_NPU};
  zeInitDrivers(&drivers, nullptr, &npu);
  setenv("ZE_AFFINITY_MASK", "1", 1);
  std::uint32_t count = 0;
  return {zeDeviceGet(ze::driver(), &count, nullptr), count};
}

Answer default_objects() {
  return {zerTranslateDeviceHandleToIdentifier(ze::device()), zerGetDefaultContext() != nullptr,
          zerGetDefaultContext() == zeDriverGetDefaultContext(ze::driver())};
}

/// An in-order list and some memory, which the program must free.
struct Setting {
  ze_command_list_handle_t list = ze::in_order_immediate();
  char* memory = ze::device_memory();
};

Answer device_wait(const Setting& on) {
  return {fill(on.list, on.memory),
          is_wrong ? ZE_RESULT_SUCCESS : zeDeviceSynchronize(ze::device()), free_memory(on.memory)};
}

/// Only a counter-based event may be destroyed at any time.
Answer early_destroy(const Setting& on) {
  ze_event_pool_handle_t pool = is_wrong ? ze::pool() : ze::counter_pool(1);
  Answer answer;
  for (ze_event_handle_t event : {ze::event(pool), ze::counter_event(1)}) {
    answer.add(Answer{fill(on.list, on.memory, event), zeEventDestroy(event)});
  }
  return {answer, finish(on.list), zeEventPoolDestroy(pool), free_memory(on.memory)};
}

/// What is captured does not run, on the list itself or on one that joins it through an event.
Answer capture(const Setting& on) {
  ze_command_list_handle_t fork = ze::in_order_immediate();
  std::array events = {ze::counter_event(3), ze::counter_event(3)};
  ze_graph_handle_t graph = nullptr;
  Answer answer{ze::extension<ze_result_t(ze_command_list_handle_t, void*)>(
                    "zeCommandListBeginGraphCaptureExp")(on.list, nullptr),
                fill(on.list, on.memory, events[0]),
                zeCommandListAppendWaitOnEvents(fork, 1, &events[0]),
                fill(fork, on.memory, events[1]),
                zeCommandListAppendWaitOnEvents(on.list, 1, &events[1]),
                ze::extension<ze_result_t(ze_command_list_handle_t, ze_graph_handle_t*, void*)>(
                    "zeCommandListEndGraphCaptureExp")(on.list, &graph, nullptr),
                ze::extension<ze_result_t(ze_graph_handle_t)>("zeGraphDestroyExp")(graph)};
  if (is_wrong) answer.add(fill(fork, on.memory));
  return {answer,
          free_memory(on.memory),
          is_wrong ? finish(fork) : ZE_RESULT_SUCCESS,
          zeCommandListDestroy(fork),
          zeEventDestroy(events[0]),
          zeEventDestroy(events[1])};
}

Answer launch_with_arguments(const Setting& on) {
  ze_kernel_handle_t kernel = ze::kernel();
  char* memory = on.memory;
  int factor = 2;
  std::array<void*, 2> arguments = {static_cast<void*>(&memory), &factor};
  return {
      zeCommandListAppendLaunchKernelWithArguments(on.list, kernel, {1, 1, 1}, {8, 1, 1},
                                                   arguments.data(), nullptr, nullptr, 0, nullptr),
      finish_unless_wrong(on.list),
      free_memory(memory),
      finish(on.list),
      zeKernelDestroy(kernel),
      zeModuleDestroy(ze::module())};
}

Answer lists_with_parameters(const Setting& on) {
  ze_command_list_handle_t recorded = ze::list(ze::kCompute, ZE_COMMAND_LIST_FLAG_IN_ORDER);
  return {fill(recorded, on.memory),
          zeCommandListClose(recorded),
          zeCommandListImmediateAppendCommandListsWithParameters(on.list, 1, &recorded, nullptr,
                                                                 nullptr, 0, nullptr),
          finish_unless_wrong(on.list),
          free_memory(on.memory),
          finish(on.list),
          zeCommandListDestroy(recorded)};
}

Answer blocking_free(const Setting& on) {
  char* const other = ze::device_memory();
  const ze_memory_free_ext_desc_t desc{ZE_STRUCTURE_TYPE_MEMORY_FREE_EXT_DESC, nullptr,
                                       is_wrong
                                           ? ZE_DRIVER_MEMORY_FREE_POLICY_EXT_FLAG_DEFER_FREE
                                           : ZE_DRIVER_MEMORY_FREE_POLICY_EXT_FLAG_BLOCKING_FREE};
  return {zeCommandListAppendMemoryCopy(on.list, other, on.memory, 64, nullptr, 0, nullptr),
          zeMemFreeExt(ze::context(), &desc, other), free_memory(on.memory)};
}

Answer two_writers(const Setting& on) {
  ze_command_list_handle_t other = ze::in_order_immediate();
  return {fill(on.list, on.memory),
          finish_unless_wrong(on.list),
          fill(other, on.memory),
          finish(other),
          finish(on.list),
          free_memory(on.memory),
          zeCommandListDestroy(other)};
}

Answer link_and_physical_memory(const Setting& on) {
  ze_module_handle_t module = ze::module();
  ze_physical_mem_desc_t desc{ZE_STRUCTURE_TYPE_PHYSICAL_MEM_DESC, nullptr, 0, 1U << 21U};
  ze_physical_mem_handle_t physical = nullptr;
  return {zeModuleDynamicLink(1, &module, nullptr), zeModuleDestroy(module),
          zePhysicalMemCreate(ze::context(), ze::device(), &desc, &physical),
          zePhysicalMemDestroy(ze::context(), physical), free_memory(on.memory)};
}

Answer vendor_function(const Setting& on) {
  ze_kernel_handle_t kernel = ze::kernel();
  std::uint32_t size = 0;
  return {ze::extension<ze_result_t(ze_kernel_handle_t, std::uint32_t, std::uint32_t*)>(
              "zexKernelGetArgumentSize")(kernel, 1, &size),
          size, zeKernelDestroy(kernel), zeModuleDestroy(ze::module()), free_memory(on.memory)};
}

template <Answer (*kProgram)(const Setting&)>
Answer in_setting() {
  const Setting setting;
  Answer answer = kProgram(setting);
  return {answer, is_wrong ? finish(setting.list) : ZE_RESULT_SUCCESS,
          zeCommandListDestroy(setting.list), zeContextDestroy(ze::context())};
}

Answer run(const std::string& name) {
  const std::map<std::string, Answer (*)()> programs = {
      {"only-npu", only_npu},
      {"sysman", sysman},
      {"late-mask", late_mask},
      {"default-objects", default_objects},
      {"device-wait", in_setting<device_wait>},
      {"early-destroy", in_setting<early_destroy>},
      {"capture", in_setting<capture>},
      {"launch-with-arguments", in_setting<launch_with_arguments>},
      {"lists-with-parameters", in_setting<lists_with_parameters>},
      {"blocking-free", in_setting<blocking_free>},
      {"two-writers", in_setting<two_writers>},
      {"link-and-physical-memory", in_setting<link_and_physical_memory>},
      {"vendor-function", in_setting<vendor_function>}};
  return programs.at(name)();
}

}  // namespace
}  // namespace mockdriver::intel_test

int main(int argc, char** argv) {
  mockdriver::intel_test::is_wrong = argc > 2;
  fmt::print("{}\n", mockdriver::intel_test::run(argc > 1 ? argv[1] : "").text());
}
