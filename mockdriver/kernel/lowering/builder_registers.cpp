#include <algorithm>

#include "mockdriver/kernel/lowering/builder.h"
#include "mockdriver/kernel/lowering/live_ranges.h"
#include "mockdriver/kernel/sizes.h"

namespace mockdriver::kernel {

/// Visits what a block reads as it is left.
template <class Visit>
void Builder::visit_exit(Block& block, Visit visit) {
  Body& body = function_.body;
  visit(block.selector);
  for (const Edge& edge : std::span(body.edges).subspan(block.first_edge, block.edge_count)) {
    for (Move& move : std::span(body.moves).subspan(edge.first_move, edge.move_count)) {
      visit(move.from);
    }
  }
}

Function Builder::finish() && {
  Body& body = function_.body;
  for (const Block& block : body.blocks) {
    if (block.exit == Exit::kCall) continue;
    for (Edge& edge : std::span(body.edges).subspan(block.first_edge, block.edge_count)) {
      edge.target = label_blocks_[edge.target];
    }
  }
  settle_speculation();
  count_uses();
  remove_unused();
  find_live_ranges(function_, registers_.size());
  allocate_registers();

  Needs& needs = function_.needs;
  for (auto* list : {&needs.locals, &function_.callees}) {
    std::ranges::sort(*list);
    list->erase(std::unique(list->begin(), list->end()), list->end());
  }
  if (needs.saved[0] + needs.saved[1] + needs.temporaries[0] + needs.temporaries[1] >
      kMaxRegisters) {
    past_limit("the number of values that a kernel holds", kMaxRegisters);
  }
  return std::move(function_);
}

/// A load that the compiler has taken out of a condition feeds only a choice, or a later block.
void Builder::settle_speculation() {
  Body& body = function_.body;
  if (std::ranges::none_of(body.instructions, &Instruction::speculative)) return;
  for (std::uint32_t index = 0; index < body.blocks.size(); ++index) {
    const auto use = [&](Operand operand) {
      if (operand.bank() == Bank::kVirtual && registers_[operand.index()].block == index) {
        registers_[operand.index()].surely_used = true;
      }
    };
    const Block& block = body.blocks[index];
    use(block.selector);
    for (std::uint32_t i = block.first + block.count; i-- > block.first;) {
      Instruction& each = body.instructions[i];
      if (each.removable && !registers_[each.out.index()].surely_used) continue;
      each.speculative = false;
      const auto is = [&](LaneOp op) { return each.op == op; };
      const bool joins_conditions =
          (is(LaneOp::kAnd) || is(LaneOp::kOr)) && each.in[1].bank() == Bank::kVirtual;
      if (is(LaneOp::kSelect)) {
        use(each.in[2]);
      } else if (!joins_conditions) {
        std::ranges::for_each(each.in, use);
      }
    }
  }
}

void Builder::count_uses() {
  Body& body = function_.body;
  for (std::uint32_t index = 0; index < body.blocks.size(); ++index) {
    const auto use = [&](Operand operand) {
      if (operand.bank() != Bank::kVirtual) return;
      Register& used = registers_[operand.index()];
      ++used.uses;
      used.saved |= used.block != index;
    };
    Block& block = body.blocks[index];
    for (const Instruction& each : std::span(body.instructions).subspan(block.first, block.count)) {
      for (const Operand operand : each.in) use(operand);
    }
    visit_exit(block, use);
  }
}

void Builder::remove_unused() {
  Body& body = function_.body;
  const auto is_unused = [&](const Instruction& instruction) {
    return instruction.removable && registers_[instruction.out.index()].uses == 0;
  };
  for (auto each = body.instructions.rbegin(); each != body.instructions.rend(); ++each) {
    if (!is_unused(*each)) continue;
    for (const Operand operand : each->in) {
      if (operand.bank() == Bank::kVirtual) --registers_[operand.index()].uses;
    }
  }
  std::uint32_t kept = 0;
  for (Block& block : body.blocks) {
    const std::uint32_t first = kept;
    for (const Instruction& each : std::span(body.instructions).subspan(block.first, block.count)) {
      if (!is_unused(each)) body.instructions[kept++] = each;
    }
    block.first = first;
    block.count = kept - first;
  }
  body.instructions.resize(kept);
}

void Builder::allocate_registers() {
  Body& body = function_.body;
  Needs& needs = function_.needs;
  // Temporaries are reused as soon as they are dead, which keeps a block's values in the cache.
  std::array<std::vector<std::uint32_t>, 2> spare;
  RegisterCounts temporaries = {0, 0};

  const auto place = [&](Operand& operand) {
    if (operand.bank() != Bank::kVirtual) return;
    Register& each = registers_[operand.index()];
    const bool wide = operand.wide();
    if (each.place == Operand()) {
      if (each.saved) {
        each.place = {Bank::kSaved, needs.saved[wide]++, wide};
      } else if (spare[wide].empty()) {
        each.place = {Bank::kTemporary, temporaries[wide]++, wide};
      } else {
        each.place = {Bank::kTemporary, spare[wide].back(), wide};
        spare[wide].pop_back();
      }
    }
    operand = each.place;
  };
  const auto release_if_dead = [&](const Register& each) {
    if (!each.saved && each.uses == 0) spare[each.place.wide()].push_back(each.place.index());
  };
  const auto read = [&](Operand& operand) {
    if (operand.bank() == Bank::kConstant) note_constant(operand);
    if (operand.bank() != Bank::kVirtual) return;
    Register& each = registers_[operand.index()];
    place(operand);
    --each.uses;
    release_if_dead(each);
  };

  for (Block& block : body.blocks) {
    for (Instruction& each : std::span(body.instructions).subspan(block.first, block.count)) {
      // The result is placed first: the loops rely on its not being one of the inputs.
      const Operand out = each.out;
      place(each.out);
      for (Operand& operand : each.in) read(operand);
      if (out.bank() == Bank::kVirtual) release_if_dead(registers_[out.index()]);
    }
    visit_exit(block, read);
  }
  for (Move& move : body.moves) place(move.to);
  for (Operand& operand : function_.parameters) place(operand);
  for (Operand& operand : function_.results) place(operand);
  place(function_.return_block);
  for (std::size_t wide = 0; wide < 2; ++wide) {
    needs.temporaries[wide] = std::max(needs.temporaries[wide], temporaries[wide]);
  }
}

void Builder::note_constant(Operand operand) {
  const Library& library = linker_.library();
  const Constant& constant = library.constants[operand.index()];
  const bool names_storage =
      constant.kind == Constant::Kind::kRegion || constant.kind == Constant::Kind::kLocalAddress;
  if (names_storage && library.storage[constant.value].space == Space::kLocal) {
    function_.needs.locals.push_back(static_cast<std::uint32_t>(constant.value));
  }
}

}  // namespace mockdriver::kernel
