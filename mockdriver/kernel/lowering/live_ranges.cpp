// For each register, walks backwards from its uses until it meets the block or the edges that
// write it. It is live at the start of every block on the way.

#include "mockdriver/kernel/lowering/live_ranges.h"

#include <algorithm>
#include <span>
#include <utility>

namespace mockdriver::kernel {
namespace {

constexpr std::uint32_t kNobody = UINT32_MAX;
/// Registers that come after so many steps count as always live, which is only slower.
constexpr std::int64_t kMostSteps = 1 << 22;

class LiveRanges {
 public:
  LiveRanges(Function& function, std::size_t registers)
      : body_(function.body),
        homes_(registers, kNobody),
        ends_(registers, LiveUntil::kNever),
        entries_(body_.blocks.size()),
        block_marks_(body_.blocks.size(), kNobody),
        edge_marks_(body_.edges.size(), kNobody) {
    for (std::uint32_t index = 0; index < body_.blocks.size(); ++index) read_block(index);
    std::ranges::sort(facts_);
    for (const Fact& fact : facts_) {
      if (fact.is_use) {
        walk(fact.reg, fact.place);
      } else {
        edge_marks_[fact.place] = fact.reg;
      }
    }
    // Callers read and write these.
    for (const Operand each : function.parameters) ends_[each.index()] = LiveUntil::kAlways;
    for (const Operand each : function.results) ends_[each.index()] = LiveUntil::kAlways;
  }

  [[nodiscard]] LiveUntil end_of(Operand operand) const {
    return operand.bank() == Bank::kVirtual ? ends_[operand.index()] : LiveUntil::kAlways;
  }

 private:
  /// A register is written by an edge, or used in a block that does not compute it.
  struct Fact {
    std::uint32_t reg;
    bool is_use;
    std::uint32_t place;
    auto operator<=>(const Fact&) const = default;
  };
  struct Entry {
    std::uint32_t block;
    std::uint32_t edge;
  };

  void read_block(std::uint32_t index) {
    const Block& block = body_.blocks[index];
    const auto use = [&](Operand operand) {
      if (operand.bank() == Bank::kVirtual && homes_[operand.index()] != index)
        facts_.push_back({operand.index(), true, index});
    };
    for (const Instruction& each :
         std::span(body_.instructions).subspan(block.first, block.count)) {
      std::ranges::for_each(each.in, use);
      if (each.out.bank() == Bank::kVirtual) homes_[each.out.index()] = index;
    }
    use(block.selector);
    for (std::uint32_t i = block.first_edge; i < block.first_edge + block.edge_count; ++i) {
      const Edge& edge = body_.edges[i];
      entries_[block.exit == Exit::kCall ? index + 1 : edge.target].push_back({index, i});
      for (const Move& move : std::span(body_.moves).subspan(edge.first_move, edge.move_count)) {
        use(move.from);
        if (move.to.bank() == Bank::kVirtual) facts_.push_back({move.to.index(), false, i});
      }
    }
  }

  void walk(std::uint32_t reg, std::uint32_t use) {
    if (steps_ > kMostSteps) ends_[reg] = LiveUntil::kAlways;
    if (ends_[reg] == LiveUntil::kAlways) return;
    for (pending_ = {use}; !pending_.empty(); ++steps_) {
      const std::uint32_t block = pending_.back();
      pending_.pop_back();
      if (std::exchange(block_marks_[block], reg) == reg) continue;
      ends_[reg] = std::max(ends_[reg], LiveUntil{block});
      for (const Entry& entry : entries_[block]) {
        if (edge_marks_[entry.edge] != reg && homes_[reg] != entry.block)
          pending_.push_back(entry.block);
      }
    }
  }

  const Body& body_;
  std::vector<std::uint32_t> homes_;
  std::vector<LiveUntil> ends_;
  std::vector<Fact> facts_;
  std::vector<std::vector<Entry>> entries_;  ///< The ways into each block.
  std::vector<std::uint32_t> block_marks_;
  std::vector<std::uint32_t> edge_marks_;
  std::vector<std::uint32_t> pending_;
  std::int64_t steps_ = 0;
};

}  // namespace

void find_live_ranges(Function& function, std::size_t registers) {
  const LiveRanges ranges(function, registers);
  for (Instruction& each : function.body.instructions) each.live_until = ranges.end_of(each.out);
  for (Move& move : function.body.moves) move.live_until = ranges.end_of(move.to);
}

}  // namespace mockdriver::kernel
