#include "mockdriver/kernel/lowering/code.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <unordered_map>

#include "mockdriver/kernel/sizes.h"

namespace mockdriver::kernel {
namespace {

constexpr std::size_t kMostStraightInstructions = 256;

/// Joins a kernel's functions into one body and gives each operand its slot.
class Assembler {
 public:
  Assembler(const Library& library, std::uint32_t kernel)
      : library_(library),
        kernel_(kernel),
        needs_(library.functions[kernel].needs),
        local_offsets_(lay_out_locals(library, needs_)) {}

  Executable assemble() && {
    static std::atomic<std::uint64_t> serials = 0;
    out_.serial = ++serials;
    out_.regions.emplace_back();
    out_.slot_count = 2;
    temporaries_ = reserve(needs_.temporaries);
    out_.first_saved_slot = out_.slot_count;
    saved_ = reserve(needs_.saved);
    find_functions();
    for (auto& [index, first_block] : first_blocks_) {
      first_block = first_block_ = static_cast<std::uint32_t>(out_.body.blocks.size());
      append(library_.functions[index], index == kernel_);
    }
    out_.entry = first_block_;
    out_.is_straight = !has_loop_ && out_.body.instructions.size() <= kMostStraightInstructions;
    for (const Operand parameter : library_.functions[kernel_].parameters) {
      out_.parameters.push_back(place(parameter));
    }
    return std::move(out_);
  }

 private:
  RegisterCounts reserve(RegisterCounts counts) {
    const RegisterCounts first = {out_.slot_count, out_.slot_count + counts[0]};
    out_.slot_count += counts[0] + 2 * counts[1];
    return first;
  }

  void find_functions() {
    std::vector<std::uint32_t> pending = {kernel_};
    while (!pending.empty()) {
      const std::uint32_t index = pending.back();
      pending.pop_back();
      if (!first_blocks_.emplace(index, 0).second) continue;
      const auto& callees = library_.functions[index].callees;
      pending.insert(pending.end(), callees.begin(), callees.end());
    }
  }

  void append(const Function& function, bool is_kernel) {
    const Body& from = function.body;
    Body& to = out_.body;
    for (Block block : from.blocks) {
      for (std::uint32_t i = 0; i < block.edge_count; ++i) {
        Edge edge = from.edges[block.first_edge + i];
        edge.target =
            block.exit == Exit::kCall ? first_blocks_[edge.target] : first_block_ + edge.target;
        has_loop_ |= block.exit != Exit::kCall && edge.target <= to.blocks.size();
        edge.first_move += static_cast<std::uint32_t>(to.moves.size());
        to.edges.push_back(edge);
      }
      block.first += static_cast<std::uint32_t>(to.instructions.size());
      block.first_edge = static_cast<std::uint32_t>(to.edges.size()) - block.edge_count;
      block.selector = place(block.selector);
      if (!is_kernel) block.return_block = place(function.return_block);
      if (is_kernel && block.exit == Exit::kReturn) block.exit = Exit::kEnd;
      to.blocks.push_back(block);
    }
    for (Instruction instruction : from.instructions) {
      instruction.live_until = instruction.out.bank() == Bank::kSaved
                                   ? moved(instruction.live_until)
                                   : LiveUntil::kNever;
      instruction.out = place(instruction.out);
      for (Operand& operand : instruction.in) operand = place(operand);
      to.instructions.push_back(instruction);
    }
    for (const Move& move : from.moves) {
      to.moves.push_back({place(move.to), place(move.from), moved(move.live_until)});
    }
  }

  [[nodiscard]] LiveUntil moved(LiveUntil block) const {
    return block == LiveUntil::kAlways
               ? block
               : LiveUntil{first_block_ + static_cast<std::uint32_t>(block)};
  }

  Operand place(Operand operand) {
    const auto among = [&](RegisterCounts first) {
      const std::uint32_t index = operand.index();
      return Operand(Bank::kSlot, operand.wide() ? first[1] + 2 * index : first[0] + index,
                     operand.wide());
    };
    switch (operand.bank()) {
      case Bank::kTemporary:
        return among(temporaries_);
      case Bank::kSaved:
        return among(saved_);
      case Bank::kBuiltIn:
        return preset(out_.built_ins, operand.index(), true);
      case Bank::kConstant:
        return place_constant(library_.constants[operand.index()], operand.wide());
      default:
        return operand;
    }
  }

  Operand place_constant(const Constant& constant, bool wide) {
    switch (constant.kind) {
      case Constant::Kind::kRegion:
        return preset(out_.literals, region_of(constant.value), wide);
      case Constant::Kind::kLocalAddress:
        return preset(out_.local_addresses, local_offset(constant.value), wide);
      case Constant::Kind::kUndefined:
        return preset(out_.undefined, constant.value, wide);
      case Constant::Kind::kBlock:
        return preset(out_.literals, first_block_ + constant.value, wide);
      default:
        return preset(out_.literals, constant.value, wide);
    }
  }

  Operand preset(std::vector<Executable::Preset>& list, std::uint64_t value, bool wide) {
    const auto [found, is_new] =
        presets_.try_emplace({&list, value, wide}, Bank::kSlot, out_.slot_count, wide);
    if (is_new) {
      out_.slot_count += wide ? 2 : 1;
      list.push_back({found->second, value});
    }
    return found->second;
  }

  std::uint64_t region_of(std::uint64_t storage) {
    const auto [found, is_new] = regions_.try_emplace(storage, out_.regions.size());
    if (is_new) {
      Storage& region = out_.regions.emplace_back(library_.storage[storage]);
      if (region.space == Space::kLocal) region.start = local_offset(storage);
    }
    return found->second;
  }

  [[nodiscard]] std::uint64_t local_offset(std::uint64_t storage) const {
    const auto found = std::ranges::lower_bound(needs_.locals, storage);
    return local_offsets_[static_cast<std::size_t>(found - needs_.locals.begin())];
  }

  const Library& library_;
  std::uint32_t kernel_;
  const Needs& needs_;
  std::vector<std::uint64_t> local_offsets_;
  Executable out_;
  RegisterCounts temporaries_ = {};
  RegisterCounts saved_ = {};
  std::uint32_t first_block_ = 0;
  bool has_loop_ = false;
  std::map<std::uint32_t, std::uint32_t> first_blocks_;
  std::map<std::tuple<const void*, std::uint64_t, bool>, Operand> presets_;
  std::unordered_map<std::uint64_t, std::uint64_t> regions_;
};

}  // namespace

std::vector<std::uint64_t> lay_out_locals(const Library& library, const Needs& needs) {
  std::vector<std::uint64_t> offsets;
  std::uint64_t end = 0;
  for (const std::uint32_t index : needs.locals) {
    const Storage& local = library.storage[index];
    offsets.push_back(round_up(end, local.alignment));
    end = offsets.back() + local.size;
  }
  offsets.push_back(end);
  return offsets;
}

const Executable& Code::executable() const {
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): the flag says that it is there.
  if (is_assembled_.load(std::memory_order_acquire)) return *executable_;
  const std::lock_guard lock(assembling_);
  if (!executable_) executable_ = Assembler(*library, function).assemble();
  is_assembled_.store(true, std::memory_order_release);
  return *executable_;
}

}  // namespace mockdriver::kernel
