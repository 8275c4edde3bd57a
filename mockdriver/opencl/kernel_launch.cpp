// Index spaces and launches.

#include <fmt/core.h>

#include <algorithm>

#include "mockdriver/api/device_limits.h"
#include "mockdriver/api/features.h"
#include "mockdriver/api/launch.h"
#include "mockdriver/opencl/handlers.h"
#include "mockdriver/opencl/kernel.h"

namespace mockdriver::opencl {
namespace {

bool is_empty(const kernel::Size3& size) { return size[0] == 0 || size[1] == 0 || size[2] == 0; }

void check_group(const scenario::Profile& profile, const kernel::KernelInfo& info,
                 const kernel::Size3& global, const kernel::Size3& group) {
  const size_t limit = api::max_group_size(profile);
  require(!is_empty(group), CL_INVALID_WORK_GROUP_SIZE, "local_work_size holds a 0");
  require(*std::max_element(group.begin(), group.end()) <= limit, CL_INVALID_WORK_GROUP_SIZE,
          "local_work_size is more than CL_DEVICE_MAX_WORK_ITEM_SIZES");
  require(group[0] * group[1] * group[2] <= limit, CL_INVALID_WORK_GROUP_SIZE,
          "the group has more work-items than CL_KERNEL_WORK_GROUP_SIZE");
  require(info.required_group_size.value_or(group) == group, CL_INVALID_WORK_GROUP_SIZE,
          "local_work_size is not the size that the kernel requires");
  for (size_t axis = 0; info.needs_uniform_groups && axis < group.size(); ++axis) {
    require(global[axis] % group[axis] == 0, CL_INVALID_WORK_GROUP_SIZE,
            "the group size does not divide global_work_size, and the kernel needs uniform groups");
  }
}

/// Intel's driver goes by the version of OpenCL C even for SPIR-V, and that defaults to 1.2.
void check_uneven_groups(Call& call, const Program::Build& build, const kernel::Size3& global,
                         const kernel::Size3& group) {
  if (global[0] % group[0] == 0 && global[1] % group[1] == 0 && global[2] % group[2] == 0) return;
  if (build.has_option("-cl-std=CL2.0") || build.has_option("-cl-std=CL3.0")) return;
  api::go_beyond_intel(call, "non-uniform groups in SPIR-V that was built with no -cl-std=CL3.0",
                       CL_INVALID_WORK_GROUP_SIZE);
}

}  // namespace

NdRange::NdRange(cl_uint work_dim, const size_t* offsets, const size_t* global_sizes,
                 const size_t* local_sizes)
    : dimensions(work_dim) {
  require(work_dim >= 1 && work_dim <= 3, CL_INVALID_WORK_DIMENSION, "work_dim is not 1, 2 or 3");
  if (!global_sizes) std::fill_n(global.begin(), dimensions, 0);
  update(offsets, global_sizes, local_sizes);
}

void NdRange::update(const size_t* offsets, const size_t* global_sizes, const size_t* local_sizes) {
  if (offsets) std::copy_n(offsets, dimensions, offset.begin());
  if (global_sizes) std::copy_n(global_sizes, dimensions, global.begin());
  if (local_sizes)
    std::copy_n(local_sizes, dimensions, local.emplace(kernel::Size3{1, 1, 1}).begin());
}

kernel::Size3 NdRange::group_size(const scenario::Profile& profile,
                                  const kernel::KernelInfo& info) const {
  for (size_t axis = 0; axis < global.size(); ++axis) {
    require(offset[axis] <= SIZE_MAX - global[axis], CL_INVALID_GLOBAL_OFFSET,
            "global_work_offset plus global_work_size overflows");
  }
  if (is_empty(global)) return {1, 1, 1};
  const kernel::Size3 group = local ? *local : api::suggested_group_size(profile, info, global);
  check_group(profile, info, global, group);
  return group;
}

Operation launch(Call& call, const Device& device, Kernel& object, const Bindings& bindings,
                 const NdRange& range) {
  const std::shared_ptr<const kernel::Program>& executable = object.program.executable(device);
  const kernel::Kernel* const entry =
      executable == object.executable ? &object.entry : executable->find_kernel(object.info().name);
  if (!entry || entry->info.arguments.size() != object.info().arguments.size()) {
    api::invalid(
        CL_INVALID_PROGRAM_EXECUTABLE,
        fmt::format("kernel '{}' was built differently for {}", object.info().name, device.name()));
  }
  Operation operation{CL_COMMAND_NDRANGE_KERNEL};
  operation.keeps.emplace_back(&object);
  std::vector<kernel::Argument> arguments = bindings.values(call, operation.keeps);
  const kernel::Size3 group = range.group_size(call.profile(), entry->info);
  if (object.program.origin == Program::Origin::kIl)
    check_uneven_groups(call, *object.program.build_for(device), range.global, group);
  if (bindings.local_memory() > call.profile().local_memory) {
    api::invalid(
        CL_OUT_OF_RESOURCES,
        fmt::format("kernel '{}' needs {} bytes of local memory, and the device has {}",
                    entry->info.name, bindings.local_memory(), call.profile().local_memory));
  }
  if (is_empty(range.global)) {
    operation.work = api::no_work(call, core::CommandKind::kMarker);
    return operation;
  }
  operation.work =
      api::launch_work(call, executable, *entry,
                       {range.dimensions, range.global, group, range.offset, std::move(arguments)});
  bindings.add_indirect_needs(call, *operation.work);
  return operation;
}

cl_int clEnqueueNDRangeKernel(Call& call, cl_command_queue queue, cl_kernel handle,
                              cl_uint work_dim, const size_t* offsets, const size_t* global_sizes,
                              const size_t* local_sizes, cl_uint wait_count,
                              const cl_event* wait_list, cl_event* event) {
  Enqueue enqueue(call, queue, wait_count, wait_list, event);
  Kernel& object = enqueue.context.member<Kernel>(call, handle);
  return enqueue.submit(launch(call, *enqueue.queue->device, object, object.bindings,
                               NdRange(work_dim, offsets, global_sizes, local_sizes)));
}

cl_int clEnqueueTask(Call& call, cl_command_queue queue, cl_kernel handle, cl_uint wait_count,
                     const cl_event* wait_list, cl_event* event) {
  Enqueue enqueue(call, queue, wait_count, wait_list, event);
  Kernel& object = enqueue.context.member<Kernel>(call, handle);
  const size_t one = 1;
  Operation task = launch(call, *enqueue.queue->device, object, object.bindings,
                          NdRange(1, nullptr, &one, &one));
  task.type = CL_COMMAND_TASK;
  return enqueue.submit(std::move(task));
}

cl_int clGetKernelSuggestedLocalWorkSizeKHR(Call& call, cl_command_queue queue_handle,
                                            cl_kernel handle, cl_uint work_dim,
                                            const size_t* offsets, const size_t* global_sizes,
                                            size_t* suggested) {
  const Queue& queue = call.get<Queue>(queue_handle);
  const Kernel& object = queue.context.member<Kernel>(call, handle);
  object.program.executable(*queue.device);
  const NdRange range(work_dim, offsets, global_sizes, nullptr);
  require(!is_empty(range.global), CL_INVALID_GLOBAL_WORK_SIZE,
          "global_work_size is null or holds a 0");
  require(suggested != nullptr, CL_INVALID_VALUE, "suggested_local_work_size is null");
  std::copy_n(range.group_size(call.profile(), object.info()).begin(), work_dim, suggested);
  return CL_SUCCESS;
}

}  // namespace mockdriver::opencl
