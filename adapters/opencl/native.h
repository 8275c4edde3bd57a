#pragma once

#include <CL/cl.h>
#include <CL/cl_ext.h>

#include <memory>
#include <string>
#include <vector>

#include "adapters/common/error.h"
#include "adapters/common/handle.h"

namespace mockdriver::adapters::opencl {

using ContextHandle = Owned<cl_context, clReleaseContext>;
using QueueHandle = Owned<cl_command_queue, clReleaseCommandQueue>;
using BufferHandle = Owned<cl_mem, clReleaseMemObject>;
using ImageHandle = BufferHandle;
using SamplerHandle = Owned<cl_sampler, clReleaseSampler>;
using ProgramHandle = Owned<cl_program, clReleaseProgram>;
using KernelHandle = Owned<cl_kernel, clReleaseKernel>;
using EventHandle = Owned<cl_event, clReleaseEvent>;
// Shares one native reference, so that sharing needs no driver call and cannot fail.
using SharedEvent = std::shared_ptr<_cl_event>;

Error error_from(cl_int result, const char* call);

inline void check(cl_int result, const char* call) {
  if (result != CL_SUCCESS) throw error_from(result, call);
}

// Calls a function that returns its product, and whose last parameter receives the result code.
template <typename Create, typename... Arguments>
auto create(const char* call, Create function, Arguments... arguments) {
  cl_int result = CL_SUCCESS;
  auto* product = function(arguments..., &result);
  check(result, call);
  return product;
}

// Calls one of the clGet*Info functions.
template <typename Value, typename Query, typename... Arguments>
Value query(const char* call, Query function, Arguments... arguments) {
  Value value{};
  check(function(arguments..., sizeof(Value), &value, nullptr), call);
  return value;
}

template <typename Item, typename Query, typename... Arguments>
std::vector<Item> query_array(const char* call, Query function, Arguments... arguments) {
  std::size_t size = 0;
  check(function(arguments..., 0, nullptr, &size), call);
  std::vector<Item> items(size / sizeof(Item));
  if (size > 0) check(function(arguments..., size, items.data(), nullptr), call);
  return items;
}

template <typename Query, typename... Arguments>
std::string query_text(const char* call, Query function, Arguments... arguments) {
  auto text = query_array<char>(call, function, arguments...);
  text.push_back('\0');
  return text.data();
}

// CL_COMPLETE, a positive status while the command is pending, or a negative error code.
cl_int status_of(cl_event event);
Error command_failure(cl_int status);

}  // namespace mockdriver::adapters::opencl

// Each names the call once, for both the call and its error message.
#define CL_CALL(function, ...) check(function(__VA_ARGS__), #function)
#define CL_CREATE(function, ...) create(#function, function, __VA_ARGS__)
#define CL_QUERY(Value, function, ...) query<Value>(#function, function, __VA_ARGS__)
#define CL_QUERY_ARRAY(Item, function, ...) query_array<Item>(#function, function, __VA_ARGS__)
#define CL_QUERY_TEXT(function, ...) query_text(#function, function, __VA_ARGS__)
