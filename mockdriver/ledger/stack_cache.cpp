#include "mockdriver/ledger/stack_cache.h"

#include <algorithm>

namespace mockdriver::ledger {

[[gnu::no_sanitize("address", "thread")]] StackId StackCache::find(const void* frame) const {
  const auto root = roots_.find(frame);
  if (root == roots_.end()) return StackId::kNone;
  const Node* const nodes = nodes_.data();
  for (std::uint32_t at = root->second; at != 0;) {
    const Node& node = nodes[at];
    if (*node.address.slot != node.address.value) {
      at = node.sibling;
    } else if (node.child == 0) {
      return node.id;
    } else {
      at = node.child;
    }
  }
  return StackId::kNone;
}

void StackCache::add(const void* frame, std::span<const os::ReturnAddress> addresses, StackId id) {
  const auto has_slot = [](const os::ReturnAddress& address) { return address.slot != nullptr; };
  if (addresses.empty() || !std::all_of(addresses.begin(), addresses.end(), has_slot)) return;
  if (nodes_.size() > kMaxNodes) *this = {};

  std::uint32_t& root = roots_[frame];
  std::uint32_t parent = 0;
  const auto first_child = [&]() -> std::uint32_t& { return parent ? nodes_[parent].child : root; };
  for (const os::ReturnAddress& address : addresses) {
    std::uint32_t at = first_child();
    while (at != 0 &&
           (nodes_[at].address.slot != address.slot || nodes_[at].address.value != address.value)) {
      at = nodes_[at].sibling;
    }
    if (at == 0) {
      at = static_cast<std::uint32_t>(nodes_.size());
      nodes_.push_back({.address = address, .sibling = first_child()});
      first_child() = at;
    }
    parent = at;
  }
  nodes_[parent].id = id;
}

}  // namespace mockdriver::ledger
