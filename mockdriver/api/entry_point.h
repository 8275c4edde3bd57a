#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <type_traits>

#include "mockdriver/api/call.h"

namespace mockdriver::api {

/// A string literal as a template argument.
template <std::size_t N>
struct Name {
  constexpr Name(const char (&literal)[N]) { std::copy_n(literal, N, text); }
  char text[N]{};
};

/// Stands in for an entry point `R(Args...)`, as `R function(void* context, R (*real)(Args...),
/// Args...)`. It runs with no lock held.
struct Interceptor {
  void (*function)() = nullptr;
  void* context = nullptr;
};

/// An interceptor with no function removes the one that was there.
void intercept(const char* name, Interceptor interceptor);
Interceptor interceptor_of(const char* name);
extern std::atomic<bool> any_interceptors;

/// `EntryPoint<Api, "zeEventCreate", &create_event>::call` is the function for a dispatch table,
/// where `create_event` takes a Call& and then the API's own parameters, and returns the API's
/// result or throws an Error. `Api` provides:
///
///   static constexpr Dialect kDialect;
///   template <typename R, typename... Args> static R failed(Code, Args...);  // returns the code
///   template <typename... Args> static void succeeded(Args...);  // for R that is not the code
template <typename Api, Name kName, auto kFunction>
struct EntryPoint;

template <typename Api, Name kName, typename R, typename... Args, R (*kFunction)(Call&, Args...)>
struct EntryPoint<Api, kName, kFunction> {
  static R call(Args... args) noexcept {
    if (any_interceptors.load(std::memory_order_relaxed)) [[unlikely]] {
      if (const Interceptor found = interceptor_of(kName.text); found.function) {
        using Function = R (*)(void*, R (*)(Args...), Args...);
        return reinterpret_cast<Function>(found.function)(found.context, &real, args...);
      }
    }
    return run(__builtin_dwarf_cfa(), args...);
  }

 private:
  static R real(Args... args) noexcept { return run(__builtin_dwarf_cfa(), args...); }

  [[gnu::noinline]] static R run(const void* frame, Args... args) noexcept {
    Call call(entry, frame);
    Code error = call.begin();
    if (!error.is_error()) {
      try {
        if constexpr (std::is_void_v<R>) {
          return kFunction(call, args...);
        } else {
          const R result = kFunction(call, args...);
          if constexpr (std::is_pointer_v<R>) {
            Api::succeeded(args...);
          } else {
            call.set_result(static_cast<std::int32_t>(result));
          }
          return result;
        }
      } catch (...) {
        error = call.fail();
      }
    }
    call.set_result(error.value());
    return Api::template failed<R>(error, args...);
  }

  static inline constinit Entry entry{kName.text, Api::kDialect};
};

}  // namespace mockdriver::api
