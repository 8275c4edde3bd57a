// The commands that order others, change events, write timestamps or call the host.

#include <fmt/core.h>

#include <cstring>

#include "mockdriver/api/memory.h"
#include "mockdriver/api/work.h"
#include "mockdriver/level_zero/command_list.h"
#include "mockdriver/level_zero/ordering.h"

namespace mockdriver::level_zero {
namespace {

ze_result_t zeCommandListAppendBarrier(Call& call, ze_command_list_handle_t list,
                                       ze_event_handle_t signal, std::uint32_t wait_count,
                                       ze_event_handle_t* waits) {
  return CommandList::to_append_to(call, list)
      .append(call, api::no_work(call, core::CommandKind::kBarrier), {signal, wait_count, waits});
}

ze_result_t zeCommandListAppendMemoryRangesBarrier(Call& call, ze_command_list_handle_t list,
                                                   std::uint32_t count, const std::size_t* sizes,
                                                   const void** ranges, ze_event_handle_t signal,
                                                   std::uint32_t wait_count,
                                                   ze_event_handle_t* waits) {
  call.get<CommandList>(list);
  require_pointer(sizes, "pRangeSizes");
  require_pointer(ranges, "pRanges");
  for (std::uint32_t i = 0; i < count; ++i) {
    api::check_range(call, ranges[i], sizes[i], ZE_RESULT_ERROR_INVALID_ARGUMENT);
  }
  return zeCommandListAppendBarrier(call, list, signal, wait_count, waits);
}

/// One write to memory, which under `timed` is over before the host's next call.
Ref<core::Work> event_write(Ref<core::Work> work) {
  work->duration = 100;
  return work;
}

ze_result_t zeCommandListAppendSignalEvent(Call& call, ze_command_list_handle_t handle,
                                           ze_event_handle_t event) {
  CommandList& list = CommandList::to_append_to(call, handle);
  list.event(call, event);
  return list.append(call, event_write(api::no_work(call, core::CommandKind::kSignal)), {event});
}

ze_result_t zeCommandListAppendWaitOnEvents(Call& call, ze_command_list_handle_t handle,
                                            std::uint32_t count, ze_event_handle_t* events) {
  CommandList& list = CommandList::to_append_to(call, handle);
  if (!events && count == 0) {
    relies_on_intel(call, "phEvents is null, which the specification forbids even with no events");
  } else {
    require_pointer(events, "phEvents");
  }
  return list.append(call, api::no_work(call, core::CommandKind::kWait), {nullptr, count, events});
}

class EventReset final : public core::Work {
 public:
  EventReset(Call& call, Event& event)
      : Work(core::CommandKind::kReset, api::recording_stack(call)), event_(&event) {}

  void perform(core::Execution& execution) override { event_->check_reset(execution.command); }

 private:
  Ref<Event> event_;
};

ze_result_t zeCommandListAppendEventReset(Call& call, ze_command_list_handle_t handle,
                                          ze_event_handle_t event_handle) {
  CommandList& list = CommandList::to_append_to(call, handle);
  Event& event = list.event(call, event_handle);
  if (event.counter_based()) {
    api::invalid(ledger::Rule::kBadHandle, ZE_RESULT_ERROR_INVALID_ARGUMENT,
                 fmt::format("{} is counter-based, and cannot be reset", event.name()));
  }
  return list.append(call, {.work = event_write(core::make<EventReset>(call, event)),
                            .order = order_in_list(core::CommandKind::kReset, false),
                            .reset = &event});
}

template <typename T>
void write_value(core::Execution& execution, void* target, const T& value) {
  std::memcpy(target, &value, sizeof value);
  execution.write(core::Range::of(target, sizeof value));
}

ze_result_t zeCommandListAppendWriteGlobalTimestamp(Call& call, ze_command_list_handle_t handle,
                                                    std::uint64_t* target, ze_event_handle_t signal,
                                                    std::uint32_t wait_count,
                                                    ze_event_handle_t* waits) {
  CommandList& list = CommandList::to_append_to(call, handle);
  require_pointer(target, "dstptr");
  const std::uint32_t bits = call.profile().timestamp_bits;
  const Ref<core::Work> work =
      api::custom_work(call, core::CommandKind::kTimestamp, [=](core::Execution& execution) {
        write_value(execution, target,
                    api::device_ticks(api::shown_time(execution.command.times().started), bits));
      });
  need_memory(call, *work, target, sizeof *target);
  return list.append(call, work, {signal, wait_count, waits});
}

ze_result_t zeCommandListAppendQueryKernelTimestamps(Call& call, ze_command_list_handle_t handle,
                                                     std::uint32_t count, ze_event_handle_t* events,
                                                     void* base, const std::size_t* offsets,
                                                     ze_event_handle_t signal,
                                                     std::uint32_t wait_count,
                                                     ze_event_handle_t* waits) {
  constexpr std::size_t kSize = sizeof(ze_kernel_timestamp_result_t);
  CommandList& list = CommandList::to_append_to(call, handle);
  require_pointer(events, "phEvents");
  require_pointer(base, "dstptr");
  const std::vector<EventUse> queried = list.waits(call, {nullptr, count, events});
  std::vector<void*> targets;
  for (std::size_t i = 0; i < count; ++i) {
    check_timestamps(call, *queried[i].event);
    const std::size_t offset = offsets ? offsets[i] : i * kSize;
    api::check_range(call, base, core::saturating_add(offset, kSize),
                     ZE_RESULT_ERROR_INVALID_ARGUMENT);
    targets.push_back(static_cast<std::byte*>(base) + offset);
  }
  const std::uint32_t bits = call.profile().kernel_timestamp_bits;
  const Ref<core::Work> work =
      api::custom_work(call, core::CommandKind::kTimestamp, [=](core::Execution& execution) {
        for (std::size_t i = 0; i < targets.size(); ++i) {
          const auto& [event, point] = queried[i];
          write_value(execution, targets[i], event->timestamps(point.get(), bits));
        }
      });
  need_memory(call, *work, base, 0);
  for (const EventUse& use : queried) {
    if (!use.event->counter_based()) work->needs.emplace_back(use.event);
  }
  return list.append(call, work, {signal, wait_count, waits});
}

ze_result_t zeCommandListAppendHostFunction(Call& call, ze_command_list_handle_t handle,
                                            ze_host_function_callback_t function, void* data,
                                            const void* next, ze_event_handle_t signal,
                                            std::uint32_t wait_count, ze_event_handle_t* waits) {
  CommandList& list = CommandList::to_append_to(call, handle);
  api::require(function != nullptr, ZE_RESULT_ERROR_INVALID_ARGUMENT, "pfnHostFunction is null");
  require_no_parameters(next);
  return list.append(call, {.work = api::no_work(call, core::CommandKind::kMarker),
                            .waits = list.waits(call, {nullptr, wait_count, waits}),
                            .signal = list.signal(call, signal),
                            .host_function = [=] { function(data); }});
}

}  // namespace

void bind_synchronization(Bindings& bindings) {
  bindings.add({
      MOCKDRIVER_ZE_ENTRY(zeCommandListAppendBarrier),
      MOCKDRIVER_ZE_ENTRY(zeCommandListAppendMemoryRangesBarrier),
      MOCKDRIVER_ZE_ENTRY(zeCommandListAppendSignalEvent),
      MOCKDRIVER_ZE_ENTRY(zeCommandListAppendWaitOnEvents),
      MOCKDRIVER_ZE_ENTRY(zeCommandListAppendEventReset),
      MOCKDRIVER_ZE_ENTRY(zeCommandListAppendWriteGlobalTimestamp),
      MOCKDRIVER_ZE_ENTRY(zeCommandListAppendQueryKernelTimestamps),
      MOCKDRIVER_ZE_ENTRY(zeCommandListAppendHostFunction),
  });
}

}  // namespace mockdriver::level_zero
