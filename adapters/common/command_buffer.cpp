#include "adapters/common/command_buffer.h"

#include <algorithm>

#include "adapters/common/context.h"

namespace mockdriver::adapters {

CommandBuffer::CommandBuffer(std::shared_ptr<Context> context, Order order)
    : ContextChild(std::move(context)), order_(order) {}

SyncPoint CommandBuffer::record(Command command, std::vector<SyncPoint> after) {
  const std::lock_guard lock{mutex_};
  require(!executable_, "the command buffer is finalized", ErrorKind::kInvalidState);
  const auto count = static_cast<std::uint32_t>(graph_->size());
  for (const SyncPoint point : after) {
    require(index_of(point) < count, "a sync point names no command of this buffer");
  }
  if (order_ == Order::kInOrder && count > 0) after = {SyncPoint{count - 1}};
  std::sort(after.begin(), after.end());
  after.erase(std::unique(after.begin(), after.end()), after.end());
  graph_->push_back({prepare(std::move(command), *context()), std::move(after)});
  return SyncPoint{count};
}

void CommandBuffer::finalize() {
  const std::lock_guard lock{mutex_};
  require(!executable_, "the command buffer is already finalized", ErrorKind::kInvalidState);
  executable_ = context()->make_executable(graph_);
}

std::shared_ptr<Event> CommandBuffer::run_alone(const Start& start) {
  const std::lock_guard lock{mutex_};
  require(executable_ != nullptr, "the command buffer is not finalized", ErrorKind::kInvalidState);
  wait_for_last_run();
  last_run_ = start(executable_);
  return last_run_;
}

void CommandBuffer::wait_for_last_run() {
  try {
    if (last_run_) last_run_->wait();
  } catch (const Error& error) {
    // A failed run has ended too, and its own event and queue report it.
    if (error.kind() != ErrorKind::kCommandFailed) throw;
  }
  last_run_.reset();
}

}  // namespace mockdriver::adapters
