#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "adapters/level_zero/stream.h"

namespace mockdriver::adapters::level_zero {

// Spreads commands over up to three streams: compute, copy and command buffers. The driver orders
// nothing across them, so all order comes from events.
class Queue final : public adapters::Queue {
 public:
  Queue(std::shared_ptr<adapters::Context> context, const QueueOptions& options)
      : adapters::Queue(std::move(context), options) {}
  // Around a stream that the caller uses too.
  Queue(std::shared_ptr<adapters::Context> context, const QueueOptions& options,
        std::shared_ptr<Stream> stream)
      : adapters::Queue(std::move(context), options),
        compute_(std::move(stream)),
        streams_{compute_},
        is_shared_(true) {}
  ~Queue() override;

  void flush() override;
  void finish() override;
  bool is_empty() override;
  NativeQueue native_queue() override;

 private:
  // How a command relates to the others in its queue.
  struct Role {
    bool follows_all = false;
    bool precedes_all = false;
  };

  std::shared_ptr<adapters::Event> add_command(std::shared_ptr<const Command> command,
                                               const Events& after) override;
  std::shared_ptr<adapters::Event> add_barrier(const Events& after) override;
  std::shared_ptr<adapters::Event> add_run(const std::shared_ptr<adapters::Executable>& executable,
                                           const Events& after) override;

  EventPtr add(const std::shared_ptr<const Command>& command, const Events& after, Role role);
  std::vector<std::shared_ptr<Stream>> streams();

  // These need the lock.
  const std::shared_ptr<Stream>& stream_for(const Command& command);
  std::shared_ptr<Stream> open_stream(std::uint32_t ordinal);
  Work plan(const std::shared_ptr<Stream>& stream, const Events& after, Role role);
  void note_enqueued(const EventPtr& event, Role role);

  std::mutex mutex_;
  std::shared_ptr<Stream> compute_;
  std::shared_ptr<Stream> copy_;
  std::shared_ptr<BatchedStream> runs_;
  std::vector<std::shared_ptr<Stream>> streams_;
  // Whether the caller has the compute stream's handle. Copies then stay on that stream.
  std::atomic<bool> is_shared_ = false;
  // What every new command follows. Each barrier follows the one before, so the newest stands for
  // all the active ones. In an in-order queue every command is a barrier.
  EventPtr active_barrier_;
  // The commands, not known to be complete, that nothing else in this list or above follows.
  std::vector<EventPtr> loose_ends_;
};

}  // namespace mockdriver::adapters::level_zero
