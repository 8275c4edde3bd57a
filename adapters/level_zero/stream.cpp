#include "adapters/level_zero/stream.h"

#include <string>
#include <thread>
#include <utility>

namespace mockdriver::adapters::level_zero {
namespace {

constexpr std::size_t kMaxSpareLists = 8;

ze_command_queue_desc_t describe_queue(std::uint32_t ordinal) {
  return {.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
          .ordinal = ordinal,
          .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS};
}

}  // namespace

void Stream::drain() noexcept {
  if (succeeds([&] { finish(); })) return;
  // Polling may work where waiting does not. If it fails too, as on a lost device, give up.
  succeeds([&] {
    while (!retire()) std::this_thread::yield();
  });
}

ImmediateStream::ImmediateStream(Context& context, std::uint32_t ordinal)
    : context_(context.shared_from_this()) {
  const auto description = describe_queue(ordinal);
  list_ = ZE_CREATE(ListHandle, zeCommandListCreateImmediate, context.native(),
                    context.ze_device().native(), &description);
}

void ImmediateStream::append(const Command& command, Work work) {
  // Allocated first: nothing may fail once the device has the command.
  std::list<Work> added;
  added.push_back(std::move(work));
  const std::lock_guard lock{mutex_};
  append_command(list_.get(), command, added.back().links());
  added.back().done->mark_submitted();
  in_flight_.splice(in_flight_.end(), added);
}

bool ImmediateStream::retire() {
  const std::lock_guard lock{mutex_};
  while (!in_flight_.empty() && in_flight_.front().done->poll()) in_flight_.pop_front();
  // Out of order, commands that were waited for would otherwise pile up behind one slow one.
  while (!in_flight_.empty() && in_flight_.back().done->was_seen_complete()) in_flight_.pop_back();
  return in_flight_.empty();
}

void ImmediateStream::finish() {
  std::vector<EventPtr> events;
  {
    const std::lock_guard lock{mutex_};
    for (const Work& work : in_flight_) events.push_back(work.done);
  }
  for (const EventPtr& event : events) event->synchronize();
  retire();
}

BatchedStream::BatchedStream(Context& context, std::uint32_t ordinal)
    : context_(context.shared_from_this()), ordinal_(ordinal) {
  const auto description = describe_queue(ordinal);
  queue_ = ZE_CREATE(QueueHandle, zeCommandQueueCreate, context.native(),
                     context.ze_device().native(), &description);
}

void BatchedStream::append(const Command& command, Work work) {
  const std::lock_guard lock{mutex_};
  // Another thread's flush may have failed since the wait list was made.
  for (const EventPtr& event : work.waits.events()) event->throw_if_abandoned();
  if (open_.lists.empty()) add_list(open_);
  open_.work.reserve(kBatchSize);
  append_command(open_.lists.front().get(), command, work.links());
  open_.work.push_back(std::move(work));
  if (open_.work.size() == kBatchSize) submit_open_batch();
}

void BatchedStream::flush() {
  const std::lock_guard lock{mutex_};
  submit_open_batch();
}

bool BatchedStream::retire() {
  const std::lock_guard lock{mutex_};
  while (!in_flight_.empty() && ZE_READY(zeFenceQueryStatus, in_flight_.front().fence.get())) {
    Batch batch = std::move(in_flight_.front());
    in_flight_.pop_front();
    for (const Work& work : batch.work) work.done->mark_complete();
    for (ListHandle& list : batch.lists) {
      if (spare_lists_.size() == kMaxSpareLists) break;
      // Now, while the events and kernels that the list names still exist.
      ZE_CALL(zeCommandListReset, list.get());
      spare_lists_.push_back(std::move(list));
    }
  }
  return in_flight_.empty() && open_.work.empty();
}

void BatchedStream::finish() {
  FirstError errors;
  std::vector<decltype(Batch::fence)> fences;
  std::shared_ptr<const Error> unreported;
  {
    const std::lock_guard lock{mutex_};
    errors.attempt([&] { submit_open_batch(); });
    unreported = std::exchange(unreported_, nullptr);
    for (const Batch& batch : in_flight_) fences.push_back(batch.fence);
  }
  if (unreported) errors.attempt([&] { throw Error{*unreported}; });
  errors.attempt([&] {
    for (const auto& fence : fences) ZE_CALL(zeFenceHostSynchronize, fence.get(), kNoTimeout);
    retire();
  });
  errors.rethrow();
}

void BatchedStream::run_between(const std::vector<Links>& before, ze_command_list_handle_t body,
                                const Links& after, std::vector<Work> work) {
  const std::lock_guard lock{mutex_};
  Batch batch{.work = std::move(work)};
  ze_command_list_handle_t first = add_list(batch);
  for (const Links& links : before) append_command(first, Marker{}, links);
  ze_command_list_handle_t last = add_list(batch);
  append_command(last, Marker{}, after);
  execute(batch, {first, body, last});
}

ze_command_list_handle_t BatchedStream::add_list(Batch& batch) {
  if (spare_lists_.empty()) {
    batch.lists.push_back(static_cast<Context&>(*context_).create_list(ordinal_));
  } else {
    batch.lists.push_back(std::move(spare_lists_.back()));
    spare_lists_.pop_back();
  }
  return batch.lists.back().get();
}

// Takes the batch only on success.
void BatchedStream::execute(Batch& batch, std::vector<ze_command_list_handle_t> lists) {
  for (const ListHandle& list : batch.lists) ZE_CALL(zeCommandListClose, list.get());
  const ze_fence_desc_t description{ZE_STRUCTURE_TYPE_FENCE_DESC};
  batch.fence = ZE_CREATE(FenceHandle, zeFenceCreate, queue_.get(), &description);
  std::list<Batch> added(1);  // Allocated first: nothing may fail once the device has the batch.
  ZE_CALL(zeCommandQueueExecuteCommandLists, queue_.get(), static_cast<std::uint32_t>(lists.size()),
          lists.data(), batch.fence.get());
  for (const Work& work : batch.work) work.done->mark_submitted();
  added.front() = std::move(batch);
  in_flight_.splice(in_flight_.end(), added);
}

void BatchedStream::submit_open_batch() {
  if (open_.work.empty()) return;
  Batch batch = std::exchange(open_, {});
  const auto abandon = [&](const std::exception& cause, std::int32_t code) {
    unreported_ =
        std::make_shared<Error>(ErrorKind::kCommandFailed,
                                std::string{"a command was not submitted: "} + cause.what(), code);
    for (const Work& work : batch.work) work.done->abandon(unreported_);
  };
  try {
    execute(batch, {batch.lists.front().get()});
  } catch (const Error& error) {
    abandon(error, error.native_code());
    throw;
  } catch (const std::bad_alloc& error) {
    abandon(error, 0);
    throw;
  }
}

}  // namespace mockdriver::adapters::level_zero
