#include "mockdriver/core/force.h"

#include <vector>

namespace mockdriver::core {
namespace {

/// A depth-first walk with its own stack, since a chain can be millions of commands long.
class Forcer {
 public:
  Forcer(Graph& graph, ForceLimits limits)
      : graph_(graph), limits_(limits), visit_(graph.new_visit()) {}

  [[nodiscard]] bool progressed() const { return progressed_; }

  Command* unvisited(Command* command) const {
    return command && !command->complete() && command->node()->visit != visit_ ? command : nullptr;
  }

  [[nodiscard]] Command* unvisited_setter(const Signal& signal) const {
    for (Command* setter : signal.pending_setters()) {
      if (unvisited(setter)) return setter;
    }
    return nullptr;
  }

  void force(Command& root) {
    for (Frame frame = enter(root);;) {
      if (Command* blocker = next_blocker(frame)) {
        stack_.push_back(frame);
        frame = enter(*blocker);
        continue;
      }
      try_complete(*frame.command);
      if (stack_.empty()) return;
      frame = stack_.back();
      stack_.pop_back();
    }
  }

 private:
  /// Commands are forgotten only between calls to force(), so plain pointers stay valid.
  struct Frame {
    Command* command;
    std::size_t next_predecessor;
  };

  Frame enter(Command& command) {
    command.node()->visit = visit_;
    if (limits_.flush && command.state() == Command::State::kQueued) {
      graph_.flush(command);
      progressed_ = true;
    }
    return {&command, 0};
  }

  Command* next_blocker(Frame& frame) const {
    if (frame.command->complete()) return nullptr;
    const Command::Node& node = *frame.command->node();
    while (node.incomplete_predecessors != 0 && frame.next_predecessor < node.before.size()) {
      if (Command* earlier = unvisited(node.before[frame.next_predecessor++].command.get())) {
        return earlier;
      }
    }
    if (!node.listening) return nullptr;
    for (const Ref<Signal>& signal : node.waits) {
      if (Command* setter = unvisited_setter(*signal)) return setter;
    }
    return nullptr;
  }

  void try_complete(Command& command) {
    const Command::Node& node = *command.node();
    if (command.complete() || !node.admitted || node.continuation || node.due > limits_.deadline) {
      return;
    }
    graph_.complete(command);
    progressed_ = true;
  }

  Graph& graph_;
  ForceLimits limits_;
  std::uint64_t visit_;
  std::vector<Frame> stack_;
  bool progressed_ = false;
};

}  // namespace

bool force(Graph& graph, Goal& goal, ForceLimits limits) {
  Forcer forcer(graph, limits);
  if (const Signal* signal = goal.signal()) {
    while (Command* setter = signal->is_set() ? nullptr : forcer.unvisited_setter(*signal)) {
      forcer.force(*setter);
    }
  }
  for (const CommandRef& command : goal.commands()) {
    if (forcer.unvisited(command.get())) forcer.force(*command);
  }
  return forcer.progressed();
}

}  // namespace mockdriver::core
