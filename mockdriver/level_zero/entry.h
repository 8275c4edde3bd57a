#pragma once

// How an entry point gets into the dispatch tables. Each is a function with the API's name that
// takes a Call& first, listed with MOCKDRIVER_ZE_ENTRY at the end of its file.

#include <level_zero/ze_api.h>
#include <level_zero/zer_api.h>

#include <cstdint>
#include <initializer_list>
#include <limits>
#include <string_view>
#include <type_traits>

#include "mockdriver/api/entry_point.h"

namespace mockdriver::level_zero {

using api::Call;
using core::Ref;

/// The calling thread's latest error, for zeDriverGetLastErrorDescription.
std::int32_t& last_error();

struct Api {
  static constexpr api::Dialect kDialect{ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY,
                                         ZE_RESULT_ERROR_UNKNOWN, ZE_RESULT_ERROR_DEVICE_LOST};

  template <typename R, typename... Args>
  static R failed(api::Code code, Args... /*arguments*/) {
    last_error() = code.value();
    if constexpr (std::is_pointer_v<R>) {
      return nullptr;
    } else if constexpr (std::is_same_v<R, ze_result_t>) {
      return static_cast<ze_result_t>(code.value());
    } else {
      return std::numeric_limits<R>::max();
    }
  }
  template <typename... Args>
  static void succeeded(Args... /*arguments*/) {}
};

using AnyFunction = void (*)();

struct Binding {
  /// `Declared` is the function's type in the API's header, which `function` must have.
  template <typename Declared>
  static Binding of(const char* name, std::type_identity_t<Declared> function) {
    return {name, reinterpret_cast<AnyFunction>(function)};
  }

  const char* name;
  AnyFunction function;
};

/// The entry points that are implemented.
class Bindings {
 public:
  virtual void add(std::initializer_list<Binding> bindings) = 0;

 protected:
  ~Bindings() = default;
};

/// Null for an entry point that is not implemented.
AnyFunction find_implementation(std::string_view name);

void bind_command_list(Bindings& bindings);
void bind_command_queue(Bindings& bindings);
void bind_context(Bindings& bindings);
void bind_copy(Bindings& bindings);
void bind_device(Bindings& bindings);
void bind_driver(Bindings& bindings);
void bind_event(Bindings& bindings);
void bind_event_pool(Bindings& bindings);
void bind_fence(Bindings& bindings);
void bind_graph(Bindings& bindings);
void bind_image(Bindings& bindings);
void bind_image_copy(Bindings& bindings);
void bind_imported_pointers(Bindings& bindings);
void bind_ipc_memory(Bindings& bindings);
void bind_kernel(Bindings& bindings);
void bind_launch(Bindings& bindings);
void bind_memory(Bindings& bindings);
void bind_module(Bindings& bindings);
void bind_mutable_commands(Bindings& bindings);
void bind_sampler(Bindings& bindings);
void bind_semaphore(Bindings& bindings);
void bind_synchronization(Bindings& bindings);
void bind_sysman(Bindings& bindings);
void bind_virtual_memory(Bindings& bindings);

}  // namespace mockdriver::level_zero

#define MOCKDRIVER_ZE_ENTRY(name) \
  Binding::of<decltype(&::name)>(#name, &api::EntryPoint<Api, #name, &(name)>::call)

/// For a vendor's function, which no header declares and programs look up by name.
#define MOCKDRIVER_ZE_VENDOR_ENTRY(name) \
  Binding { #name, reinterpret_cast<AnyFunction>(&api::EntryPoint<Api, #name, &(name)>::call) }
