#include "mockdriver/opencl/kernel.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "mockdriver/api/device_limits.h"
#include "mockdriver/opencl/handlers.h"

namespace mockdriver::opencl {
namespace {

Kernel& make_kernel(Call& call, Program& program, std::shared_ptr<const kernel::Program> executable,
                    const kernel::Kernel& entry) {
  Kernel& created = call.create<Kernel>(program, std::move(executable), entry);
  ++program.attached_kernels;
  return created;
}

/// The device may be null if the kernel has only one.
void check_kernel_device(Call& call, const Kernel& object, cl_device_id device) {
  if (device || object.program.devices.size() != 1) {
    get_device(call, device, object.program.devices, object);
  }
}

cl_kernel_arg_address_qualifier address_qualifier(kernel::ArgumentKind kind) {
  switch (kind) {
    case kernel::ArgumentKind::kGlobalPointer:
    case kernel::ArgumentKind::kImage:
      return CL_KERNEL_ARG_ADDRESS_GLOBAL;
    case kernel::ArgumentKind::kConstantPointer:
      return CL_KERNEL_ARG_ADDRESS_CONSTANT;
    case kernel::ArgumentKind::kLocalPointer:
      return CL_KERNEL_ARG_ADDRESS_LOCAL;
    default:
      return CL_KERNEL_ARG_ADDRESS_PRIVATE;
  }
}

cl_kernel_arg_access_qualifier access_qualifier(kernel::AccessQualifier access) {
  switch (access) {
    case kernel::AccessQualifier::kReadOnly:
      return CL_KERNEL_ARG_ACCESS_READ_ONLY;
    case kernel::AccessQualifier::kWriteOnly:
      return CL_KERNEL_ARG_ACCESS_WRITE_ONLY;
    case kernel::AccessQualifier::kReadWrite:
      return CL_KERNEL_ARG_ACCESS_READ_WRITE;
    default:
      return CL_KERNEL_ARG_ACCESS_NONE;
  }
}

cl_kernel_arg_type_qualifier type_qualifier(const kernel::ArgumentInfo& argument) {
  cl_kernel_arg_type_qualifier bits = CL_KERNEL_ARG_TYPE_NONE;
  if (argument.is_const || argument.kind == kernel::ArgumentKind::kConstantPointer) {
    bits |= CL_KERNEL_ARG_TYPE_CONST;
  }
  if (argument.is_restrict) bits |= CL_KERNEL_ARG_TYPE_RESTRICT;
  if (argument.is_volatile) bits |= CL_KERNEL_ARG_TYPE_VOLATILE;
  return bits;
}

/// The work-items of the group whose sizes a sub-group query is given.
size_t work_items_in(size_t size, const void* value) {
  require(value && size != 0 && size <= 3 * sizeof(size_t) && size % sizeof(size_t) == 0,
          CL_INVALID_VALUE, "input_value is not one to three sizes");
  size_t items = 1;
  for (const size_t side : std::span(static_cast<const size_t*>(value), size / sizeof(size_t))) {
    items *= side;
  }
  return items;
}

size_t sub_groups_in(size_t items, const kernel::KernelInfo& info) {
  return (items + info.sub_group_size - 1) / info.sub_group_size;
}

/// All 0 if no group has that many sub-groups.
kernel::Size3 group_with_sub_groups(const scenario::Profile& profile,
                                    const kernel::KernelInfo& info, size_t count) {
  if (const auto& required = info.required_group_size) {
    const size_t items = (*required)[0] * (*required)[1] * (*required)[2];
    return sub_groups_in(items, info) == count ? *required : kernel::Size3{};
  }
  if (count == 0 || count > api::max_group_size(profile) / info.sub_group_size) return {};
  return {count * info.sub_group_size, 1, 1};
}

}  // namespace

cl_kernel clCreateKernel(Call& call, cl_program handle, const char* name, cl_int* /*errcode_ret*/) {
  Program& program = call.get<Program>(handle);
  require(name != nullptr, CL_INVALID_VALUE, "kernel_name is null");
  const kernel::Kernel* const entry = program.executable()->find_kernel(name);
  if (!entry) {
    api::decline(CL_INVALID_KERNEL_NAME,
                 fmt::format("{} has no kernel '{}'", program.name(), name));
  }
  return make_kernel(call, program, program.executable(), *entry).handle<cl_kernel>();
}

cl_int clCreateKernelsInProgram(Call& call, cl_program handle, cl_uint capacity, cl_kernel* kernels,
                                cl_uint* count) {
  Program& program = call.get<Program>(handle);
  const std::span entries = program.executable()->kernels();
  if (kernels && capacity < entries.size()) {
    api::decline(CL_INVALID_VALUE, "num_kernels is less than the number of kernels");
  }
  if (count) *count = static_cast<cl_uint>(entries.size());
  for (size_t i = 0; kernels && i < entries.size(); ++i) {
    kernels[i] = make_kernel(call, program, program.executable(), entries[i]).handle<cl_kernel>();
  }
  return CL_SUCCESS;
}

cl_kernel clCloneKernel(Call& call, cl_kernel handle, cl_int* /*errcode_ret*/) {
  const Kernel& original = call.get<Kernel>(handle);
  Kernel& clone = make_kernel(call, original.program, original.executable, original.entry);
  clone.bindings = original.bindings;
  return clone.handle<cl_kernel>();
}

cl_int clRetainKernel(Call& call, cl_kernel handle) {
  Kernel& object = call.get<Kernel>(handle);
  if (object.references() == 0) ++object.program.attached_kernels;
  call.retain(object);
  return CL_SUCCESS;
}

cl_int clReleaseKernel(Call& call, cl_kernel handle) {
  Kernel& object = call.get<Kernel>(handle);
  // Counted off here, so that whether its launches have ended has no bearing on the next build.
  if (object.references() == 1) --object.program.attached_kernels;
  call.release(object);
  return CL_SUCCESS;
}

cl_int clGetKernelInfo(Call& call, cl_kernel handle, cl_kernel_info name, size_t size, void* value,
                       size_t* size_ret) {
  const Kernel& object = call.get<Kernel>(handle);
  const Reply reply(size, value, size_ret);
  switch (name) {
    case CL_KERNEL_FUNCTION_NAME:
      return reply.text(object.info().name);
    case CL_KERNEL_NUM_ARGS:
      return reply.as<cl_uint>(object.info().arguments.size());
    case CL_KERNEL_REFERENCE_COUNT:
      return reply.as<cl_uint>(object.references());
    case CL_KERNEL_CONTEXT:
      return reply.handle(&object.context);
    case CL_KERNEL_PROGRAM:
      return reply.handle(&object.program);
    case CL_KERNEL_ATTRIBUTES:
      // The specification keeps them from kernels that have no source.
      return reply.text(object.program.from_source ? object.info().attributes : "");
    default:
      return Reply::kUnknownQuery;
  }
}

cl_int clGetKernelArgInfo(Call& call, cl_kernel handle, cl_uint index, cl_kernel_arg_info name,
                          size_t size, void* value, size_t* size_ret) {
  const Kernel& object = call.get<Kernel>(handle);
  const kernel::KernelInfo& info = object.info();
  require(index < info.arguments.size(), CL_INVALID_ARG_INDEX, "the kernel has no such argument");
  const kernel::ArgumentInfo& argument = info.arguments[index];
  if (argument.type_name.empty()) return CL_KERNEL_ARG_INFO_NOT_AVAILABLE;
  if (object.program.withholds_argument_info()) {
    if (!call.profile().is_intel()) return CL_KERNEL_ARG_INFO_NOT_AVAILABLE;
    call.report(api::misuse(ledger::Rule::kReliesOnIntel,
                            "the program was not built with -cl-kernel-arg-info"));
  }
  const Reply reply(size, value, size_ret);
  switch (name) {
    case CL_KERNEL_ARG_ADDRESS_QUALIFIER:
      return reply.as<cl_kernel_arg_address_qualifier>(address_qualifier(argument.kind));
    case CL_KERNEL_ARG_ACCESS_QUALIFIER:
      return reply.as<cl_kernel_arg_access_qualifier>(access_qualifier(argument.access));
    case CL_KERNEL_ARG_TYPE_NAME:
      return reply.text(argument.type_name);
    case CL_KERNEL_ARG_TYPE_QUALIFIER:
      return reply.as<cl_kernel_arg_type_qualifier>(type_qualifier(argument));
    case CL_KERNEL_ARG_NAME:
      return reply.text(argument.name);
    default:
      return Reply::kUnknownQuery;
  }
}

cl_int clGetKernelWorkGroupInfo(Call& call, cl_kernel handle, cl_device_id device,
                                cl_kernel_work_group_info name, size_t size, void* value,
                                size_t* size_ret) {
  const Kernel& object = call.get<Kernel>(handle);
  check_kernel_device(call, object, device);
  const kernel::KernelInfo& info = object.info();
  const Reply reply(size, value, size_ret);
  switch (name) {
    case CL_KERNEL_WORK_GROUP_SIZE:
      return reply.as<size_t>(api::max_group_size(call.profile()));
    case CL_KERNEL_COMPILE_WORK_GROUP_SIZE:
      return reply.array(info.required_group_size.value_or(kernel::Size3{}));
    case CL_KERNEL_LOCAL_MEM_SIZE:
      return reply.as<cl_ulong>(object.bindings.local_memory());
    case CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE:
      return reply.as<size_t>(api::group_size_multiple(call.profile(), info.sub_group_size));
    case CL_KERNEL_PRIVATE_MEM_SIZE:
      return reply.as<cl_ulong>(info.private_memory_size);
    case CL_KERNEL_SPILL_MEM_SIZE_INTEL:
      return reply.as<cl_ulong>(0);
    default:
      return Reply::kUnknownQuery;
  }
}

cl_int clGetKernelSubGroupInfo(Call& call, cl_kernel handle, cl_device_id device,
                               cl_kernel_sub_group_info name, size_t input_size, const void* input,
                               size_t size, void* value, size_t* size_ret) {
  const Kernel& object = call.get<Kernel>(handle);
  check_kernel_device(call, object, device);
  const kernel::KernelInfo& info = object.info();
  const Reply reply(size, value, size_ret);
  switch (name) {
    case CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE:
      work_items_in(input_size, input);
      return reply.as<size_t>(info.sub_group_size);
    case CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE:
      return reply.as<size_t>(sub_groups_in(work_items_in(input_size, input), info));
    case CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT: {
      require(input && input_size == sizeof(size_t), CL_INVALID_VALUE,
              "input_value is not one size");
      const kernel::Size3 group =
          group_with_sub_groups(call.profile(), info, *static_cast<const size_t*>(input));
      // The room for the answer says how many dimensions it has.
      const size_t dimensions = size == 0 ? 3 : std::clamp<size_t>(size / sizeof(size_t), 1, 3);
      return reply.array(std::span(group).first(dimensions));
    }
    case CL_KERNEL_MAX_NUM_SUB_GROUPS:
      return reply.as<size_t>(sub_groups_in(api::max_group_size(call.profile()), info));
    case CL_KERNEL_COMPILE_NUM_SUB_GROUPS:
      return reply.as<size_t>(0);
    case CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL:
      return reply.as<size_t>(info.required_sub_group_size);
    default:
      return Reply::kUnknownQuery;
  }
}

cl_int clGetKernelSubGroupInfoKHR(Call& call, cl_kernel handle, cl_device_id device,
                                  cl_kernel_sub_group_info name, size_t input_size,
                                  const void* input, size_t size, void* value, size_t* size_ret) {
  return clGetKernelSubGroupInfo(call, handle, device, name, input_size, input, size, value,
                                 size_ret);
}

}  // namespace mockdriver::opencl
