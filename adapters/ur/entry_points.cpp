#include "adapters/ur/entry_points.h"

#include <algorithm>
#include <cstdio>
#include <mutex>
#include <new>

// DPC++ does not ship ur_ddi.h, which declares the dispatch tables. It does ship the list of
// functions that they are generated from: table after table, each in its members' order.
namespace mockdriver::adapters::ur {
namespace {

template <typename Function>
struct Unsupported;

template <typename... Arguments>
struct Unsupported<ur_result_t(Arguments...)> {
  static ur_result_t call(Arguments...) { return UR_RESULT_ERROR_UNSUPPORTED_FEATURE; }
};

// NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses,readability-duplicate-include)
constexpr std::string_view kNames[] = {
#define _UR_API(name) #name,
#include <ur_api_funcs.def>
#undef _UR_API
};

AnyFunction functions[] = {
#define _UR_API(name) reinterpret_cast<AnyFunction>(&Unsupported<decltype(::name)>::call),
#include <ur_api_funcs.def>
#undef _UR_API
};
// NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses,readability-duplicate-include)

// The loader fills its tables in one structure, the adapter's table first, and expects a handle to
// point to the same layout. Its own is used, because the list above omits a reserved slot.
const void* loaders_tables = nullptr;

// Trivially destructible, because SYCL still calls the adapter from static destructors.
thread_local LastError this_threads_error;

// A name begins with its table's. An experimental function is in that table's "Exp" twin.
bool is_in_table(std::string_view name, std::string_view table) {
  const bool experimental = table.ends_with("Exp");
  if (experimental) table.remove_suffix(3);
  name.remove_prefix(2);
  if (!name.starts_with(table) || name.ends_with("Exp") != experimental) return false;
  const char next = name[table.size()];
  return next >= 'A' && next <= 'Z';
}

ur_result_t copy_table(std::string_view table, ur_api_version_t version, AnyFunction* out) {
  if (out == nullptr) return UR_RESULT_ERROR_INVALID_NULL_POINTER;
  if (version != UR_API_VERSION_CURRENT) return UR_RESULT_ERROR_UNSUPPORTED_VERSION;
  static std::once_flag provided;
  std::call_once(provided, [] {
    provide_platform_entry_points();
    provide_device_entry_points();
    provide_device_info_entry_points();
    provide_memory_entry_points();
    provide_image_entry_points();
    provide_program_entry_points();
    provide_kernel_entry_points();
    provide_queue_entry_points();
    provide_command_entry_points();
    provide_transfer_entry_points();
    provide_native_handle_entry_points();
  });
  if (table == "Adapter") loaders_tables = out;
  for (std::size_t index = 0; index < std::size(kNames); ++index) {
    if (is_in_table(kNames[index], table)) *out++ = functions[index];
  }
  return UR_RESULT_SUCCESS;
}

ur_result_t result_of(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::kInvalidArgument:
      return UR_RESULT_ERROR_INVALID_VALUE;
    case ErrorKind::kInvalidState:
      return UR_RESULT_ERROR_INVALID_OPERATION;
    case ErrorKind::kUnsupported:
      return UR_RESULT_ERROR_UNSUPPORTED_FEATURE;
    case ErrorKind::kOutOfHostMemory:
      return UR_RESULT_ERROR_OUT_OF_HOST_MEMORY;
    case ErrorKind::kOutOfDeviceMemory:
      return UR_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
    case ErrorKind::kBuildFailed:
      return UR_RESULT_ERROR_PROGRAM_BUILD_FAILURE;
    case ErrorKind::kUnknownKernel:
      return UR_RESULT_ERROR_INVALID_KERNEL_NAME;
    case ErrorKind::kCommandFailed:
      return UR_RESULT_ERROR_IN_EVENT_LIST_EXEC_STATUS;
    case ErrorKind::kDeviceLost:
      return UR_RESULT_ERROR_DEVICE_LOST;
    case ErrorKind::kDriver:
      return UR_RESULT_ERROR_ADAPTER_SPECIFIC;
  }
  return UR_RESULT_ERROR_UNKNOWN;
}

}  // namespace

const void* dispatch_table() { return loaders_tables; }

void provide(std::string_view name, AnyFunction function) {
  functions[std::find(std::begin(kNames), std::end(kNames), name) - std::begin(kNames)] = function;
}

const LastError& last_error() { return this_threads_error; }

ur_result_t result_of_exception() noexcept {
  try {
    throw;
  } catch (const Refusal& refusal) {
    return refusal.result;
  } catch (const Error& error) {
    auto& [message, native_code] = this_threads_error;
    std::snprintf(message.data(), message.size(), "%s", error.what());
    native_code = error.native_code();
    return result_of(error.kind());
  } catch (const std::bad_alloc&) {
    return UR_RESULT_ERROR_OUT_OF_HOST_MEMORY;
  } catch (...) {
    return UR_RESULT_ERROR_UNKNOWN;
  }
}

#define EXPORT_TABLE(table)                                                          \
  extern "C" [[gnu::visibility("default")]] ur_result_t urGet##table##ProcAddrTable( \
      ur_api_version_t version, AnyFunction* out) {                                  \
    return copy_table(#table, version, out);                                         \
  }

EXPORT_TABLE(Adapter)
EXPORT_TABLE(BindlessImagesExp)
EXPORT_TABLE(CommandBufferExp)
EXPORT_TABLE(Context)
EXPORT_TABLE(Device)
EXPORT_TABLE(Enqueue)
EXPORT_TABLE(EnqueueExp)
EXPORT_TABLE(Event)
EXPORT_TABLE(Kernel)
EXPORT_TABLE(Mem)
EXPORT_TABLE(MemoryExportExp)
EXPORT_TABLE(PhysicalMem)
EXPORT_TABLE(Platform)
EXPORT_TABLE(Program)
EXPORT_TABLE(ProgramExp)
EXPORT_TABLE(Queue)
EXPORT_TABLE(Sampler)
EXPORT_TABLE(USM)
EXPORT_TABLE(USMExp)
EXPORT_TABLE(UsmP2PExp)
EXPORT_TABLE(VirtualMem)

#undef EXPORT_TABLE

}  // namespace mockdriver::adapters::ur
