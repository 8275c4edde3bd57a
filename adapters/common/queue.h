#pragma once

#include <memory>
#include <mutex>

#include "adapters/common/command.h"
#include "adapters/common/event.h"

namespace mockdriver::adapters {

class CommandBuffer;
class Executable;

enum class Order { kInOrder, kOutOfOrder };

struct QueueOptions {
  Order order = Order::kInOrder;
  bool profiling = false;
};

struct NativeQueue {
  NativeHandle handle{};
  bool is_immediate_list = false;  // Level Zero has two kinds.
};

// Runs commands. It keeps what they use alive until they complete, and waits for them when it is
// destroyed. When a call throws, its command has not been enqueued.
class Queue : public ContextChild, public std::enable_shared_from_this<Queue> {
 public:
  const QueueOptions& options() const { return options_; }

  std::shared_ptr<Event> enqueue(Command command, const Events& after = {});
  // A marker that every later command follows.
  std::shared_ptr<Event> barrier(const Events& after = {});
  // A marker whose event has a profile, even if the queue has no profiling.
  std::shared_ptr<Event> timestamp(const Events& after = {});
  // Runs a finalized command buffer. Blocks while that buffer's previous run is unfinished.
  std::shared_ptr<Event> submit(CommandBuffer& buffer, const Events& after = {});

  // Hands every command to the driver, and does not wait.
  virtual void flush() = 0;
  // Waits for every command, and throws if one has failed since the last call.
  virtual void finish() = 0;
  // Whether every command has ended. Flushes, so that a polling loop ends.
  virtual bool is_empty() = 0;
  // Flushes. From then on finish() also waits for what the caller adds through the handle.
  virtual NativeQueue native_queue() = 0;

 protected:
  Queue(std::shared_ptr<Context> context, const QueueOptions& options)
      : ContextChild(std::move(context)), options_(options) {}

 private:
  // The arguments of these have been checked.
  virtual std::shared_ptr<Event> add_command(std::shared_ptr<const Command> command,
                                             const Events& after) = 0;
  virtual std::shared_ptr<Event> add_barrier(const Events& after) = 0;
  virtual std::shared_ptr<Event> add_run(const std::shared_ptr<Executable>& executable,
                                         const Events& after) = 0;

  void check_events(const Events& events) const;

  QueueOptions options_;
  std::mutex timekeeper_mutex_;
  std::shared_ptr<Queue> timekeeper_;  // A queue with profiling, for timestamp().
};

}  // namespace mockdriver::adapters
