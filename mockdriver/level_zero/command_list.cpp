#include "mockdriver/level_zero/command_list.h"

#include <fmt/core.h>

#include <utility>

#include "mockdriver/api/features.h"
#include "mockdriver/api/memory.h"
#include "mockdriver/api/work.h"
#include "mockdriver/core/host/host.h"
#include "mockdriver/level_zero/extensions.h"
#include "mockdriver/level_zero/ordering.h"
#include "mockdriver/scenario/entry_table.h"

namespace mockdriver::level_zero {
namespace {

CommandList& immediate_list(Call& call, ze_command_list_handle_t handle) {
  auto& list = call.get<CommandList>(handle);
  if (!list.stream) {
    api::invalid(ZE_RESULT_ERROR_INVALID_ARGUMENT,
                 fmt::format("{} is not an immediate list", list.name()));
  }
  return list;
}

void require_executable(Call& call, const CommandList& list, const Placement& placement) {
  if (list.stream) {
    api::invalid(ledger::Rule::kBadHandle, ZE_RESULT_ERROR_INVALID_ARGUMENT,
                 fmt::format("{} is an immediate list", list.name()));
  }
  if (list.state != CommandList::State::kClosed) {
    const bool updated = list.state == CommandList::State::kUpdated;
    api::invalid(ledger::Rule::kWrongState, ZE_RESULT_ERROR_INVALID_ARGUMENT,
                 fmt::format("{} has not been closed{}", list.name(),
                             updated ? " since it was updated" : ""));
  }
  placement.context.check_owns(call, list, list.placement.context);
  if (!placement.device.is_part_of(list.placement.device)) {
    api::invalid(ZE_RESULT_ERROR_INVALID_ARGUMENT,
                 fmt::format("{} was created for {}, not for {}", list.name(),
                             list.placement.device.name(), placement.device.name()));
  }
  if (list.placement.ordinal == placement.ordinal) return;
  std::string reason = fmt::format("{} was created for queue group {}, not for group {}",
                                   list.name(), list.placement.ordinal, placement.ordinal);
  // Intel's driver crashes on this, and checks nothing.
  if (!list.queue_group().compute && placement.device.queue_group(placement.ordinal).compute) {
    api::invalid(ZE_RESULT_ERROR_INVALID_COMMAND_LIST_TYPE, std::move(reason));
  }
  call.report(api::misuse(ledger::Rule::kBadHandle, std::move(reason)));
}

bool is_work_with_no_event(const Step& step) {
  const core::CommandKind kind = step.work->kind;
  return !step.signal.event &&
         (kind == core::CommandKind::kKernel || kind == core::CommandKind::kCopy ||
          kind == core::CommandKind::kFill);
}

void follow_implicit_counters(Call& call, const CommandList& list, const Step& step) {
  for (const EventUse& use : step.waits) {
    if (!use.event->counter_based())
      use.event->implicit_counter().wait(call, list.stream.has_value(),
                                         use.event->traits.timestamps);
  }
  if (step.reset) step.reset->implicit_counter().rule_out();
  if (!step.signal.event || step.signal.point) return;
  ImplicitCounter& counter = step.signal.event->implicit_counter();
  if (list.stream && list.in_order()) {
    counter.signal_in_order();
  } else {
    counter.rule_out();
  }
}

/// A counter-based event is made for immediate lists, for regular ones, or for both.
void check_kind_of_list(Call& call, const CommandList& list, const Step& step) {
  const Event& event = *step.signal.event;
  const std::uint32_t kind = list.stream ? ZE_EVENT_COUNTER_BASED_FLAG_IMMEDIATE
                                         : ZE_EVENT_COUNTER_BASED_FLAG_NON_IMMEDIATE;
  if (event.traits.counter_flags & kind) return;
  std::string reason = fmt::format("{} was not created for {} lists such as {}", event.name(),
                                   list.stream ? "immediate" : "regular", list.name());
  // Intel's driver drops a command that only signals, and its check with it, unless that must flush
  // a cache.
  const bool flushes = !call.profile().level_zero.implicit_counters &&
                       (event.traits.signal_scope & ZE_EVENT_SCOPE_FLAG_HOST);
  const bool only_signals = step.work->kind == core::CommandKind::kBarrier ||
                            step.work->kind == core::CommandKind::kSignal;
  if (!only_signals || !step.waits.empty() || event.traits.timestamps || flushes) {
    api::invalid(ledger::Rule::kBadHandle, ZE_RESULT_ERROR_INVALID_ARGUMENT, std::move(reason));
  }
  call.report(api::misuse(ledger::Rule::kBadHandle, std::move(reason)));
}

ze_result_t zeCommandListCreate(Call& call, ze_context_handle_t context_handle,
                                ze_device_handle_t device_handle,
                                const ze_command_list_desc_t* desc,
                                ze_command_list_handle_t* handle) {
  Context& context = call.get<Context>(context_handle);
  Device& device = context.device(call, device_handle);
  require_pointer(desc, "desc");
  require_pointer(handle, "phCommandList");
  check_at_most(call, desc->flags, 0x3f, "desc->flags");
  device.queue_group(desc->commandQueueGroupOrdinal);
  if ((desc->flags & ZE_COMMAND_LIST_FLAG_IN_ORDER) &&
      (desc->flags & ZE_COMMAND_LIST_FLAG_RELAXED_ORDERING)) {
    tolerate(call, "desc->flags asks for both IN_ORDER and RELAXED_ORDERING");
  }
  const bool is_mutable =
      find_in_chain<const ze_mutable_command_list_exp_desc_t>(
          desc->pNext, ZE_STRUCTURE_TYPE_MUTABLE_COMMAND_LIST_EXP_DESC) != nullptr;
  auto& list = call.create<CommandList>(Placement{context, device, desc->commandQueueGroupOrdinal},
                                        desc->flags);
  if (is_mutable) list.mutations.emplace();
  *handle = list.handle<ze_command_list_handle_t>();
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandListCreateImmediate(Call& call, ze_context_handle_t context_handle,
                                         ze_device_handle_t device_handle,
                                         const ze_command_queue_desc_t* desc,
                                         ze_command_list_handle_t* handle) {
  Context& context = call.get<Context>(context_handle);
  Device& device = context.device(call, device_handle);
  require_pointer(desc, "altdesc");
  require_pointer(handle, "phCommandList");
  Stream::check(call, device, *desc);
  ze_command_list_flags_t flags = 0;
  if (desc->flags & ZE_COMMAND_QUEUE_FLAG_IN_ORDER) flags = ZE_COMMAND_LIST_FLAG_IN_ORDER;
  auto& list = call.create<CommandList>(Placement{context, device, desc->ordinal}, flags);
  list.stream.emplace(call, list, device, *desc);
  *handle = list.handle<ze_command_list_handle_t>();
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandListCreateCloneExp(Call& call, ze_command_list_handle_t original,
                                        ze_command_list_handle_t* handle) {
  auto& list = call.get<CommandList>(original);
  require_pointer(handle, "phClonedCommandList");
  const std::string_view extension = scenario::entry_info(call.name()).extension;
  if (call.profile().strict && !advertises(call.profile(), extension)) {
    api::decline(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, "the device cannot clone lists");
  }
  api::use_feature(call, extension);
  api::require((list.flags & ZE_COMMAND_LIST_FLAG_EXP_CLONEABLE) != 0,
               ZE_RESULT_ERROR_INVALID_ARGUMENT,
               "the list was not created with ZE_COMMAND_LIST_FLAG_EXP_CLONEABLE");
  require_executable(call, list, list.placement);
  auto& clone = call.create<CommandList>(list.placement, list.flags);
  clone.state = list.state;
  clone.steps = list.steps;
  clone.mutations = list.mutations;
  clone.original = &list;
  ++list.clones;
  *handle = clone.handle<ze_command_list_handle_t>();
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandListDestroy(Call& call, ze_command_list_handle_t handle) {
  auto& list = call.get<CommandList>(handle);
  check_childless(call, list, list.clones, "clones");
  if (const Ref<CommandList> original = std::exchange(list.original, nullptr)) --original->clones;
  list.clear();
  call.release(list);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandListClose(Call& call, ze_command_list_handle_t handle) {
  auto& list = call.get<CommandList>(handle);
  if (list.stream) return ZE_RESULT_SUCCESS;
  if (list.mutations) list.mutations->apply(call, list.steps);
  list.state = CommandList::State::kClosed;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandListReset(Call& call, ze_command_list_handle_t handle) {
  auto& list = call.get<CommandList>(handle);
  call.check_idle(list, "reset");
  list.clear();
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandListHostSynchronize(Call& call, ze_command_list_handle_t list,
                                         std::uint64_t timeout) {
  return CommandList::to_submit_to(call, list, "waiting on the host")
      .stream->synchronize(call, timeout);
}

ze_result_t zeCommandListImmediateAppendCommandListsExp(Call& call, ze_command_list_handle_t handle,
                                                        std::uint32_t count,
                                                        ze_command_list_handle_t* list_handles,
                                                        ze_event_handle_t signal,
                                                        std::uint32_t wait_count,
                                                        ze_event_handle_t* waits) {
  CommandList& immediate = CommandList::to_submit_to(call, handle, "appending lists");
  const std::vector<CommandList*> lists =
      lists_to_execute(call, immediate.placement, count, list_handles);
  const Ref<core::Work> work = api::no_work(call, core::CommandKind::kBatch);
  const Step start{work, immediate.in_order() ? core::kFullBarrier : core::kBeforeLater,
                   immediate.waits(call, {nullptr, wait_count, waits})};
  const Step end{work, core::kFullBarrier, {}, immediate.signal(call, signal)};

  require_signalled(start.waits);
  if (call.profile().level_zero.implicit_counters) {
    follow_implicit_counters(call, immediate, start);
    follow_implicit_counters(call, immediate, end);
  }
  Stream& stream = *immediate.stream;
  if (!start.waits.empty()) stream.submit(call, start);
  for (std::size_t i = 0; i < lists.size(); ++i) {
    lists[i]->execute(call, stream);
    if (signal && i + 1 == lists.size()) {
      stream.submit(call, end);
    } else {
      stream.end_batch(call, immediate.in_order() ? core::kFullBarrier : core::kAfterEarlier);
    }
  }
  return stream.end_submission(call);
}

ze_result_t zeCommandListGetDeviceHandle(Call& call, ze_command_list_handle_t list,
                                         ze_device_handle_t* device) {
  return give(call.get<CommandList>(list).placement.device.handle<ze_device_handle_t>(), device,
              "phDevice");
}

ze_result_t zeCommandListGetContextHandle(Call& call, ze_command_list_handle_t list,
                                          ze_context_handle_t* context) {
  return give(call.get<CommandList>(list).placement.context.handle<ze_context_handle_t>(), context,
              "phContext");
}

ze_result_t zeCommandListGetOrdinal(Call& call, ze_command_list_handle_t list,
                                    std::uint32_t* ordinal) {
  return give(call.get<CommandList>(list).placement.ordinal, ordinal, "pOrdinal");
}

ze_result_t zeCommandListImmediateGetIndex(Call& call, ze_command_list_handle_t list,
                                           std::uint32_t* index) {
  return give(immediate_list(call, list).stream->desc().index, index, "pIndex");
}

ze_result_t zeCommandListIsImmediate(Call& call, ze_command_list_handle_t list,
                                     ze_bool_t* is_immediate) {
  return give(call.get<CommandList>(list).stream.has_value(), is_immediate, "pIsImmediate");
}

ze_result_t zeCommandListImmediateAppendCommandListsWithParameters(
    Call& call, ze_command_list_handle_t list, std::uint32_t count, ze_command_list_handle_t* lists,
    const void* next, ze_event_handle_t signal, std::uint32_t wait_count,
    ze_event_handle_t* waits) {
  call.get<CommandList>(list);
  require_no_parameters(next);
  return zeCommandListImmediateAppendCommandListsExp(call, list, count, lists, signal, wait_count,
                                                     waits);
}

ze_result_t zeCommandListGetFlags(Call& call, ze_command_list_handle_t list,
                                  ze_command_list_flags_t* flags) {
  return give(call.get<CommandList>(list).flags, flags, "pFlags");
}

ze_result_t zeCommandListImmediateGetFlags(Call& call, ze_command_list_handle_t list,
                                           ze_command_queue_flags_t* flags) {
  return give(immediate_list(call, list).stream->desc().flags, flags, "pFlags");
}

ze_result_t zeCommandListImmediateGetMode(Call& call, ze_command_list_handle_t list,
                                          ze_command_queue_mode_t* mode) {
  return give(immediate_list(call, list).stream->desc().mode, mode, "pMode");
}

ze_result_t zeCommandListImmediateGetPriority(Call& call, ze_command_list_handle_t list,
                                              ze_command_queue_priority_t* priority) {
  return give(immediate_list(call, list).stream->desc().priority, priority, "pPriority");
}

}  // namespace

CommandList& CommandList::to_append_to(Call& call, ze_command_list_handle_t handle) {
  auto& list = call.get<CommandList>(handle);
  if (list.state != State::kOpen) {
    call.report(api::misuse(ledger::Rule::kWrongState,
                            fmt::format("{} is closed, and must be reset first", list.name())));
  }
  if (call.engine().host().takes_turns()) list.check_appender(call);
  return list;
}

void CommandList::check_appender(Call& call) {
  core::HostThread& thread = call.engine().host().current();
  if (appender_ && appender_.get() != &thread) {
    const auto other = static_cast<std::uint32_t>(appender_->number);
    const core::Activity* const activity = appender_->activity;
    if (activity && activity->is_driver_call &&
        static_cast<const Call*>(activity)->exclusive == this) {
      call.report(api::misuse(
          ledger::Rule::kSharedList,
          fmt::format("thread {} is appending to {} at the same time", other, name()), kKind.name));
    } else if (!thread.knows.covers(appender_->number, appended_at_) &&
               !call.engine().history().is_announced(appender_->number, appended_at_)) {
      call.report(
          api::misuse(ledger::Rule::kUnorderedAppends,
                      fmt::format("thread {} has appended to {} too, and no lock, join or other "
                                  "call orders the two. If an atomic does, this is no bug",
                                  other, name()),
                      kKind.name));
    }
  }
  call.exclusive = this;
  appender_ = &thread;
  appended_at_ = call.engine().history().tick();
  thread.knows.advance(thread.number, appended_at_);
}

void CommandList::check_not_running(Call& call) const {
  if (!in_flight()) return;
  ledger::Finding finding = api::misuse(
      ledger::Rule::kStillRunning,
      fmt::format("{} is executed again, and the host has not seen its last execution complete",
                  name()),
      kKind.name);
  for (const core::CommandRef& user : call.engine().history().users_of(*this, 1))
    finding.parties.push_back(user->party());
  call.report(std::move(finding));
}

CommandList& CommandList::to_submit_to(Call& call, ze_command_list_handle_t handle,
                                       const char* operation) {
  CommandList& list = immediate_list(call, handle);
  if (list.capture) list.capture->refuse(operation);
  return list;
}

Event& CommandList::event(Call& call, ze_event_handle_t handle) const {
  auto& found = call.get<Event>(handle);
  if (!found.counter_based()) placement.context.check_owns(call, found, found.context());
  return found;
}

std::vector<EventUse> CommandList::waits(Call& call, const EventHandles& events) const {
  require_array(events.waits, events.wait_count, "phWaitEvents", ZE_RESULT_ERROR_INVALID_ARGUMENT);
  std::vector<EventUse> uses;
  for (ze_event_handle_t handle : std::span(events.waits, events.wait_count)) {
    if (!handle) call.get<Event>(handle, ZE_RESULT_ERROR_INVALID_ARGUMENT);
    Event& awaited = event(call, handle);
    uses.push_back({&awaited, awaited.latest});
  }
  return uses;
}

EventUse CommandList::signal(Call& call, ze_event_handle_t handle) const {
  if (!handle) return {};
  Event& signalled = event(call, handle);
  if (!signalled.counter_based()) return {&signalled};
  if (!in_order()) {
    api::invalid(ledger::Rule::kBadHandle, ZE_RESULT_ERROR_INVALID_ARGUMENT,
                 fmt::format("{} is counter-based, but {} is not an in-order list",
                             signalled.name(), name()));
  }
  const Ref<SignalPoint> point = core::make<SignalPoint>();
  if (!stream) point->first_execution = core::make<core::Signal>(signalled, false);
  return {&signalled, point};
}

ze_result_t CommandList::append(Call& call, Ref<core::Work> work, const EventHandles& events) {
  Step step;
  step.order = order_in_list(work->kind, events.wait_count != 0);
  step.work = std::move(work);
  if (events.wait_count != 0) step.waits = waits(call, events);
  if (events.signal) step.signal = signal(call, events.signal);
  return append(call, std::move(step));
}

ze_result_t CommandList::append(Call& call, Step&& step) {
  // On Intel's driver the command lies past the list's end, and never runs.
  if (state != State::kOpen) return ZE_RESULT_SUCCESS;
  if (!step.work->needs.empty() && !step.crosses_contexts)
    api::check_context_of_memory(call, *step.work, placement.context);
  if (in_order() && stream) step.order = core::kFullBarrier;
  Capture* into = capture;
  for (const EventUse& use : step.waits) {
    if (!into) into = use.event->capture;
  }
  if (into) {
    into->record(*this, std::move(step));
    return ZE_RESULT_SUCCESS;
  }
  if (!step.waits.empty()) require_signalled(step.waits);
  if (step.signal.point) check_kind_of_list(call, *this, step);
  if (call.profile().level_zero.implicit_counters) follow_implicit_counters(call, *this, step);
  if (!in_order()) order_signal_as_intel(call, step);
  if (stream) {
    core::CommandRef command = stream->submit(call, step);
    if (has_unordered_work_ && is_work_with_no_event(step)) unordered_work_ = std::move(command);
    return stream->end_submission(call);
  }
  if (step.signal.point) step.signal.event->latest = step.signal.point;
  steps.push_back(std::move(step));
  return ZE_RESULT_SUCCESS;
}

void CommandList::execute(Call& call, Stream& target, api::Object* fence) {
  for (const Step& step : steps) {
    // An in-order list orders its own commands, and not those of the lists around it.
    core::Order order = step.order;
    order.before_all_later |= in_order() && &step != &steps.back();
    target.submit(call, step, order, this, fence);
  }
}

void CommandList::order_signal_as_intel(Call& call, Step& step) {
  if (unordered_work_ && unordered_work_->observed()) has_unordered_work_ = false;
  if (has_unordered_work_ && step.work->kind == core::CommandKind::kSignal && !step.semaphores) {
    const Event& event = *step.signal.event;
    if (event.traits.signal_scope == 0 && !event.traits.timestamps && queue_group().compute) return;
    relies_on_intel(call,
                    fmt::format("no barrier orders the signal of {} after the work before it. Only "
                                "Intel's driver makes it wait for that",
                                event.name()),
                    Event::kKind.name);
    step.order = core::kFullBarrier;
  }
  if (step.order.after_all_earlier) has_unordered_work_ = false;
  if (!has_unordered_work_) unordered_work_ = nullptr;
  if (is_work_with_no_event(step)) has_unordered_work_ = true;
}

void CommandList::clear() {
  steps.clear();
  has_unordered_work_ = false;
  if (mutations) mutations.emplace();
  state = State::kOpen;
}

void require_signalled(const std::vector<EventUse>& waits) {
  for (const EventUse& use : waits) {
    if (!use.event->counter_based() || use.point) continue;
    api::invalid(
        ledger::Rule::kWrongState, ZE_RESULT_ERROR_INVALID_ARGUMENT,
        fmt::format("{} is counter-based, and no command has signalled it yet", use.event->name()));
  }
}

std::vector<CommandList*> lists_to_execute(Call& call, const Placement& placement,
                                           std::uint32_t count, ze_command_list_handle_t* handles) {
  require_pointer(handles, "phCommandLists");
  api::require(count > 0, ZE_RESULT_ERROR_INVALID_SIZE, "numCommandLists is 0");
  std::vector<CommandList*> lists;
  for (ze_command_list_handle_t handle : std::span(handles, count)) {
    lists.push_back(&call.get<CommandList>(handle));
    require_executable(call, *lists.back(), placement);
    lists.back()->check_not_running(call);
  }
  return lists;
}

void bind_command_list(Bindings& bindings) {
  bindings.add({
      MOCKDRIVER_ZE_ENTRY(zeCommandListCreate),
      MOCKDRIVER_ZE_ENTRY(zeCommandListCreateImmediate),
      MOCKDRIVER_ZE_ENTRY(zeCommandListCreateCloneExp),
      MOCKDRIVER_ZE_ENTRY(zeCommandListDestroy),
      MOCKDRIVER_ZE_ENTRY(zeCommandListClose),
      MOCKDRIVER_ZE_ENTRY(zeCommandListReset),
      MOCKDRIVER_ZE_ENTRY(zeCommandListHostSynchronize),
      MOCKDRIVER_ZE_ENTRY(zeCommandListImmediateAppendCommandListsExp),
      MOCKDRIVER_ZE_ENTRY(zeCommandListGetDeviceHandle),
      MOCKDRIVER_ZE_ENTRY(zeCommandListGetContextHandle),
      MOCKDRIVER_ZE_ENTRY(zeCommandListGetOrdinal),
      MOCKDRIVER_ZE_ENTRY(zeCommandListImmediateGetIndex),
      MOCKDRIVER_ZE_ENTRY(zeCommandListIsImmediate),
      MOCKDRIVER_ZE_ENTRY(zeCommandListImmediateAppendCommandListsWithParameters),
      MOCKDRIVER_ZE_ENTRY(zeCommandListGetFlags),
      MOCKDRIVER_ZE_ENTRY(zeCommandListImmediateGetFlags),
      MOCKDRIVER_ZE_ENTRY(zeCommandListImmediateGetMode),
      MOCKDRIVER_ZE_ENTRY(zeCommandListImmediateGetPriority),
  });
}

}  // namespace mockdriver::level_zero
