// Programs and kernels.

#include <algorithm>

#include "adapters/ur/answer.h"
#include "adapters/ur/entry_points.h"
#include "adapters/ur/objects.h"

namespace mockdriver::adapters::ur {
namespace {

void create_program(ur_context_handle_t context, const void* spirv, std::size_t size,
                    const ur_program_properties_t*, ur_program_handle_t* out) {
  auto program = std::make_unique<ur_program_handle_t_>(context);
  program->source.code.assign(static_cast<const char*>(non_null(spirv)), size);
  hand_over(program, out);
}

void build_program(ur_context_handle_t, ur_program_handle_t program, const char* options) {
  const std::lock_guard lock{use(program).mutex};
  program->source.options = options ? options : "";
  try {
    program->program = program->context->context->build_program(program->source);
    program->log.clear();
  } catch (const Error& error) {
    program->log = error.what();
    throw;
  }
}

void get_program_info(ur_program_handle_t program, ur_program_info_t name, std::size_t capacity,
                      void* value, std::size_t* size) {
  const Answer answer{capacity, value, size};
  switch (name) {
    case UR_PROGRAM_INFO_REFERENCE_COUNT:
      return answer.references(use(program));
    case UR_PROGRAM_INFO_CONTEXT:
      return answer.value<ur_context_handle_t>(use(program).context.get());
    case UR_PROGRAM_INFO_NUM_DEVICES:
      return answer.value<std::uint32_t>(1);
    case UR_PROGRAM_INFO_DEVICES:
      return answer.value<ur_device_handle_t>(use(program).context->device);
    case UR_PROGRAM_INFO_IL:
      return answer.array<char>(use(program).source.code);
    default:
      Answer::unknown();
  }
}

ur_program_build_status_t build_status_of(const ProgramObject& program) {
  if (!program.log.empty()) return UR_PROGRAM_BUILD_STATUS_ERROR;
  return program.program ? UR_PROGRAM_BUILD_STATUS_SUCCESS : UR_PROGRAM_BUILD_STATUS_NONE;
}

void get_build_info(ur_program_handle_t program, ur_device_handle_t, ur_program_build_info_t name,
                    std::size_t capacity, void* value, std::size_t* size) {
  const Answer answer{capacity, value, size};
  const std::lock_guard lock{use(program).mutex};
  switch (name) {
    case UR_PROGRAM_BUILD_INFO_STATUS:
      return answer.value<ur_program_build_status_t>(build_status_of(*program));
    case UR_PROGRAM_BUILD_INFO_OPTIONS:
      return answer.text(program->source.options);
    case UR_PROGRAM_BUILD_INFO_LOG:
      return answer.text(program->log);
    case UR_PROGRAM_BUILD_INFO_BINARY_TYPE:
      return answer.value<ur_program_binary_type_t>(
          program->program ? UR_PROGRAM_BINARY_TYPE_EXECUTABLE : UR_PROGRAM_BINARY_TYPE_NONE);
    default:
      Answer::unknown();
  }
}

void create_kernel(ur_program_handle_t program, const char* name, ur_kernel_handle_t* out) {
  auto kernel = std::make_unique<ur_kernel_handle_t_>(program);
  const std::lock_guard lock{program->mutex};
  refuse_unless(program->program != nullptr, UR_RESULT_ERROR_INVALID_PROGRAM_EXECUTABLE);
  kernel->kernel = program->program->create_kernel(non_null(name));
  kernel->arguments.resize(kernel->kernel->info().argument_count);
  hand_over(kernel, out);
}

void get_kernel_info(ur_kernel_handle_t kernel, ur_kernel_info_t name, std::size_t capacity,
                     void* value, std::size_t* size) {
  const Answer answer{capacity, value, size};
  const KernelInfo& info = use(kernel).kernel->info();
  switch (name) {
    case UR_KERNEL_INFO_FUNCTION_NAME:
      return answer.text(info.name);
    case UR_KERNEL_INFO_NUM_ARGS:
      return answer.value<std::uint32_t>(info.argument_count);
    case UR_KERNEL_INFO_REFERENCE_COUNT:
      return answer.references(*kernel);
    case UR_KERNEL_INFO_CONTEXT:
      return answer.value<ur_context_handle_t>(kernel->program->context.get());
    case UR_KERNEL_INFO_PROGRAM:
      return answer.value<ur_program_handle_t>(kernel->program.get());
    default:
      Answer::unknown();
  }
}

void get_group_info(ur_kernel_handle_t kernel, ur_device_handle_t, ur_kernel_group_info_t name,
                    std::size_t capacity, void* value, std::size_t* size) {
  const Answer answer{capacity, value, size};
  const KernelInfo& info = use(kernel).kernel->info();
  switch (name) {
    case UR_KERNEL_GROUP_INFO_WORK_GROUP_SIZE:
      return answer.value<std::size_t>(info.max_group_size);
    case UR_KERNEL_GROUP_INFO_COMPILE_WORK_GROUP_SIZE:
      return answer.array<std::size_t>(info.required_group_size);
    case UR_KERNEL_GROUP_INFO_PREFERRED_WORK_GROUP_SIZE_MULTIPLE:
      return answer.value<std::size_t>(info.preferred_group_multiple);
    case UR_KERNEL_GROUP_INFO_LOCAL_MEM_SIZE:
      return answer.value<std::size_t>(info.local_memory_bytes);
    case UR_KERNEL_GROUP_INFO_PRIVATE_MEM_SIZE:
      return answer.value<std::size_t>(info.private_memory_bytes);
    default:
      Answer::unknown();
  }
}

void set_argument(ur_kernel_handle_t kernel, std::uint32_t index, KernelObject::Setting setting) {
  const std::lock_guard lock{use(kernel).mutex};
  refuse_unless(index < kernel->arguments.size(), UR_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_INDEX);
  kernel->arguments[index] = std::move(setting);
}

void set_value(ur_kernel_handle_t kernel, std::uint32_t index, std::size_t size,
               const ur_kernel_arg_value_properties_t*, const void* value) {
  set_argument(kernel, index, bytes_of(non_null(value), size));
}

void set_local(ur_kernel_handle_t kernel, std::uint32_t index, std::size_t size,
               const ur_kernel_arg_local_properties_t*) {
  set_argument(kernel, index, LocalMemory{size});
}

void set_pointer(ur_kernel_handle_t kernel, std::uint32_t index,
                 const ur_kernel_arg_pointer_properties_t*, const void* pointer) {
  set_argument(kernel, index, pointer);
}

void set_buffer(ur_kernel_handle_t kernel, std::uint32_t index,
                const ur_kernel_arg_mem_obj_properties_t*, ur_mem_handle_t buffer) {
  if (!buffer) return set_pointer(kernel, index, nullptr, nullptr);
  set_argument(kernel, index, KernelObject::WeakBuffer{buffer->memory});
}

// Every kernel may already reach all USM indirectly, and the cache's configuration is a hint.
void set_exec_info(ur_kernel_handle_t kernel, ur_kernel_exec_info_t name, std::size_t,
                   const ur_kernel_exec_info_properties_t*, const void*) {
  use(kernel);
  refuse_unless(name <= UR_KERNEL_EXEC_INFO_CACHE_CONFIG, UR_RESULT_ERROR_INVALID_ENUMERATION);
}

Argument argument_from(const KernelObject::Setting& setting, ContextObject& context) {
  return std::visit(Overloaded{
                        [](std::monostate) -> Argument {
                          throw Error(ErrorKind::kInvalidArgument,
                                      "a kernel's argument has not been set");
                        },
                        [&](const void* pointer) -> Argument { return context.locate(pointer); },
                        [](const KernelObject::WeakBuffer& buffer) -> Argument {
                          auto memory = buffer.memory.lock();
                          refuse_unless(memory != nullptr, UR_RESULT_ERROR_INVALID_MEM_OBJECT);
                          return Location{std::move(memory)};
                        },
                        [](const Bytes& value) -> Argument { return value; },
                        [](LocalMemory local) -> Argument { return local; },
                    },
                    setting);
}

}  // namespace

Launch KernelObject::launch(std::uint32_t dimensions, const std::size_t* offset,
                            const std::size_t* global, const std::size_t* group) {
  refuse_unless(dimensions >= 1 && dimensions <= 3, UR_RESULT_ERROR_INVALID_WORK_DIMENSION);
  Launch launch{.kernel = kernel, .range = {.dimensions = dimensions}};
  std::copy_n(non_null(global), dimensions, launch.range.global.begin());
  if (group) std::copy_n(group, dimensions, launch.range.group.begin());
  if (offset) std::copy_n(offset, dimensions, launch.range.offset.begin());

  const std::lock_guard lock{mutex};
  for (const Setting& setting : arguments) {
    launch.arguments.push_back(argument_from(setting, *program->context.get()));
  }
  return launch;
}

void provide_program_entry_points() {
  PROVIDE(urProgramCreateWithIL, create_program);
  PROVIDE(urProgramBuild, build_program);
  PROVIDE(urProgramRetain, retain<ur_program_handle_t_>);
  PROVIDE(urProgramRelease, release<ur_program_handle_t_>);
  PROVIDE(urProgramGetInfo, get_program_info);
  PROVIDE(urProgramGetBuildInfo, get_build_info);
  PROVIDE(urKernelCreate, create_kernel);
  PROVIDE(urKernelRetain, retain<ur_kernel_handle_t_>);
  PROVIDE(urKernelRelease, release<ur_kernel_handle_t_>);
  PROVIDE(urKernelGetInfo, get_kernel_info);
  PROVIDE(urKernelGetGroupInfo, get_group_info);
  PROVIDE(urKernelSetArgValue, set_value);
  PROVIDE(urKernelSetArgLocal, set_local);
  PROVIDE(urKernelSetArgPointer, set_pointer);
  PROVIDE(urKernelSetArgMemObj, set_buffer);
  PROVIDE(urKernelSetExecInfo, set_exec_info);
}

}  // namespace mockdriver::adapters::ur
