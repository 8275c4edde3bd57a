#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "mockdriver/ledger/finding.h"
#include "mockdriver/os/unwind.h"

namespace mockdriver::ledger {

/// Recognises a call stack that it has seen before, without unwinding it. Unwinding noted where
/// each return address lay; if the same words hold the same addresses now, the stack is the same.
/// Each match proves that the next word lies in a live frame, so no read can stray.
class StackCache {
 public:
  [[nodiscard]] StackId find(const void* frame);
  void add(const void* frame, std::span<const os::ReturnAddress> addresses, StackId id);

 private:
  /// Recursion and new threads make ever more entries; past this the cache starts again.
  static constexpr std::size_t kMaxNodes = std::size_t{1} << 18;

  /// A trie. A node's first child is the next in the array, so a match reads straight through.
  struct Node {
    os::ReturnAddress address;
    std::uint32_t sibling = 0;
    StackId id = StackId::kNone;  ///< Of the stack that ends here.

    [[nodiscard]] bool matches() const;
  };

  /// Among `node` and its siblings; or null.
  const Node* first_match(const Node* node) const;

  std::unordered_map<const void*, std::uint32_t> roots_;
  std::optional<const void*> last_frame_;
  std::uint32_t last_root_ = 0;
  std::uint32_t last_caller_ = 0;
  std::vector<Node> nodes_{1};
};

}  // namespace mockdriver::ledger
