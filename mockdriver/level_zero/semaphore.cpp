#include "mockdriver/level_zero/semaphore.h"

#include "mockdriver/api/features.h"
#include "mockdriver/api/work.h"
#include "mockdriver/level_zero/command_list.h"
#include "mockdriver/os/descriptor.h"

namespace mockdriver::level_zero {
namespace {

std::shared_ptr<Semaphore::Counter> counter_of(int descriptor) {
  // Never destroyed, since programs call the driver from their own static destructors.
  static auto& counters =
      *new std::map<std::pair<std::uint64_t, std::uint64_t>, std::weak_ptr<Semaphore::Counter>>;
  const auto file = os::identity_of_file(descriptor);
  if (!file) {
    api::unsupported(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
                     "a semaphore whose descriptor is not of a regular file or a memfd");
  }
  std::erase_if(counters, [](const auto& entry) { return entry.second.expired(); });
  auto counter = counters[*file].lock();
  if (!counter) counters[*file] = counter = std::make_shared<Semaphore::Counter>();
  return counter;
}

ze_result_t zeDeviceImportExternalSemaphoreExt(Call& call, ze_device_handle_t device,
                                               const ze_external_semaphore_ext_desc_t* desc,
                                               ze_external_semaphore_ext_handle_t* handle) {
  call.get<Device>(device);
  require_pointer(desc, "desc");
  require_pointer(handle, "phSemaphore");
  const bool is_timeline = desc->flags == ZE_EXTERNAL_SEMAPHORE_EXT_FLAG_VK_TIMELINE_SEMAPHORE_FD;
  if (!is_timeline && desc->flags != ZE_EXTERNAL_SEMAPHORE_EXT_FLAG_OPAQUE_FD) {
    api::unsupported(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, "a semaphore that is no file descriptor");
  }
  const auto* const file = find_in_chain<const ze_external_semaphore_fd_ext_desc_t>(
      desc->pNext, ZE_STRUCTURE_TYPE_EXTERNAL_SEMAPHORE_FD_EXT_DESC);
  api::require(file != nullptr, ZE_RESULT_ERROR_INVALID_ARGUMENT,
               "desc->pNext has no ze_external_semaphore_fd_ext_desc_t");
  auto counter = counter_of(file->fd);
  api::go_beyond_intel(call, "a file as a semaphore", ZE_RESULT_ERROR_INVALID_ARGUMENT);
  *handle = call.create<Semaphore>(std::move(counter), is_timeline)
                .handle<ze_external_semaphore_ext_handle_t>();
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceReleaseExternalSemaphoreExt(Call& call,
                                                ze_external_semaphore_ext_handle_t handle) {
  call.release(call.get<Semaphore>(handle));
  return ZE_RESULT_SUCCESS;
}

template <typename Parameters>
ze_result_t append_semaphores(Call& call, ze_command_list_handle_t handle, core::CommandKind kind,
                              std::span<ze_external_semaphore_ext_handle_t> semaphores,
                              const Parameters* parameters, const EventHandles& events) {
  CommandList& list = CommandList::to_append_to(call, handle);
  api::require(list.stream.has_value(), ZE_RESULT_ERROR_INVALID_ARGUMENT,
               "a semaphore needs an immediate list");
  require_pointer(semaphores.data(), "phSemaphores");
  require_pointer(parameters, "the array of parameters");
  Step step{api::no_work(call, kind), core::kBeforeLater, list.waits(call, events)};
  step.semaphores = core::make<SemaphoreUses>(kind == core::CommandKind::kSignal);
  for (ze_external_semaphore_ext_handle_t each : semaphores) {
    step.semaphores->add(call.get<Semaphore>(each), parameters++->value);
  }
  if (events.signal) step.signal = list.signal(call, events.signal);
  return list.append(call, std::move(step));
}

ze_result_t zeCommandListAppendSignalExternalSemaphoreExt(
    Call& call, ze_command_list_handle_t list, std::uint32_t count,
    ze_external_semaphore_ext_handle_t* semaphores,
    ze_external_semaphore_signal_params_ext_t* parameters, ze_event_handle_t signal,
    std::uint32_t wait_count, ze_event_handle_t* waits) {
  return append_semaphores(call, list, core::CommandKind::kSignal, {semaphores, count}, parameters,
                           {signal, wait_count, waits});
}

ze_result_t zeCommandListAppendWaitExternalSemaphoreExt(
    Call& call, ze_command_list_handle_t list, std::uint32_t count,
    ze_external_semaphore_ext_handle_t* semaphores,
    ze_external_semaphore_wait_params_ext_t* parameters, ze_event_handle_t signal,
    std::uint32_t wait_count, ze_event_handle_t* waits) {
  return append_semaphores(call, list, core::CommandKind::kWait, {semaphores, count}, parameters,
                           {signal, wait_count, waits});
}

}  // namespace

Semaphore::~Semaphore() {
  for (const Ref<core::Signal>& flag : own_flags) flag->disown();
}

void SemaphoreUses::add_to(core::Submission& submission) {
  for (auto& [semaphore, value] : uses_) {
    Semaphore::Counter& counter = *semaphore->counter;
    submission.needs.emplace_back(semaphore);
    if (!semaphore->is_timeline)
      value = ++(signals_ ? counter.binary_signals : counter.binary_waits);
    if (signals_) {
      const auto reached = counter.awaited.upper_bound(value);
      for (auto each = counter.awaited.begin(); each != reached; ++each)
        submission.sets.push_back(each->second);
      counter.awaited.erase(counter.awaited.begin(), reached);
    } else if (const auto signal = counter.signals.lower_bound(value);
               signal != counter.signals.end()) {
      submission.after.push_back(signal->second);
    } else if (value > 0) {
      std::erase_if(semaphore->own_flags, [](const Ref<core::Signal>& flag) {
        if (flag->is_set()) flag->disown();
        return flag->is_set();
      });
      const auto& flag = semaphore->own_flags.emplace_back(
          core::make<core::Signal>(*semaphore, /*host_can_set=*/true));
      submission.waits.push_back(counter.awaited.emplace(value, flag)->second);
    }
  }
}

void SemaphoreUses::note_submitted(const core::CommandRef& command) const {
  if (!signals_) return;
  for (const auto& [semaphore, value] : uses_) {
    auto& signals = semaphore->counter->signals;
    signals.emplace(value, command);
    // The highest that the host has seen complete stands for those below it.
    while (signals.size() > 1 && std::next(signals.begin())->second->observed())
      signals.erase(signals.begin());
  }
}

void bind_semaphore(Bindings& bindings) {
  bindings.add({
      MOCKDRIVER_ZE_ENTRY(zeDeviceImportExternalSemaphoreExt),
      MOCKDRIVER_ZE_ENTRY(zeDeviceReleaseExternalSemaphoreExt),
      MOCKDRIVER_ZE_ENTRY(zeCommandListAppendSignalExternalSemaphoreExt),
      MOCKDRIVER_ZE_ENTRY(zeCommandListAppendWaitExternalSemaphoreExt),
  });
}

}  // namespace mockdriver::level_zero
