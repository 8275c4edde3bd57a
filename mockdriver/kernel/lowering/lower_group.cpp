#include <spirv/unified1/OpenCL.std.h>

#include "mockdriver/kernel/lanes/library_ops.h"
#include "mockdriver/kernel/lowering/lowering.h"
#include "mockdriver/kernel/sizes.h"

namespace mockdriver::kernel {
namespace {

using enum LaneOp;

std::optional<LaneOp> reduction_of(Op op) {
  // clang-format off
  switch (op) {
    case Op::OpGroupIAdd: case Op::OpGroupNonUniformIAdd: return kAdd;
    case Op::OpGroupFAdd: case Op::OpGroupNonUniformFAdd: return kFAdd;
    case Op::OpGroupIMulKHR: case Op::OpGroupNonUniformIMul: return kMul;
    case Op::OpGroupFMulKHR: case Op::OpGroupNonUniformFMul: return kFMul;
    case Op::OpGroupSMin: case Op::OpGroupNonUniformSMin: return kSMin;
    case Op::OpGroupUMin: case Op::OpGroupNonUniformUMin: return kUMin;
    case Op::OpGroupFMin: case Op::OpGroupNonUniformFMin: return kFMin;
    case Op::OpGroupSMax: case Op::OpGroupNonUniformSMax: return kSMax;
    case Op::OpGroupUMax: case Op::OpGroupNonUniformUMax: return kUMax;
    case Op::OpGroupFMax: case Op::OpGroupNonUniformFMax: return kFMax;
    case Op::OpGroupBitwiseAndKHR: case Op::OpGroupNonUniformBitwiseAnd:
    case Op::OpGroupLogicalAndKHR: case Op::OpGroupNonUniformLogicalAnd: return kAnd;
    case Op::OpGroupBitwiseOrKHR: case Op::OpGroupNonUniformBitwiseOr:
    case Op::OpGroupLogicalOrKHR: case Op::OpGroupNonUniformLogicalOr: return kOr;
    case Op::OpGroupBitwiseXorKHR: case Op::OpGroupNonUniformBitwiseXor:
    case Op::OpGroupLogicalXorKHR: case Op::OpGroupNonUniformLogicalXor: return kXor;
    default: return std::nullopt;
  }
  // clang-format on
}

std::uint64_t identity_of(LaneOp op, std::uint32_t bits) {
  const auto real = [&](double x) -> std::uint64_t {
    if (bits == 64) return std::bit_cast<std::uint64_t>(x);
    return std::bit_cast<std::uint32_t>(static_cast<float>(x));
  };
  // clang-format off
  switch (op) {
    case kMul: return 1;
    case kAnd: case kUMin: return low_bits(bits);
    case kSMin: return low_bits(bits - 1);
    case kSMax: return ~low_bits(bits - 1);
    case kFMul: return real(1);
    case kFMin: return real(std::numeric_limits<double>::infinity());
    case kFMax: return real(-std::numeric_limits<double>::infinity());
    default: return 0;
  }
  // clang-format on
}

}  // namespace

/// The work-items of a sub-group never drift apart, so only a work-group has to wait.
Collective Lowering::enter_collective(Words words, std::uint32_t scope_index) {
  const auto scope = linker_.literal_value(scalar(words, scope_index, TypeKind::kInt));
  if (scope == static_cast<std::uint64_t>(spv::Scope::Subgroup)) return enter_sub_group();
  if (scope != static_cast<std::uint64_t>(spv::Scope::Workgroup)) {
    unsupported(op_name(words.op()) + " across more than a work-group");
  }
  const bool has_semantics =
      words.op() == Op::OpControlBarrier || words.op() == Op::OpControlBarrierWaitINTEL;
  out_.barrier(has_semantics ? word_operand(words, 3) : out_.literal(UINT32_MAX, false));
  return {};
}

Collective Lowering::enter_sub_group() {
  out_.function().needs.work_group = out_.function().needs.sub_group = true;
  out_.effect({.effect = effects::fence,
               .in = {out_.literal(static_cast<std::uint64_t>(spv::Scope::Subgroup), false)}});
  return {.sub_group = 1};
}

void Lowering::lower_barrier(Words words) {
  const Operand scope = word_operand(words, 1);
  if (linker_.literal_value(scope) == static_cast<std::uint64_t>(spv::Scope::Device)) {
    out_.barrier(word_operand(words, 3));
    return wait_for_grid();
  }
  if (linker_.literal_value(scope)) return void(enter_collective(words, 1));
  // Unoptimised code passes the scope in a variable.
  const Builder::Label of_sub_group = out_.new_label();
  const Builder::Label of_work_group = out_.new_label();
  const Builder::Label after = out_.new_label();
  const Operand is_narrow =
      out_.with(kEqual, scope, static_cast<std::uint64_t>(spv::Scope::Subgroup));
  out_.add_edge(of_sub_group);
  out_.add_edge(of_work_group);
  out_.end(Exit::kBranch, is_narrow);
  for (const Builder::Label label : {of_sub_group, of_work_group}) {
    out_.begin(label);
    if (label == of_sub_group) {
      enter_sub_group();
    } else {
      out_.barrier(word_operand(words, 3));
    }
    out_.add_edge(after);
    out_.end(Exit::kJump);
  }
  out_.begin(after);
}

void Lowering::wait_for_grid() {
  out_.effect({.effect = effects::arrive_at_grid});
  wait_until([&] { return out_.produce({.effect = effects::poll_grid}, false); });
}

bool Lowering::lower_group(Words words) {
  if (const auto op = reduction_of(words.op())) {
    lower_reduction(words, *op);
    return true;
  }
  switch (words.op()) {
    case Op::OpControlBarrier:
    case Op::OpControlBarrierWaitINTEL:
      lower_barrier(words);
      return true;
    case Op::OpGroupWaitEvents:
      enter_collective(words, 1);
      return true;
    case Op::OpControlBarrierArriveINTEL:
      return true;
    case Op::OpGroupAll:
    case Op::OpGroupNonUniformAll:
      define(words, reduce(enter_collective(words, 3), kAnd, scalar(words, 4, TypeKind::kBool), 1));
      return true;
    case Op::OpGroupAny:
    case Op::OpGroupNonUniformAny:
      define(words, reduce(enter_collective(words, 3), kOr, scalar(words, 4, TypeKind::kBool), 0));
      return true;
    case Op::OpGroupNonUniformAllEqual: {
      const Value x = numbers(words, 4);
      const bool is_float = x.type->component().kind == TypeKind::kFloat;
      Operand same = out_.literal(1, false);
      for (Operand own : x.scalars) {
        if (is_float) own = promote(own, x.type->bits);
        const Operand first = shuffle(enter_sub_group(), own, first_active_lane());
        same = out_.apply(kAnd, same, out_.apply(is_float ? kFEqual : kEqual, own, first));
      }
      define(words, reduce(enter_sub_group(), kAnd, same, 1));
      return true;
    }
    case Op::OpGroupAsyncCopy:
      lower_group_copy(words);
      return true;
    case Op::OpSubgroupBlockReadINTEL:
    case Op::OpSubgroupBlockWriteINTEL:
      lower_block_access(words, words.op() == Op::OpSubgroupBlockWriteINTEL);
      return true;
    default:
      return false;
  }
}

Operand Lowering::reduce(Collective collective, LaneOp op, Operand x, std::uint64_t identity) {
  return out_.produce({.effect = effects::reduce,
                       .lanes = lane_function(op, x.wide()).run,
                       .immediate = pack(collective),
                       .in = {x, out_.literal(identity, x)},
                       .removable = true},
                      x.wide());
}

void Lowering::lower_reduction(Words words, LaneOp op) {
  Collective collective = enter_collective(words, 3);
  const auto operation = words.as<spv::GroupOperation>(4);
  if (operation == spv::GroupOperation::ClusteredReduce) {
    collective.cluster = static_cast<std::uint16_t>(scope_.number(words[6]));
  } else if (operation > spv::GroupOperation::ExclusiveScan) {
    unsupported("partitioned group operations");
  } else {
    collective.scan = static_cast<Scan>(operation);
  }
  const Value x = numbers(words, 5);
  const std::uint32_t bits = x.type->bits;
  const bool is_float = op >= kFAdd;
  define_each(words, [&](std::size_t i) {
    Operand own = component(x, i);
    if (is_float) own = promote(own, bits);
    if (op == kSMin || op == kSMax) own = out_.extend(own, bits);
    const Operand result = reduce(collective, op, own, identity_of(op, bits));
    return is_float ? demote(result, bits) : out_.wrap(result, bits);
  });
}

/// The copy is done at once, by one work-item for all.
void Lowering::lower_group_copy(Words words) {
  const Collective collective = enter_collective(words, 3);
  if (collective.sub_group != 0) unsupported("OpGroupAsyncCopy in a sub-group");
  const Address to = pointer(words, 4);
  const Address from = pointer(words, 5);
  const Operand count = size_operand(words, 6);
  const Operand stride = size_operand(words, 7);
  const Operand one = out_.literal(1, true);
  const bool gathers = value(words[4]).type->storage == spv::StorageClass::Workgroup;
  stage({to.address, to.region, from.address, from.region,
         out_.literal(pointee(words, 4).size, true), count, gathers ? one : stride,
         gathers ? stride : one});
  out_.effect({.effect = effects::group_copy});
  define(words, scope_.zero(result_type(words)).scalars);
}

void Lowering::lower_block_access(Words words, bool is_write) {
  enter_sub_group();
  Address at = pointer(words, is_write ? 1 : 3);
  const Type& type =
      is_write ? *operand(words, 2, TypeKind::kInt).type : result_type(words, TypeKind::kInt);
  const Type& element = type.component();
  at.address = out_.offset(at.address, built_in(BuiltIn::kSubGroupLocalId), 64, element.size);
  std::vector<Operand> loaded;
  for (std::size_t i = 0; i < type.count; ++i) {
    if (is_write) {
      store(at, scope_.leaves(element), value(words[2]).scalars.subspan(i, 1));
    } else {
      loaded.push_back(load(at, scope_.leaves(element))[0]);
    }
    at.address = out_.offset(at.address, built_in(BuiltIn::kSubGroupMaxSize), 64, element.size);
  }
  if (!is_write) define(words, loaded);
}

bool Lowering::lower_shuffle(Words words) {
  const Operand lane = built_in(BuiltIn::kSubGroupLocalId);
  const auto from = [&](std::uint32_t source, Operand index) {
    define_shuffled(words, enter_sub_group(), words[source], index);
  };
  // clang-format off
  switch (words.op()) {
    case Op::OpGroupBroadcast: lower_broadcast(words); break;
    case Op::OpGroupNonUniformBroadcast:
    case Op::OpGroupNonUniformShuffle: from(4, size_operand(words, 5)); break;
    case Op::OpGroupNonUniformBroadcastFirst: from(4, first_active_lane()); break;
    case Op::OpGroupNonUniformShuffleXor: from(4, out_.apply(kXor, lane, size_operand(words, 5))); break;
    case Op::OpGroupNonUniformShuffleUp: from(4, out_.apply(kSub, lane, size_operand(words, 5))); break;
    case Op::OpGroupNonUniformShuffleDown: from(4, out_.apply(kAdd, lane, size_operand(words, 5))); break;
    case Op::OpSubgroupShuffleINTEL: from(3, size_operand(words, 4)); break;
    case Op::OpSubgroupShuffleXorINTEL: from(3, out_.apply(kXor, lane, size_operand(words, 4))); break;
    case Op::OpSubgroupShuffleDownINTEL: lower_two_source_shuffle(words, true); break;
    case Op::OpSubgroupShuffleUpINTEL: lower_two_source_shuffle(words, false); break;
    // clang-format on
    case Op::OpGroupNonUniformRotateKHR: {
      const Operand size =
          words.size() > 6 ? size_operand(words, 6) : built_in(BuiltIn::kSubGroupMaxSize);
      const Operand within =
          out_.apply(kURem, out_.apply(kAdd, lane, size_operand(words, 5)), size);
      from(4, out_.apply(kAdd, out_.apply(kSub, lane, out_.apply(kURem, lane, size)), within));
      break;
    }
    default:
      return false;
  }
  return true;
}

Operand Lowering::shuffle(Collective collective, Operand x, Operand index) {
  return out_.produce({.effect = effects::shuffle,
                       .immediate = pack(collective),
                       .in = {x, index},
                       .removable = true},
                      x.wide());
}

void Lowering::define_shuffled(Words words, Collective collective, Id source, Operand index) {
  const Value x = value(source);
  define_each(words, [&](std::size_t i) { return shuffle(collective, component(x, i), index); });
}

void Lowering::lower_broadcast(Words words) {
  const Collective collective = enter_collective(words, 3);
  const Scalars id = operand(words, 5, TypeKind::kInt).scalars;
  if (id.size() > 3) words.reject("has an id of more than three dimensions");
  Operand index = out_.resize(id.back(), true);
  for (auto axis = static_cast<std::uint32_t>(id.size() - 1); axis-- > 0;) {
    index = out_.apply(kMul, index, built_in(BuiltIn::kLocalSize, axis));
    index = out_.apply(kAdd, index, out_.resize(id[axis], true));
  }
  define_shuffled(words, collective, words[4], index);
}

/// The two sources are one row of twice the sub-group's greatest size.
void Lowering::lower_two_source_shuffle(Words words, bool down) {
  const Collective collective = enter_sub_group();
  const Operand size = built_in(BuiltIn::kSubGroupMaxSize);
  const Operand lane = built_in(BuiltIn::kSubGroupLocalId);
  const Operand delta = size_operand(words, 5);
  const Operand index =
      down ? out_.apply(kAdd, lane, delta) : out_.apply(kSub, out_.apply(kAdd, lane, size), delta);
  const Operand in_first = out_.apply(kULess, index, size);
  const Operand second_index = out_.apply(kSub, index, size);
  define_each(words, [&](std::size_t i) {
    const Operand first = shuffle(collective, component(value(words[3]), i), index);
    const Operand second = shuffle(collective, component(value(words[4]), i), second_index);
    return out_.select(in_first, first, second);
  });
}

Operand Lowering::first_active_lane() {
  return reduce(enter_sub_group(), kUMin, built_in(BuiltIn::kSubGroupLocalId), UINT64_MAX);
}

/// The bits of a ballot that belong to the sub-group, which has at most 64 work-items.
Operand Lowering::ballot_operand(Words words, std::uint32_t index) {
  const Value mask = operand(words, index, TypeKind::kInt);
  const Operand high = out_.with(kShiftLeft, out_.resize(component(mask, 1), true), 32);
  const Operand all = out_.apply(kOr, out_.resize(component(mask, 0), true), high);
  const Operand unused = out_.apply(kSub, out_.literal(64, true), built_in(BuiltIn::kSubGroupSize));
  return out_.apply(kAnd, all, out_.apply(kShiftRight, out_.literal(UINT64_MAX, true), unused));
}

bool Lowering::lower_ballot(Words words) {
  const Operand lane = built_in(BuiltIn::kSubGroupLocalId);
  const auto count = [&](OpenCLLIB::Entrypoints which, Operand mask) {
    return out_.apply(*bits_function(which), mask, {}, {}, 64);
  };
  const auto give = [&](Operand x) { define(words, out_.resize(x, result_type(words).wide())); };
  switch (words.op()) {
    case Op::OpGroupNonUniformElect:
      define(words, out_.apply(kEqual, lane, first_active_lane()));
      return true;
    case Op::OpGroupNonUniformBallot: {
      const Operand own =
          out_.apply(kShiftLeft, out_.resize(scalar(words, 4, TypeKind::kBool), true), lane);
      const Operand all = reduce(enter_sub_group(), kOr, own, 0);
      const Operand zero = out_.literal(0, false);
      define(words, std::array{out_.resize(all, false),
                               out_.resize(out_.with(kShiftRight, all, 32), false), zero, zero});
      return true;
    }
    case Op::OpGroupNonUniformInverseBallot:
    case Op::OpGroupNonUniformBallotBitExtract: {
      const Operand bit = words.size() > 5 ? size_operand(words, 5) : lane;
      give(out_.with(kAnd, out_.apply(kShiftRight, ballot_operand(words, 4), bit), 1));
      return true;
    }
    case Op::OpGroupNonUniformBallotBitCount: {
      Operand mask = ballot_operand(words, 5);
      const auto operation = words.as<spv::GroupOperation>(4);
      if (operation != spv::GroupOperation::Reduce) {
        const std::uint64_t own = operation == spv::GroupOperation::InclusiveScan ? 2 : 1;
        const Operand past = out_.apply(kShiftLeft, out_.literal(own, true), lane);
        mask = out_.apply(kAnd, mask, out_.with(kSub, past, 1));
      }
      give(count(OpenCLLIB::Popcount, mask));
      return true;
    }
    case Op::OpGroupNonUniformBallotFindLSB:
      give(count(OpenCLLIB::Ctz, ballot_operand(words, 4)));
      return true;
    case Op::OpGroupNonUniformBallotFindMSB:
      give(out_.apply(kSub, out_.literal(63, true),
                      count(OpenCLLIB::Clz, ballot_operand(words, 4))));
      return true;
    default:
      return false;
  }
}

}  // namespace mockdriver::kernel
