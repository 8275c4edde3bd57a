#include "mockdriver/kernel/lowering/builder.h"

#include <algorithm>
#include <bit>

#include "mockdriver/kernel/lanes/library_ops.h"
#include "mockdriver/kernel/sizes.h"

namespace mockdriver::kernel {

Operand Builder::new_register(bool wide, std::uint32_t block) {
  linker_.spend(1);
  registers_.push_back({.block = block, .saved = block == kNoBlock});
  return {Bank::kVirtual, static_cast<std::uint32_t>(registers_.size() - 1), wide};
}

Operand Builder::variable(bool wide) { return new_register(wide, kNoBlock); }

Operand Builder::apply(const LaneFunction& function, Operand a, Operand b, Operand c,
                       std::uint64_t immediate) {
  Instruction instruction{.lanes = function.run,
                          .immediate = immediate,
                          .in = {a, b, c},
                          .removable = true,
                          .costly = function.costly,
                          .op = function.op};
  for (std::size_t i = 0; i < instruction.in.size(); ++i) {
    Operand& operand = instruction.in[i];
    if (i >= function.arity) {
      operand = {};
    } else if (operand == Operand() || operand.wide() != function.wide_in[i]) {
      malformed("an instruction's operands are not of the types that it needs");
    }
  }
  if (const auto folded = fold(function, instruction)) return *folded;
  return produce(instruction, function.wide_out);
}

std::optional<Operand> Builder::fold(const LaneFunction& function, const Instruction& instruction) {
  std::array<std::uint64_t, 3> in = {};
  for (std::size_t i = 0; i < function.arity; ++i) {
    const auto value = linker_.literal_value(instruction.in[i]);
    if (!value) return std::nullopt;
    in[i] = *value;
  }
  std::uint64_t out = 0;
  function.run(&out, &in[0], &in[1], &in[2], 1, instruction.immediate);
  return literal(out, function.wide_out);
}

void Builder::effect(const Instruction& instruction) {
  if (function_.body.blocks.empty()) unsupported("a constant expression of a local address");
  linker_.spend(1);
  function_.body.instructions.emplace_back(instruction).line = line_;
}

Operand Builder::produce(Instruction instruction, bool wide) {
  instruction.out =
      new_register(wide, static_cast<std::uint32_t>(function_.body.blocks.size() - 1));
  effect(instruction);
  return instruction.out;
}

Operand Builder::wrap(Operand x, std::uint32_t bits) {
  return bits >= x.lane_bytes() * 8 ? x : with(LaneOp::kAnd, x, low_bits(bits));
}

Operand Builder::extend(Operand x, std::uint32_t bits) {
  return bits >= x.lane_bytes() * 8 ? x : apply(LaneOp::kSignExtend, x, {}, {}, bits);
}

Operand Builder::convert_int(Operand x, std::uint32_t from, std::uint32_t to, bool is_signed) {
  if (to < from) return wrap(resize(x, to > 32), to);
  if (!is_signed || to == from) return resize(x, to > 32);
  x = extend(x, from);
  return wrap(to > 32 && !x.wide() ? apply(LaneOp::kWidenSigned, x) : x, to);
}

Operand Builder::offset(Operand address, Operand index, std::uint32_t bits, std::uint64_t size) {
  if (const auto steps = linker_.literal_value(index)) {
    const std::uint64_t sign = std::uint64_t{1} << (bits - 1);
    const std::uint64_t bytes = ((*steps ^ sign) - sign) * size;
    return bytes == 0 ? address : with(LaneOp::kAdd, address, bytes);
  }
  index = extend(index, bits);
  if (!std::has_single_bit(size)) return apply(LaneOp::kIndex, index, address, {}, size);
  return apply(LaneOp::kIndexShift, index, address, {},
               static_cast<unsigned>(std::countr_zero(size)));
}

// A half gets both of its forms. Whichever goes unused is dropped, so that a chain of half
// arithmetic stays in floats.
Operand Builder::half_of(Operand x, Operand rounded) {
  const Operand half = apply(float_to_half_function(), x);
  if (half.bank() == Bank::kVirtual) registers_[half.index()].as_float = rounded;
  return half;
}

Operand Builder::half_fma(Operand a, Operand b, Operand c) {
  const Operand result = apply(half_fma_function(), a, b, c);
  return half_of(result, result);
}

Operand Builder::half_as_float(Operand x) {
  const Operand known = x.bank() == Bank::kVirtual ? registers_[x.index()].as_float : Operand();
  return known != Operand() ? known : apply(half_to_float_function(), x);
}

Operand Builder::convert_float(Operand x, std::uint32_t from, std::uint32_t to, Rounding rounding) {
  if (from == to) return x;
  if (from == 16) return convert_float(half_as_float(x), 32, to);
  if (from == 32 && to == 16 && rounding == Rounding::kNearestEven) {
    return half_of(x, apply(nearest_half_function(), x));
  }
  if (to == 64 || (to == 32 && rounding == Rounding::kNearestEven)) {
    return apply(LaneOp::kFResize, x);
  }
  return apply(rounding_function(Number::kDouble, to), convert_float(x, from, 64), {}, {},
               static_cast<std::uint64_t>(rounding));
}

Operand Builder::int_to_float(Operand x, std::uint32_t from, bool is_signed, std::uint32_t to,
                              Rounding rounding) {
  if (rounding != Rounding::kNearestEven) {
    return apply(rounding_function(is_signed ? Number::kSigned : Number::kUnsigned, to),
                 convert_int(x, from, 64, is_signed), {}, {}, static_cast<std::uint64_t>(rounding));
  }
  // An integer that a float has to round is far outside a half's range.
  if (to == 16) return convert_float(int_to_float(x, from, is_signed, 32), 32, 16);
  if (is_signed) return apply(to == 32 ? LaneOp::kSToFloat : LaneOp::kSToDouble, extend(x, from));
  return apply(to == 32 ? LaneOp::kUToFloat : LaneOp::kUToDouble, x);
}

Operand Builder::float_to_int(Operand x, std::uint32_t from, std::uint32_t to, bool is_signed,
                              Rounding rounding) {
  if (from == 16) x = convert_float(x, 16, 32);
  if (rounding == Rounding::kNearestEven) x = apply(LaneOp::kRint, x);
  if (rounding == Rounding::kUp) x = apply(LaneOp::kCeil, x);
  if (rounding == Rounding::kDown) x = apply(LaneOp::kFloor, x);
  if (to > 32) {
    x = apply(is_signed ? LaneOp::kFToS64 : LaneOp::kFToU64, x);
  } else {
    x = apply(is_signed ? LaneOp::kFToS32 : LaneOp::kFToU32, x);
  }
  return saturate_int(x, to > 32 ? 64 : 32, is_signed, to, is_signed);
}

Operand Builder::saturate_int(Operand x, std::uint32_t from, bool from_signed, std::uint32_t to,
                              bool to_signed) {
  if (from_signed == to_signed && to >= from) return convert_int(x, from, to, from_signed);
  const std::uint64_t most = low_bits(to_signed ? to - 1 : to);
  x = convert_int(x, from, 64, from_signed);
  if (from_signed) x = with(LaneOp::kSMax, x, to_signed ? ~most : 0);
  x = with(from_signed && to_signed ? LaneOp::kSMin : LaneOp::kUMin, x, most);
  return convert_int(x, 64, to, false);
}

Builder::Label Builder::new_label() {
  label_blocks_.push_back(kNoBlock);
  return static_cast<Label>(label_blocks_.size() - 1);
}

std::uint32_t Builder::begin(Label label) {
  Body& body = function_.body;
  label_blocks_[label] = static_cast<std::uint32_t>(body.blocks.size());
  body.blocks.push_back({.first = static_cast<std::uint32_t>(body.instructions.size()),
                         .first_edge = static_cast<std::uint32_t>(body.edges.size())});
  return label_blocks_[label];
}

void Builder::add_edge(Label target, std::span<Move> moves, std::uint64_t value) {
  Body& body = function_.body;
  linker_.spend(moves.size() + 1);
  Edge edge{.target = target,
            .first_move = static_cast<std::uint32_t>(body.moves.size()),
            .value = value};
  for (Move move : moves) {
    if (move.to.wide() != move.from.wide()) malformed("a phi or call mixes types");
    if (move.to == move.from) continue;
    // The variables of one block or function are numbered in a row.
    const bool is_overwritten =
        move.from.bank() == Bank::kVirtual && move.to.bank() == Bank::kVirtual &&
        move.from.index() >= moves.front().to.index() && move.from.index() < move.to.index();
    if (is_overwritten) move.from = apply(LaneOp::kCopy, move.from);
    body.moves.push_back(move);
    ++edge.move_count;
  }
  body.edges.push_back(edge);
}

void Builder::end(Exit exit, Operand selector) {
  Body& body = function_.body;
  Block& block = body.blocks.back();
  block.count = static_cast<std::uint32_t>(body.instructions.size()) - block.first;
  block.edge_count = static_cast<std::uint32_t>(body.edges.size()) - block.first_edge;
  block.selector = selector;
  block.exit = exit;
  block.line = line_;
}

void Builder::call(std::uint32_t callee, Scalars arguments) {
  const Function& target = linker_.library().functions[callee];
  std::vector<Move> moves;
  moves.reserve(arguments.size() + 1);
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    moves.push_back({target.parameters[i], arguments[i]});
  }
  moves.push_back({target.return_block,
                   linker_.constant(Constant::Kind::kBlock, function_.body.blocks.size(), false)});
  add_edge(callee, moves);
  end(Exit::kCall);
  begin(new_label());
}

void Builder::barrier(Operand semantics) {
  function_.needs.work_group = true;
  const Label after = new_label();
  add_edge(after);
  end(Exit::kBarrier, semantics);
  begin(after);
}

std::array<Operand, 2> Builder::private_variable(Storage storage) {
  Needs& needs = function_.needs;
  storage.space = Space::kPrivate;
  storage.start = round_up(needs.private_bytes, storage.alignment);
  needs.private_bytes = storage.start + storage.size;
  needs.private_alignment = std::max(needs.private_alignment, storage.alignment);
  if (needs.private_bytes > kMaxPrivateBytes) {
    past_limit("the size of a work-item's private memory", kMaxPrivateBytes);
  }
  return {with(LaneOp::kAdd, built_in(BuiltIn::kPrivateBase), storage.start),
          linker_.constant(Constant::Kind::kRegion, linker_.add_storage(storage), false)};
}

void Builder::declare_callee(std::uint32_t callee) {
  const Needs& theirs = linker_.library().functions[callee].needs;
  Needs& needs = function_.needs;
  function_.callees.push_back(callee);
  for (std::size_t wide = 0; wide < 2; ++wide) {
    needs.temporaries[wide] = std::max(needs.temporaries[wide], theirs.temporaries[wide]);
    needs.saved[wide] = std::max(needs.saved[wide], theirs.saved[wide]);
  }
  needs.private_bytes = std::max(needs.private_bytes, theirs.private_bytes);
  needs.private_alignment = std::max(needs.private_alignment, theirs.private_alignment);
  needs.call_depth = std::max(needs.call_depth, theirs.call_depth + 1);
  if (needs.call_depth >= kMaxNesting) past_limit("the nesting of calls", kMaxNesting);
  linker_.spend(theirs.locals.size());
  needs.locals.insert(needs.locals.end(), theirs.locals.begin(), theirs.locals.end());
  needs.work_group |= theirs.work_group;
  needs.sub_group |= theirs.sub_group;
}

}  // namespace mockdriver::kernel
