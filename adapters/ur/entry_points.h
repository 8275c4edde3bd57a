#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "adapters/ur/handle.h"

namespace mockdriver::adapters::ur {

// Turns the exception being handled into a result, and keeps its text for urAdapterGetLastError.
ur_result_t result_of_exception() noexcept;

struct LastError {
  std::array<char, 256> message{};
  std::int32_t native_code = 0;
};
const LastError& last_error();

// Implementations return nothing and throw. This gives one the shape of an entry point.
template <auto Implementation>
struct Guarded;

template <typename... Arguments, void (*Implementation)(Arguments...)>
struct Guarded<Implementation> {
  static ur_result_t call(Arguments... arguments) noexcept {
    try {
      Implementation(arguments...);
      return UR_RESULT_SUCCESS;
    } catch (...) {
      return result_of_exception();
    }
  }
};

using AnyFunction = void (*)();

// Puts an entry point in the dispatch table. All that are not provided answer "unsupported".
void provide(std::string_view name, AnyFunction function);

// Each file provides its own.
void provide_platform_entry_points();
void provide_device_entry_points();
void provide_device_info_entry_points();
void provide_memory_entry_points();
void provide_image_entry_points();
void provide_program_entry_points();
void provide_kernel_entry_points();
void provide_queue_entry_points();
void provide_command_entry_points();
void provide_transfer_entry_points();
void provide_native_handle_entry_points();

}  // namespace mockdriver::adapters::ur

// The cast does not compile unless the implementation has the parameters that ur_api.h declares.
#define PROVIDE(name, ...)                      \
  provide(#name, reinterpret_cast<AnyFunction>( \
                     static_cast<decltype(&::name)>(&Guarded<&__VA_ARGS__>::call)))
