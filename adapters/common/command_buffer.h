#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "adapters/common/queue.h"

namespace mockdriver::adapters {

// Names a recorded command: its position in the buffer.
enum class SyncPoint : std::uint32_t {};

inline std::size_t index_of(SyncPoint point) { return static_cast<std::size_t>(point); }

struct Node {
  Command command;
  std::vector<SyncPoint> after;
};

using Graph = std::vector<Node>;

// What a back end makes of a finalized command buffer. Pending runs keep it alive.
class Executable : public ContextChild {
 public:
  const Graph& graph() const { return *graph_; }

 protected:
  Executable(std::shared_ptr<Context> context, std::shared_ptr<const Graph> graph)
      : ContextChild(std::move(context)), graph_(std::move(graph)) {}

 private:
  std::shared_ptr<const Graph> graph_;
};

// Commands that are recorded once and run many times. It may be released while it runs.
class CommandBuffer : public ContextChild {
 public:
  CommandBuffer(std::shared_ptr<Context> context, Order order);

  Order order() const { return order_; }

  SyncPoint record(Command command, std::vector<SyncPoint> after = {});
  // Ends the recording. After a failure it may be called again.
  void finalize();

 private:
  friend class Queue;
  using Start = std::function<std::shared_ptr<Event>(const std::shared_ptr<Executable>&)>;

  // Neither API lets a buffer be submitted again before its previous run has ended.
  std::shared_ptr<Event> run_alone(const Start& start);
  void wait_for_last_run();

  Order order_;
  std::mutex mutex_;
  std::shared_ptr<Graph> graph_ = std::make_shared<Graph>();
  std::shared_ptr<Executable> executable_;
  std::shared_ptr<Event> last_run_;
};

}  // namespace mockdriver::adapters
