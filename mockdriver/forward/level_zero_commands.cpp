// What Level Zero's calls mean for the shadows and the mirrored commands.

#include <atomic>
#include <memory>

#include "mockdriver/forward/commands.h"
#include "mockdriver/forward/level_zero.h"
#include "mockdriver/forward/objects.h"

namespace mockdriver::forward {
namespace {

constexpr const api::Kind& kZeEvent = *kKindOf<ze_event_handle_t>;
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
  if (!crossing.forward()) return;
  mirror.confirm();
  if (target.stream->synchronous) observe(crossing.call.engine(), {&mirror.last(), 1}, true);
}

core::Order list_order(const Stream& list, const Step& step) {
  using core::CommandKind;
  const CommandKind kind = step.work->kind;
  // A driver may make even a barrier with a wait list wait for all earlier commands.
  if (list.in_order || kind == CommandKind::kBarrier) return core::kFullBarrier;
  const bool blocks = kind == CommandKind::kWait || kind == CommandKind::kSignal ||
                      kind == CommandKind::kReset || kind == CommandKind::kMigrate;
  return blocks ? core::kBeforeLater : core::kUnordered;
}

void append(Crossing& crossing) {
  Shadow* const list = crossing.shadow(0);
  if (!list || !list->stream) return pass(crossing);
  Step step = step_of(crossing, kZeEvent, *kKindOf<ze_kernel_handle_t>);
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

/// Runs recorded lists on a queue, with a fence, or on an immediate list, with events.
void execute(Crossing& crossing) {
  Call& call = crossing.call;
  Shadow* const target = crossing.shadow(0);
  if (!target || !target->stream || !target->stream->queue) return pass(crossing);
  Step start = batch_step(call, core::kBeforeLater);
  for (const Ref<Shadow>& each : crossing.listed) {
    check_recording(call, *each);
    if (&each->kind() == &kZeEvent) start.waits.push_back(each);
  }
  start.needs = start.waits;
  Step end = batch_step(call, core::kFullBarrier);
  end.signal = crossing.shadow(3);

  Mirror mirror(call, *target, end.signal.get());
  if (target->stream->in_order) start.order = core::kFullBarrier;
  mirror.submit(start);
  for (const Ref<Shadow>& each : crossing.listed) {
    if (&each->kind() != &kZeList) continue;
    mirror.replay(*each);
    mirror.submit(batch_step(call, core::kFullBarrier));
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
  const auto flags = crossing.argument<const ze_command_list_desc_t*>(2)->flags;
  list->stream =
      std::make_unique<Stream>(Stream{.in_order = (flags & ZE_COMMAND_LIST_FLAG_IN_ORDER) != 0});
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
  if (signal) steps.emplace_back(batch_step(crossing.call, core::kFullBarrier)).signal = signal;
}

/// Waits for, or asks about, an event or a fence.
template <bool kHasTimeout>
void await_signal(Crossing& crossing) {
  core::Engine& engine = crossing.call.engine();
  const Shadow* const signal = crossing.shadow(0);
  const core::CommandRef before = signal ? signal->signaller : nullptr;
  if (!crossing.forward()) return;
  if (!signal || (!before && !signal->signaller && !signal->host_signalled)) {
    return observe_everything(engine);
  }
  const core::CommandRef commands[] = {before, signal->signaller};
  observe(engine, commands, kHasTimeout && crossing.argument<std::uint64_t>(1) != 0);
}

void signal_from_host(Crossing& crossing) {
  // First, because another thread may see it before the driver returns.
  if (Shadow* const event = crossing.shadow(0)) event->host_signalled = true;
  crossing.forward();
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
  if (crossing.forward()) observe_everything(crossing.call.engine());
}

void create_ze_kernel(Crossing& crossing) {
  Shadow* const kernel = create(crossing);
  if (kernel) name_kernel(*kernel, crossing.argument<const ze_kernel_desc_t*>(1)->pKernelName);
}

void set_argument_value(Crossing& crossing) {
  Shadow* const kernel = crossing.shadow(0);
  if (!crossing.forward() || !kernel) return;
  kernel->pointer_arguments[crossing.argument<std::uint32_t>(1)] = use_argument_value(crossing);
}

template <std::size_t kSizeAt, bool kHostVisible>
void allocate_memory(Crossing& crossing) {
  if (!crossing.forward()) return;
  Shadows::instance().add_allocation(crossing.call, kZeMemory, crossing.shadow(0),
                                     *crossing.argument<void**>(crossing.roles.size() - 1),
                                     crossing.argument<std::size_t>(kSizeAt), kHostVisible);
}

void open_memory(Crossing& crossing) {
  if (crossing.forward()) Shadows::instance().mark_valid(*crossing.argument<void**>(4));
}

void free_memory(Crossing& crossing) {
  free_allocation(crossing, kZeMemory, crossing.argument<void*>(1));
}

void free_with_policy(Crossing& crossing) {
  const auto* const desc = crossing.argument<const ze_memory_free_ext_desc_t*>(1);
  free_allocation(crossing, kZeMemory, crossing.argument<void*>(2), desc && desc->freePolicy == 0);
}

}  // namespace

Handler level_zero_handler(const char* name) {
  return first_match<Handler>(name,
                              {{"ze[A-Z]*Destroy", release},
                               {"zeEventPoolCloseIpcHandle", release},
                               {"zeEventCounterBasedCloseIpcHandle", release},
                               {"zeCommandQueueCreate", create_running},
                               {"zeCommandListCreateImmediate", create_running},
                               {"zeCommandListCreate", create_list},
                               {"zeCommandListCreateCloneExp", clone_list},
                               {"zeCommandListReset", reset_list},
                               {"zeCommandListUpdateMutable*", update_list},
                               {"zeCommandListAppend*", append},
                               {"zeCommandQueueExecuteCommandLists", execute},
                               {"zeCommandListImmediateAppendCommandListsExp", execute},
                               {"zeCommand*Synchronize", finish_queue},
                               {"zeDeviceSynchronize", synchronize_device},
                               {"ze*HostSynchronize", await_signal<true>},
                               {"zeEventQuery*", await_signal<false>},
                               {"zeFenceQueryStatus", await_signal<false>},
                               {"zeEventHostSignal", signal_from_host},
                               {"zeEventHostReset", reset_signal},
                               {"zeFenceReset", reset_signal},
                               {"zeKernelCreate", create_ze_kernel},
                               {"zeKernelSetArgumentValue", set_argument_value},
                               {"zeMemAllocDevice", allocate_memory<2, false>},
                               {"zeMemAllocHost", allocate_memory<2, true>},
                               {"zeMemAllocShared", allocate_memory<3, true>},
                               {"zeMemOpenIpcHandle", open_memory},
                               {"zeMemFree", free_memory},
                               {"zeMemFreeExt", free_with_policy}},
                              pass);
}

}  // namespace mockdriver::forward
