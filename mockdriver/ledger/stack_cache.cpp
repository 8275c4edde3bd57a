#include "mockdriver/ledger/stack_cache.h"

#include <algorithm>

namespace mockdriver::ledger {

[[gnu::no_sanitize_address, gnu::no_sanitize_thread]] inline bool StackCache::Node::matches()
    const {
  return *address.slot == address.value;
}

[[gnu::no_sanitize_address, gnu::no_sanitize_thread]] inline const StackCache::Node*
StackCache::first_match(const Node* node) const {
  while (!node->matches()) [[unlikely]] {
    if (node->sibling == 0) return nullptr;
    node = &nodes_[node->sibling];
  }
  return node;
}

[[gnu::no_sanitize_address, gnu::no_sanitize_thread]] StackId StackCache::find(const void* frame) {
  // A loop calls from one place again and again.
  if (frame != last_frame_ || !nodes_[last_caller_].matches()) {
    std::uint32_t root = last_root_;
    if (frame != last_frame_) {
      const auto found = roots_.find(frame);
      if (found == roots_.end()) return StackId::kNone;
      root = found->second;
    }
    const Node* const caller = first_match(&nodes_[root]);
    if (!caller) return StackId::kNone;
    last_frame_ = frame;
    last_root_ = root;
    last_caller_ = static_cast<std::uint32_t>(caller - nodes_.data());
  }
  const Node* node = &nodes_[last_caller_];
  while (node->id == StackId::kNone) {
    if ((++node)->matches()) [[likely]] {
      continue;
    }
    node = first_match(node);
    if (!node) return StackId::kNone;
  }
  return node->id;
}

void StackCache::add(const void* frame, std::span<const os::ReturnAddress> addresses, StackId id) {
  const auto has_slot = [](const os::ReturnAddress& address) { return address.slot != nullptr; };
  if (addresses.empty() || !std::all_of(addresses.begin(), addresses.end(), has_slot)) return;
  if (nodes_.size() > kMaxNodes) *this = {};
  // Now, so that running out of memory leaves no link to nothing.
  if (nodes_.capacity() < nodes_.size() + addresses.size()) {
    nodes_.reserve(2 * nodes_.size() + addresses.size());
  }

  // The link to the part that is new.
  std::uint32_t* link = &roots_[frame];
  for (std::uint32_t at = *link; at != 0;) {
    Node& node = nodes_[at];
    if (node.address.slot != addresses.front().slot ||
        node.address.value != addresses.front().value) {
      link = &node.sibling;
      at = node.sibling;
      continue;
    }
    addresses = addresses.subspan(1);
    // One stack that begins another cannot be told from it.
    if (addresses.empty() || node.id != StackId::kNone) return;
    ++at;
  }
  *link = static_cast<std::uint32_t>(nodes_.size());
  for (const os::ReturnAddress& address : addresses) nodes_.push_back({.address = address});
  nodes_.back().id = id;
}

}  // namespace mockdriver::ledger
