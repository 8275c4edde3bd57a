// The record-and-replay graph extension.

#include "mockdriver/level_zero/graph.h"

#include <fmt/core.h>

#include <deque>
#include <fstream>

#include "mockdriver/api/work.h"

namespace mockdriver::level_zero {

namespace {

class ExecutableGraph : public api::Object {
 public:
  static constexpr api::Kind kKind = handle_kind("ze_executable_graph", "executable_graph");

  explicit ExecutableGraph(Graph& from) : Object(kKind, &from), source(from) {}

  /// Runs the first lane on `primary`, and returns the last commands of the others.
  core::Commands submit(Call& call, Stream& primary);

  Graph& source;
  std::deque<Stream> forks;
  core::CommandRef last_execution;
};

bool is_external(const Event& event) {
  return (event.traits.counter_flags & ZE_EVENT_COUNTER_BASED_FLAG_GRAPH_EXTERNAL) != 0;
}

core::Commands ExecutableGraph::submit(Call& call, Stream& primary) {
  for (const auto& [lane, recorded] : source.nodes) {
    Step step = recorded;
    // An external event stands for whatever signalled it last.
    for (EventUse& use : step.waits) {
      if (is_external(*use.event)) use.point = use.event->latest;
    }
    (lane == 0 ? primary : forks[lane - 1]).submit(call, step, step.order, this);
  }
  core::Commands ends;
  for (Stream& fork : forks) ends.push_back(fork.end_batch(call, core::kFullBarrier));
  return ends;
}

CommandList& list_to_capture(Call& call, ze_command_list_handle_t handle) {
  auto& list = call.get<CommandList>(handle);
  if (!list.stream || list.stream->desc().mode == ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS) {
    api::invalid(ZE_RESULT_ERROR_INVALID_ARGUMENT,
                 fmt::format("{} is not an asynchronous immediate list", list.name()));
  }
  if (list.capture) {
    api::invalid(ledger::Rule::kWrongState, ZE_RESULT_ERROR_INVALID_ARGUMENT,
                 fmt::format("{} is capturing already", list.name()));
  }
  return list;
}

Graph& finished_graph(Call& call, ze_graph_handle_t handle) {
  auto& graph = call.get<Graph>(handle);
  if (graph.capturing() || !graph.joined()) {
    api::invalid(ZE_RESULT_ERROR_INVALID_GRAPH,
                 fmt::format("{} {}", graph.name(),
                             graph.capturing() ? "is still being captured"
                                               : "has a fork that was not joined"));
  }
  return graph;
}

ze_result_t zeGraphCreateExt(Call& call, ze_context_handle_t context_handle, const void* /*next*/,
                             ze_graph_handle_t* handle) {
  Context& context = call.get<Context>(context_handle);
  require_pointer(handle, "phGraph");
  *handle = call.create<Graph>(context).handle<ze_graph_handle_t>();
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandListBeginGraphCaptureExt(Call& call, ze_command_list_handle_t handle,
                                              const void* /*next*/) {
  CommandList& list = list_to_capture(call, handle);
  call.create<Graph>(list.placement.context).begin_capture(list);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandListBeginCaptureIntoGraphExt(Call& call, ze_command_list_handle_t handle,
                                                  ze_graph_handle_t graph_handle,
                                                  const void* /*next*/) {
  CommandList& list = list_to_capture(call, handle);
  auto& graph = call.get<Graph>(graph_handle);
  list.placement.context.require_owns(graph, graph.context, ZE_RESULT_ERROR_INVALID_ARGUMENT);
  api::require(graph.nodes.empty() && !graph.capturing() && graph.executables == 0,
               ZE_RESULT_ERROR_INVALID_ARGUMENT, "the graph is in use, or is not empty");
  graph.begin_capture(list);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandListIsGraphCaptureEnabledExt(Call& call, ze_command_list_handle_t list) {
  return call.get<CommandList>(list).capture ? ZE_RESULT_QUERY_TRUE : ZE_RESULT_QUERY_FALSE;
}

Graph& graph_being_captured(const CommandList& list, ze_graph_handle_t* handle) {
  required(handle, "phGraph") = nullptr;
  if (!list.capture) api::answer(ZE_RESULT_ERROR_COMMAND_LIST_NOT_CAPTURING);
  return static_cast<Graph&>(*list.capture);
}

ze_result_t zeCommandListGetGraphExt(Call& call, ze_command_list_handle_t list,
                                     ze_graph_handle_t* handle) {
  const Graph& graph = graph_being_captured(call.get<CommandList>(list), handle);
  return give(graph.handle<ze_graph_handle_t>(), handle, "phGraph");
}

ze_result_t zeCommandListEndGraphCaptureExt(Call& call, ze_command_list_handle_t list_handle,
                                            const void* /*next*/, ze_graph_handle_t* handle) {
  auto& list = call.get<CommandList>(list_handle);
  Graph& graph = graph_being_captured(list, handle);
  api::require(graph.lanes.front().list.get() == &list, ZE_RESULT_ERROR_INVALID_ARGUMENT,
               "only the list that began a capture can end it");
  graph.end_capture();
  // Also when it is invalid, so that the program can destroy it.
  *handle = graph.handle<ze_graph_handle_t>();
  api::require(graph.joined(), ZE_RESULT_ERROR_GRAPH_UNJOINED_FORKS,
               "a list that forked from the capture has work that nothing waits for");
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeGraphGetPrimaryCommandListExt(Call& call, ze_graph_handle_t graph,
                                            ze_command_list_handle_t* list) {
  const auto& lanes = call.get<Graph>(graph).lanes;
  return give(lanes.empty() ? nullptr : lanes.front().list->handle<ze_command_list_handle_t>(),
              list, "phCommandList");
}

ze_result_t zeGraphSetDestructionCallbackExt(Call& call, ze_graph_handle_t handle,
                                             zex_mem_graph_free_callback_fn_t callback, void* data,
                                             const void* /*next*/) {
  auto& graph = call.get<Graph>(handle);
  api::require(callback != nullptr, ZE_RESULT_ERROR_INVALID_NULL_POINTER, "pfnCallback is null");
  graph.destruction_callbacks.emplace_back(callback, data);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeGraphIsEmptyExt(Call& call, ze_graph_handle_t handle) {
  const auto& graph = call.get<Graph>(handle);
  if (!graph.capturing() && !graph.joined()) api::answer(ZE_RESULT_ERROR_INVALID_GRAPH);
  return graph.nodes.empty() ? ZE_RESULT_QUERY_TRUE : ZE_RESULT_QUERY_FALSE;
}

std::string dot_label(const core::Work& work) {
  std::string label(core::name_of(work.kind));
  if (!work.name().empty()) label += ' ';
  for (const char letter : work.name()) {
    if (letter == '"' || letter == '\\') label += '\\';
    label += letter;
  }
  return label;
}

ze_result_t zeGraphDumpContentsExt(Call& call, ze_graph_handle_t handle, const char* path,
                                   const void* /*next*/) {
  const auto& graph = call.get<Graph>(handle);
  require_pointer(path, "filePath");
  std::ofstream out(path);
  out << "digraph \"" << graph.name() << "\" {\n";
  std::map<std::size_t, std::size_t> last_in_lane;
  std::map<const Event*, std::size_t> signallers;
  for (std::size_t i = 0; i < graph.nodes.size(); ++i) {
    const auto& [lane, step] = graph.nodes[i];
    out << fmt::format("  n{} [label=\"{}\"];\n", i, dot_label(*step.work));
    if (last_in_lane.contains(lane)) out << fmt::format("  n{} -> n{};\n", last_in_lane[lane], i);
    for (const EventUse& use : step.waits) {
      if (!signallers.contains(use.event.get())) continue;
      out << fmt::format("  n{} -> n{} [style=dashed];\n", signallers[use.event.get()], i);
    }
    last_in_lane[lane] = signallers[step.signal.event.get()] = i;
  }
  if (!(out << "}\n").flush()) api::answer(ZE_RESULT_ERROR_INVALID_ARGUMENT);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeGraphDestroyExt(Call& call, ze_graph_handle_t handle) {
  auto& graph = call.get<Graph>(handle);
  check_childless(call, graph, graph.executables, "executable graphs");
  graph.end_capture();
  for (const auto& callback : graph.destruction_callbacks) {
    call.engine().post([callback] { callback.first(callback.second); });
  }
  call.release(graph);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeGraphInstantiateExt(Call& call, ze_graph_handle_t graph_handle, const void* /*next*/,
                                  ze_executable_graph_handle_t* handle) {
  Graph& graph = finished_graph(call, graph_handle);
  require_pointer(handle, "phExecutableGraph");
  auto& executable = call.create<ExecutableGraph>(graph);
  ++graph.executables;
  for (std::size_t lane = 1; lane < graph.lanes.size(); ++lane) {
    const CommandList& list = *graph.lanes[lane].list;
    executable.forks.emplace_back(call, executable, list.placement.device, list.stream->desc());
  }
  *handle = executable.handle<ze_executable_graph_handle_t>();
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeExecutableGraphGetSourceGraphExt(Call& call, ze_executable_graph_handle_t executable,
                                               ze_graph_handle_t* graph) {
  return give(call.get<ExecutableGraph>(executable).source.handle<ze_graph_handle_t>(), graph,
              "phSourceGraph");
}

ze_result_t zeExecutableGraphDestroyExt(Call& call, ze_executable_graph_handle_t handle) {
  auto& executable = call.get<ExecutableGraph>(handle);
  --executable.source.executables;
  call.release(executable);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandListAppendGraphExt(Call& call, ze_command_list_handle_t handle,
                                        ze_executable_graph_handle_t graph, const void* /*next*/,
                                        ze_event_handle_t signal, std::uint32_t wait_count,
                                        ze_event_handle_t* waits) {
  CommandList& list = CommandList::to_submit_to(call, handle, "appending a graph");
  auto& executable = call.get<ExecutableGraph>(graph);
  const Graph& source = executable.source;
  list.placement.context.require_owns(executable, source.context, ZE_RESULT_ERROR_INVALID_ARGUMENT);
  api::require(source.lanes.empty() ||
                   source.lanes.front().list->placement.ordinal == list.placement.ordinal,
               ZE_RESULT_ERROR_INVALID_COMMAND_LIST_TYPE,
               "the graph was captured in another queue group");
  const Ref<core::Work> work = api::no_work(call, core::CommandKind::kBatch);
  Step start{work, list.in_order() ? core::kFullBarrier : core::kBeforeLater,
             list.waits(call, {nullptr, wait_count, waits})};
  Step end{work, core::kFullBarrier, {}, list.signal(call, signal)};
  require_signalled(start.waits);
  if (executable.last_execution) start.after = {executable.last_execution};

  list.stream->submit(call, start);
  end.after = executable.submit(call, *list.stream);
  executable.last_execution = list.stream->submit(call, end);
  return list.stream->end_submission(call);
}

}  // namespace

void Graph::begin_capture(CommandList& primary) {
  lanes = {{&primary, 0, true}};
  primary.capture = this;
  capturing_ = true;
}

std::size_t Graph::lane_of(CommandList& list) {
  if (!list.capture) {
    list.capture = this;
    lanes.push_back({&list});
  }
  return static_cast<std::size_t>(std::ranges::find(lanes, Ref<CommandList>(&list), &Lane::list) -
                                  lanes.begin());
}

void Graph::record(CommandList& list, Step step) {
  if (!list.stream) refuse("waiting for a captured event in a regular list");
  for (const EventUse& use : step.waits) {
    api::require(!use.event->capture || use.event->capture == this,
                 ZE_RESULT_ERROR_GRAPH_CAPTURE_MERGE_ATTEMPT,
                 "a wait event belongs to the capture of another graph");
  }
  const std::size_t lane = lane_of(list);
  for (const EventUse& use : step.waits) {
    const auto mark = marks_.find(use.event.get());
    if (mark == marks_.end() || mark->second.lane <= lane) continue;
    Lane& child = lanes[mark->second.lane];
    child.joined = child.joined || mark->second.work == child.work;
  }
  const core::CommandKind kind = step.work->kind;
  if (kind != core::CommandKind::kSignal && kind != core::CommandKind::kWait) {
    ++lanes[lane].work;
    lanes[lane].joined = lane == 0;
  }
  if (Event* event = step.signal.event.get()) {
    event->capture = this;
    marks_[event] = {lane, lanes[lane].work};
    if (step.signal.point) {
      step.signal.point->moves_event = is_external(*event);
      event->latest = step.signal.point;
    }
  }
  nodes.push_back({lane, std::move(step)});
}

void Graph::refuse(const char* operation) const {
  api::invalid(ZE_RESULT_ERROR_GRAPH_CAPTURE_UNSUPPORTED,
               fmt::format("{} is not allowed while {} is captured", operation, name()));
}

void Graph::end_capture() {
  if (!std::exchange(capturing_, false)) return;
  for (const Lane& lane : lanes) lane.list->capture = nullptr;
  for (const auto& [event, mark] : std::exchange(marks_, {})) {
    if (event->capture == this) event->capture = nullptr;
    if (event->latest && !event->latest->moves_event) event->latest = nullptr;
  }
}

bool Graph::joined() const { return std::ranges::all_of(lanes, &Lane::joined); }

void bind_graph(Bindings& bindings) {
  bindings.add({
      MOCKDRIVER_ZE_ENTRY(zeGraphCreateExt),
      MOCKDRIVER_ZE_ENTRY(zeCommandListBeginGraphCaptureExt),
      MOCKDRIVER_ZE_ENTRY(zeCommandListBeginCaptureIntoGraphExt),
      MOCKDRIVER_ZE_ENTRY(zeCommandListIsGraphCaptureEnabledExt),
      MOCKDRIVER_ZE_ENTRY(zeCommandListGetGraphExt),
      MOCKDRIVER_ZE_ENTRY(zeCommandListEndGraphCaptureExt),
      MOCKDRIVER_ZE_ENTRY(zeGraphGetPrimaryCommandListExt),
      MOCKDRIVER_ZE_ENTRY(zeGraphSetDestructionCallbackExt),
      MOCKDRIVER_ZE_ENTRY(zeGraphIsEmptyExt),
      MOCKDRIVER_ZE_ENTRY(zeGraphDumpContentsExt),
      MOCKDRIVER_ZE_ENTRY(zeGraphDestroyExt),
      MOCKDRIVER_ZE_ENTRY(zeGraphInstantiateExt),
      MOCKDRIVER_ZE_ENTRY(zeExecutableGraphGetSourceGraphExt),
      MOCKDRIVER_ZE_ENTRY(zeExecutableGraphDestroyExt),
      MOCKDRIVER_ZE_ENTRY(zeCommandListAppendGraphExt),
  });
}

}  // namespace mockdriver::level_zero
