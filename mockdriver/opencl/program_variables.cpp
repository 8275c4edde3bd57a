// cl_intel_global_variable_access: the host's way to a program's variables.

#include <fmt/core.h>

#include "mockdriver/api/features.h"
#include "mockdriver/api/foreign_memory.h"
#include "mockdriver/api/runtime.h"
#include "mockdriver/api/work.h"
#include "mockdriver/opencl/enqueue.h"
#include "mockdriver/opencl/handlers.h"
#include "mockdriver/opencl/program.h"

namespace mockdriver::opencl {
namespace {

const kernel::Variable& variable_named(Program& program, const Device& device, const char* name) {
  require(name != nullptr, CL_INVALID_VALUE, "the name is null");
  const kernel::Variable* const variable = program.executable(device)->find_variable(name);
  // The optimiser removes variables that no kernel uses.
  if (!variable) api::answer(CL_INVALID_ARG_VALUE);
  return *variable;
}

/// Copies between the host and part of a variable; `to_variable` says which way.
cl_int transfer_variable(Call& call, Enqueue& enqueue, cl_program handle, const char* name,
                         cl_bool blocking, size_t size, size_t offset, void* host,
                         bool to_variable) {
  Program& program = enqueue.context.member<Program>(call, handle);
  const kernel::Variable& variable = variable_named(program, *enqueue.queue->device, name);
  api::use_feature(call, "cl_intel_global_variable_access");
  require(host != nullptr, CL_INVALID_VALUE, "ptr is null");
  if (offset > variable.size || size > variable.size - offset) {
    out_of_bounds(program,
                  fmt::format("{} bytes at offset {} leave the variable '{}', which has {}", size,
                              offset, name, variable.size));
  }
  void* const device = variable.address + offset;
  const Ref<core::Work> copy = api::copy_work(call, to_variable ? device : host,
                                              to_variable ? host : device, size, CL_INVALID_VALUE);
  // The variable lies in the executable, which another build would otherwise free under the copy.
  const Ref<core::Work> work =
      api::custom_work(call, core::CommandKind::kCopy,
                       [copy, executable = program.executable(*enqueue.queue->device)](
                           core::Execution& execution) { copy->perform(execution); });
  work->needs = copy->needs;
  work->duration = copy->duration;
  const cl_command_type type = to_variable ? CL_COMMAND_WRITE_BUFFER : CL_COMMAND_READ_BUFFER;
  return enqueue.submit({type, work, {&program}}, blocking);
}

}  // namespace

cl_int clEnqueueReadGlobalVariableINTEL(Call& call, cl_command_queue queue, cl_program program,
                                        const char* name, cl_bool blocking, size_t size,
                                        size_t offset, void* pointer, cl_uint wait_count,
                                        const cl_event* wait_list, cl_event* event) {
  Enqueue enqueue(call, queue, wait_count, wait_list, event);
  return transfer_variable(call, enqueue, program, name, blocking, size, offset, pointer, false);
}

cl_int clEnqueueWriteGlobalVariableINTEL(Call& call, cl_command_queue queue, cl_program program,
                                         const char* name, cl_bool blocking, size_t size,
                                         size_t offset, const void* pointer, cl_uint wait_count,
                                         const cl_event* wait_list, cl_event* event) {
  Enqueue enqueue(call, queue, wait_count, wait_list, event);
  return transfer_variable(call, enqueue, program, name, blocking, size, offset,
                           const_cast<void*>(pointer), true);
}

cl_int clGetDeviceGlobalVariablePointerINTEL(Call& call, cl_device_id device, cl_program handle,
                                             const char* name, size_t* size, void** pointer) {
  Program& program = call.get<Program>(handle);
  Device& owner = get_device(call, device, program.devices, program);
  const kernel::Variable& variable = variable_named(program, owner, name);
  call.runtime().foreign_memory().add_variable(variable, program.executable(owner), owner);
  if (size) *size = variable.size;
  if (pointer) *pointer = variable.address;
  return CL_SUCCESS;
}

}  // namespace mockdriver::opencl
