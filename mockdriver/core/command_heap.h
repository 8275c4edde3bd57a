#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "mockdriver/core/node.h"

namespace mockdriver::core {

/// Commands by a key and then by age. Unlike std::priority_queue it can remove any of them.
class CommandHeap {
 public:
  [[nodiscard]] bool empty() const { return commands_.empty(); }
  [[nodiscard]] Command* top() const { return empty() ? nullptr : commands_.front(); }
  [[nodiscard]] const std::vector<Command*>& all() const { return commands_; }

  void push(Command& command, std::uint64_t key) {
    command.node()->heap = this;
    command.node()->heap_key = key;
    commands_.push_back(&command);
    settle(command, commands_.size() - 1);
  }

  void remove(Command& command) {
    command.node()->heap = nullptr;
    Command& last = *commands_.back();
    commands_.pop_back();
    if (&last != &command) settle(last, command.node()->heap_index);
  }

 private:
  static bool precedes(const Command& a, const Command& b) {
    return std::pair(a.node()->heap_key, a.id()) < std::pair(b.node()->heap_key, b.id());
  }

  void put(Command& command, std::size_t index) {
    commands_[index] = &command;
    command.node()->heap_index = index;
  }

  /// Puts `command` where it belongs, starting from the vacant `index`.
  void settle(Command& command, std::size_t index) {
    for (; index > 0 && precedes(command, *commands_[(index - 1) / 2]); index = (index - 1) / 2) {
      put(*commands_[(index - 1) / 2], index);
    }
    for (std::size_t child = 0; (child = 2 * index + 1) < commands_.size(); index = child) {
      if (child + 1 < commands_.size() && precedes(*commands_[child + 1], *commands_[child])) {
        ++child;
      }
      if (!precedes(*commands_[child], command)) break;
      put(*commands_[child], index);
    }
    put(command, index);
  }

  std::vector<Command*> commands_;
};

}  // namespace mockdriver::core
