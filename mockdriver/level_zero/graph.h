#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "mockdriver/level_zero/command_list.h"

namespace mockdriver::level_zero {

/// The commands that were appended to immediate lists while they captured. Each list is a lane;
/// the first began the capture, and the others forked from it by waiting for its events.
class Graph final : public api::Object, public Capture {
 public:
  static constexpr api::Kind kKind = handle_kind("ze_graph", "graph");

  struct Lane {
    Ref<CommandList> list;
    std::size_t work = 0;  ///< Its commands that do more than signal and wait.
    bool joined = false;
  };
  struct Node {
    std::size_t lane;
    Step step;
  };

  explicit Graph(Context& owner) : Object(kKind, &owner), context(owner) {}
  ~Graph() override { end_capture(); }

  void begin_capture(CommandList& primary);
  void record(CommandList& list, Step step) override;
  [[noreturn]] void refuse(const char* operation) const override;
  void end_capture();

  [[nodiscard]] bool capturing() const { return capturing_; }
  /// Whether the first lane has waited for all the work of every other.
  [[nodiscard]] bool joined() const;

  Context& context;
  std::vector<Lane> lanes;
  std::vector<Node> nodes;
  std::vector<std::pair<zex_mem_graph_free_callback_fn_t, void*>> destruction_callbacks;
  std::size_t executables = 0;  ///< That the program has not destroyed.

 private:
  /// Where an event was last signalled.
  struct Mark {
    std::size_t lane;
    std::size_t work;
  };

  std::size_t lane_of(CommandList& list);

  bool capturing_ = false;
  std::map<Event*, Mark> marks_;
};

}  // namespace mockdriver::level_zero
