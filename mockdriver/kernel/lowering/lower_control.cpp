#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

#include "mockdriver/kernel/lowering/block_order.h"
#include "mockdriver/kernel/lowering/lowering.h"
#include "mockdriver/kernel/sizes.h"

namespace mockdriver::kernel {
namespace {

bool is_terminator(Op op) { return op >= Op::OpBranch && op <= Op::OpUnreachable; }

}  // namespace

Function Lowering::lower_function(Id id) {
  const Words function = unit_.definition(id);
  if (function.op() != Op::OpFunction) function.reject("is used as a function");
  function_ = id;
  out_.function().needs.private_bytes = linker_.private_global_bytes();
  if (linker_.private_global_bytes() > 0) out_.function().needs.private_alignment = kMaxAlignment;
  find_blocks(function);

  out_.begin(out_.new_label());
  Function& result = out_.function();
  result.return_block = out_.variable(false);
  const Scalars results = new_variables(result_type(function));
  result.results.assign(results.begin(), results.end());
  lower_parameters(function);
  clear_named_barriers();
  if (!scope_.private_globals.empty()) initialize_private_globals();
  for (SourceBlock& block : blocks_) {
    block.label = out_.new_label();
    for (const Words phi : block.phis) define(phi, new_variables(result_type(phi)));
  }

  const std::vector<OrderedBlock> order = order_blocks(find_successors());
  for (std::size_t i = 0; i < order.size(); ++i) {
    SourceBlock& block = blocks_[order[i].block];
    if (!order[i].ends_loop) {
      const bool closes = i + 1 < order.size() && order[i + 1].ends_loop;
      closing_loop_ = closes ? &blocks_[order[i + 1].block] : nullptr;
      if (i > 0) out_.begin(block.label);
      lower_block(block);
    } else if (block.latch) {
      out_.begin(*block.latch);
      out_.add_edge(block.label);
      out_.end(Exit::kJump);
    }
  }
  return std::move(out_).finish();
}

/// Also decodes the callees, whose registers and private memory lie below this function's.
void Lowering::find_blocks(Words words) {
  bool is_open = false;
  for (; words.op() != Op::OpFunctionEnd; words = words.next()) {
    if (words.op() == Op::OpLabel) {
      if (is_open) words.reject("is inside a block");
      block_indexes_[words[1]] = static_cast<std::uint32_t>(blocks_.size());
      blocks_.push_back({words[1], words.next(), words});
      is_open = true;
    } else if (!is_open) {
      continue;
    } else if (is_terminator(words.op())) {
      blocks_.back().last = words;
      is_open = false;
    } else if (words.op() == Op::OpPhi) {
      blocks_.back().phis.push_back(words);
    } else {
      declare_callees(words);
    }
  }
  if (is_open) malformed("a function ends inside a block");
  if (blocks_.empty()) malformed(fmt::format("'{}' has no body", unit_.name(function_)));
}

std::uint32_t Lowering::block_index(Id label) {
  const auto found = block_indexes_.find(label);
  if (found == block_indexes_.end() || found->second == 0) {
    malformed(fmt::format("%{} is not a block that can be branched to", label));
  }
  return found->second;
}

/// How many words each case of a switch takes, with its label.
std::uint32_t Lowering::case_words(Words words) {
  return scope_.type(unit_.definition(words[1])[1]).wide() ? 3 : 2;
}

std::vector<std::vector<std::uint32_t>> Lowering::find_successors() {
  std::vector<std::vector<std::uint32_t>> successors;
  for (const SourceBlock& block : blocks_) {
    const Words last = block.last;
    std::vector<std::uint32_t>& next = successors.emplace_back();
    if (last.op() == Op::OpBranch) next = {block_index(last[1])};
    if (last.op() == Op::OpBranchConditional) next = {block_index(last[2]), block_index(last[3])};
    if (last.op() != Op::OpSwitch) continue;
    const std::uint32_t step = case_words(last);
    for (std::uint32_t i = 2; i < last.size(); i += step) next.push_back(block_index(last[i]));
  }
  return successors;
}

std::span<Operand> Lowering::new_variables(const Type& type) {
  const std::span<Operand> scalars = linker_.allocate(type.scalars);
  auto next = scalars.begin();
  for (const Leaf& leaf : scope_.leaves(type)) {
    *next++ = out_.variable(leaf.bits > 32);
    if (leaf.is_pointer) *next++ = out_.variable(false);
  }
  return scalars;
}

void Lowering::lower_parameters(Words function) {
  for (const Words words : parameters_of(function)) {
    const Type& type = result_type(words);
    const Scalars given = new_variables(type);
    std::ranges::copy(given, std::back_inserter(out_.function().parameters));
    if (type.kind != TypeKind::kPointer || !unit_.decorations(words[2]).by_value ||
        is_only_read(words[2])) {
      define(words, given);
      continue;
    }
    const Type& contents = scope_.pointee(type);
    const std::uint64_t asked =
        std::min<std::uint64_t>(unit_.decorations(words[2]).alignment, kMaxAlignment);
    const auto own =
        out_.private_variable({.size = contents.size,
                               .alignment = std::max(contents.alignment, std::bit_ceil(asked)),
                               .name = unit_.name(words[2])});
    copy({own[0], own[1]}, {given[0], given[1]}, out_.literal(contents.size, true));
    define(words, own);
  }
}

/// Whether a parameter passed by value can do without its copy. Any word that might name the
/// pointer counts as a use.
bool Lowering::is_only_read(Id pointer) {
  std::unordered_set<Id> derived = {pointer};
  for (const bool judging : {false, true}) {
    for (const SourceBlock& block : blocks_) {
      for (Words words = block.first; words.op() != Op::OpLabel && words.op() != Op::OpFunctionEnd;
           words = words.next()) {
        linker_.spend(1);
        if (derives_pointer(words.op())) {
          if (derived.contains(words[3]) && derived.insert(words[2]).second && judging)
            return false;
        } else if (judging && words.op() != Op::OpLoad) {
          const bool is_copy =
              words.op() == Op::OpCopyMemory || words.op() == Op::OpCopyMemorySized;
          for (const Id id :
               is_copy ? words.from(1).first(std::min(1U, words.size() - 1)) : words.from(1)) {
            if (derived.contains(id)) return false;
          }
        }
      }
    }
  }
  return true;
}

void Lowering::lower_block(SourceBlock& block) {
  block.begun = true;
  current_ = &block;
  for (Words words = block.first; !is_terminator(words.op()); words = words.next()) lower(words);
  lower_exit(block.last);
  lines_.end_block();
}

void Lowering::lower_exit(Words words) {
  switch (words.op()) {
    case Op::OpBranch:
      add_edge(words[1]);
      return out_.end(Exit::kJump);
    case Op::OpBranchConditional:
      add_edge(words[2]);
      add_edge(words[3]);
      return out_.end(Exit::kBranch, scalar(words, 1, TypeKind::kBool));
    case Op::OpSwitch:
      return lower_switch(words);
    case Op::OpReturnValue: {
      const Scalars given = value(words[1]).scalars;
      const std::vector<Operand>& results = out_.function().results;
      if (given.size() != results.size()) words.reject("has a value of the wrong type");
      for (std::size_t i = 0; i < given.size(); ++i) {
        if (given[i].wide() != results[i].wide()) words.reject("has a value of the wrong type");
        out_.effect({.lanes = lane_function(LaneOp::kCopy, given[i].wide()).run,
                     .out = results[i],
                     .in = {given[i]},
                     .op = LaneOp::kCopy});
      }
      [[fallthrough]];
    }
    case Op::OpReturn:
      return out_.end(Exit::kReturn, out_.function().return_block);
    default:
      return out_.end(Exit::kTrap);
  }
}

void Lowering::lower_switch(Words words) {
  const Value selector = operand(words, 1, TypeKind::kInt);
  const std::uint32_t step = case_words(words);
  std::vector<std::pair<std::uint64_t, Id>> cases;
  for (std::uint32_t i = 3; i < words.size(); i += step) {
    cases.emplace_back(words.number(i, step == 3) & low_bits(selector.type->bits),
                       words[i + step - 1]);
  }
  std::ranges::sort(cases);
  add_edge(words[2]);
  for (const auto& [number, label] : cases) add_edge(label, number);
  out_.end(Exit::kSwitch, selector.scalars[0]);
}

void Lowering::add_edge(Id label, std::uint64_t case_value) {
  SourceBlock& target = blocks_[block_index(label)];
  std::vector<Move> moves;
  for (const Words phi : target.phis) {
    std::uint32_t at = 3;
    while (at + 1 < phi.size() && phi[at + 1] != current_->id) at += 2;
    linker_.spend(at / 16);
    if (at + 1 >= phi.size()) phi.reject("lacks a value for one of its block's predecessors");
    const Scalars to = value(phi[2]).scalars;
    const Value given = value(phi[at]);
    const Scalars from = given.scalars;
    if (to.size() != from.size()) phi.reject("has a value of the wrong type");
    for (std::size_t i = 0; i < to.size(); ++i) moves.push_back({to[i], from[i]});
    // This is what optimisation leaves of a variable that is used before it is set.
    const bool is_number =
        given.type->kind == TypeKind::kInt || given.type->kind == TypeKind::kFloat;
    if (is_number && unit_.definition(phi[at]).op() == Op::OpUndef) {
      moves.back().from =
          linker_.constant(Constant::Kind::kUndefined, given.type->bits, given.type->wide());
    }
  }
  // Work-items that `continue` wait at the loop's end, so that all start each round together.
  if (target.begun && &target != closing_loop_ && !target.latch) target.latch = out_.new_label();
  out_.add_edge(target.begun ? target.latch.value_or(target.label) : target.label, moves,
                case_value);
}

void Lowering::add_edge(Builder::Label target, Scalars variables, Scalars values) {
  std::vector<Move> moves;
  moves.reserve(variables.size());
  for (std::size_t i = 0; i < variables.size(); ++i) moves.push_back({variables[i], values[i]});
  out_.add_edge(target, moves);
}

std::vector<Operand> Lowering::where(Operand condition, Scalars otherwise,
                                     const std::function<std::vector<Operand>()>& body) {
  std::vector<Operand> results(otherwise.begin(), otherwise.end());
  if (const auto known = linker_.literal_value(condition)) return *known != 0 ? body() : results;
  for (Operand& result : results) result = out_.variable(result.wide());
  const Builder::Label taken = out_.new_label();
  const Builder::Label after = out_.new_label();
  out_.add_edge(taken);
  add_edge(after, results, otherwise);
  out_.end(Exit::kBranch, condition);
  out_.begin(taken);
  add_edge(after, results, body());
  out_.end(Exit::kJump);
  out_.begin(after);
  return results;
}

void Lowering::where(Operand condition, const std::function<void()>& body) {
  where(condition, {}, [&] {
    body();
    return std::vector<Operand>();
  });
}

void Lowering::wait_until(const std::function<Operand()>& poll) {
  const Builder::Label waiting = out_.new_label();
  const Builder::Label after = out_.new_label();
  out_.add_edge(waiting);
  out_.end(Exit::kJump);
  out_.begin(waiting);
  const Operand is_over = poll();
  out_.add_edge(after);
  out_.add_edge(waiting);
  out_.end(Exit::kBranch, is_over);
  out_.begin(after);
}

}  // namespace mockdriver::kernel
