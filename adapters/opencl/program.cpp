#include "adapters/opencl/program.h"

#include <algorithm>
#include <sstream>

#include "adapters/opencl/image.h"

namespace mockdriver::adapters::opencl {
namespace {

ProgramHandle load_program(const Context& owner, const ProgramSource& source) {
  cl_context context = owner.native();
  const char* code = source.code.data();
  const std::size_t size = source.code.size();
  if (source.language == Language::kOpenClC) {
    return ProgramHandle{CL_CREATE(clCreateProgramWithSource, context, 1U, &code, &size)};
  }
  if (source.language == Language::kBinary) {
    cl_device_id device = owner.cl_device().native();
    const auto* bytes = reinterpret_cast<const unsigned char*>(code);
    return ProgramHandle{
        CL_CREATE(clCreateProgramWithBinary, context, 1U, &device, &size, &bytes, nullptr)};
  }
  cl_int result = CL_SUCCESS;
  ProgramHandle program{clCreateProgramWithIL(context, code, size, &result)};
  if (result == CL_INVALID_VALUE) {
    throw Error(ErrorKind::kBuildFailed, "the program is not well-formed SPIR-V", result);
  }
  check(result, "clCreateProgramWithIL");
  for (const auto& [id, value] : source.specializations) {
    CL_CALL(clSetProgramSpecializationConstant, program.get(), id, value.size(), value.data());
  }
  return program;
}

// As check(), with the program's log in the message of a failed build.
void check_build(cl_int result, const char* call, cl_program program, cl_device_id device) {
  if (result == CL_SUCCESS) return;
  if (error_from(result, call).kind() != ErrorKind::kBuildFailed) throw error_from(result, call);
  std::string message = std::string{call} + " failed\n";
  if (program) {
    succeeds([&] {
      message += CL_QUERY_TEXT(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG);
    });
  }
  throw Error(ErrorKind::kBuildFailed, message, result);
}

void build(const Context& context, cl_program program, const std::string& options) {
  cl_device_id device = context.cl_device().native();
  check_build(clBuildProgram(program, 1, &device, options.c_str(), nullptr, nullptr),
              "clBuildProgram", program, device);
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

void describe_sub_groups(cl_kernel kernel, cl_device_id device, KernelInfo& info) {
  const auto ask = [&](cl_kernel_sub_group_info name, const std::size_t* group) {
    std::size_t size = 0;
    const cl_int result = clGetKernelSubGroupInfo(kernel, device, name, group ? sizeof *group : 0,
                                                  group, sizeof size, &size, nullptr);
    // PoCL 6 tells its sizes of sub-groups, as Intel's devices do, but knows only the first
    // question.
    if (result != CL_INVALID_VALUE) check(result, "clGetKernelSubGroupInfo");
    return static_cast<std::uint32_t>(size);
  };
  info.max_sub_group_size = ask(CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, &info.max_group_size);
  info.required_sub_group_size = ask(CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL, nullptr);
}

KernelInfo describe_kernel(cl_kernel kernel, const Device& owner) {
  cl_device_id device = owner.native();
  KernelInfo info{
      .name = CL_QUERY_TEXT(clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME),
      .argument_count = CL_QUERY(cl_uint, clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS),
      .max_group_size = group_value<std::size_t>(kernel, device, CL_KERNEL_WORK_GROUP_SIZE),
      .preferred_group_multiple =
          group_value<std::size_t>(kernel, device, CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE),
      .required_group_size = group_value<std::array<std::size_t, 3>>(
          kernel, device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE),
      .local_memory_bytes = group_value<cl_ulong>(kernel, device, CL_KERNEL_LOCAL_MEM_SIZE),
      .private_memory_bytes = group_value<cl_ulong>(kernel, device, CL_KERNEL_PRIVATE_MEM_SIZE)};
  if (!owner.info().sub_group_sizes.empty()) describe_sub_groups(kernel, device, info);
  return info;
}

}  // namespace

ProgramHandle build_native_program(const Context& context, const ProgramSource& source) {
  ProgramHandle program = load_program(context, source);
  build(context, program.get(), source.options);
  return program;
}

ProgramHandle link_native_program(const Context& context, std::span<const ProgramSource> sources,
                                  const std::string& options) {
  cl_device_id device = context.cl_device().native();
  std::vector<ProgramHandle> owners;
  std::vector<cl_program> parts;
  for (const ProgramSource& source : sources) {
    cl_program part = parts.emplace_back(owners.emplace_back(load_program(context, source)).get());
    check_build(clCompileProgram(part, 1, &device, source.options.c_str(), 0, nullptr, nullptr,
                                 nullptr, nullptr),
                "clCompileProgram", part, device);
  }
  cl_int result = CL_SUCCESS;
  ProgramHandle linked{clLinkProgram(context.native(), 1, &device, options.c_str(),
                                     static_cast<cl_uint>(parts.size()), parts.data(), nullptr,
                                     nullptr, &result)};
  check_build(result, "clLinkProgram", linked.get(), device);
  return linked;
}

void build_unless_built(const Context& context, cl_program program) {
  if (CL_QUERY(cl_build_status, clGetProgramBuildInfo, program, context.cl_device().native(),
               CL_PROGRAM_BUILD_STATUS) == CL_BUILD_NONE)
    build(context, program, "");
}

std::shared_ptr<adapters::Kernel> Program::create_kernel(const std::string& name) {
  return std::make_shared<Kernel>(
      shared_from_this(), KernelHandle{CL_CREATE(clCreateKernel, handle_.get(), name.c_str())});
}

std::vector<std::string> Program::kernel_names() const {
  std::istringstream all{CL_QUERY_TEXT(clGetProgramInfo, handle_.get(), CL_PROGRAM_KERNEL_NAMES)};
  std::vector<std::string> names;
  for (std::string name; std::getline(all, name, ';');) names.push_back(name);
  return names;
}

// An adopted program may have other devices too.
std::string Program::binary() const {
  const auto devices =
      CL_QUERY_ARRAY(cl_device_id, clGetProgramInfo, handle_.get(), CL_PROGRAM_DEVICES);
  const auto own = static_cast<std::size_t>(
      std::ranges::find(devices, Context::of(*this).cl_device().native()) - devices.begin());
  const auto sizes =
      CL_QUERY_ARRAY(std::size_t, clGetProgramInfo, handle_.get(), CL_PROGRAM_BINARY_SIZES);
  std::string bytes(sizes.at(own), '\0');
  std::vector<char*> places(sizes.size());
  places[own] = bytes.data();
  CL_CALL(clGetProgramInfo, handle_.get(), CL_PROGRAM_BINARIES, places.size() * sizeof(char*),
          places.data(), nullptr);
  return bytes;
}

std::shared_ptr<Memory> Program::variable(const std::string& name) {
  const Device& device = Context::of(*this).cl_device();
  require(device.info().has_variable_access, "the device gives no access to a program's variables",
          ErrorKind::kUnsupported);
  const Extensions& intel = device.extensions();
  std::size_t size = 0;
  void* address = nullptr;
  CL_CALL(intel.clGetDeviceGlobalVariablePointerINTEL, device.native(), handle_.get(), name.c_str(),
          &size, &address);
  return std::make_shared<MemoryView>(shared_from_this(), MemoryKind::kDevice, address, size);
}

Kernel::Kernel(const std::shared_ptr<adapters::Program>& program, KernelHandle handle)
    : adapters::Kernel(program->context(), program,
                       describe_kernel(handle.get(), Context::of(*program).cl_device())),
      handle_(std::move(handle)) {
  // A value argument may hold pointers.
  if (Context::of(*this).cl_device().extensions().usm) allow_indirect_access(native());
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
                   [&](const std::shared_ptr<adapters::Image>& image) {
                     cl_mem handle = Image::native_of(image);
                     CL_CALL(clSetKernelArg, native(), index, sizeof(cl_mem), &handle);
                   },
                   [&](const std::shared_ptr<adapters::Sampler>& sampler) {
                     cl_sampler handle = Sampler::native_of(sampler);
                     CL_CALL(clSetKernelArg, native(), index, sizeof(cl_sampler), &handle);
                   },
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
