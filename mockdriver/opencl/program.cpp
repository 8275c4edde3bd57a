#include "mockdriver/opencl/program.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <sstream>

#include "mockdriver/kernel/device_binary.h"
#include "mockdriver/opencl/handlers.h"

namespace mockdriver::opencl {
namespace {

std::vector<Ref<Device>> devices_in(Call& call, const Context& context, const cl_device_id* handles,
                                    cl_uint count) {
  std::vector<Ref<Device>> devices;
  for (cl_device_id handle : required_list(handles, count, "device_list")) {
    devices.emplace_back(&context.device(call, handle));
  }
  return devices;
}

std::optional<kernel::Module> load_binary(Call& call, const unsigned char* data, size_t size) {
  const auto bytes = std::as_bytes(std::span(data, size));
  try {
    // Intel's driver takes it for a compiled object.
    if (kernel::Module::is_spirv(bytes)) return kernel::Module::from_spirv(bytes);
    return kernel::from_device_binary(bytes, call.profile().ip_version_text());
  } catch (const kernel::BuildError& error) {
    if (error.failure() == kernel::BuildFailure::kUnsupported)
      call.report(api::limitation(error.what()));
    return std::nullopt;
  }
}

std::vector<std::byte> binary_of(const Call& call, const Program::Build& build) {
  if (!build.binary) return {};
  return kernel::to_device_binary(*build.binary, call.profile().ip_version);
}

cl_int binary_sizes(const Call& call, const Program& program, const Reply& reply) {
  std::vector<size_t> sizes;
  sizes.reserve(program.builds.size());
  for (const Program::Build& build : program.builds) sizes.push_back(binary_of(call, build).size());
  return reply.array(sizes);
}

/// The answer is a list of the program's own pointers, to be filled.
cl_int copy_binaries(const Call& call, const Program& program, const Reply& reply) {
  auto* const targets =
      static_cast<std::byte**>(reply.reserve(program.builds.size() * sizeof(void*)));
  for (size_t i = 0; targets && i < program.builds.size(); ++i) {
    const std::vector<std::byte> binary = binary_of(call, program.builds[i]);
    if (targets[i]) std::copy(binary.begin(), binary.end(), targets[i]);
  }
  return CL_SUCCESS;
}

std::string kernel_names(const kernel::Program& executable) {
  std::string names;
  for (const kernel::Kernel& entry : executable.kernels()) {
    if (!names.empty()) names += ';';
    names += entry.info.name;
  }
  return names;
}

cl_program_binary_type binary_type(const Program::Build& build) {
  if (!build.binary) return CL_PROGRAM_BINARY_TYPE_NONE;
  switch (build.binary->kind()) {
    case kernel::BinaryKind::kObject:
      return CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT;
    case kernel::BinaryKind::kLibrary:
      return CL_PROGRAM_BINARY_TYPE_LIBRARY;
    default:
      return CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
  }
}

size_t variable_bytes(const Program::Build& build) {
  if (!build.executable) return 0;
  size_t total = 0;
  for (const kernel::Variable& variable : build.executable->variables()) {
    if (!variable.is_constant) total += variable.size;
  }
  return total;
}

std::vector<kernel::SpecConstant> spec_constants_of(const Program& program) {
  try {
    return kernel::Module::from_spirv(program.il).spec_constants();
  } catch (const kernel::BuildError&) {
    // The build will say what is wrong with the module.
    api::answer(CL_INVALID_SPEC_ID);
  }
}

}  // namespace

bool Program::Build::has_option(std::string_view wanted) const {
  std::istringstream words(options);
  for (std::string word; words >> word;) {
    if (word == wanted) return true;
  }
  return false;
}

bool Program::withholds_argument_info() const {
  return origin == Origin::kSource &&
         std::none_of(builds.begin(), builds.end(),
                      [](const Build& build) { return build.has_option("-cl-kernel-arg-info"); });
}

Program::Build* Program::build_for(const Device& device) {
  for (size_t i = 0; i < devices.size(); ++i) {
    if (devices[i].get() == &device) return &builds[i];
  }
  return device.whole() ? build_for(*device.whole()) : nullptr;
}

Program::Build& Program::build_for(Call& call, cl_device_id device) {
  return *build_for(get_device(call, device, devices, *this));
}

const std::shared_ptr<const kernel::Program>& Program::executable() const {
  for (const Build& build : builds) {
    if (build.executable) return build.executable;
  }
  api::invalid(CL_INVALID_PROGRAM_EXECUTABLE, name() + " has not been built");
}

const std::shared_ptr<const kernel::Program>& Program::executable(const Device& device) {
  if (const Build* build = build_for(device); build && build->executable) return build->executable;
  api::invalid(CL_INVALID_PROGRAM_EXECUTABLE,
               fmt::format("{} has not been built for {}", name(), device.name()));
}

cl_program clCreateProgramWithSource(Call& call, cl_context handle, cl_uint count,
                                     const char** strings, const size_t* lengths,
                                     cl_int* /*errcode_ret*/) {
  Context& context = call.get<Context>(handle);
  const auto list = required_list(strings, count, "strings");
  std::string source;
  for (size_t i = 0; i < list.size(); ++i) {
    require(list[i] != nullptr, CL_INVALID_VALUE, "one of the strings is null");
    // Programs often count the terminator in the length.
    source.append(list[i],
                  lengths && lengths[i] ? strnlen(list[i], lengths[i]) : std::strlen(list[i]));
  }
  Program& program = call.create<Program>(context, Program::Origin::kSource, context.devices);
  program.source = std::move(source);
  return program.handle<cl_program>();
}

// Only the magic number is checked here, because only a build has a log to explain the rest in.
cl_program clCreateProgramWithIL(Call& call, cl_context handle, const void* il, size_t size,
                                 cl_int* /*errcode_ret*/) {
  Context& context = call.get<Context>(handle);
  require(il && size != 0, CL_INVALID_VALUE, "il is null or empty");
  require(size <= kernel::kMaxModuleBytes, CL_INVALID_VALUE, "il is larger than 256 MiB");
  const std::span bytes(static_cast<const std::byte*>(il), size);
  require(kernel::Module::is_spirv(bytes), CL_INVALID_VALUE, "il is not SPIR-V");
  Program& program = call.create<Program>(context, Program::Origin::kIl, context.devices);
  program.il.assign(bytes.begin(), bytes.end());
  return program.handle<cl_program>();
}

cl_program clCreateProgramWithILKHR(Call& call, cl_context context, const void* il, size_t size,
                                    cl_int* errcode_ret) {
  return clCreateProgramWithIL(call, context, il, size, errcode_ret);
}

cl_program clCreateProgramWithBinary(Call& call, cl_context handle, cl_uint count,
                                     const cl_device_id* device_list, const size_t* sizes,
                                     const unsigned char** binaries, cl_int* statuses,
                                     cl_int* /*errcode_ret*/) {
  Context& context = call.get<Context>(handle);
  std::vector<Ref<Device>> devices = devices_in(call, context, device_list, count);
  require(sizes && binaries, CL_INVALID_VALUE, "lengths or binaries is null");
  std::vector<Program::Build> builds(count);
  bool any_missing = false;
  bool any_foreign = false;
  for (size_t i = 0; i < count; ++i) {
    const bool missing = !binaries[i] || sizes[i] == 0;
    if (!missing) builds[i].binary = load_binary(call, binaries[i], sizes[i]);
    if (statuses)
      statuses[i] = missing ? CL_INVALID_VALUE : builds[i].binary ? CL_SUCCESS : CL_INVALID_BINARY;
    any_missing |= missing;
    any_foreign |= !builds[i].binary;
  }
  require(!any_missing, CL_INVALID_VALUE, "a binary is null or empty");
  // This is how a program learns that the binary in its cache is another driver's.
  if (any_foreign) api::answer(CL_INVALID_BINARY);
  Program& program = call.create<Program>(context, Program::Origin::kBinary, std::move(devices));
  program.builds = std::move(builds);
  return program.handle<cl_program>();
}

cl_program clCreateProgramWithBuiltInKernels(Call& call, cl_context handle, cl_uint count,
                                             const cl_device_id* device_list, const char* /*names*/,
                                             cl_int* /*errcode_ret*/) {
  devices_in(call, call.get<Context>(handle), device_list, count);
  api::decline(CL_INVALID_VALUE, "the device has no built-in kernels");
}

cl_int clRetainProgram(Call& call, cl_program handle) { return retain<Program>(call, handle); }

cl_int clReleaseProgram(Call& call, cl_program handle) { return release<Program>(call, handle); }

cl_int clSetProgramSpecializationConstant(Call& call, cl_program handle, cl_uint id, size_t size,
                                          const void* value) {
  Program& program = call.get<Program>(handle);
  require(program.origin == Program::Origin::kIl, CL_INVALID_PROGRAM,
          "the program was not made from SPIR-V");
  for (const kernel::SpecConstant& constant : spec_constants_of(program)) {
    if (constant.id != id) continue;
    require(value && size == constant.size, CL_INVALID_VALUE,
            "spec_value is null, or spec_size is not the size of the constant");
    std::uint64_t word = 0;
    std::memcpy(&word, value, size);
    program.specialization[id] = word;
    return CL_SUCCESS;
  }
  // The optimiser removes unused constants, so a program cannot know which are left.
  return CL_INVALID_SPEC_ID;
}

cl_int clGetProgramInfo(Call& call, cl_program handle, cl_program_info name, size_t size,
                        void* value, size_t* size_ret) {
  const Program& program = call.get<Program>(handle);
  const Reply reply(size, value, size_ret);
  switch (name) {
    case CL_PROGRAM_REFERENCE_COUNT:
      return reply.as<cl_uint>(program.references());
    case CL_PROGRAM_CONTEXT:
      return reply.handle(&program.context);
    case CL_PROGRAM_NUM_DEVICES:
      return reply.as<cl_uint>(program.devices.size());
    case CL_PROGRAM_DEVICES:
      return reply.handles(program.devices);
    case CL_PROGRAM_SOURCE:
      return reply.text(program.source);
    case CL_PROGRAM_IL:
      return reply.array(program.il);
    case CL_PROGRAM_BINARY_SIZES:
      return binary_sizes(call, program, reply);
    case CL_PROGRAM_BINARIES:
      return copy_binaries(call, program, reply);
    case CL_PROGRAM_NUM_KERNELS:
      return reply.as<size_t>(program.executable()->kernels().size());
    case CL_PROGRAM_KERNEL_NAMES:
      return reply.text(kernel_names(*program.executable()));
    case CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT:
    case CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT:
      return reply.as<cl_bool>(CL_FALSE);
    default:
      return Reply::kUnknownQuery;
  }
}

cl_int clGetProgramBuildInfo(Call& call, cl_program handle, cl_device_id device,
                             cl_program_build_info name, size_t size, void* value,
                             size_t* size_ret) {
  const Program::Build& build = call.get<Program>(handle).build_for(call, device);
  const Reply reply(size, value, size_ret);
  switch (name) {
    case CL_PROGRAM_BUILD_STATUS:
      return reply.as<cl_build_status>(build.status);
    case CL_PROGRAM_BUILD_OPTIONS:
      return reply.text(build.options);
    case CL_PROGRAM_BUILD_LOG:
      return reply.text(build.log);
    case CL_PROGRAM_BINARY_TYPE:
      return reply.as<cl_program_binary_type>(binary_type(build));
    case CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE:
      return reply.as<size_t>(variable_bytes(build));
    default:
      return Reply::kUnknownQuery;
  }
}

}  // namespace mockdriver::opencl
