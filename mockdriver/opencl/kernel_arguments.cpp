// Setting a kernel's arguments and execution info.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "mockdriver/opencl/handlers.h"
#include "mockdriver/opencl/kernel.h"
#include "mockdriver/opencl/sampler.h"

namespace mockdriver::opencl {
namespace {

using kernel::ArgumentKind;

/// The program's pointer need not be aligned.
template <typename T>
T read_value(const void* value) {
  T read[1]{};
  if (value) std::memcpy(static_cast<void*>(read), value, sizeof read);
  return read[0];
}

void check_image_argument(const kernel::ArgumentInfo& parameter, const Mem& image) {
  // In the order of ImageType. A module need not name its arguments' types.
  constexpr std::array<std::string_view, 6> kTypeNames = {"image1d_t",       "image1d_buffer_t",
                                                          "image1d_array_t", "image2d_t",
                                                          "image2d_array_t", "image3d_t"};
  const std::string_view given = kTypeNames.at(static_cast<size_t>(image.image->type));
  if (parameter.type_name != given &&
      std::count(kTypeNames.begin(), kTypeNames.end(), parameter.type_name) != 0) {
    api::invalid(CL_INVALID_MEM_OBJECT,
                 fmt::format("{} is an {}, not an {}", image.name(), given, parameter.type_name));
  }
  const bool reads = parameter.access == kernel::AccessQualifier::kReadOnly;
  const bool writes = parameter.access == kernel::AccessQualifier::kWriteOnly;
  if ((reads && (image.flags & CL_MEM_WRITE_ONLY)) ||
      (writes && (image.flags & CL_MEM_READ_ONLY))) {
    api::invalid(CL_INVALID_ARG_VALUE,
                 fmt::format("kernels may not {} {}", reads ? "read" : "write", image.name()));
  }
}

std::vector<const void*> pointer_list(size_t size, const void* value) {
  require(size % sizeof(void*) == 0, CL_INVALID_VALUE,
          "param_value_size is no multiple of the size of a pointer");
  const std::span pointers(static_cast<const void* const*>(value), size / sizeof(void*));
  return {pointers.begin(), pointers.end()};
}

}  // namespace

const kernel::ArgumentInfo& Bindings::parameter(cl_uint index) const {
  if (index >= slots_.size()) {
    api::invalid(CL_INVALID_ARG_INDEX,
                 fmt::format("kernel '{}' has no argument {}", info_->name, index));
  }
  return info_->arguments[index];
}

Bindings::Slot Bindings::memory_slot(Call& call, const kernel::ArgumentInfo& parameter,
                                     const void* value) const {
  const bool wants_image = parameter.kind == ArgumentKind::kImage;
  const auto handle = read_value<cl_mem>(value);
  if (!handle && !wants_image) return {kernel::Pointer{}};
  const Mem& mem = call.get<Mem>(handle);
  if (&mem.context != context_) {
    api::invalid(CL_INVALID_MEM_OBJECT, mem.name() + " belongs to another context than the kernel");
  }
  if (wants_image != mem.image.has_value()) {
    api::invalid(CL_INVALID_MEM_OBJECT,
                 fmt::format("{} is not {}", mem.name(), wants_image ? "an image" : "a buffer"));
  }
  if (!wants_image) {
    return {kernel::Pointer{mem.range().begin, mem.range(), (mem.flags & CL_MEM_WRITE_ONLY) == 0,
                            (mem.flags & CL_MEM_READ_ONLY) == 0},
            handle};
  }
  check_image_argument(parameter, mem);
  return {*mem.image, handle};
}

void Bindings::set(Call& call, cl_uint index, size_t size, const void* value) {
  const kernel::ArgumentInfo& wanted = parameter(index);
  if (wanted.kind == ArgumentKind::kLocalPointer) {
    require(value == nullptr, CL_INVALID_ARG_VALUE, "arg_value is not null for a local pointer");
    require(size != 0, CL_INVALID_ARG_SIZE, "arg_size is 0 for a local pointer");
    slots_[index] = {kernel::LocalSize{size}};
    return;
  }
  const size_t wanted_size = wanted.kind == ArgumentKind::kValue ? wanted.size : sizeof(void*);
  if (size != wanted_size) {
    api::invalid(CL_INVALID_ARG_SIZE,
                 fmt::format("argument {} of kernel '{}' takes {} bytes, not {}", index,
                             info_->name, wanted_size, size));
  }
  if (wanted.kind == ArgumentKind::kValue) {
    require(value != nullptr, CL_INVALID_ARG_VALUE, "arg_value is null");
    const auto* const bytes = static_cast<const std::byte*>(value);
    slots_[index] = {kernel::Bytes(bytes, bytes + size)};
  } else if (wanted.kind == ArgumentKind::kSampler) {
    slots_[index] = {call.get<Sampler>(read_value<cl_sampler>(value)).value};
  } else {
    slots_[index] = memory_slot(call, wanted, value);
  }
}

void Bindings::set_pointer(cl_uint index, const void* pointer) {
  const ArgumentKind kind = parameter(index).kind;
  require(kind == ArgumentKind::kGlobalPointer || kind == ArgumentKind::kConstantPointer,
          CL_INVALID_ARG_VALUE, "the argument is not a global or constant pointer");
  slots_[index] = {kernel::Pointer{core::address_of(pointer)}};
}

void Bindings::set_exec_info(cl_uint name, size_t size, const void* value) {
  require(value || size == 0, CL_INVALID_VALUE, "param_value is null");
  switch (name) {
    case CL_KERNEL_EXEC_INFO_SVM_PTRS:
      svm_pointers_ = pointer_list(size, value);
      return;
    case CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL:
      usm_pointers_ = pointer_list(size, value);
      return;
    case CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM:
    // Every allocation is within a kernel's reach here, so these three change nothing.
    case CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL:
    case CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL:
    case CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL:
      require(size == sizeof(cl_bool), CL_INVALID_VALUE,
              "param_value_size is not that of a cl_bool");
      if (name == CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM && read_value<cl_bool>(value)) {
        api::decline(CL_INVALID_OPERATION, "the device has no fine-grained system SVM");
      }
      return;
    default:
      api::answer(Reply::kUnknownQuery);
  }
}

void Bindings::hold_memory(Call& call) {
  for (Slot& slot : slots_) {
    if (slot.mem && !slot.held) slot.held = &call.get<Mem>(slot.mem, CL_INVALID_KERNEL_ARGS);
  }
}

bool Bindings::complete() const {
  return std::none_of(slots_.begin(), slots_.end(), [](const Slot& slot) {
    return std::holds_alternative<std::monostate>(slot.value);
  });
}

void Bindings::check_complete() const {
  for (size_t index = 0; index < slots_.size(); ++index) {
    if (std::holds_alternative<std::monostate>(slots_[index].value)) {
      api::invalid(CL_INVALID_KERNEL_ARGS,
                   fmt::format("argument {} of kernel '{}' is not set", index, info_->name));
    }
  }
}

size_t Bindings::local_memory() const {
  size_t total = info_->local_memory_size;
  for (const Slot& slot : slots_) {
    if (const auto* local = std::get_if<kernel::LocalSize>(&slot.value)) {
      total = core::saturating_add(total, local->bytes);
    }
  }
  return total;
}

std::vector<kernel::Argument> Bindings::values(Call& call, core::Objects& keeps) const {
  check_complete();
  std::vector<kernel::Argument> arguments;
  arguments.reserve(slots_.size());
  for (const Slot& slot : slots_) {
    if (slot.mem) {
      Mem& mem = slot.held ? *slot.held : call.get<Mem>(slot.mem, CL_INVALID_KERNEL_ARGS);
      keeps.emplace_back(&mem);
    }
    arguments.push_back(slot.value);
  }
  return arguments;
}

void Bindings::add_indirect_needs(Call& call, core::Work& work) const {
  for (const auto* pointers : {&svm_pointers_, &usm_pointers_}) {
    for (const void* pointer : *pointers) {
      if (api::Allocation* found = api::find_allocation(call, pointer))
        work.needs.emplace_back(found);
    }
  }
}

cl_int clSetKernelArg(Call& call, cl_kernel kernel, cl_uint index, size_t size, const void* value) {
  call.get<Kernel>(kernel).bindings.set(call, index, size, value);
  return CL_SUCCESS;
}

cl_int clSetKernelArgSVMPointer(Call& call, cl_kernel kernel, cl_uint index, const void* pointer) {
  call.get<Kernel>(kernel).bindings.set_pointer(index, pointer);
  return CL_SUCCESS;
}

cl_int clSetKernelArgMemPointerINTEL(Call& call, cl_kernel kernel, cl_uint index,
                                     const void* pointer) {
  return clSetKernelArgSVMPointer(call, kernel, index, pointer);
}

cl_int clSetKernelExecInfo(Call& call, cl_kernel kernel, cl_kernel_exec_info name, size_t size,
                           const void* value) {
  call.get<Kernel>(kernel).bindings.set_exec_info(name, size, value);
  return CL_SUCCESS;
}

}  // namespace mockdriver::opencl
