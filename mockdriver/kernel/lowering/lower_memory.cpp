#include <algorithm>
#include <bit>

#include "mockdriver/kernel/lowering/lowering.h"
#include "mockdriver/kernel/sizes.h"

namespace mockdriver::kernel {
namespace {

std::uint64_t extent_of(std::span<const Leaf> leaves) {
  return leaves.back().offset + leaves.back().bytes();
}

std::uint64_t field_of(const Leaf& leaf) {
  return pack(Field{static_cast<std::uint32_t>(leaf.offset), leaf.bytes()});
}

/// `index` is that of the memory operands.
std::uint64_t alignment_in(Words words, std::uint32_t index) {
  const auto aligned = static_cast<std::uint32_t>(spv::MemoryAccessMask::Aligned);
  const bool is_given = words.size() > index + 1 && (words[index] & aligned) != 0;
  return is_given && std::has_single_bit(words[index + 1]) ? words[index + 1] : 1;
}

}  // namespace

std::vector<Leaf> row_of(std::size_t count, std::uint32_t bits) {
  std::vector<Leaf> leaves;
  leaves.reserve(count);
  for (std::size_t i = 0; i < count; ++i) leaves.push_back({i * ((bits + 7) / 8), bits});
  return leaves;
}

bool Lowering::lower_memory(Words words) {
  switch (words.op()) {
    case Op::OpVariable:
      lower_variable(words);
      return true;
    case Op::OpVariableLengthArrayINTEL:
      lower_variable_length_array(words);
      return true;
    case Op::OpSaveMemoryINTEL:
      define(words, scope_.zero(result_type(words)).scalars);
      return true;
    case Op::OpLoad: {
      const auto is_volatile = static_cast<std::uint32_t>(spv::MemoryAccessMask::Volatile);
      const bool polls = words.size() > 4 && (words[4] & is_volatile) != 0;
      Address from = pointer(words, 3);
      from.alignment = alignment_in(words, 4);
      from.is_fixed = !polls && is_fixed(words[3]);
      define(words, load(from, scope_.leaves(result_type(words)), polls));
      return true;
    }
    case Op::OpStore: {
      const Value object = value(words[2]);
      Address to = pointer(words, 1);
      to.alignment = alignment_in(words, 3);
      store(to, scope_.leaves(*object.type), object.scalars);
      return true;
    }
    case Op::OpCopyMemory:
      copy(pointer(words, 1), pointer(words, 2), out_.literal(pointee(words, 1).size, true));
      return true;
    case Op::OpCopyMemorySized:
      copy(pointer(words, 1), pointer(words, 2), size_operand(words, 3));
      return true;
    case Op::OpAccessChain:
    case Op::OpInBoundsAccessChain:
      lower_access_chain(words, false);
      return true;
    case Op::OpPtrAccessChain:
    case Op::OpInBoundsPtrAccessChain:
      lower_access_chain(words, true);
      return true;
    case Op::OpPtrDiff: {
      const Operand bytes =
          out_.apply(LaneOp::kSub, pointer(words, 3).address, pointer(words, 4).address);
      const Operand count = out_.with(LaneOp::kSDiv, bytes, pointee(words, 3).size);
      define(words, out_.convert_int(count, 64, result_type(words, TypeKind::kInt).bits, true));
      return true;
    }
    case Op::OpSizeOf:
      define(words, out_.literal(pointee(words, 3).size, result_type(words).wide()));
      return true;
    case Op::OpGenericCastToPtrExplicit:
    case Op::OpGenericPtrMemSemantics:
      lower_space_query(words);
      return true;
    default:
      return false;
  }
}

void Lowering::lower_variable(Words words) {
  if (words.as<spv::StorageClass>(3) != spv::StorageClass::Function) {
    words.reject("inside a function is not in private memory");
  }
  const Storage storage = scope_.describe_variable(words[2]);
  const auto own = out_.private_variable(storage);
  define(words, own);
  if (words.size() <= 4) return;
  const Value initial = value(words[4]);
  store({own[0], own[1]}, scope_.leaves(*initial.type), initial.scalars);
}

// A specialization constant may have settled the length.
void Lowering::lower_variable_length_array(Words words) {
  const auto length = linker_.literal_value(size_operand(words, 3));
  if (!length) unsupported("an array whose length is known only at run time");
  const Type& element = scope_.pointee(result_type(words));
  define(words, out_.private_variable({.size = std::min(*length, kMaxPrivateBytes + 1) *
                                               std::min(element.size, kMaxPrivateBytes + 1),
                                       .alignment = element.alignment,
                                       .name = unit_.name(words[2])}));
}

void Lowering::initialize_private_globals() {
  if (std::ranges::count(unit_.entry_points(), function_, &EntryPoint::function) == 0) return;
  for (const auto& [id, storage] : scope_.private_globals) {
    const Words variable = unit_.definition(id);
    if (variable.size() <= 4) continue;
    const Scalars place = value(id).scalars;
    const Value initial = value(variable[4]);
    store({place[0], place[1]}, scope_.leaves(*initial.type), initial.scalars);
  }
}

void Lowering::lower_access_chain(Words words, bool has_element) {
  Address at = pointer(words, 3);
  const Type* type = &pointee(words, 3);
  std::uint64_t members = 0;
  for (std::uint32_t i = 4; i < words.size(); ++i) {
    const Value index = operand(words, i, TypeKind::kInt);
    if (!has_element || i > 4) {
      if (type->kind == TypeKind::kStruct) {
        const Type::Member member = type->member(scope_.number(words[i]));
        members += member.offset;
        type = member.type;
        continue;
      }
      if (!type->is_composite()) words.reject("has too many indexes");
      type = type->element;
    }
    at.address = out_.offset(at.address, index.scalars[0], index.type->bits, type->size);
  }
  if (members != 0) at.address = out_.with(LaneOp::kAdd, at.address, members);
  define(words, std::array{at.address, at.region});
}

bool Lowering::is_fixed(Id pointer) const {
  for (std::uint32_t depth = 0; depth < kMaxNesting; ++depth) {
    const Words words = unit_.definition(pointer);
    if (words.op() == Op::OpVariable) {
      return words.as<spv::StorageClass>(3) != spv::StorageClass::Function;
    }
    if (words.op() == Op::OpSpecConstantOp) return true;
    const auto is_constant = [&](Id id) { return unit_.definition(id).op() == Op::OpConstant; };
    if (!derives_pointer(words.op()) || !std::ranges::all_of(words.from(4), is_constant)) break;
    pointer = words[3];
  }
  return false;
}

void Lowering::lower_space_query(Words words) {
  const Address at = pointer(words, 3);
  const Operand space = out_.produce(
      {.effect = effects::space_of, .in = {at.address, at.region}, .removable = true}, false);
  const auto is = [&](Space which) {
    return out_.with(LaneOp::kEqual, space, static_cast<std::uint64_t>(which));
  };
  if (words.op() == Op::OpGenericPtrMemSemantics) {
    const auto mask = [&](spv::MemorySemanticsMask bits) {
      return out_.literal(static_cast<std::uint64_t>(bits), false);
    };
    return define(words,
                  out_.select(is(Space::kLocal), mask(spv::MemorySemanticsMask::WorkgroupMemory),
                              mask(spv::MemorySemanticsMask::CrossWorkgroupMemory)));
  }
  const auto wanted = words.as<spv::StorageClass>(4);
  const Operand matches = is(wanted == spv::StorageClass::Workgroup  ? Space::kLocal
                             : wanted == spv::StorageClass::Function ? Space::kPrivate
                                                                     : Space::kGlobal);
  define(words, std::array{out_.select(matches, at.address, out_.literal(0, true)),
                           out_.select(matches, at.region, out_.literal(kUnknownRegion, false))});
}

void Lowering::check(Address at, std::uint64_t size, std::uint64_t scalar_size,
                     core::AccessMode mode, bool polls) {
  if (size > UINT32_MAX) past_limit("the size of a value", UINT32_MAX);
  const auto mask_of = [&](std::uint64_t most) {
    return static_cast<std::uint8_t>(std::min(at.alignment, std::bit_floor(most)) - 1);
  };
  out_.effect({.effect = effects::check,
               .immediate = pack(CheckedAccess{static_cast<std::uint32_t>(size), mode, polls,
                                               mask_of(scalar_size),
                                               mask_of(std::min(size, kMaxAlignment))}),
               .in = {at.address, at.region}});
}

Scalars Lowering::load(Address at, std::span<const Leaf> leaves, bool polls) {
  if (leaves.empty()) return {};
  if (at.region.bank() == Bank::kBuiltIn) return load_built_in(at, leaves);
  check(at, extent_of(leaves), leaves[0].bytes(), core::AccessMode::kRead, polls);
  const auto pointers = static_cast<std::size_t>(std::ranges::count_if(leaves, &Leaf::is_pointer));
  const std::span<Operand> result = linker_.allocate(leaves.size() + pointers);
  auto next = result.begin();
  for (const Leaf& leaf : leaves) {
    Instruction load{.effect = effects::load,
                     .immediate = field_of(leaf),
                     .in = {at.address},
                     .removable = true,
                     .speculative = at.is_fixed};
    const Operand loaded = out_.produce(load, leaf.bits > 32);
    *next++ = leaf.bits % 8 == 0 ? loaded : out_.wrap(loaded, leaf.bits);
    if (!leaf.is_pointer) continue;
    load.effect = effects::load_region;
    load.in[1] = loaded;
    *next++ = out_.produce(load, false);
  }
  return result;
}

Scalars Lowering::load_built_in(Address at, std::span<const Leaf> leaves) {
  const auto which = static_cast<BuiltIn>(at.region.index() / kBuiltInAxes);
  // Ids and sizes are vectors of size_t; masks are vectors of 32-bit words.
  const std::uint64_t axis_bytes = which >= BuiltIn::kEqualMask ? 4 : 8;
  const std::array axes = {built_in(which, 0), built_in(which, 1), built_in(which, 2),
                           built_in(which, 3)};
  const std::span<Operand> result = linker_.allocate(leaves.size());
  for (std::size_t i = 0; i < leaves.size(); ++i) {
    const Operand offset = out_.with(LaneOp::kAdd, at.address, leaves[i].offset);
    const Operand whole = pick(axes, out_.with(LaneOp::kUDiv, offset, axis_bytes));
    result[i] = out_.convert_int(whole, 64, leaves[i].bits, false);
  }
  return result;
}

void Lowering::store(Address at, std::span<const Leaf> leaves, Scalars scalars) {
  if (leaves.empty()) return;
  check(at, extent_of(leaves), leaves[0].bytes(), core::AccessMode::kWrite);
  auto next = scalars.begin();
  for (const Leaf& leaf : leaves) {
    Instruction store{
        .effect = effects::store, .immediate = field_of(leaf), .in = {at.address, *next++}};
    out_.effect(store);
    if (!leaf.is_pointer) continue;
    store.effect = effects::store_region;
    store.in[2] = *next++;
    out_.effect(store);
  }
}

void Lowering::copy(Address to, Address from, Operand size) {
  stage({to.address, to.region, from.address, from.region, size});
  out_.effect({.effect = effects::copy});
}

bool Lowering::lower_atomic(Words words) {
  const auto given = [&](std::uint32_t index) { return component(value(words[index]), 0); };
  const auto one = [&] { return out_.literal(1, result_type(words).wide()); };
  // clang-format off
  switch (words.op()) {
    case Op::OpAtomicLoad: define_atomic(words, AtomicOp::kLoad, one()); break;
    case Op::OpAtomicStore: atomic(words, 1, AtomicOp::kExchange, given(4)); break;
    case Op::OpAtomicExchange: define_atomic(words, AtomicOp::kExchange, given(6)); break;
    case Op::OpAtomicCompareExchange: case Op::OpAtomicCompareExchangeWeak:
      define_atomic(words, AtomicOp::kCompareExchange, given(7), given(8)); break;
    case Op::OpAtomicIIncrement: define_atomic(words, AtomicOp::kAdd, one()); break;
    case Op::OpAtomicIDecrement: define_atomic(words, AtomicOp::kSub, one()); break;
    case Op::OpAtomicIAdd: define_atomic(words, AtomicOp::kAdd, given(6)); break;
    case Op::OpAtomicISub: define_atomic(words, AtomicOp::kSub, given(6)); break;
    case Op::OpAtomicSMin: define_atomic(words, AtomicOp::kSMin, given(6)); break;
    case Op::OpAtomicSMax: define_atomic(words, AtomicOp::kSMax, given(6)); break;
    case Op::OpAtomicUMin: define_atomic(words, AtomicOp::kUMin, given(6)); break;
    case Op::OpAtomicUMax: define_atomic(words, AtomicOp::kUMax, given(6)); break;
    case Op::OpAtomicAnd: define_atomic(words, AtomicOp::kAnd, given(6)); break;
    case Op::OpAtomicOr: define_atomic(words, AtomicOp::kOr, given(6)); break;
    case Op::OpAtomicXor: define_atomic(words, AtomicOp::kXor, given(6)); break;
    case Op::OpAtomicFAddEXT: define_atomic(words, AtomicOp::kFAdd, given(6)); break;
    case Op::OpAtomicFMinEXT: define_atomic(words, AtomicOp::kFMin, given(6)); break;
    case Op::OpAtomicFMaxEXT: define_atomic(words, AtomicOp::kFMax, given(6)); break;
    case Op::OpAtomicFlagClear: atomic(words, 1, AtomicOp::kExchange, out_.literal(0, false)); break;
    // clang-format on
    case Op::OpAtomicFlagTestAndSet:
      define(words, out_.with(LaneOp::kNotEqual, atomic(words, 3, AtomicOp::kExchange, one()), 0));
      break;
    case Op::OpMemoryBarrier:
      out_.effect({.effect = effects::fence, .in = {word_operand(words, 1)}});
      break;
    default:
      return false;
  }
  return true;
}

/// Operand `at` is the pointer, and the scope follows it.
Operand Lowering::atomic(Words words, std::uint32_t at, AtomicOp op, Operand given,
                         Operand comparator) {
  const Type& type = pointee(words, at);
  if (type.is_composite() || type.size == 0 || type.wide() != given.wide() ||
      (op == AtomicOp::kCompareExchange && comparator.wide() != given.wide())) {
    words.reject("has operands that do not match its pointer");
  }
  return atomic(pointer(words, at), type.size, op, given, comparator, word_operand(words, at + 1),
                word_operand(words, at + 2));
}

Operand Lowering::atomic(Address target, std::uint64_t size, AtomicOp op, Operand given,
                         Operand comparator, Operand scope, Operand semantics) {
  target.alignment = size;
  const auto known = linker_.literal_value(scope);
  const bool with_host = !known || *known == static_cast<std::uint64_t>(spv::Scope::CrossDevice);
  check(target, size, size,
        op == AtomicOp::kLoad ? core::AccessMode::kAtomicRead : core::AccessMode::kAtomic);
  const std::uint64_t which = pack(Atomic{op, static_cast<std::uint8_t>(size), with_host});
  out_.effect({.effect = effects::order_atomic,
               .immediate = which,
               .in = {atomic_scope(scope, semantics), semantics}});
  return out_.produce(
      {.effect = effects::atomic, .immediate = which, .in = {target.address, given, comparator}},
      given.wide());
}

/// OpenCL C 1's atomics reach the whole device, yet the translator gives them a work-group's scope.
Operand Lowering::atomic_scope(Operand scope, Operand semantics) {
  constexpr auto kOrders = static_cast<std::uint64_t>(spv::MemorySemanticsMask::Acquire) |
                           static_cast<std::uint64_t>(spv::MemorySemanticsMask::Release) |
                           static_cast<std::uint64_t>(spv::MemorySemanticsMask::AcquireRelease);
  const bool may_be_old =
      unit_.is_opencl_c() && (linker_.literal_value(semantics).value_or(kOrders) & kOrders) == 0 &&
      linker_.literal_value(scope) == static_cast<std::uint64_t>(spv::Scope::Workgroup);
  return may_be_old ? out_.literal(static_cast<std::uint64_t>(spv::Scope::Device), false) : scope;
}

void Lowering::define_atomic(Words words, AtomicOp op, Operand given, Operand comparator) {
  const Operand old = atomic(words, 3, op, given, comparator);
  define_each(words,
              [&](std::size_t i) { return i == 0 ? old : out_.literal(kUnknownRegion, false); });
}

}  // namespace mockdriver::kernel
