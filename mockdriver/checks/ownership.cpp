#include "mockdriver/checks/ownership.h"

#include <algorithm>
#include <numeric>
#include <unordered_set>
#include <utility>

namespace mockdriver::checks {
namespace {

using Address = std::uintptr_t;
using Index = std::size_t;

/// Keeps the work linear where many sources share one large structure.
constexpr std::size_t kMostSourcesOfBlock = 16;

/// The lost blocks, by their index in the heap.
struct LostGraph {
  std::vector<std::vector<Index>> points_to;
  std::vector<std::vector<Index>> holds;  ///< Objects, once for each pointer.

  /// Strongly connected components, by Kosaraju's two passes, less those that others point to.
  [[nodiscard]] std::vector<std::vector<Index>> sources() const {
    std::vector<std::vector<Index>> pointed_from(points_to.size());
    for (Index from = 0; from < points_to.size(); ++from) {
      for (const Index to : points_to[from]) pointed_from[to].push_back(from);
    }
    std::vector<std::vector<Index>> found;
    constexpr Index kNone = SIZE_MAX;
    std::vector<Index> component_of(points_to.size(), kNone);
    std::vector<bool> in_cycle(points_to.size());
    const std::vector<Index> order = in_finishing_order();
    for (auto first = order.rbegin(); first != order.rend(); ++first) {
      if (component_of[*first] != kNone) continue;
      std::vector<Index> component = {component_of[*first] = *first};
      std::vector<Index> outside;
      for (Index i = 0; i < component.size(); ++i) {
        for (const Index from : pointed_from[component[i]]) {
          if (component_of[from] == kNone) component.push_back(from), component_of[from] = *first;
          if (component_of[from] != *first) outside.push_back(from);
        }
      }
      for (const Index block : component) in_cycle[block] = component.size() > 1;
      // A loop that leaks cycles of wrappers leaves stale pointers from each to earlier ones.
      const auto is_like_cycle = [&](Index from) {
        return in_cycle[*first] && in_cycle[from] && !holds[from].empty();
      };
      if (std::ranges::all_of(outside, is_like_cycle)) found.push_back(std::move(component));
    }
    return found;
  }

 private:
  [[nodiscard]] std::vector<Index> in_finishing_order() const {
    std::vector<Index> order;
    std::vector<bool> seen(points_to.size());
    std::vector<std::pair<Index, std::size_t>> path;  // A block, and its next pointer.
    for (Index start = 0; start < points_to.size(); ++start) {
      if (seen[start] || (points_to[start].empty() && holds[start].empty())) continue;
      seen[start] = true;
      for (path.emplace_back(start, 0); !path.empty();) {
        const auto [block, next] = path.back();
        ++path.back().second;
        if (next == points_to[block].size()) {
          order.push_back(block);
          path.pop_back();
        } else if (const Index to = points_to[block][next]; !seen[to]) {
          seen[to] = true;
          path.emplace_back(to, 0);
        }
      }
    }
    return order;
  }
};

class CensusTaker {
 public:
  CensusTaker(const Census& census, HostMemory& memory)
      : census_(census),
        memory_(memory),
        heap_(memory.heap_blocks()),
        by_address_(census.objects.size()),
        result_(census.objects.size()) {
    std::iota(by_address_.begin(), by_address_.end(), 0);
    std::ranges::sort(by_address_, {}, [&](Index i) {
      return std::pair(census.objects[i].addresses.begin, census.objects[i].addresses.end);
    });
    for (const Index i : by_address_) addresses_.push_back(census.objects[i].addresses);
    for (const Address address : census.driver_addresses) {
      const std::optional<os::Span> block = memory.block_at(address);
      if (block && visited_.insert(block->begin).second) driver_blocks_.push_back(*block);
    }
  }

  std::vector<Ownership> take() && {
    mark_reachable();
    if (!census_.blocks_are_known) {
      for (Ownership& object : result_) object.unproven = !std::exchange(object.reachable, true);
    } else if (reached_ != result_.size()) {
      find_owners(lost_graph());
    }
    return std::move(result_);
  }

 private:
  [[nodiscard]] std::optional<Index> object_at(Address address) const {
    const os::Span* const found = os::span_at(addresses_, address);
    if (!found) return std::nullopt;
    return by_address_[static_cast<Index>(found - addresses_.data())];
  }

  /// Among lost blocks only a pointer to the start counts, since stale ones abound there.
  [[nodiscard]] std::optional<Index> unvisited_block_from(Address address) const {
    const os::Span* const block = os::span_at(heap_, address);
    if (!block || block->begin != address || visited_.contains(address)) return std::nullopt;
    return static_cast<Index>(block - heap_.data());
  }

  void mark_reachable() {
    std::vector<os::Span> work = census_.program_roots;
    const auto visit = [&](Address word) {
      if (std::optional<Index> object = object_at(word)) {
        for (; object && !result_[*object].reachable; object = census_.objects[*object].parent) {
          result_[*object].reachable = true;
          ++reached_;
          const LiveObject& live = census_.objects[*object];
          if (live.is_memory) work.push_back(live.addresses);
        }
      } else if (const std::optional<os::Span> block = memory_.block_at(word)) {
        if (visited_.insert(block->begin).second) work.push_back(*block);
      }
    };
    for (Index next = 0; next < work.size() && reached_ != result_.size(); ++next) {
      memory_.for_each_word(work[next], visit);
    }
  }

  [[nodiscard]] bool holds_handle(os::Span block) const {
    bool found = false;
    memory_.for_each_word(block, [&](Address word) {
      const std::optional<Index> object = object_at(word);
      found = found || (object && !census_.objects[*object].is_memory);
    });
    return found;
  }

  void mark_the_drivers() {
    std::vector<os::Span> work = census_.driver_roots;
    work.insert(work.end(), driver_blocks_.begin(), driver_blocks_.end());
    const auto visit = [&](Address word) {
      const std::optional<Index> block = unvisited_block_from(word);
      if (!block || (!census_.driver_holds_handles && holds_handle(heap_[*block]))) return;
      visited_.insert(word);
      work.push_back(heap_[*block]);
    };
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows on the way.
    for (Index next = 0; next < work.size(); ++next) memory_.for_each_word(work[next], visit);
  }

  LostGraph lost_graph() {
    mark_the_drivers();
    LostGraph graph{std::vector<std::vector<Index>>(heap_.size()),
                    std::vector<std::vector<Index>>(heap_.size())};
    for (Index block = 0; block < heap_.size(); ++block) {
      if (visited_.contains(heap_[block].begin)) continue;
      memory_.for_each_word(heap_[block], [&](Address word) {
        if (const std::optional<Index> object = object_at(word)) {
          if (!result_[*object].reachable) graph.holds[block].push_back(*object);
        } else if (const std::optional<Index> to = unvisited_block_from(word); to && to != block) {
          graph.points_to[block].push_back(*to);
        }
      });
    }
    return graph;
  }

  void find_owners(const LostGraph& graph) {
    std::vector<std::uint32_t> pointers(result_.size());
    for (const std::vector<Index>& objects : graph.holds) {
      for (const Index object : objects) ++pointers[object];
    }
    std::vector<std::uint32_t> pointers_in_cycles(result_.size());
    std::vector<std::uint8_t> sources_of(heap_.size());
    for (const std::vector<Index>& source : graph.sources()) {
      for (const Index block : source) {
        for (const Index object : graph.holds[block])
          pointers_in_cycles[object] += source.size() > 1;
      }
      const std::vector<Index> objects = hanging_from(source, graph, sources_of);
      for (const Index object : objects) {
        std::vector<Index>& owners = result_[object].owners;
        if (owners.empty() || owners.back() != objects.front()) owners.push_back(objects.front());
      }
    }
    for (Index i = 0; i < result_.size(); ++i) {
      result_[i].accounted_for = pointers[i] >= census_.objects[i].references;
      result_[i].in_cycle =
          result_[i].accounted_for && pointers[i] != 0 && pointers_in_cycles[i] == pointers[i];
    }
  }

  /// The nearest first.
  static std::vector<Index> hanging_from(std::vector<Index> level, const LostGraph& graph,
                                         std::vector<std::uint8_t>& sources_of) {
    std::vector<Index> objects;
    std::unordered_set<Index> seen(level.begin(), level.end());
    while (!level.empty()) {
      const auto before = static_cast<std::ptrdiff_t>(objects.size());
      for (const Index block : std::exchange(level, {})) {
        objects.insert(objects.end(), graph.holds[block].begin(), graph.holds[block].end());
        if (sources_of[block] == kMostSourcesOfBlock) continue;
        ++sources_of[block];
        for (const Index to : graph.points_to[block]) {
          if (seen.insert(to).second) level.push_back(to);
        }
      }
      std::sort(objects.begin() + before, objects.end());
    }
    return objects;
  }

  const Census& census_;
  HostMemory& memory_;
  std::span<const os::Span> heap_;
  std::vector<Index> by_address_;
  std::vector<os::Span> addresses_;
  std::vector<os::Span> driver_blocks_;
  std::unordered_set<Address> visited_;  ///< The starts of the blocks that are not lost.
  std::vector<Ownership> result_;
  std::size_t reached_ = 0;
};

}  // namespace

std::vector<Ownership> ownership_of(const Census& census, HostMemory& memory) {
  return CensusTaker(census, memory).take();
}

}  // namespace mockdriver::checks
