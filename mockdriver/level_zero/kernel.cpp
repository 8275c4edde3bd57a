#include "mockdriver/level_zero/kernel.h"

#include <fmt/core.h>

#include <cstring>

#include "mockdriver/api/device_limits.h"
#include "mockdriver/api/features.h"
#include "mockdriver/kernel/cooperative.h"
#include "mockdriver/level_zero/capabilities.h"
#include "mockdriver/level_zero/image.h"
#include "mockdriver/level_zero/sampler.h"

namespace mockdriver::level_zero {
namespace {

std::uint32_t narrow(std::size_t value) { return static_cast<std::uint32_t>(value); }

void bind_object(KernelState& state, std::uint32_t index, api::Object& object,
                 kernel::Argument argument) {
  state.arguments[index] = std::move(argument);
  state.objects.resize(state.arguments.size());
  state.objects[index] = &object;
}

ze_result_t zeKernelCreate(Call& call, ze_module_handle_t module_handle,
                           const ze_kernel_desc_t* desc, ze_kernel_handle_t* handle) {
  auto& module = call.get<Module>(module_handle);
  require_pointer(required(desc, "desc").pKernelName, "desc->pKernelName");
  require_pointer(handle, "phKernel");
  check_at_most(call, desc->flags, 0x3, "desc->flags");
  // Runtimes search their modules for a name in this way.
  if (std::ranges::find(module.kernel_names, desc->pKernelName) == module.kernel_names.end()) {
    api::answer(ZE_RESULT_ERROR_INVALID_KERNEL_NAME);
  }
  const kernel::Kernel* code = module.use_program().find_kernel(desc->pKernelName);
  if (!code) api::answer(ZE_RESULT_ERROR_INVALID_KERNEL_NAME);
  *handle = call.create<Kernel>(module, *code).handle<ze_kernel_handle_t>();
  ++module.kernels;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeKernelDestroy(Call& call, ze_kernel_handle_t handle) {
  auto& kernel = call.get<Kernel>(handle);
  --kernel.module.kernels;
  kernel.state = {};
  call.release(kernel);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeKernelSetArgumentValue(Call& call, ze_kernel_handle_t handle, std::uint32_t index,
                                     std::size_t size, const void* value) {
  auto& kernel = call.get<Kernel>(handle);
  kernel.set_argument(call, kernel.state, index, size, value);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeKernelSetGroupSize(Call& call, ze_kernel_handle_t handle, std::uint32_t x,
                                 std::uint32_t y, std::uint32_t z) {
  auto& kernel = call.get<Kernel>(handle);
  kernel.set_group_size(kernel.state, {x, y, z});
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeKernelSetGlobalOffsetExp(Call& call, ze_kernel_handle_t kernel, std::uint32_t x,
                                       std::uint32_t y, std::uint32_t z) {
  call.get<Kernel>(kernel).state.offset = {x, y, z};
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeKernelSuggestGroupSize(Call& call, ze_kernel_handle_t handle, std::uint32_t global_x,
                                     std::uint32_t global_y, std::uint32_t global_z,
                                     std::uint32_t* x, std::uint32_t* y, std::uint32_t* z) {
  const auto& kernel = call.get<Kernel>(handle);
  require_pointer(x, "groupSizeX");
  require_pointer(y, "groupSizeY");
  require_pointer(z, "groupSizeZ");
  const kernel::Size3 global = {global_x, global_y, global_z};
  if (std::ranges::min(global) == 0)
    call.report(api::misuse(ledger::Rule::kWorkSize, "a global size is 0"));
  const kernel::KernelInfo& info = kernel.code.info;
  kernel::Size3 size =
      kernel::default_local_size(info, global, api::max_group_size(call.profile()));
  // Intel's driver suggests that, and then refuses it.
  if (info.required_group_size.value_or(size) != size && !call.profile().strict) {
    api::note_beyond_device(call, "a suggested group size that heeds the kernel's required one");
    size = *info.required_group_size;
  }
  *x = narrow(size[0]);
  *y = narrow(size[1]);
  *z = narrow(size[2]);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeKernelSuggestMaxCooperativeGroupCount(Call& call, ze_kernel_handle_t kernel,
                                                    std::uint32_t* count) {
  call.get<Kernel>(kernel);
  return give(kernel::kMaxCooperativeGroups, count, "totalGroupCount");
}

ze_result_t zeKernelSetIndirectAccess(Call& call, ze_kernel_handle_t handle,
                                      ze_kernel_indirect_access_flags_t flags) {
  auto& kernel = call.get<Kernel>(handle);
  check_at_most(call, flags, 0x7, "flags");
  kernel.indirect_access = flags;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeKernelGetIndirectAccess(Call& call, ze_kernel_handle_t kernel,
                                      ze_kernel_indirect_access_flags_t* flags) {
  return give(call.get<Kernel>(kernel).indirect_access, flags, "pFlags");
}

/// A hint, and the device has no cache to configure.
ze_result_t zeKernelSetCacheConfig(Call& call, ze_kernel_handle_t kernel,
                                   ze_cache_config_flags_t flags) {
  call.get<Kernel>(kernel);
  check_at_most(call, flags, 0x3, "flags");
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeKernelGetSourceAttributes(Call& call, ze_kernel_handle_t handle, std::uint32_t* size,
                                        char** text) {
  const auto& kernel = call.get<Kernel>(handle);
  std::size_t wide_size = required(size, "pSize");
  return_text(kernel.code.info.attributes, &wide_size, text ? *text : nullptr);
  *size = narrow(wide_size);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeKernelGetName(Call& call, ze_kernel_handle_t kernel, std::size_t* size, char* name) {
  return_text(call.get<Kernel>(kernel).code.info.name, size, name);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeKernelGetProperties(Call& call, ze_kernel_handle_t kernel,
                                  ze_kernel_properties_t* properties) {
  const kernel::KernelInfo& info = call.get<Kernel>(kernel).code.info;
  const std::uint32_t max_group_size = api::max_group_size(call.profile());
  auto& out = cleared(required(properties, "pKernelProperties"));
  out.numKernelArgs = narrow(info.arguments.size());
  if (const auto& size = info.required_group_size) {
    out.requiredGroupSizeX = narrow((*size)[0]);
    out.requiredGroupSizeY = narrow((*size)[1]);
    out.requiredGroupSizeZ = narrow((*size)[2]);
  }
  out.requiredSubgroupSize = info.required_sub_group_size;
  out.maxSubgroupSize = info.sub_group_size;
  out.maxNumSubgroups = std::max(max_group_size / info.sub_group_size, 1U);
  out.localMemSize = narrow(info.local_memory_size);
  out.privateMemSize = narrow(info.private_memory_size);
  for (Chain chain(out.pNext); !chain.done(); chain.next()) {
    if (chain.type() == ZE_STRUCTURE_TYPE_KERNEL_PREFERRED_GROUP_SIZE_PROPERTIES) {
      chain.as<ze_kernel_preferred_group_size_properties_t>().preferredMultiple =
          api::group_size_multiple(call.profile(), info.sub_group_size);
    } else if (chain.type() == ZE_STRUCTURE_TYPE_KERNEL_MAX_GROUP_SIZE_EXT_PROPERTIES) {
      chain.as<ze_kernel_max_group_size_properties_ext_t>().maxGroupSize = max_group_size;
    }
  }
  return ZE_RESULT_SUCCESS;
}

}  // namespace

Kernel::Kernel(Module& owner, const kernel::Kernel& entry_point)
    : Object(kKind, &owner), module(owner), code(entry_point), state(initial_state()) {}

KernelState Kernel::initial_state() const {
  KernelState initial;
  initial.arguments.resize(code.info.arguments.size());
  initial.group_size = code.info.required_group_size.value_or(initial.group_size);
  return initial;
}

void Kernel::set_argument(Call& call, KernelState& target, std::uint32_t index, std::size_t size,
                          const void* value) const {
  if (index >= code.info.arguments.size()) {
    api::invalid(ledger::Rule::kKernelArgument, ZE_RESULT_ERROR_INVALID_ARGUMENT,
                 fmt::format("'{}' has {} arguments, so none of index {}", code.info.name,
                             code.info.arguments.size(), index));
  }
  const kernel::ArgumentInfo& info = code.info.arguments[index];
  if (info.kind == kernel::ArgumentKind::kLocalPointer) {
    target.arguments[index] = kernel::LocalSize{size};
    return;
  }
  // A null value stands for zero, and a null pointer needs no size.
  const bool by_value = info.kind == kernel::ArgumentKind::kValue;
  if (size != info.size && (value || by_value)) {
    std::string reason = fmt::format("argument {} of '{}' has {} bytes, not {}", index,
                                     code.info.name, info.size, size);
    if (by_value && size == 0)
      api::invalid(ledger::Rule::kKernelArgument, ZE_RESULT_ERROR_INVALID_ARGUMENT, reason);
    const bool is_harmless = by_value && size > info.size;
    call.report(api::misuse(is_harmless ? ledger::Rule::kUnchecked : ledger::Rule::kKernelArgument,
                            std::move(reason)));
  }
  if (by_value) {
    kernel::Bytes bytes(info.size);
    if (value)
      std::copy_n(static_cast<const std::byte*>(value), std::min(size, info.size), bytes.begin());
    target.arguments[index] = std::move(bytes);
    return;
  }
  void* pointer = nullptr;
  if (value) std::memcpy(static_cast<void*>(&pointer), value, sizeof pointer);
  if (info.kind == kernel::ArgumentKind::kImage) {
    Image& image = Image::to_use(call, pointer);
    bind_object(target, index, image, image.layout);
  } else if (info.kind == kernel::ArgumentKind::kSampler) {
    auto& sampler = call.get<Sampler>(pointer);
    bind_object(target, index, sampler, sampler.settings);
  } else {
    target.arguments[index] = kernel::Pointer{core::address_of(pointer)};
  }
}

void Kernel::set_group_size(KernelState& target, const kernel::Size3& size) const {
  const auto refuse_size = [&](const std::string& reason) {
    api::invalid(
        ledger::Rule::kWorkSize,
        std::ranges::min(size) == 0 ? ZE_RESULT_ERROR_INVALID_ARGUMENT
                                    : ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION,
        fmt::format("the group size is {} x {} x {}, but {}", size[0], size[1], size[2], reason));
  };
  const std::size_t limit = api::max_group_size(module.device.profile);
  if (std::ranges::min(size) == 0 || std::ranges::max(size) > limit ||
      size[0] * size[1] * size[2] > limit) {
    refuse_size(fmt::format("a group has 1 to {} work-items", limit));
  }
  if (const auto& only = code.info.required_group_size; only && *only != size) {
    refuse_size(fmt::format("'{}' requires {} x {} x {}", code.info.name, (*only)[0], (*only)[1],
                            (*only)[2]));
  }
  target.group_size = size;
}

void bind_kernel(Bindings& bindings) {
  bindings.add({
      MOCKDRIVER_ZE_ENTRY(zeKernelCreate),
      MOCKDRIVER_ZE_ENTRY(zeKernelDestroy),
      MOCKDRIVER_ZE_ENTRY(zeKernelSetArgumentValue),
      MOCKDRIVER_ZE_ENTRY(zeKernelSetGroupSize),
      MOCKDRIVER_ZE_ENTRY(zeKernelSetGlobalOffsetExp),
      MOCKDRIVER_ZE_ENTRY(zeKernelSuggestGroupSize),
      MOCKDRIVER_ZE_ENTRY(zeKernelSuggestMaxCooperativeGroupCount),
      MOCKDRIVER_ZE_ENTRY(zeKernelSetIndirectAccess),
      MOCKDRIVER_ZE_ENTRY(zeKernelGetIndirectAccess),
      MOCKDRIVER_ZE_ENTRY(zeKernelSetCacheConfig),
      MOCKDRIVER_ZE_ENTRY(zeKernelGetSourceAttributes),
      MOCKDRIVER_ZE_ENTRY(zeKernelGetName),
      MOCKDRIVER_ZE_ENTRY(zeKernelGetProperties),
  });
}

}  // namespace mockdriver::level_zero
