// How ESIMD threads come about in an ordinary kernel, and how some of a group wait for each other.

#include <fmt/core.h>

#include "mockdriver/kernel/lowering/lowering.h"

namespace mockdriver::kernel {
namespace {

using enum LaneOp;

constexpr auto kGroupScope = static_cast<std::uint64_t>(spv::Scope::Workgroup);
constexpr auto kOrdersAllMemory =
    static_cast<std::uint64_t>(spv::MemorySemanticsMask::AcquireRelease) |
    static_cast<std::uint64_t>(spv::MemorySemanticsMask::WorkgroupMemory) |
    static_cast<std::uint64_t>(spv::MemorySemanticsMask::CrossWorkgroupMemory);
constexpr std::uint64_t kRoundShift = 24;

}  // namespace

/// DPC++ names the function itself where a pointer to it belongs.
Linker::Symbol Lowering::simd_callee(Words words) {
  const Words given = unit_.definition(words[4]);
  if (given.op() == Op::OpConstantFunctionPointerINTEL) return linker_.resolve(scope_, given[3]);
  if (given.op() != Op::OpFunction)
    unsupported("invoke_simd of a function that is chosen at run time");
  return linker_.resolve(scope_, words[4]);
}

// The sub-group's first active work-item is the ESIMD thread. Where the function takes a vector and
// the call gives a scalar, it collects one from each work-item, and it deals out the result alike.
void Lowering::lower_invoke_simd(Words words) {
  const Linker::Symbol symbol = simd_callee(words);
  const std::uint32_t index = linker_.function(symbol);
  if (linker_.library().functions[index].needs.work_group)
    unsupported("a work-group's barrier inside invoke_simd");
  const Words function = symbol.scope->unit().definition(symbol.id);
  const std::vector<Words> parameters = parameters_of(function);
  if (parameters.size() != words.from(5).size()) words.reject("has the wrong number of arguments");

  const Operand first = first_active_lane();
  const Collective sub_group = enter_sub_group();
  std::vector<Operand> arguments;
  for (std::uint32_t i = 0; i < parameters.size(); ++i) {
    const Type& type = symbol.scope->type(parameters[i][1]);
    const Value given = value(words[5 + i]);
    if (type.kind != TypeKind::kVector || given.type->is_composite()) {
      std::ranges::copy(given.scalars, std::back_inserter(arguments));
      continue;
    }
    const Operand x = out_.resize(numbers(words, 5 + i).scalars[0], type.wide());
    for (std::uint64_t lane = 0; lane < type.count; ++lane)
      arguments.push_back(shuffle(sub_group, x, out_.literal(lane, true)));
  }
  const Operand own_lane = built_in(BuiltIn::kSubGroupLocalId);
  const Type& returned = symbol.scope->type(function[1]);
  std::vector<Operand> results =
      where(out_.apply(kEqual, own_lane, first), symbol.scope->zero(returned).scalars,
            [&] { return call(index, arguments); });
  enter_sub_group();
  for (Operand& x : results) x = shuffle(sub_group, x, first);
  if (returned.kind == TypeKind::kVector && !result_type(words).is_composite()) {
    results = {out_.wrap(out_.resize(pick(results, own_lane), result_type(words).wide()),
                         result_type(words).bits)};
  }
  define(words, results);
}

// A named barrier is a record in local memory. Its first word has the round above kRoundShift, and
// below it how many have arrived. A byte for each thread follows: the round in which it arrived.
// Waiting is polling, which lets the rest of the group run.
Lowering::Address Lowering::named_barrier(Operand id, Operand offset) {
  const std::uint32_t storage = scope_.named_barriers();
  const Operand base = linker_.constant(Constant::Kind::kLocalAddress, storage, true);
  return {out_.apply(kAdd, out_.offset(base, id, 32, kNamedBarrierBytes), offset),
          linker_.constant(Constant::Kind::kRegion, storage, false)};
}

/// The first act of a kernel that has named barriers.
void Lowering::clear_named_barriers() {
  const std::uint32_t count =
      unit_.mode_value(function_, spv::ExecutionMode::NamedBarrierCountINTEL);
  if (count == 0) return;
  scope_.named_barriers();  // Checks the count.
  where(out_.with(kEqual, built_in(BuiltIn::kLocalLinearId), 0), [&] {
    for (std::uint32_t id = 0; id <= count; ++id) {
      store(named_barrier(out_.literal(id, false), out_.literal(0, true)), row_of(1, 32),
            std::array{out_.literal(0, false)});
    }
  });
  out_.barrier(out_.literal(kOrdersAllMemory, false));
}

/// Under invoke_simd the threads are every eighth work-item at most, so their low bits are free.
Lowering::Address Lowering::own_round(Operand id) {
  const Operand item = built_in(BuiltIn::kLocalLinearId);
  return named_barrier(
      id,
      out_.with(kAdd, out_.wrap(out_.apply(kXor, item, out_.with(kShiftRight, item, 8)), 8), 4));
}

Operand Lowering::update_named_barrier(Operand id, AtomicOp op, Operand given) {
  return atomic(named_barrier(id, out_.literal(0, true)), 4, op, given, {},
                out_.literal(kGroupScope, false), out_.literal(kOrdersAllMemory, false));
}

// Operands: the barrier, the role, how many produce and how many consume. Role 0 does both.
void Lowering::arrive_at_named_barrier(Words words) {
  const Operand id = word_operand(words, 4);
  const Operand weight = out_.select(out_.with(kEqual, word_operand(words, 5), 0),
                                     out_.literal(2, false), out_.literal(1, false));
  const Operand total = out_.apply(kAdd, word_operand(words, 6), word_operand(words, 7));
  const Operand before = update_named_barrier(id, AtomicOp::kAdd, weight);
  store(own_round(id), row_of(1, 8), std::array{out_.with(kShiftRight, before, kRoundShift)});
  where(out_.apply(kEqual, out_.apply(kAdd, out_.wrap(before, kRoundShift), weight), total), [&] {
    update_named_barrier(id, AtomicOp::kAdd,
                         out_.apply(kSub, out_.literal(1U << kRoundShift, false), total));
  });
}

void Lowering::wait_at_named_barrier(Operand id) {
  const Operand arrived = load(own_round(id), row_of(1, 8))[0];
  wait_until([&] {
    const Operand now = update_named_barrier(id, AtomicOp::kLoad, out_.literal(0, false));
    return out_.apply(kNotEqual, out_.with(kShiftRight, now, kRoundShift), arrived);
  });
}

}  // namespace mockdriver::kernel
