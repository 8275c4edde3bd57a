#include "adapters/level_zero/executable.h"

#include <utility>

#include "adapters/level_zero/append.h"

namespace mockdriver::adapters::level_zero {

Executable::Executable(Context& context, std::shared_ptr<const Graph> graph)
    : adapters::Executable(context.shared_from_this(), std::move(graph)),
      start_(context, EventUse::kCommandBuffer),
      end_(context, EventUse::kCommandBuffer),
      list_(context.create_list(context.ze_device().engines().compute)) {
  std::vector<ze_event_handle_t> waits{start()};
  append_command(list(), Marker{}, {.waits = waits});

  node_events_.reserve(this->graph().size());
  for (const Node& node : this->graph()) {
    waits.clear();
    for (const SyncPoint point : node.after)
      waits.push_back(node_events_[index_of(point)].native());
    const EventLease& done = node_events_.emplace_back(context, EventUse::kCommandBuffer);
    append_command(list(), node.command, {done.native(), waits});
  }

  append_command(list(), Marker{}, {.signal = end()});
  ZE_CALL(zeCommandListClose, list());
}

void Executable::rearm() {
  if (std::exchange(armed_, false)) return;
  start_.reset();
  end_.reset();
  for (const EventLease& event : node_events_) event.reset();
}

}  // namespace mockdriver::adapters::level_zero
