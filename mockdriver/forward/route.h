#pragma once

// The forwarding functions. Each is derived from its entry point's type, and does no more than to
// hand its arguments to cross(): all behaviour is in handlers, which are not templates.

#include <array>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>

#include "mockdriver/api/entry_point.h"
#include "mockdriver/scenario/entry_table.h"

namespace mockdriver::forward {

class Crossing;
struct Route;
using AnyFunction = void (*)();
using scenario::Action;
using Handler = void (*)(Crossing&);

/// The kind of object that a type of handle stands for; null for those that are not followed.
template <typename Handle>
inline constexpr auto kKindOf = nullptr;

/// Told by type: under UndefinedBehaviorSanitizer, GCC cannot compare an address with null here.
template <typename Handle>
inline constexpr bool kIsFollowed = !std::is_null_pointer_v<decltype(kKindOf<Handle>)>;

/// What an argument's or a result's type says about it.
struct Role {
  enum Shape : std::uint8_t {
    kOther,
    kNumber,        ///< 32 bits without a sign: a count, a flag or a name.
    kCode,          ///< A cl_int or ze_result_t.
    kCodePlace,     ///< Where a cl_int goes.
    kAddress,       ///< Untyped memory.
    kHandle,        ///< One handle.
    kHandleList,    ///< Handles that the driver may only read.
    kHandlePlaces,  ///< Handles that it may write, or only read.
  };

  Shape shape = kOther;
  const api::Kind* kind = nullptr;
};

template <typename T>
constexpr Role role_of() {
  using Target = std::remove_pointer_t<T>;
  if constexpr (kIsFollowed<T>) {
    return {Role::kHandle, kKindOf<T>};
  } else if constexpr (std::is_pointer_v<T> && kIsFollowed<std::remove_const_t<Target>>) {
    return {std::is_const_v<Target> ? Role::kHandleList : Role::kHandlePlaces,
            kKindOf<std::remove_const_t<Target>>};
  } else if constexpr (std::is_pointer_v<T> && std::is_void_v<Target>) {
    return {Role::kAddress};
  } else if constexpr (std::is_same_v<T, std::int32_t*>) {
    return {Role::kCodePlace};
  } else {
    return {std::is_same_v<T, std::uint32_t> ? Role::kNumber : Role::kOther};
  }
}

template <typename R>
constexpr Role role_of_result() {
  if constexpr (std::is_enum_v<R> || std::is_same_v<R, std::int32_t>) {
    return {Role::kCode};
  } else if constexpr (std::is_pointer_v<R> && !kIsFollowed<R>) {
    return {Role::kAddress};
  } else {
    return role_of<R>();
  }
}

/// All that cross() knows of a function's type.
struct Signature {
  std::span<const Role> parameters;
  Role result;
  /// `arguments` and `result` point to values of the right types.
  void (*invoke)(AnyFunction function, void* const* arguments, void* result);
};

/// One entry point's way to the real driver.
struct Route {
  api::Entry entry;
  Handler (*choose)(const scenario::EntryInfo& info);
  AnyFunction real = nullptr;

  // Looked up on first use.
  const scenario::EntryInfo* info = nullptr;
  Handler handler = nullptr;
};

/// Counts the call, applies the rules and runs its handler. `frame` is where stacks start.
void cross(Route& route, const Signature& signature, const void* frame, void* const* arguments,
           void* result) noexcept;

template <typename Pointer>
struct Typed;

template <typename R, typename... Args>
struct Typed<R (*)(Args...)> {
  template <std::size_t... kIndex>
  static R apply(AnyFunction function, [[maybe_unused]] void* const* arguments,
                 std::index_sequence<kIndex...> /*indices*/) {
    return reinterpret_cast<R (*)(Args...)>(function)(*static_cast<Args*>(arguments[kIndex])...);
  }

  static void invoke(AnyFunction function, void* const* arguments, [[maybe_unused]] void* result) {
    if constexpr (std::is_void_v<R>) {
      apply(function, arguments, std::index_sequence_for<Args...>());
    } else {
      *static_cast<R*>(result) = apply(function, arguments, std::index_sequence_for<Args...>());
    }
  }

  static constexpr Role kRoles[] = {role_of<Args>()..., Role{}};
  static constexpr Signature kSignature{{kRoles, sizeof...(Args)}, role_of_result<R>(), &invoke};

  /// `plain` is the same entry point with no stand-in, or null if this is that one.
  [[gnu::noinline]] static R enter(Route& route, R (*plain)(Args...), const void* frame,
                                   Args... args) noexcept {
    if (plain && api::any_interceptors.load(std::memory_order_relaxed)) [[unlikely]] {
      if (const api::Interceptor found = api::interceptor_of(route.entry.name); found.function) {
        using Function = R (*)(void*, R (*)(Args...), Args...);
        return reinterpret_cast<Function>(found.function)(found.context, plain, args...);
      }
    }
    void* const arguments[] = {static_cast<void*>(&args)..., nullptr};
    std::conditional_t<std::is_void_v<R>, char, R> result{};
    cross(route, kSignature, frame, arguments, static_cast<void*>(&result));
    return static_cast<R>(result);
  }

  template <Route& kRoute>
  static R plain(Args... args) noexcept {
    return enter(kRoute, nullptr, __builtin_dwarf_cfa(), args...);
  }
  template <Route& kRoute>
  static R call(Args... args) noexcept {
    return enter(kRoute, &plain<kRoute>, __builtin_dwarf_cfa(), args...);
  }
};

/// A route, with the function that stands for it in a dispatch table.
struct Forwarder {
  Route* route;
  AnyFunction function;

  /// What to hand out in place of `real`.
  [[nodiscard]] AnyFunction standing_for(AnyFunction real) const {
    if (real && route->real != real) route->real = real;
    return real ? function : nullptr;
  }
};

}  // namespace mockdriver::forward

#define MOCKDRIVER_FORWARDER(route, type) \
  Forwarder { &(route), reinterpret_cast<AnyFunction>(&Typed<type>::call<route>) }
