#include "mockdriver/core/command.h"

#include <fmt/core.h>

#include <algorithm>

#include "mockdriver/core/node.h"
#include "mockdriver/ledger/wording.h"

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
QueueName Command::queue() const { return node_ ? node_->queue : QueueName(); }
std::uint64_t Command::nth() const { return node_ ? node_->nth : 0; }

const Work* Command::work() const { return node_ ? node_->work.get() : nullptr; }
std::uint64_t Command::not_before() const { return node_ ? node_->not_before : 0; }

bool Command::waits_for(const Signal& signal) const {
  return node_ && std::ranges::count(node_->waits, &signal, &Ref<Signal>::get) != 0;
}

bool Command::resets_signal() const { return node_ && !node_->resets.empty(); }

void Command::skip() {
  if (node_) node_->plan.skip = true;
}

std::string Command::queue_name() const {
  if (!node_ || !node_->queue.label) return {};
  return fmt::format("{}#{}", node_->queue.label, node_->queue.serial);
}

ledger::Fields command_fields(CommandKind kind, std::uint64_t nth, std::string_view kernel,
                              const std::string& queue) {
  namespace field = ledger::field;
  if (kind == CommandKind::kHost) {
    return {field::kCommand(queue.empty() ? "a user event" : "the user " + queue)};
  }
  ledger::Fields fields = {field::kCommand(fmt::format("{}#{}", name_of(kind), nth)),
                           field::kCommandKind(std::string(name_of(kind)))};
  if (!kernel.empty()) fields.set(field::kKernel(std::string(kernel)));
  if (!queue.empty()) fields.set(field::kQueue(queue));
  return fields;
}

ledger::Party Command::party() const {
  return {kind_ == CommandKind::kHost ? ledger::Part::kCreated : ledger::Part::kSubmitted, stack(),
          command_fields(kind_, nth(), kernel_name(), queue_name())};
}

std::string Command::describe() const { return node_ ? ledger::command_in(party().fields) : ""; }

}  // namespace mockdriver::core
