#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <vector>

#include "adapters/level_zero/append.h"
#include "adapters/level_zero/wait_list.h"

namespace mockdriver::adapters::level_zero {

// Everything that the device refers to until one command is seen to be complete. Level Zero counts
// no references, so the adapter must.
struct Work {
  EventPtr done;
  WaitList waits;
  std::shared_ptr<const void> resources;

  Links links() const { return {done->native(), waits.handles()}; }
};

// The path from a queue to one engine. A stream's lock is never held while another's is taken, nor
// during a wait.
class Stream : public Object {
 public:
  // Commands that `work` waits for on other streams must have been submitted.
  virtual void append(const Command& command, Work work) = 0;
  virtual void flush() = 0;
  // Lets go of completed work, and returns whether none is left.
  virtual bool retire() = 0;
  virtual void finish() = 0;
  virtual NativeQueue native_queue() const = 0;

  // Tries its best to leave nothing running, for a queue that is being destroyed.
  void drain() noexcept;
};

class ImmediateStream final : public Stream {
 public:
  ImmediateStream(Context& context, std::uint32_t ordinal);
  ImmediateStream(Context& context, ListHandle list)
      : context_(context.shared_from_this()), list_(std::move(list)) {}

  void append(const Command& command, Work work) override;
  void flush() override {}
  bool retire() override;
  void finish() override;
  NativeQueue native_queue() const override { return {native_handle_of(list_.get()), true}; }

 private:
  std::shared_ptr<adapters::Context> context_;
  std::mutex mutex_;
  std::list<Work> in_flight_;
  ListHandle list_;
};

// Collects commands in a regular list, and submits it when it is full or something needs it. When
// that fails, its commands are abandoned: they never run, and their events say why.
class BatchedStream final : public Stream {
 public:
  static constexpr std::size_t kBatchSize = 64;

  BatchedStream(Context& context, std::uint32_t ordinal);
  BatchedStream(Context& context, std::uint32_t ordinal, QueueHandle queue)
      : context_(context.shared_from_this()), ordinal_(ordinal), queue_(std::move(queue)) {}

  void append(const Command& command, Work work) override;
  void flush() override;
  bool retire() override;
  void finish() override;
  NativeQueue native_queue() const override { return {native_handle_of(queue_.get()), false}; }

  // Submits three lists in one call, so that all run or none: markers with the links `before`, the
  // closed list `body`, and a marker with the links `after`.
  void run_between(const std::vector<Links>& before, ze_command_list_handle_t body,
                   const Links& after, std::vector<Work> work);

 private:
  struct Batch {
    std::vector<Work> work;
    std::vector<ListHandle> lists;
    std::shared_ptr<std::remove_pointer_t<ze_fence_handle_t>> fence;  // Shared with waiters.
  };

  ze_command_list_handle_t add_list(Batch& batch);
  void execute(Batch& batch, std::vector<ze_command_list_handle_t> lists);
  void submit_open_batch();

  std::shared_ptr<adapters::Context> context_;
  std::uint32_t ordinal_;
  QueueHandle queue_;
  std::mutex mutex_;
  Batch open_;
  std::list<Batch> in_flight_;
  std::vector<ListHandle> spare_lists_;
  std::shared_ptr<const Error> unreported_;  // For finish().
};

}  // namespace mockdriver::adapters::level_zero
