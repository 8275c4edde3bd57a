// What Level Zero's calls mean for the shadows and the mirrored commands.

#include <atomic>
#include <memory>
#include <optional>
#include <set>
#include <utility>

#include "mockdriver/api/runtime.h"
#include "mockdriver/forward/commands.h"
#include "mockdriver/forward/host_wait.h"
#include "mockdriver/forward/level_zero.h"
#include "mockdriver/forward/objects.h"
#include "mockdriver/forward/untraced.h"
#include "mockdriver/level_zero/ordering.h"

namespace mockdriver::forward {
namespace {

constexpr const api::Kind& kZeEvent = *kKindOf<ze_event_handle_t>;
constexpr const api::Kind& kZeKernel = *kKindOf<ze_kernel_handle_t>;
constexpr const api::Kind& kZeList = *kKindOf<ze_command_list_handle_t>;

class EventGate final : public Gate {
 public:
  EventGate() = default;
  EventGate(const EventGate&) = delete;
  EventGate& operator=(const EventGate&) = delete;
  ~EventGate() override {
    if (abandoned_) return;
    if (list_) ze_.list.pfnDestroy(list_);
    if (event_) ze_.event.pfnDestroy(event_);
    if (pool_) ze_.pool.pfnDestroy(pool_);
  }

  /// Makes all that is appended to `list` from now on wait.
  void block(ze_context_handle_t context, ze_command_list_handle_t list) {
    const ze_event_pool_desc_t pool{ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, nullptr,
                                    ZE_EVENT_POOL_FLAG_HOST_VISIBLE, 1};
    const ze_event_desc_t event{ZE_STRUCTURE_TYPE_EVENT_DESC};
    check(ze_.pool.pfnCreate(context, &pool, 0, nullptr, &pool_));
    check(ze_.event.pfnCreate(pool_, &event, &event_));
    check(ze_.list.pfnAppendWaitOnEvents(list, 1, &event_));
  }

  /// A list that only waits, to execute on `queue` ahead of the program's.
  ze_command_list_handle_t blocking_list(ze_context_handle_t context, const Stream& queue) {
    const ze_command_list_desc_t desc{ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC, nullptr, queue.ordinal};
    check(
        ze_.list.pfnCreate(context, static_cast<ze_device_handle_t>(queue.device), &desc, &list_));
    block(context, list_);
    check(ze_.list.pfnClose(list_));
    return list_;
  }

  void open() override { ze_.event.pfnHostSignal(event_); }
  void abandon() override { abandoned_ = true; }

 private:
  static void check(ze_result_t result) {
    if (result != ZE_RESULT_SUCCESS) {
      api::unsupported(result, "delaying a command, since the driver refuses a wait for our event");
    }
  }

  const RealLevelZero& ze_ = real_level_zero();
  ze_event_pool_handle_t pool_ = nullptr;
  ze_event_handle_t event_ = nullptr;
  ze_command_list_handle_t list_ = nullptr;
  std::atomic<bool> abandoned_ = false;
};

/// Forwards a call that submits what `mirror` holds to `target`, a queue or an immediate list.
void submit_to(Crossing& crossing, const Shadow& target, const Mirror& mirror) {
  std::vector<ze_command_list_handle_t> lists;
  if (mirror.is_delayed()) {
    const auto gate = std::make_shared<EventGate>();
    {
      const Outside outside(crossing.call.engine());
      auto* const context = static_cast<ze_context_handle_t>(target.stream->context);
      if (&target.kind() == &kZeList) {
        gate->block(context, static_cast<ze_command_list_handle_t>(target.real));
      } else {
        const auto* const given = crossing.argument<ze_command_list_handle_t*>(2);
        lists = {gate->blocking_list(context, *target.stream)};
        lists.insert(lists.end(), given, given + crossing.argument<std::uint32_t>(1));
        crossing.replace(1, static_cast<std::uint32_t>(lists.size()));
        crossing.replace(2, lists.data());
      }
    }
    mirror.delay_behind(gate);
  }
  std::optional<HostWait> wait;
  if (target.stream->synchronous) wait.emplace(std::span(&mirror.last(), 1), nullptr);
  if (!crossing.forward()) return mirror.withdraw();
  mirror.confirm();
  if (target.stream->synchronous) observe(crossing.call.engine(), {&mirror.last(), 1}, true);
}

bool is_capturing(const std::shared_ptr<bool>& capture) { return capture && *capture; }

/// Whether `step` goes into a graph, and not to the device. A list that waits for an event which
/// a graph signals joins that graph.
bool capture(Stream& list, const Step& step) {
  for (const Ref<Shadow>& event : step.waits) {
    if (!is_capturing(list.capture)) list.capture = event->capture;
  }
  if (!is_capturing(list.capture)) return false;
  if (step.signal) {
    step.signal->capture = list.capture;
    step.signal->signaller = nullptr;
  }
  return true;
}

void begin_capture(Crossing& crossing) {
  const Shadow* const list = crossing.shadow(0);
  if (crossing.forward() && list && list->stream)
    list->stream->capture = std::make_shared<bool>(true);
}

void end_capture(Crossing& crossing) {
  const Shadow* const list = crossing.shadow(0);
  if (crossing.forward() && list && list->stream && list->stream->capture)
    *list->stream->capture = false;
}

core::Order list_order(const Stream& list, const Step& step) {
  if (list.in_order && list.queue) return core::kFullBarrier;
  // Any group but the first may be one of copy engines, which signal only after their work.
  if (step.work->kind == core::CommandKind::kSignal && step.signal &&
      (step.signal->traits.follows_work || list.ordinal != 0)) {
    return core::kFullBarrier;
  }
  return level_zero::order_in_list(step.work->kind, !step.waits.empty() || step.waits_unseen);
}

/// Forwards a call on a list that was made behind our back.
void pass_untraced(Crossing& crossing) {
  UntracedWaits::instance().lose_track();
  pass(crossing);
}

void append_step(Crossing& crossing, Step step) {
  Shadow* const list = crossing.shadow(0);
  if (!list || !list->stream) return pass_untraced(crossing);
  if (capture(*list->stream, step)) return pass(crossing);
  step.order = list_order(*list->stream, step);
  if (list->stream->queue) {
    // First, because another thread may see its event signalled before the driver returns.
    Mirror mirror(crossing.call, *list);
    mirror.submit(step);
    submit_to(crossing, *list, mirror);
  } else if (crossing.forward()) {
    list->stream->recorded.push_back(std::move(step));
  }
}

void append(Crossing& crossing) { append_step(crossing, step_of(crossing, kZeEvent, kZeKernel)); }

/// For a command that waits for what we do not follow: a semaphore, or the events inside a graph.
void append_opaque(Crossing& crossing) {
  Step step = step_of(crossing, kZeEvent, kZeKernel);
  step.waits_unseen = true;
  append_step(crossing, std::move(step));
}

void append_with_arguments(Crossing& crossing) {
  take_arguments(crossing, crossing.argument<void**>(4));
  append(crossing);
}

/// Kept for good, since a recorded list may run it at any time.
using HostFunction = std::pair<ze_host_function_callback_t, void*>;

void run_host_function(void* data) {
  {
    const api::Control control;
    observe_everything(control.runtime.engine());
  }
  const auto& [function, argument] = *static_cast<const HostFunction*>(data);
  function(argument);
}

void append_host_function(Crossing& crossing) {
  static auto* const functions = new std::set<HostFunction>;
  if (const auto function = crossing.argument<ze_host_function_callback_t>(1)) {
    crossing.replace(2, &*functions->emplace(function, crossing.argument<void*>(2)).first);
    crossing.replace(1, &run_host_function);
  }
  // The function may wait for anything.
  append_opaque(crossing);
}

/// Runs recorded lists on a queue, with a fence, or on an immediate list, with events.
void execute(Crossing& crossing) {
  Call& call = crossing.call;
  Shadow* const target = crossing.shadow(0);
  if (!target || !target->stream || !target->stream->queue) return pass_untraced(crossing);
  const bool in_order = &target->kind() == &kZeList && target->stream->in_order;
  Step start = batch_step(call, in_order ? core::kFullBarrier : core::kBeforeLater);
  start.waits_unseen = crossing.lists_unseen;
  for (const Ref<Shadow>& each : crossing.listed) {
    check_recording(call, *each);
    if (&each->kind() != &kZeEvent) continue;
    start.waits.push_back(each);
    if (!each->traits.counter_based) start.needs.push_back(each);
  }
  Shadow* const fence = crossing.shadow(*kKindOf<ze_fence_handle_t>);
  Shadow* const signal = fence ? fence : crossing.shadow(kZeEvent);
  // Lists start in order, and may then overlap. Only a signal stalls the queue.
  const Step between = batch_step(call, in_order ? core::kFullBarrier : core::kAfterEarlier);
  Step end = batch_step(call, signal ? core::kFullBarrier : between.order);
  end.signal = signal;

  Mirror mirror(call, *target, signal);
  mirror.submit(start);
  for (const Ref<Shadow>& each : crossing.listed) {
    if (&each->kind() != &kZeList) continue;
    mirror.replay(*each);
    mirror.submit(between);
  }
  mirror.submit(end);
  submit_to(crossing, *target, mirror);
}

/// A queue or an immediate list.
void create_running(Crossing& crossing) {
  Shadow* const made = create(crossing);
  if (!made) return;
  const auto& desc = *crossing.argument<const ze_command_queue_desc_t*>(2);
  made->stream = std::make_unique<Stream>(
      Stream{.in_order = (desc.flags & ZE_COMMAND_QUEUE_FLAG_IN_ORDER) != 0,
             .synchronous = desc.mode == ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS,
             .context = crossing.argument<void*>(0),
             .device = crossing.argument<void*>(1),
             .ordinal = desc.ordinal});
  // Out of order even so, because the lists that it runs keep their own order.
  made->stream->queue.emplace(crossing.call.engine(), made->queue_name(), false);
}

void create_list(Crossing& crossing) {
  Shadow* const list = create(crossing);
  if (!list) return;
  const auto& desc = *crossing.argument<const ze_command_list_desc_t*>(2);
  list->stream =
      std::make_unique<Stream>(Stream{.in_order = (desc.flags & ZE_COMMAND_LIST_FLAG_IN_ORDER) != 0,
                                      .ordinal = desc.commandQueueGroupOrdinal});
}

void clone_list(Crossing& crossing) {
  const Shadow* const source = crossing.shadow(0);
  crossing.forward();
  Shadow* const clone = crossing.adopt(source ? source->owner() : nullptr);
  if (!clone || !source || !source->stream) return;
  clone->stream = std::make_unique<Stream>(
      Stream{.recorded = source->stream->recorded, .in_order = source->stream->in_order});
}

void reset_list(Crossing& crossing) {
  Shadow* const list = crossing.shadow(0);
  if (list) crossing.call.check_idle(*list, "reset");
  if (crossing.forward() && list && list->stream) list->stream->recorded.clear();
}

/// Which command changes is not followed. So no command needs anything for sure any more, new waits
/// come before them all, and a new signal after.
void update_list(Crossing& crossing) {
  const Shadow* const list = crossing.shadow(0);
  if (!crossing.forward() || !list || !list->stream || list->stream->recorded.empty()) return;
  std::vector<Step>& steps = list->stream->recorded;
  Shadow* const signal = crossing.shadow(kZeEvent);
  std::erase_if(steps, [&](const Step& step) {
    return step.work->kind == core::CommandKind::kBatch && step.signal &&
           (step.signal.get() == signal || step.signal->references() == 0);
  });
  for (Step& step : steps) step.needs.clear();
  Step& first = steps.front();
  std::erase_if(first.waits, [&](const Ref<Shadow>& event) {
    return event->references() == 0 || std::ranges::count(crossing.listed, event) != 0;
  });
  first.waits.insert(first.waits.end(), crossing.listed.begin(), crossing.listed.end());
  first.order = core::kFullBarrier;
  first.waits_unseen = true;
  if (signal) steps.emplace_back(batch_step(crossing.call, core::kFullBarrier)).signal = signal;
}

/// Waits for, or asks about, an event or a fence.
void await_signal(Crossing& crossing) {
  core::Engine& engine = crossing.call.engine();
  const Shadow* const signal = crossing.shadow(0);
  const core::CommandRef before = signal ? signal->signaller : nullptr;
  const bool blocking =
      crossing.info.action == Action::kWait && crossing.argument<std::uint64_t>(1) != 0;
  std::optional<HostWait> wait;
  if (blocking) wait.emplace(std::span(&before, 1), signal);
  if (!crossing.forward()) return;
  if (!signal || signal->traits.outside_counter ||
      (!before && !signal->signaller && !signal->host_signalled)) {
    return observe_everything(engine);
  }
  const core::CommandRef commands[] = {before, signal->signaller};
  observe(engine, commands, blocking);
}

void reset_signal(Crossing& crossing) {
  Shadow* const signal = crossing.shadow(0);
  // A program may reset an event that held-back commands will use, but never such a fence.
  if (signal && &signal->kind() != &kZeEvent) crossing.call.check_idle(*signal, "reset");
  if (!crossing.forward() || !signal) return;
  signal->host_signalled = false;
  if (signal->signaller && signal->signaller->observed()) signal->signaller = nullptr;
}

void synchronize_device(Crossing& crossing) {
  const std::vector<core::CommandRef> pending = crossing.call.engine().pending();
  const HostWait wait(pending, nullptr);
  if (crossing.forward()) observe_everything(crossing.call.engine());
}

}  // namespace

Handler level_zero_handler(const scenario::EntryInfo& info) {
  const Handler own = handler_named(
      info.name, {{"zeCommandQueueCreate", create_running},
                  {"zeCommandListCreateImmediate", create_running},
                  {"zeCommandListCreate", create_list},
                  {"zeCommandListCreateCloneExp", clone_list},
                  {"zeCommandListReset", reset_list},
                  {"zeCommandListAppendLaunchKernelWithArguments", append_with_arguments},
                  {"zeCommandListAppendHostFunction", append_host_function},
                  {"zeCommandListAppendGraphExp", append_opaque},
                  {"zeCommandListAppendGraphExt", append_opaque},
                  {"zeCommandListAppendWaitExternalSemaphoreExt", append_opaque},
                  {"zeCommandListHostSynchronize", finish_queue},
                  {"zeCommandQueueSynchronize", finish_queue},
                  {"zeDeviceSynchronize", synchronize_device},
                  {"zeEventHostSignal", signal_from_host}});
  if (own) return own;
  switch (info.action) {
    case Action::kSubmit:
      return append;
    case Action::kExecute:
      return execute;
    case Action::kUpdate:
      return update_list;
    case Action::kBeginCapture:
      return begin_capture;
    case Action::kEndCapture:
      return end_capture;
    case Action::kWait:
    case Action::kPoll:
      return await_signal;
    case Action::kReset:
      return reset_signal;
    default:
      return level_zero_object_handler(info);
  }
}

}  // namespace mockdriver::forward
