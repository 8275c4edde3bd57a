#pragma once

#include <level_zero/ze_api.h>

#include <cstdint>
#include <vector>

#include "adapters/common/error.h"
#include "adapters/common/handle.h"

namespace mockdriver::adapters::level_zero {

using ContextHandle = Owned<ze_context_handle_t, zeContextDestroy>;
using QueueHandle = Owned<ze_command_queue_handle_t, zeCommandQueueDestroy>;
using ListHandle = Owned<ze_command_list_handle_t, zeCommandListDestroy>;
using FenceHandle = Owned<ze_fence_handle_t, zeFenceDestroy>;
using PoolHandle = Owned<ze_event_pool_handle_t, zeEventPoolDestroy>;
using EventHandle = Owned<ze_event_handle_t, zeEventDestroy>;
using ImageHandle = Owned<ze_image_handle_t, zeImageDestroy>;
using SamplerHandle = Owned<ze_sampler_handle_t, zeSamplerDestroy>;
using ModuleHandle = Owned<ze_module_handle_t, zeModuleDestroy>;
using BuildLogHandle = Owned<ze_module_build_log_handle_t, zeModuleBuildLogDestroy>;
using KernelHandle = Owned<ze_kernel_handle_t, zeKernelDestroy>;

inline constexpr std::uint64_t kNoTimeout = UINT64_MAX;

Error error_from(ze_result_t result, const char* call);

inline void check(ze_result_t result, const char* call) {
  if (result != ZE_RESULT_SUCCESS) throw error_from(result, call);
}

// For a status query, where "not ready" is an answer.
inline bool check_ready(ze_result_t result, const char* call) {
  if (result == ZE_RESULT_NOT_READY) return false;
  check(result, call);
  return true;
}

// Calls a function whose last parameter receives a new handle, and owns that handle.
template <typename Owner, typename Create, typename... Arguments>
Owner create(const char* call, Create function, Arguments... arguments) {
  typename Owner::pointer handle = nullptr;
  check(function(arguments..., &handle), call);
  return Owner{handle};
}

// Calls a function that ends in a count and an array twice: for the count, then for the items.
template <typename Item, typename List, typename... Arguments>
std::vector<Item> enumerate(const char* call, const Item& blank, List function,
                            Arguments... arguments) {
  std::uint32_t count = 0;
  check(function(arguments..., &count, nullptr), call);
  std::vector<Item> items(count, blank);
  if (count > 0) check(function(arguments..., &count, items.data()), call);
  items.resize(count, blank);
  return items;
}

}  // namespace mockdriver::adapters::level_zero

// Each names the call once, for both the call and its error message.
#define ZE_CALL(function, ...) check(function(__VA_ARGS__), #function)
#define ZE_READY(function, ...) check_ready(function(__VA_ARGS__), #function)
#define ZE_CREATE(Owner, function, ...) create<Owner>(#function, function, __VA_ARGS__)
#define ZE_ENUMERATE(blank, function, ...) \
  enumerate(#function, blank, function __VA_OPT__(, ) __VA_ARGS__)
