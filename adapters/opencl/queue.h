#pragma once

#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <vector>

#include "adapters/opencl/enqueue.h"
#include "adapters/opencl/last_event.h"

namespace mockdriver::adapters::opencl {

class Executable;

// An out-of-order queue runs in order on a device that has no other kind.
class Queue final : public adapters::Queue {
 public:
  Queue(Context& context, const QueueOptions& options);
  Queue(Context& context, const QueueOptions& options, QueueHandle handle)
      : adapters::Queue(context.shared_from_this(), options), handle_(std::move(handle)) {}
  ~Queue() override;

  void flush() override;
  void finish() override;
  bool is_empty() override;
  NativeQueue native_queue() override;

  // Out of order, commands that were waited for would otherwise pile up behind one slow one.
  void forget_if_newest(const SharedEvent& complete);

 private:
  // OpenCL keeps buffers and kernels alive for a pending command, but not USM or host memory.
  struct Work {
    SharedEvent done;
    std::shared_ptr<const void> resources;
  };
  using Enqueue = std::function<void(const Links&)>;

  std::shared_ptr<adapters::Event> add_command(std::shared_ptr<const Command> command,
                                               const Events& after) override;
  std::shared_ptr<adapters::Event> add_barrier(const Events& after) override;
  std::shared_ptr<adapters::Event> add_run(const std::shared_ptr<adapters::Executable>& executable,
                                           const Events& after) override;

  EventPtr add(const std::vector<cl_event>& waits, std::shared_ptr<const void> resources,
               const Enqueue& enqueue);
  EventPtr add_marker(const std::vector<cl_event>& waits, std::shared_ptr<const void> resources);
  EventPtr run_natively(const std::shared_ptr<Executable>& executable, const Event& began);
  EventPtr replay(const std::shared_ptr<Executable>& executable, const Event& began);
  std::vector<cl_event> flushed_wait_list(const Events& events);
  void retire();  // Needs the lock.

  QueueHandle handle_;
  std::mutex mutex_;
  LastEvent last_event_;  // In-order queues only.
  std::list<Work> in_flight_;
  cl_int unreported_ = CL_COMPLETE;  // The first failed command's status, for finish().
};

}  // namespace mockdriver::adapters::opencl
