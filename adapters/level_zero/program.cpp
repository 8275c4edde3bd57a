#include "adapters/level_zero/program.h"

#include <algorithm>
#include <list>
#include <string>

#include "adapters/level_zero/image.h"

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

// One source's specialization constants, in the driver's form.
struct Constants {
  explicit Constants(const ProgramSource& source) {
    for (const auto& [id, value] : source.specializations) {
      ids.push_back(id);
      values.push_back(value.data());
    }
    native = {static_cast<std::uint32_t>(ids.size()), ids.data(), values.data()};
  }
  Constants(const Constants&) = delete;
  Constants& operator=(const Constants&) = delete;

  std::vector<std::uint32_t> ids;
  std::vector<const void*> values;
  ze_module_constants_t native{};
};

ModuleHandle create_module(const Context& context, const ze_module_desc_t& description) {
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

// The driver builds a module whose imports nothing defines, and refuses its kernels only later.
void require_linked(ze_module_handle_t module) {
  ze_module_properties_t properties{ZE_STRUCTURE_TYPE_MODULE_PROPERTIES};
  ZE_CALL(zeModuleGetProperties, module, &properties);
  require((properties.flags & ZE_MODULE_PROPERTY_FLAG_IMPORTS) == 0,
          "the program has undefined symbols", ErrorKind::kBuildFailed);
}

KernelInfo describe_kernel(ze_kernel_handle_t kernel, const DeviceInfo& device) {
  std::size_t size = 0;
  ZE_CALL(zeKernelGetName, kernel, &size, nullptr);
  std::vector<char> name(size + 1);
  ZE_CALL(zeKernelGetName, kernel, &size, name.data());
  ze_kernel_properties_t properties{ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES};
  ZE_CALL(zeKernelGetProperties, kernel, &properties);
  return {.name = name.data(),
          .argument_count = properties.numKernelArgs,
          .max_group_size = device.max_group_size,
          .preferred_group_multiple = std::max(properties.maxSubgroupSize, 1U),
          .required_group_size = {properties.requiredGroupSizeX, properties.requiredGroupSizeY,
                                  properties.requiredGroupSizeZ},
          .local_memory_bytes = properties.localMemSize,
          .private_memory_bytes = properties.privateMemSize,
          .max_sub_group_size = properties.maxSubgroupSize,
          .required_sub_group_size = properties.requiredSubgroupSize};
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

ModuleHandle build_module(const Context& context, std::span<const ProgramSource> sources,
                          const std::string& link_options) {
  std::list<Constants> constants;
  std::string flags = link_options;  // Intel's driver reads one set for all the sources.
  std::vector<std::size_t> sizes;
  std::vector<const std::uint8_t*> codes;
  std::vector<const ze_module_constants_t*> specializations;
  for (const ProgramSource& source : sources) {
    sizes.push_back(source.code.size());
    codes.push_back(reinterpret_cast<const std::uint8_t*>(source.code.data()));
    specializations.push_back(&constants.emplace_back(source).native);
    if (flags.find(source.options) == std::string::npos) flags += " " + source.options;
  }
  const ze_module_program_exp_desc_t all{.stype = ZE_STRUCTURE_TYPE_MODULE_PROGRAM_EXP_DESC,
                                         .count = static_cast<std::uint32_t>(sources.size()),
                                         .inputSizes = sizes.data(),
                                         .pInputModules = codes.data(),
                                         .pConstants = specializations.data()};
  ModuleHandle module = create_module(
      context, {.stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
                .pNext = sources.size() > 1 ? &all : nullptr,
                .format = sources[0].language == Language::kBinary ? ZE_MODULE_FORMAT_NATIVE
                                                                   : ZE_MODULE_FORMAT_IL_SPIRV,
                .inputSize = sizes[0],
                .pInputModule = codes[0],
                .pBuildFlags = flags.c_str(),
                .pConstants = specializations[0]});
  require_linked(module.get());
  return module;
}

std::shared_ptr<adapters::Kernel> Program::create_kernel(const std::string& name) {
  const ze_kernel_desc_t description{.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC,
                                     .pKernelName = name.c_str()};
  return std::make_shared<Kernel>(
      shared_from_this(), ZE_CREATE(KernelHandle, zeKernelCreate, module_.get(), &description));
}

std::vector<std::string> Program::kernel_names() const {
  const char* const blank = nullptr;
  const auto names = ZE_ENUMERATE(blank, zeModuleGetKernelNames, module_.get());
  return {names.begin(), names.end()};
}

std::string Program::binary() const {
  std::size_t size = 0;
  ZE_CALL(zeModuleGetNativeBinary, module_.get(), &size, nullptr);
  std::string bytes(size, '\0');
  ZE_CALL(zeModuleGetNativeBinary, module_.get(), &size,
          reinterpret_cast<std::uint8_t*>(bytes.data()));
  return bytes;
}

std::shared_ptr<Memory> Program::variable(const std::string& name) {
  std::size_t size = 0;
  void* address = nullptr;
  ZE_CALL(zeModuleGetGlobalPointer, module_.get(), name.c_str(), &size, &address);
  return std::make_shared<MemoryView>(shared_from_this(), MemoryKind::kDevice, address, size);
}

Kernel::Kernel(const std::shared_ptr<adapters::Program>& program, KernelHandle handle)
    : adapters::Kernel(program->context(), program,
                       describe_kernel(handle.get(), program->context()->device()->info())),
      handle_(std::move(handle)) {
  // A value argument may hold pointers.
  ZE_CALL(zeKernelSetIndirectAccess, handle_.get(),
          ZE_KERNEL_INDIRECT_ACCESS_FLAG_HOST | ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE |
              ZE_KERNEL_INDIRECT_ACCESS_FLAG_SHARED);
}

std::uint32_t Kernel::max_cooperative_groups(const std::array<std::size_t, 3>& group) {
  if (!context()->device()->info().has_cooperative_launches) return 0;
  const std::lock_guard lock{mutex_};
  const Words size = narrow_extent(group);
  ZE_CALL(zeKernelSetGroupSize, handle_.get(), size[0], size[1], size[2]);
  std::uint32_t count = 0;
  ZE_CALL(zeKernelSuggestMaxCooperativeGroupCount, handle_.get(), &count);
  return count;
}

void Kernel::append_launch(ze_command_list_handle_t list, const Launch& launch,
                           const Links& links) {
  const std::lock_guard lock{mutex_};
  set_arguments(launch.arguments);
  set_offset(narrow_extent(launch.range.offset));
  const ze_group_count_t groups = set_group_size(launch.range);
  if (launch.cooperative) {
    ZE_CALL(zeCommandListAppendLaunchCooperativeKernel, list, handle_.get(), &groups, links.signal,
            links.wait_count(), links.wait_array());
    return;
  }
  ZE_CALL(zeCommandListAppendLaunchKernel, list, handle_.get(), &groups, links.signal,
          links.wait_count(), links.wait_array());
}

void Kernel::set_arguments(const std::vector<Argument>& arguments) {
  for (std::uint32_t index = 0; index < arguments.size(); ++index) {
    const auto set = [&](std::size_t size, const void* value) {
      ZE_CALL(zeKernelSetArgumentValue, handle_.get(), index, size, value);
    };
    const auto set_pointer = [&](const void* pointer) {
      set(sizeof(void*), static_cast<const void*>(&pointer));
    };
    std::visit(Overloaded{
                   [&](const Bytes& value) { set(value.size(), value.data()); },
                   [&](LocalMemory local) { set(local.size, nullptr); },
                   [&](const Location& location) { set_pointer(location.address()); },
                   [&](const std::shared_ptr<adapters::Image>& image) {
                     set_pointer(Image::native_of(image));
                   },
                   [&](const std::shared_ptr<adapters::Sampler>& sampler) {
                     set_pointer(Sampler::native_of(sampler));
                   },
               },
               arguments[index]);
  }
}

ze_group_count_t Kernel::set_group_size(const Range& range) {
  const Words global = narrow_extent(range.global);
  Words group = narrow_extent(range.group);
  if (!range.has_group()) {
    ZE_CALL(zeKernelSuggestGroupSize, handle_.get(), global[0], global[1], global[2], &group[0],
            &group[1], &group[2]);
  }
  ZE_CALL(zeKernelSetGroupSize, handle_.get(), group[0], group[1], group[2]);
  return {global[0] / group[0], global[1] / group[1], global[2] / group[2]};
}

void Kernel::set_offset(const Words& offset) {
  if (offset == offset_) return;
  require(Context::of(*this).ze_device().driver().has_global_offset(),
          "the driver lacks ZE_experimental_global_offset", ErrorKind::kUnsupported);
  ZE_CALL(zeKernelSetGlobalOffsetExp, handle_.get(), offset[0], offset[1], offset[2]);
  offset_ = offset;
}

}  // namespace mockdriver::adapters::level_zero
