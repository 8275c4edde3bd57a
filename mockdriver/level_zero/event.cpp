#include "mockdriver/level_zero/event.h"

#include <fmt/core.h>

#include <unordered_set>

namespace mockdriver::level_zero {
namespace {

constexpr std::uint8_t kCounterImmediate = ZE_EVENT_COUNTER_BASED_FLAG_IMMEDIATE;
constexpr std::uint8_t kCounterAnyList =
    kCounterImmediate | ZE_EVENT_COUNTER_BASED_FLAG_NON_IMMEDIATE;
constexpr std::uint8_t kCounterHostVisible = ZE_EVENT_COUNTER_BASED_FLAG_HOST_VISIBLE;
constexpr std::uint8_t kCounterDeviceTimestamp = ZE_EVENT_COUNTER_BASED_FLAG_DEVICE_TIMESTAMP;
constexpr std::uint8_t kCounterHostTimestamp = ZE_EVENT_COUNTER_BASED_FLAG_HOST_TIMESTAMP;

/// The events that commands in flight wait for, or did.
std::unordered_set<const Event*>& awaited_events() {
  static auto* events = new std::unordered_set<const Event*>;
  return *events;
}

/// Whether work waits for an event that only the host can signal. It may then be certain that a
/// command has not begun, and reset that command's events.
bool host_holds_work_back() {
  auto& events = awaited_events();
  for (auto next = events.begin(); next != events.end();) {
    const Event& event = **next;
    if (!event.in_flight()) {
      next = events.erase(next);
    } else if (!event.signal()->is_set() && !event.signal()->has_pending_setter()) {
      return true;
    } else {
      ++next;
    }
  }
  return false;
}

Event::Traits scoped_traits(Call& call, ze_event_scope_flags_t signal,
                            ze_event_scope_flags_t wait) {
  check_at_most(call, signal, 0x7, "desc->signal");
  check_at_most(call, wait, 0x7, "desc->wait");
  return {static_cast<std::uint8_t>(signal), static_cast<std::uint8_t>(wait)};
}

ze_result_t zeEventCreate(Call& call, ze_event_pool_handle_t pool_handle,
                          const ze_event_desc_t* desc, ze_event_handle_t* handle) {
  EventPool& pool = call.get<EventPool>(pool_handle);
  require_pointer(desc, "desc");
  require_pointer(handle, "phEvent");
  Event::Traits traits = scoped_traits(call, desc->signal, desc->wait);
  if (desc->index >= pool.capacity) {
    api::invalid(ZE_RESULT_ERROR_INVALID_ARGUMENT,
                 fmt::format("index {} is past the end of {}, which holds {} events", desc->index,
                             pool.name(), pool.capacity));
  }
  traits.timestamps = (pool.flags & (ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP |
                                     ZE_EVENT_POOL_FLAG_KERNEL_MAPPED_TIMESTAMP)) != 0;
  if (pool.counter_flags != 0) {
    traits.counter_flags = static_cast<std::uint8_t>(pool.counter_flags);
    if (pool.flags & ZE_EVENT_POOL_FLAG_HOST_VISIBLE) traits.counter_flags |= kCounterHostVisible;
    if (traits.timestamps) traits.counter_flags |= kCounterDeviceTimestamp;
  }
  // Intel's driver puts timestamps and counters where the host can see them.
  traits.host_visible = (pool.flags & ZE_EVENT_POOL_FLAG_HOST_VISIBLE) != 0 || traits.timestamps ||
                        pool.counter_flags != 0;
  traits.index = desc->index;
  auto& event = call.create<Event>(pool.context, &pool, traits);
  if (pool.shared_signals) event.share(call);
  *handle = event.handle<ze_event_handle_t>();
  if (!pool.take(desc->index)) {
    // A real driver makes the event, and the two then share their state.
    tolerate(call, fmt::format("another event of {} has the same index", pool.name()),
             Event::kKind.name);
  }
  return ZE_RESULT_SUCCESS;
}

/// Intel's earlier extension has the same structure under another type.
ze_result_t zexCounterBasedEventCreate2(Call& call, ze_context_handle_t context_handle,
                                        ze_device_handle_t device,
                                        const ze_event_counter_based_desc_t* desc,
                                        ze_event_handle_t* handle) {
  Context& context = call.get<Context>(context_handle);
  context.device(call, device);
  require_pointer(desc, "desc");
  require_pointer(handle, "phEvent");
  check_at_most(call, desc->flags, 0x7f, "desc->flags");
  Event::Traits traits = scoped_traits(call, desc->signal, desc->wait);
  traits.timestamps = (desc->flags & (kCounterDeviceTimestamp | kCounterHostTimestamp)) != 0;
  traits.counter_flags = static_cast<std::uint8_t>(desc->flags);
  if ((desc->flags & kCounterAnyList) == 0) traits.counter_flags |= kCounterImmediate;
  *handle = call.create<Event>(context, nullptr, traits).handle<ze_event_handle_t>();
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeEventDestroy(Call& call, ze_event_handle_t handle) {
  Event& event = call.get<Event>(handle);
  if (EventPool* pool = event.pool()) pool->give_back(event.traits.index);
  call.release(event);
  return ZE_RESULT_SUCCESS;
}

Event& ordinary_event(Call& call, ze_event_handle_t handle) {
  Event& event = call.get<Event>(handle);
  if (event.counter_based()) {
    api::invalid(ledger::Rule::kBadHandle, ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
                 fmt::format("{} is counter-based: only commands change its state", event.name()));
  }
  return event;
}

ze_result_t zeEventHostSignal(Call& call, ze_event_handle_t event) {
  Event& signalled = ordinary_event(call, event);
  signalled.implicit_counter().signal_from_host(call);
  call.engine().set(*signalled.signal());
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeEventHostReset(Call& call, ze_event_handle_t event) {
  ordinary_event(call, event).reset_from_host(call);
  return ZE_RESULT_SUCCESS;
}

bool completed_out_of_turn(const Event& event) {
  const core::CommandRef command = event.progress()->command;
  return command && command->observed_out_of_turn();
}

void check_host_visible(Call& call, const Event& event) {
  if (event.traits.host_visible) [[likely]] {
    return;
  }
  call.report(api::misuse(ledger::Rule::kNotHostVisible,
                          fmt::format("{} is from {}, which lacks ZE_EVENT_POOL_FLAG_HOST_VISIBLE",
                                      event.name(), event.pool()->name()),
                          Event::kKind.name));
}

/// Takes a Ref, because another thread may destroy the event during the wait.
ze_result_t wait_for_event(Call& call, const Ref<Event>& event, std::uint64_t timeout) {
  const ze_result_t result = event->wait(call, timeout);
  if (result != ZE_RESULT_SUCCESS) return result;
  // Runtimes recycle a list's events in order, so one that completes out of turn may have to wait
  // for the others. Like a polled one, it is weak evidence of growth.
  if (timeout == 0 || completed_out_of_turn(*event)) event->mark_polled();
  return result;
}

ze_result_t zeEventHostSynchronize(Call& call, ze_event_handle_t handle, std::uint64_t timeout) {
  Event& event = call.get<Event>(handle);
  check_host_visible(call, event);
  return wait_for_event(call, &event, timeout);
}

/// It may ask about an event that is not host-visible, as Intel's adapter does: "not yet" is
/// harmless.
ze_result_t zeEventQueryStatus(Call& call, ze_event_handle_t event) {
  return wait_for_event(call, &call.get<Event>(event), 0);
}

ze_result_t zeEventQueryKernelTimestamp(Call& call, ze_event_handle_t handle,
                                        ze_kernel_timestamp_result_t* result) {
  const Ref<Event> event = &call.get<Event>(handle);
  require_pointer(result, "dstptr");
  check_timestamps(call, *event);
  const ze_result_t status = event->wait(call, 0);
  if (status == ZE_RESULT_SUCCESS) {
    *result = event->timestamps(event->latest.get(), call.profile().kernel_timestamp_bits);
  }
  return status;
}

ze_result_t zeEventQueryTimestampsExp(Call& call, ze_event_handle_t event,
                                      ze_device_handle_t device, std::uint32_t* count,
                                      ze_kernel_timestamp_result_t* results) {
  call.get<Event>(event);
  call.get<Device>(device);
  if (items_to_fill(count, results, 1).empty()) return ZE_RESULT_SUCCESS;
  return zeEventQueryKernelTimestamp(call, event, results);
}

/// Whether the event may be asked for times on the host's clock.
bool maps_timestamps(const Event& event) {
  const EventPool* pool = event.pool();
  return pool ? (pool->flags & ZE_EVENT_POOL_FLAG_KERNEL_MAPPED_TIMESTAMP) != 0
              : (event.traits.counter_flags & kCounterHostTimestamp) != 0;
}

ze_result_t zeEventQueryKernelTimestampsExt(
    Call& call, ze_event_handle_t handle, ze_device_handle_t device, std::uint32_t* count,
    ze_event_query_kernel_timestamps_results_ext_properties_t* results) {
  const Ref<Event> event = &call.get<Event>(handle);
  call.get<Device>(device);
  require_pointer(count, "pCount");
  check_timestamps(call, *event);
  if (items_to_fill(count, results, 1).empty()) return ZE_RESULT_SUCCESS;
  if (results->pSynchronizedTimestampsBuffer && !maps_timestamps(*event)) {
    api::invalid(ZE_RESULT_ERROR_INVALID_SYNCHRONIZATION_OBJECT,
                 fmt::format("{} was not created for mapped timestamps", event->name()));
  }
  const ze_result_t status = event->wait(call, 0);
  if (status != ZE_RESULT_SUCCESS) return status;
  if (auto* ticks = results->pKernelTimestampsBuffer) {
    *ticks = event->timestamps(event->latest.get(), call.profile().kernel_timestamp_bits);
  }
  if (auto* synchronized = results->pSynchronizedTimestampsBuffer) {
    const auto [start, end] = event->host_times(event->latest.get());
    synchronized->global = {api::on_host_clock(start), api::on_host_clock(end)};
    synchronized->context = synchronized->global;
  }
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeEventGetEventPool(Call& call, ze_event_handle_t event,
                                ze_event_pool_handle_t* handle) {
  const EventPool* pool = call.get<Event>(event).pool();
  required(handle, "phEventPool") = pool ? pool->handle<ze_event_pool_handle_t>() : nullptr;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeEventGetSignalScope(Call& call, ze_event_handle_t handle,
                                  ze_event_scope_flags_t* scope) {
  const Event& event = call.get<Event>(handle);
  required(scope, "pSignalScope") = event.traits.signal_scope;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeEventGetWaitScope(Call& call, ze_event_handle_t handle,
                                ze_event_scope_flags_t* scope) {
  const Event& event = call.get<Event>(handle);
  required(scope, "pWaitScope") = event.traits.wait_scope;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeEventCounterBasedCreate(Call& call, ze_context_handle_t context,
                                      ze_device_handle_t device,
                                      const ze_event_counter_based_desc_t* desc,
                                      ze_event_handle_t* handle) {
  for (Chain chain(desc ? desc->pNext : nullptr); !chain.done(); chain.next()) {
    if (chain.type() == ZE_STRUCTURE_TYPE_EVENT_COUNTER_BASED_EXTERNAL_SYNC_ALLOCATION_DESC ||
        chain.type() == ZE_STRUCTURE_TYPE_EVENT_COUNTER_BASED_EXTERNAL_AGGREGATE_STORAGE_DESC) {
      api::unsupported(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, "a counter in the program's memory");
    }
  }
  return zexCounterBasedEventCreate2(call, context, device, desc, handle);
}

ze_result_t zeEventGetCounterBasedFlags(Call& call, ze_event_handle_t handle,
                                        ze_event_counter_based_flags_t* flags) {
  const Event& event = call.get<Event>(handle);
  required(flags, "pFlags") = event.traits.counter_flags;
  return ZE_RESULT_SUCCESS;
}

}  // namespace

SignalPoint::~SignalPoint() {
  if (first_execution) first_execution->disown();
}

Event::Event(Context& owner, EventPool* from, const Traits& created_with)
    : Object(kKind, from ? static_cast<Object*>(from) : &owner), traits(created_with) {}

Event::~Event() {
  if (!signal_) return;
  signal_->disown();
  awaited_events().erase(this);
}

const Ref<core::Signal>& Event::signal() const {
  if (!signal_ && !counter_based()) signal_ = core::make<core::Signal>(*this, true);
  return signal_;
}

void Event::share(Call& call) {
  implicit_counter_.rule_out();
  const auto shared = core::make<core::SharedSignal>(*this, pool()->shared_signals, traits.index);
  signal_ = shared.get();
  if (pool()->file->is_owner()) call.engine().reset(*signal_);
  call.engine().share(*shared);
}

std::optional<api::Progress> Event::progress() const {
  if (!counter_based()) return api::Progress::of(*signal());
  if (!latest) return api::Progress{.complete = true};
  return api::Progress{latest->command && latest->command->complete(), latest->command};
}

void Event::add_wait(core::Submission& submission, const SignalPoint* point) {
  if (!counter_based()) {
    submission.waits.push_back(signal());
    submission.needs.emplace_back(this);
    awaited_events().insert(this);
    return;
  }
  // A counter-based event may be reused or destroyed at any time.
  submission.keeps.emplace_back(this);
  if (!point) return;
  if (point->command) {
    submission.after.push_back(point->command);
  } else if (point->first_execution) {
    submission.waits.push_back(point->first_execution);
  }
}

ze_result_t Event::wait(Call& call, core::Nanoseconds timeout) {
  if (capture) capture->refuse("waiting for a captured event on the host");
  if (uses_ && uses_->signalled_again_by && !uses_->signalled_again_by->observed())
    report_stale_wait(call);
  // Another thread may destroy or reuse the event during the wait.
  const Ref<Event> self = this;
  const Ref<SignalPoint> point = latest;
  if (point && point->command) {
    const core::CommandRef command = point->command;
    const core::WaitResult result = call.engine().wait(command, timeout);
    return result_of(call, result, command->failure());
  }
  const Ref<core::Signal> awaited = point ? point->first_execution : signal();
  if (!awaited) return result_of(call, core::WaitResult::kDone, {});
  const core::WaitResult result = call.engine().wait(*awaited, timeout);
  const core::CommandRef& setter = awaited->setter();
  return result_of(call, result, setter ? setter->failure() : core::Failure{});
}

void Event::reset_from_host(Call& call) {
  if (in_flight() && !host_holds_work_back()) call.check_idle(*this, "reset");
  call.engine().reset(*signal());
  is_spent_ = signal_->has_pending_setter();
  implicit_counter_.reset_from_host();
  uses_.reset();
}

ze_synchronized_timestamp_data_ext_t Event::host_times(const SignalPoint* point) const {
  const core::Command* command = point ? point->command.get() : nullptr;
  if (signal_) command = signal_->setter().get();
  if (command) {
    const core::Command::Times& times = command->times();
    return {api::shown_time(times.started), api::shown_time(times.ended, times.started)};
  }
  const core::Nanoseconds time = signal_ ? api::shown_time(signal_->host_set_time()) : 0;
  return {time, time};
}

ze_kernel_timestamp_result_t Event::timestamps(const SignalPoint* point, std::uint32_t bits) const {
  const auto [start, end] = host_times(point);
  const ze_kernel_timestamp_data_t times{api::device_ticks(start, bits),
                                         api::device_ticks(end, bits)};
  return {times, times};
}

void check_timestamps(Call& call, const Event& event) {
  if (event.traits.timestamps) return;
  call.report(api::misuse(ledger::Rule::kBadHandle,
                          fmt::format("{} was not created with a timestamp flag", event.name())));
}

void bind_event(Bindings& bindings) {
  bindings.add({
      MOCKDRIVER_ZE_ENTRY(zeEventCreate),
      MOCKDRIVER_ZE_VENDOR_ENTRY(zexCounterBasedEventCreate2),
      MOCKDRIVER_ZE_ENTRY(zeEventDestroy),
      MOCKDRIVER_ZE_ENTRY(zeEventHostSignal),
      MOCKDRIVER_ZE_ENTRY(zeEventHostReset),
      MOCKDRIVER_ZE_ENTRY(zeEventHostSynchronize),
      MOCKDRIVER_ZE_ENTRY(zeEventQueryStatus),
      MOCKDRIVER_ZE_ENTRY(zeEventQueryKernelTimestamp),
      MOCKDRIVER_ZE_ENTRY(zeEventQueryTimestampsExp),
      MOCKDRIVER_ZE_ENTRY(zeEventQueryKernelTimestampsExt),
      MOCKDRIVER_ZE_ENTRY(zeEventGetEventPool),
      MOCKDRIVER_ZE_ENTRY(zeEventGetSignalScope),
      MOCKDRIVER_ZE_ENTRY(zeEventGetWaitScope),
      MOCKDRIVER_ZE_ENTRY(zeEventCounterBasedCreate),
      MOCKDRIVER_ZE_ENTRY(zeEventGetCounterBasedFlags),
  });
}

}  // namespace mockdriver::level_zero
