#include "adapters/opencl/program.h"

namespace mockdriver::adapters::opencl {
namespace {

ProgramHandle load_program(cl_context context, const ProgramSource& source) {
  const char* code = source.code.data();
  const std::size_t size = source.code.size();
  if (source.language == Language::kOpenClC) {
    return ProgramHandle{CL_CREATE(clCreateProgramWithSource, context, 1U, &code, &size)};
  }
  cl_int result = CL_SUCCESS;
  ProgramHandle program{clCreateProgramWithIL(context, code, size, &result)};
  if (result == CL_INVALID_VALUE) {
    throw Error(ErrorKind::kBuildFailed, "the program is not well-formed SPIR-V", result);
  }
  check(result, "clCreateProgramWithIL");
  return program;
}

void allow_indirect_access(cl_kernel kernel) {
  const cl_bool allowed = CL_TRUE;
  for (const cl_kernel_exec_info name :
       {cl_uint{CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL},
        cl_uint{CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL},
        cl_uint{CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL}}) {
    CL_CALL(clSetKernelExecInfo, kernel, name, sizeof allowed, &allowed);
  }
}

template <typename Value>
Value group_value(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info name) {
  return CL_QUERY(Value, clGetKernelWorkGroupInfo, kernel, device, name);
}

KernelInfo describe_kernel(cl_kernel kernel, cl_device_id device, const std::string& name) {
  return {
      .name = name,
      .argument_count = CL_QUERY(cl_uint, clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS),
      .max_group_size = group_value<std::size_t>(kernel, device, CL_KERNEL_WORK_GROUP_SIZE),
      .preferred_group_multiple =
          group_value<std::size_t>(kernel, device, CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE),
      .required_group_size = group_value<std::array<std::size_t, 3>>(
          kernel, device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE),
      .local_memory_bytes = group_value<cl_ulong>(kernel, device, CL_KERNEL_LOCAL_MEM_SIZE),
      .private_memory_bytes = group_value<cl_ulong>(kernel, device, CL_KERNEL_PRIVATE_MEM_SIZE)};
}

}  // namespace

Program::Program(Context& context, const ProgramSource& source)
    : adapters::Program(context.shared_from_this()),
      handle_(load_program(context.native(), source)) {
  cl_device_id device = context.cl_device().native();
  const cl_int result =
      clBuildProgram(handle_.get(), 1, &device, source.options.c_str(), nullptr, nullptr);
  if (result == CL_BUILD_PROGRAM_FAILURE) {
    std::string message = "clBuildProgram failed\n";
    succeeds([&] {
      message += CL_QUERY_TEXT(clGetProgramBuildInfo, handle_.get(), device, CL_PROGRAM_BUILD_LOG);
    });
    throw Error(ErrorKind::kBuildFailed, message, result);
  }
  check(result, "clBuildProgram");
}

std::shared_ptr<adapters::Kernel> Program::create_kernel(const std::string& name) {
  const Device& device = Context::of(*this).cl_device();
  KernelHandle kernel{CL_CREATE(clCreateKernel, handle_.get(), name.c_str())};
  // A value argument may hold pointers.
  if (device.extensions().usm) allow_indirect_access(kernel.get());
  KernelInfo info = describe_kernel(kernel.get(), device.native(), name);
  return std::make_shared<Kernel>(shared_from_this(), std::move(kernel), std::move(info));
}

std::unique_lock<std::mutex> Kernel::bind(const std::vector<Argument>& arguments) {
  std::unique_lock lock{mutex_};
  for (cl_uint index = 0; index < arguments.size(); ++index) {
    std::visit(Overloaded{
                   [&](const Bytes& value) {
                     CL_CALL(clSetKernelArg, native(), index, value.size(), value.data());
                   },
                   [&](LocalMemory local) {
                     CL_CALL(clSetKernelArg, native(), index, local.size, nullptr);
                   },
                   [&](const Location& location) { set_pointer(index, location); },
               },
               arguments[index]);
  }
  return lock;
}

void Kernel::set_pointer(cl_uint index, const Location& location) {
  if (location.is_buffer() || location.address() == nullptr) {
    cl_mem buffer = location.is_buffer() ? buffer_at(location) : nullptr;
    CL_CALL(clSetKernelArg, native(), index, sizeof(cl_mem), &buffer);
    return;
  }
  const UsmExtension& usm = Context::of(*this).usm();
  CL_CALL(usm.clSetKernelArgMemPointerINTEL, native(), index, location.address());
}

}  // namespace mockdriver::adapters::opencl
