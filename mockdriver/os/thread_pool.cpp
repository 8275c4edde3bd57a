#include "mockdriver/os/thread_pool.h"

#include "mockdriver/os/self.h"
#include "mockdriver/os/turns_link.h"

namespace mockdriver::os {
namespace {

/// Waking a thread takes as long as a small task does, so it first looks for a moment.
bool expires_soon(const Parker& parker, Parker::Ticket ticket) {
  constexpr int kLooks = 200;
  for (int look = 0; look < kLooks; ++look) {
    if (parker.ticket() != ticket) return true;
    sched_yield();
  }
  return false;
}

}  // namespace

std::size_t ThreadPool::grow_to(std::size_t wanted) {
  // A forked child has none of its parent's.
  if (process_ != own_pid()) parkers_.clear();
  process_ = own_pid();
  while (parkers_.size() + 1 < wanted) {
    Parker& parker = parkers_.emplace_back();
    const ThreadId started = start_background_thread(
        [this, thread = parkers_.size(), &parker] { serve(thread, parker); });
    if (started == ThreadId::kNone) {
      parkers_.pop_back();
      break;
    }
    hide_thread(started);
  }
  return std::min(wanted, parkers_.size() + 1);
}

void ThreadPool::serve(std::size_t thread, Parker& parker) {
  if (const TurnsLink* const link = turns_link()) *link->bypass() = true;
  for (Parker::Ticket ticket{};; ticket = Parker::Ticket{static_cast<std::uint32_t>(ticket) + 1}) {
    while (!expires_soon(parker, ticket)) {
      parker.sleep(ticket, std::chrono::seconds(1));
      // A process whose main thread has called pthread_exit ends with its last thread.
      if (parker.ticket() == ticket && std::ranges::none_of(all_threads(), is_alive)) return;
    }
    (*task_)(thread);
    if (--unfinished_ != 0) continue;
    caller_.expire_tickets();
    Parker::wake(&caller_);
  }
}

void ThreadPool::run(std::size_t threads, const Task& task) {
  const Parker::Ticket ticket = caller_.ticket();
  task_ = &task;
  unfinished_ = threads - 1;
  for (std::size_t i = 0; i + 1 < threads; ++i) {
    parkers_[i].expire_tickets();
    Parker::wake(&parkers_[i]);
  }
  task(0);
  while (threads > 1 && !expires_soon(caller_, ticket)) caller_.sleep(ticket);
}

}  // namespace mockdriver::os
