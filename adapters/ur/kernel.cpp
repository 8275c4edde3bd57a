// Kernels and their arguments.

#include <algorithm>

#include "adapters/ur/answer.h"
#include "adapters/ur/entry_points.h"
#include "adapters/ur/objects.h"

namespace mockdriver::adapters::ur {
namespace {

void create_kernel(ur_program_handle_t program, const char* name, ur_kernel_handle_t* out) {
  auto kernel = std::make_unique<ur_kernel_handle_t_>(
      program, use(program).built()->create_kernel(non_null(name)));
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

void get_sub_group_info(ur_kernel_handle_t kernel, ur_device_handle_t,
                        ur_kernel_sub_group_info_t name, std::size_t capacity, void* value,
                        std::size_t* size) {
  const Answer answer{capacity, value, size};
  const KernelInfo& info = use(kernel).kernel->info();
  refuse_unless(info.max_sub_group_size > 0, UR_RESULT_ERROR_UNSUPPORTED_FEATURE);
  switch (name) {
    case UR_KERNEL_SUB_GROUP_INFO_MAX_SUB_GROUP_SIZE:
      return answer.value<std::uint32_t>(info.max_sub_group_size);
    case UR_KERNEL_SUB_GROUP_INFO_MAX_NUM_SUB_GROUPS:
      return answer.value<std::uint32_t>(
          static_cast<std::uint32_t>(info.max_group_size / info.max_sub_group_size));
    case UR_KERNEL_SUB_GROUP_INFO_COMPILE_NUM_SUB_GROUPS:  // SYCL has no way to require a count.
      return answer.value<std::uint32_t>(0);
    case UR_KERNEL_SUB_GROUP_INFO_SUB_GROUP_SIZE_INTEL:
      return answer.value<std::uint32_t>(info.required_sub_group_size);
    default:
      Answer::unknown();
  }
}

void count_cooperative_groups(ur_kernel_handle_t kernel, ur_device_handle_t,
                              std::uint32_t dimensions, const std::size_t* group, std::size_t,
                              std::uint32_t* count) {
  refuse_unless(dimensions >= 1 && dimensions <= 3, UR_RESULT_ERROR_INVALID_WORK_DIMENSION);
  Extent size{1, 1, 1};
  std::copy_n(non_null(group), dimensions, size.begin());
  *non_null(count) = use(kernel).kernel->max_cooperative_groups(size);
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
  if (buffer->image) return set_argument(kernel, index, std::weak_ptr{buffer->image});
  set_argument(kernel, index, std::weak_ptr{buffer->memory});
}

void set_sampler(ur_kernel_handle_t kernel, std::uint32_t index,
                 const ur_kernel_arg_sampler_properties_t*, ur_sampler_handle_t sampler) {
  set_argument(kernel, index, std::weak_ptr{use(sampler).sampler});
}

// Every kernel may already reach all USM indirectly, and the cache's configuration is a hint.
void set_exec_info(ur_kernel_handle_t kernel, ur_kernel_exec_info_t name, std::size_t,
                   const ur_kernel_exec_info_properties_t*, const void*) {
  use(kernel);
  refuse_unless(name <= UR_KERNEL_EXEC_INFO_CACHE_CONFIG, UR_RESULT_ERROR_INVALID_ENUMERATION);
}

bool is_valid_group(const Range& range, const KernelInfo& kernel) {
  std::size_t room = kernel.max_group_size;
  for (std::size_t axis = 0; range.has_group() && axis < range.dimensions; ++axis) {
    const std::size_t size = range.group[axis];
    const std::size_t required = kernel.required_group_size[axis];
    if (size == 0 || size > room || range.global[axis] % size != 0 ||
        (required != 0 && size != required))
      return false;
    room /= size;
  }
  return true;
}

Argument argument_from(const KernelObject::Setting& setting, ContextObject& context) {
  return std::visit(Overloaded{
                        [](std::monostate) -> Argument {
                          throw Error(ErrorKind::kInvalidArgument,
                                      "a kernel's argument has not been set");
                        },
                        [&](const void* pointer) -> Argument { return context.locate(pointer); },
                        []<typename Child>(const std::weak_ptr<Child>& weak) -> Argument {
                          auto child = weak.lock();
                          refuse_unless(child != nullptr, UR_RESULT_ERROR_INVALID_MEM_OBJECT);
                          return child;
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
  // SYCL words its own message for this result.
  refuse_unless(is_valid_group(launch.range, kernel->info()),
                UR_RESULT_ERROR_INVALID_WORK_GROUP_SIZE);

  const std::lock_guard lock{mutex};
  for (const Setting& setting : arguments) {
    launch.arguments.push_back(argument_from(setting, *program->context.get()));
  }
  return launch;
}

void provide_kernel_entry_points() {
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
  PROVIDE(urKernelSetArgSampler, set_sampler);
  PROVIDE(urKernelGetSubGroupInfo, get_sub_group_info);
  PROVIDE(urKernelSuggestMaxCooperativeGroupCount, count_cooperative_groups);
}

}  // namespace mockdriver::adapters::ur
