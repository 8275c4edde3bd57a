#include "mockdriver/kernel/lowering/block_order.h"

#include <algorithm>

#include "mockdriver/kernel/sizes.h"
#include "mockdriver/kernel/spirv/spirv.h"

namespace mockdriver::kernel {
namespace {

/// Splits the graph into strongly connected components by Tarjan's method, then splits each of
/// those again without its head.
class BlockOrder {
 public:
  explicit BlockOrder(const std::vector<std::vector<std::uint32_t>>& successors)
      : successors_(successors), visit_(successors.size()), low_(successors.size()) {}

  std::vector<OrderedBlock> order() && {
    append(components_from({0}), 0);
    return std::move(order_);
  }

 private:
  using Blocks = std::vector<std::uint32_t>;
  static constexpr std::uint32_t kUnvisited = 0;
  static constexpr std::uint32_t kPlaced = UINT32_MAX;

  void append(const std::vector<Blocks>& components, std::uint32_t depth) {
    if (depth > kMaxNesting) past_limit("the nesting of loops", kMaxNesting);
    for (auto component = components.rbegin(); component != components.rend(); ++component) {
      const std::uint32_t head = component->front();
      order_.push_back({head, false});
      if (component->size() == 1 && std::ranges::count(successors_[head], head) == 0) continue;
      for (const std::uint32_t block : *component) visit_[block] = kUnvisited;
      visit_[head] = kPlaced;
      append(components_from(successors_[head]), depth + 1);
      order_.push_back({head, true});
    }
  }

  /// Among the unvisited blocks; each component comes before those that lead to it.
  std::vector<Blocks> components_from(const Blocks& roots) {
    struct Frame {
      std::uint32_t block;
      std::size_t left;
      std::size_t stack_size;
    };
    std::vector<Blocks> components;
    std::vector<Frame> frames;
    Blocks stack;
    std::uint32_t clock = 0;
    const auto enter = [&](std::uint32_t block) {
      visit_[block] = low_[block] = ++clock;
      frames.push_back({block, successors_[block].size(), stack.size()});
      stack.push_back(block);
    };
    for (auto root = roots.rbegin(); root != roots.rend(); ++root) {
      if (visit_[*root] == kUnvisited) enter(*root);
      while (!frames.empty()) {
        const Frame frame = frames.back();
        std::uint32_t& low = low_[frame.block];
        if (frame.left > 0) {
          const std::uint32_t next = successors_[frame.block][--frames.back().left];
          if (visit_[next] == kUnvisited) enter(next);
          low = std::min(low, visit_[next]);
          continue;
        }
        frames.pop_back();
        if (low < visit_[frame.block]) {
          low_[frames.back().block] = std::min(low_[frames.back().block], low);
          continue;
        }
        components.emplace_back(stack.begin() + static_cast<std::ptrdiff_t>(frame.stack_size),
                                stack.end());
        stack.resize(frame.stack_size);
        for (const std::uint32_t block : components.back()) visit_[block] = kPlaced;
      }
    }
    return components;
  }

  const std::vector<Blocks>& successors_;
  Blocks visit_;
  Blocks low_;
  std::vector<OrderedBlock> order_;
};

}  // namespace

std::vector<OrderedBlock> order_blocks(const std::vector<std::vector<std::uint32_t>>& successors) {
  return BlockOrder(successors).order();
}

}  // namespace mockdriver::kernel
