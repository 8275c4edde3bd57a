#include "adapters/level_zero/program.h"

#include <algorithm>
#include <string>

namespace mockdriver::adapters::level_zero {
namespace {

// Empty when the log cannot be read: the build's own error matters more.
std::string read_log(ze_module_build_log_handle_t log) {
  std::size_t size = 0;
  if (!log || zeModuleBuildLogGetString(log, &size, nullptr) != ZE_RESULT_SUCCESS) return {};
  std::string text(size + 1, '\0');
  if (zeModuleBuildLogGetString(log, &size, text.data()) != ZE_RESULT_SUCCESS) return {};
  text.resize(text.find('\0'));
  return text;
}

ModuleHandle build_module(const Context& context, const ProgramSource& source) {
  const ze_module_desc_t description{
      .stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
      .format = ZE_MODULE_FORMAT_IL_SPIRV,
      .inputSize = source.code.size(),
      .pInputModule = reinterpret_cast<const std::uint8_t*>(source.code.data()),
      .pBuildFlags = source.options.c_str()};
  ze_module_handle_t module = nullptr;
  ze_module_build_log_handle_t raw_log = nullptr;
  const ze_result_t result = zeModuleCreate(context.native(), context.ze_device().native(),
                                            &description, &module, &raw_log);
  const BuildLogHandle log{raw_log};
  if (result == ZE_RESULT_SUCCESS) return ModuleHandle{module};
  const Error error = error_from(result, "zeModuleCreate");
  if (error.kind() != ErrorKind::kBuildFailed) throw Error{error};
  throw Error(error.kind(), error.what() + ("\n" + read_log(log.get())), error.native_code());
}

std::array<std::uint32_t, 3> narrow_extent(const std::array<std::size_t, 3>& extent) {
  std::array<std::uint32_t, 3> narrow{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    require(extent[axis] <= UINT32_MAX, "Level Zero ranges have 32 bits", ErrorKind::kUnsupported);
    narrow[axis] = static_cast<std::uint32_t>(extent[axis]);
  }
  return narrow;
}

}  // namespace

Program::Program(Context& context, const ProgramSource& source)
    : adapters::Program(context.shared_from_this()), module_(build_module(context, source)) {}

std::shared_ptr<adapters::Kernel> Program::create_kernel(const std::string& name) {
  const ze_kernel_desc_t description{.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC,
                                     .pKernelName = name.c_str()};
  auto kernel = ZE_CREATE(KernelHandle, zeKernelCreate, module_.get(), &description);
  // A value argument may hold pointers.
  ZE_CALL(zeKernelSetIndirectAccess, kernel.get(),
          ZE_KERNEL_INDIRECT_ACCESS_FLAG_HOST | ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE |
              ZE_KERNEL_INDIRECT_ACCESS_FLAG_SHARED);

  ze_kernel_properties_t properties{ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES};
  ZE_CALL(zeKernelGetProperties, kernel.get(), &properties);
  KernelInfo info{
      .name = name,
      .argument_count = properties.numKernelArgs,
      .max_group_size = context()->device()->info().max_group_size,
      .preferred_group_multiple = std::max(properties.maxSubgroupSize, 1U),
      .required_group_size = {properties.requiredGroupSizeX, properties.requiredGroupSizeY,
                              properties.requiredGroupSizeZ},
      .local_memory_bytes = properties.localMemSize,
      .private_memory_bytes = properties.privateMemSize};
  return std::make_shared<Kernel>(shared_from_this(), std::move(kernel), std::move(info));
}

Kernel::Kernel(std::shared_ptr<adapters::Program> program, KernelHandle handle, KernelInfo info)
    : adapters::Kernel(program->context(), std::move(info)),
      program_(std::move(program)),
      handle_(std::move(handle)) {}

void Kernel::append_launch(ze_command_list_handle_t list, const Launch& launch,
                           const Links& links) {
  const std::lock_guard lock{mutex_};
  set_arguments(launch.arguments);
  set_offset(narrow_extent(launch.range.offset));
  const ze_group_count_t groups = set_group_size(launch.range);
  ZE_CALL(zeCommandListAppendLaunchKernel, list, handle_.get(), &groups, links.signal,
          links.wait_count(), links.wait_array());
}

void Kernel::set_arguments(const std::vector<Argument>& arguments) {
  for (std::uint32_t index = 0; index < arguments.size(); ++index) {
    const auto set = [&](std::size_t size, const void* value) {
      ZE_CALL(zeKernelSetArgumentValue, handle_.get(), index, size, value);
    };
    std::visit(Overloaded{
                   [&](const Bytes& value) { set(value.size(), value.data()); },
                   [&](LocalMemory local) { set(local.size, nullptr); },
                   [&](const Location& location) {
                     const void* address = location.address();
                     set(sizeof(void*), &address);
                   },
               },
               arguments[index]);
  }
}

ze_group_count_t Kernel::set_group_size(const Range& range) {
  const Extent global = narrow_extent(range.global);
  Extent group = narrow_extent(range.group);
  if (!range.has_group()) {
    ZE_CALL(zeKernelSuggestGroupSize, handle_.get(), global[0], global[1], global[2], &group[0],
            &group[1], &group[2]);
  }
  ZE_CALL(zeKernelSetGroupSize, handle_.get(), group[0], group[1], group[2]);
  return {global[0] / group[0], global[1] / group[1], global[2] / group[2]};
}

void Kernel::set_offset(const Extent& offset) {
  if (offset == offset_) return;
  require(Context::of(*this).ze_device().driver().has_global_offset(),
          "the driver lacks ZE_experimental_global_offset", ErrorKind::kUnsupported);
  ZE_CALL(zeKernelSetGlobalOffsetExp, handle_.get(), offset[0], offset[1], offset[2]);
  offset_ = offset;
}

}  // namespace mockdriver::adapters::level_zero
