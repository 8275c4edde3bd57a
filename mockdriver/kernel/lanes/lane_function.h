#pragma once

// Turns a function of scalars into a loop over lanes.

#include <tuple>
#include <type_traits>

#include "mockdriver/kernel/lowering/code.h"

#if defined(__x86_64__)
#define MOCKDRIVER_WIDE_VECTORS __attribute__((target("avx2,fma,f16c,bmi,bmi2,popcnt")))
#else
#define MOCKDRIVER_WIDE_VECTORS
#endif

namespace mockdriver::kernel {

/// Whether this processor can run functions marked MOCKDRIVER_WIDE_VECTORS.
bool has_wide_vectors();

struct LaneFunction {
  LaneFn run = nullptr;
  std::uint8_t arity = 0;
  std::array<bool, 3> wide_in = {};
  bool wide_out = false;
  bool costly = false;
  std::optional<LaneOp> op;
};

/// A loop that is always inlined, built for any processor and for one with wide vectors.
template <auto kLoop>
struct Built;

template <class Result, class... Parameters, Result (*kLoop)(Parameters...)>
struct Built<kLoop> {
  static Result portable(Parameters... arguments) { return kLoop(arguments...); }
  MOCKDRIVER_WIDE_VECTORS static Result wide(Parameters... arguments) {
    return kLoop(arguments...);
  }
  static auto best() { return has_wide_vectors() ? wide : portable; }
};

/// As the last parameter of a scalar function, the instruction's immediate.
struct Immediate {
  std::uint64_t value;
};

template <class Scalar, class Signature = decltype(&Scalar::operator())>
struct LaneLoop;

template <class Scalar, class Result, class... Parameters>
struct LaneLoop<Scalar, Result (Scalar::*)(Parameters...) const> {
  using Out = std::conditional_t<std::is_same_v<Result, bool>, std::uint32_t, Result>;
  template <std::size_t kIndex>
  using In = std::tuple_element_t<kIndex, std::tuple<Parameters..., Immediate, Immediate>>;

  template <class T>
  [[gnu::always_inline]] static T read(const void* lanes, std::size_t i, std::uint64_t immediate) {
    if constexpr (std::is_same_v<T, Immediate>) {
      return {immediate};
    } else {
      return static_cast<const T*>(lanes)[i];
    }
  }

  template <std::size_t... kIndex>
  [[gnu::always_inline]] static void loop(Out* out, const void* a, const void* b, const void* c,
                                          std::size_t count, std::uint64_t immediate,
                                          std::index_sequence<kIndex...> /*unused*/) {
    for (std::size_t i = 0; i < count; ++i) {
      out[i] = Scalar{}(read<Parameters>(kIndex == 0 ? a : kIndex == 1 ? b : c, i, immediate)...);
    }
  }

  static void portable(void* __restrict out, const void* a, const void* b, const void* c,
                       std::size_t count, std::uint64_t immediate) {
    loop(static_cast<Out*>(out), a, b, c, count, immediate,
         std::index_sequence_for<Parameters...>());
  }

  MOCKDRIVER_WIDE_VECTORS static void wide(void* __restrict out, const void* a, const void* b,
                                           const void* c, std::size_t count,
                                           std::uint64_t immediate) {
    loop(static_cast<Out*>(out), a, b, c, count, immediate,
         std::index_sequence_for<Parameters...>());
  }

  static constexpr LaneFunction describe(LaneFn run, bool costly) {
    return {run,
            (0 + ... + (std::is_same_v<Parameters, Immediate> ? 0 : 1)),
            {sizeof(In<0>) == 8, sizeof(In<1>) == 8, sizeof(In<2>) == 8},
            sizeof(Out) == 8,
            costly};
  }
};

/// For a function that the compiler can vectorise.
template <class Scalar>
LaneFunction vectorised(Scalar /*unused*/) {
  using Loop = LaneLoop<Scalar>;
  return Loop::describe(has_wide_vectors() ? Loop::wide : Loop::portable, false);
}

template <class Scalar>
constexpr LaneFunction lane_by_lane(Scalar /*unused*/) {
  return LaneLoop<Scalar>::describe(LaneLoop<Scalar>::portable, true);
}

}  // namespace mockdriver::kernel
