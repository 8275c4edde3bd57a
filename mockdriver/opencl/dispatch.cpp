// The dispatch table, the look-up of extension functions, and the one symbol that loaders need.

#include <string_view>
#include <tuple>
#include <type_traits>

#include "mockdriver/api/entry_point.h"
#include "mockdriver/opencl/context.h"
#include "mockdriver/opencl/extensions.h"
#include "mockdriver/opencl/handlers.h"
#include "mockdriver/opencl/platform.h"

namespace mockdriver::opencl {
namespace {

const void* table_address() { return &dispatch_table(); }

/// Stores `code` through the last argument, where that is an `errcode_ret`.
template <typename... Args>
void store_code([[maybe_unused]] cl_int code, Args... args) {
  [[maybe_unused]] const auto last = std::get<sizeof...(Args) - 1>(std::tie(args...));
  if constexpr (std::is_same_v<decltype(last), cl_int* const>) {
    if (last) *last = code;
  }
}

template <cl_int kDeviceLost>
struct Conventions {
  static constexpr api::Dialect kDialect{CL_OUT_OF_HOST_MEMORY, CL_OUT_OF_RESOURCES, kDeviceLost,
                                         &table_address};

  template <typename R, typename... Args>
  static R failed(api::Code code, [[maybe_unused]] Args... args) {
    if (code.value() == kDeviceLost) announce_device_loss();
    if constexpr (std::is_pointer_v<R>) {
      store_code(code.value(), args...);
      return nullptr;
    } else if constexpr (!std::is_void_v<R>) {
      return code.value();
    }
  }

  template <typename... Args>
  static void succeeded(Args... args) {
    store_code(CL_SUCCESS, args...);
  }
};

/// A link that fails returns both an error and a program, which holds the log.
struct LinkConventions : Conventions<CL_OUT_OF_RESOURCES> {
  template <typename... Args>
  static void succeeded(Args... /*args*/) {}
};

template <api::Name kName>
using ConventionsOf =
    std::conditional_t<std::string_view(kName.text) == "clLinkProgram", LinkConventions,
                       Conventions<std::string_view(kName.text).starts_with("clCreateContext")
                                       ? CL_DEVICE_NOT_AVAILABLE
                                       : CL_OUT_OF_RESOURCES>>;

template <api::Name kName, auto kHandler>
constexpr auto kEntry = &api::EntryPoint<ConventionsOf<kName>, kName, kHandler>::call;

template <typename Pointer, cl_int kError>
struct Absent;

template <typename R, typename... Args, cl_int kError>
struct Absent<R (*)(Args...), kError> {
  static R handler(Call& /*call*/, Args... /*args*/) { api::unsupported(kError); }
};

/// Serves the parameters of the first revisions of cl_khr_command_buffer.
template <typename Pointer, auto kHandler>
struct Early;

template <typename... Rest, auto kHandler>
struct Early<cl_int (*)(cl_command_buffer_khr, cl_command_queue, Rest...), kHandler> {
  static cl_int handler(Call& call, cl_command_buffer_khr buffer, cl_command_queue queue,
                        Rest... rest) {
    return kHandler(call, buffer, queue, nullptr, rest...);
  }
};

template <auto kHandler>
struct Early<UpdateChainedCommands, kHandler> {
  static cl_int handler(Call& call, cl_command_buffer_khr buffer, const ChainedUpdates* updates) {
    return update_chained_commands(call, buffer, updates);
  }
};

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types.
cl_icd_dispatch make_table() {
  cl_icd_dispatch table{};
#define MOCKDRIVER_CL_SET(name) table.name = kEntry<#name, &name>;
#define MOCKDRIVER_CL_SET_ABSENT(name, error) \
  table.name = kEntry<#name, &Absent<decltype(table.name), error>::handler>;
#define MOCKDRIVER_CL_SET_UNTYPED(name, type) \
  table.name = reinterpret_cast<void*>(kEntry<#name, &Absent<type, CL_INVALID_OPERATION>::handler>);
  MOCKDRIVER_CL_IMPLEMENTED(MOCKDRIVER_CL_SET)
  MOCKDRIVER_CL_UNSUPPORTED(MOCKDRIVER_CL_SET_ABSENT)
  MOCKDRIVER_CL_WINDOWS_ONLY(MOCKDRIVER_CL_SET_UNTYPED)
#undef MOCKDRIVER_CL_SET
#undef MOCKDRIVER_CL_SET_ABSENT
#undef MOCKDRIVER_CL_SET_UNTYPED
  return table;
}

void* find_extension_function(const scenario::Profile& profile, std::string_view wanted) {
  const cl_version revision = command_buffer_revision(profile);
  if (wanted.starts_with("clCommandSVM") && revision < kRevisionWithSvmCommands) return nullptr;
#define MOCKDRIVER_CL_FIND(name, type, extension)           \
  if (wanted == #name && has_extension(profile, extension)) \
    return reinterpret_cast<void*>(kEntry<#name, &name>);
#define MOCKDRIVER_CL_FIND_REVISED(name, type, early_type, extension)                             \
  if (wanted == #name && revision < kRevisionWithProperties && has_extension(profile, extension)) \
    return reinterpret_cast<void*>(kEntry<#name, &Early<early_type, &name>::handler>);            \
  MOCKDRIVER_CL_FIND(name, type, extension)
  MOCKDRIVER_CL_EXTENSION_FUNCTIONS(MOCKDRIVER_CL_FIND)
  MOCKDRIVER_CL_REVISED_FUNCTIONS(MOCKDRIVER_CL_FIND_REVISED)
#undef MOCKDRIVER_CL_FIND
#undef MOCKDRIVER_CL_FIND_REVISED
  return nullptr;
}

// NOLINTEND(bugprone-macro-parentheses)

/// What a loader asks for before it has a platform.
void* find_loader_function(std::string_view wanted) {
  const cl_icd_dispatch& table = dispatch_table();
  if (wanted == "clIcdGetPlatformIDsKHR") return reinterpret_cast<void*>(table.clGetPlatformIDs);
  if (wanted == "clGetPlatformInfo") return reinterpret_cast<void*>(table.clGetPlatformInfo);
  return nullptr;
}

}  // namespace

const cl_icd_dispatch& dispatch_table() {
  static const cl_icd_dispatch table = make_table();
  return table;
}

void* clGetExtensionFunctionAddress(Call& call, const char* name) {
  require(name != nullptr, CL_INVALID_VALUE, "func_name is null");
  if (void* const function = find_loader_function(name)) return function;
  return find_extension_function(call.profile(), name);
}

void* clGetExtensionFunctionAddressForPlatform(Call& call, cl_platform_id platform,
                                               const char* name) {
  get_platform(call, platform);
  return clGetExtensionFunctionAddress(call, name);
}

}  // namespace mockdriver::opencl

// No other entry point is exported: in a program that links this library, it would take the place
// of the loader's for every platform.
extern "C" [[gnu::visibility("default")]] void* clGetExtensionFunctionAddress(const char* name) {
  if (!name) return nullptr;
  if (void* const function = mockdriver::opencl::find_loader_function(name)) return function;
  return mockdriver::opencl::dispatch_table().clGetExtensionFunctionAddress(name);
}
