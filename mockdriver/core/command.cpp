#include "mockdriver/core/command.h"

#include <fmt/core.h>

#include "mockdriver/core/node.h"

namespace mockdriver::core {

Signal::Signal(const Object& owner, bool host_can_set)
    : host_can_set_(host_can_set), owner_(&owner) {}
Signal::~Signal() = default;

// Zeroing the whole node first would be a tenth of a short command's cost.
Command::Command() : node_(std::make_unique_for_overwrite<Node>()) {}
Command::~Command() = default;

std::string_view Command::kernel_name() const { return node_ ? node_->name : std::string_view(); }
ledger::StackId Command::stack() const { return node_ ? node_->stack : ledger::StackId::kNone; }
const Plan* Command::plan() const { return node_ ? &node_->plan : nullptr; }
ThreadNumber Command::observer() const { return node_ ? node_->observer : ThreadNumber::kNone; }
std::uint64_t Command::nth() const { return node_ ? node_->nth : 0; }

std::string Command::queue_name() const {
  if (!node_ || !node_->queue.label) return {};
  return fmt::format("{}#{}", node_->queue.label, node_->queue.serial);
}

std::string Command::describe() const {
  if (!node_) return {};
  const std::string queue = queue_name();
  if (kind_ == CommandKind::kHost) return queue.empty() ? "a user event" : "the user " + queue;
  std::string text = fmt::format("{}#{}", name_of(kind_), node_->nth);
  if (!node_->name.empty()) text += fmt::format(" '{}'", node_->name);
  return queue.empty() ? text : text + " on " + queue;
}

}  // namespace mockdriver::core
