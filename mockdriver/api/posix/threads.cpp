// Creating, joining and cancelling threads. Detaching one needs nothing of us: it ends like any
// other.

#include <atomic>
#include <map>

#include "mockdriver/api/posix/operation.h"
#include "mockdriver/os/self.h"

namespace mockdriver::api::posix {
namespace {

using core::HostThread;

/// The threads that can still be named by a pthread_t. It is only ever a key, since it is reused.
std::map<pthread_t, Ref<HostThread>>& named_threads() {
  static auto* const threads = new std::map<pthread_t, Ref<HostThread>>;
  return *threads;
}

Ref<HostThread> thread_named(pthread_t name) {
  const auto found = named_threads().find(name);
  return found == named_threads().end() ? nullptr : found->second;
}

struct Start {
  HostThread& thread;
  void* (*body)(void*);
  void* argument;
  os::Rendezvous& prepared;
};

void* run_thread(void* raw) {
  const Start start = *static_cast<Start*>(raw);
  core::Host& host = takeover.state->host;
  core::Host::prepare_thread();
  start.prepared.arrive();
  host.enter_as(start.thread);
  host.leave();
  return start.body(start.argument);
}

int pthread_create(pthread_t* name, const pthread_attr_t* attributes, void* (*body)(void*),
                   void* argument) {
  const Operation operation(MOCKDRIVER_ORIGIN);
  HostThread& thread = operation.host.spawn();
  os::Rendezvous prepared;
  Start start{thread, body, argument, prepared};
  if (const int error = real().pthread_create(name, attributes, &run_thread, &start)) {
    operation.host.discard(thread);
    return error;
  }
  prepared.wait();
  named_threads()[*name] = &thread;
  operation.point();
  return 0;
}

/// `waits` is false for a mere try. Empty for a thread that we did not see start.
std::optional<int> join(const Origin& origin, pthread_t name, void** result, Deadline deadline,
                        bool waits = true) {
  const Operation operation(origin);
  core::Host& host = operation.host;
  const Ref<HostThread> thread = thread_named(name);
  if (!thread || thread.get() == &host.current()) return std::nullopt;
  const std::optional<core::Nanoseconds> end = operation.virtual_time(deadline);
  if (!end) return EINVAL;
  operation.point();
  while (thread->state != HostThread::State::kEnded) {
    if (!waits || operation.has_passed(*end)) {
      host.yield();
      return waits ? ETIMEDOUT : EBUSY;
    }
    host.block({core::WaitKind::kThread, core::address_of(thread.get()), *end});
  }
  host.current().knows.join(thread->knows);
  named_threads().erase(name);
  int error = 0;
  host.wait_outside([&] { error = real().pthread_join(name, result); });
  return error;
}

int pthread_join(pthread_t name, void** result) {
  const std::optional<int> error = join(MOCKDRIVER_ORIGIN, name, result, {});
  return error ? *error : real().pthread_join(name, result);
}

int pthread_tryjoin_np(pthread_t name, void** result) {
  const std::optional<int> error = join(MOCKDRIVER_ORIGIN, name, result, {}, false);
  return error ? *error : real().pthread_tryjoin_np(name, result);
}

int pthread_timedjoin_np(pthread_t name, void** result, const timespec* time) {
  const std::optional<int> error = join(MOCKDRIVER_ORIGIN, name, result, {time});
  return error ? *error : real().pthread_timedjoin_np(name, result, time);
}

int pthread_clockjoin_np(pthread_t name, void** result, clockid_t clock, const timespec* time) {
  const std::optional<int> error = join(MOCKDRIVER_ORIGIN, name, result, {time, clock});
  return error ? *error : real().pthread_clockjoin_np(name, result, clock, time);
}

int pthread_cancel(pthread_t name) {
  // Outside, because a thread may cancel itself, and because the C library loads the unwinder.
  const int error = real().pthread_cancel(name);
  const Operation operation(MOCKDRIVER_ORIGIN);
  if (const Ref<HostThread> thread = thread_named(name)) {
    operation.host.wake(*thread, core::WakeReason::kSignal);
  }
  operation.point();
  return error;
}

/// LeakSanitizer yields while it checks at exit, with malloc locked and all other threads stopped.
/// Linked statically, only the moment tells its yields from the program's.
std::atomic<bool> exiting = false;

struct ExitMark {
  ~ExitMark() { exiting = true; }
};

int sched_yield() {
  if (exiting && os::is_in_leak_checker(__builtin_return_address(0))) return real().sched_yield();
  Operation(MOCKDRIVER_ORIGIN).host.yield();
  return 0;
}

}  // namespace

void add_threads(os::ThreadFunctions& hooks) {
  hooks.pthread_create = pthread_create;
  hooks.pthread_join = pthread_join;
  hooks.pthread_tryjoin_np = pthread_tryjoin_np;
  hooks.pthread_timedjoin_np = pthread_timedjoin_np;
  hooks.pthread_clockjoin_np = pthread_clockjoin_np;
  hooks.pthread_cancel = pthread_cancel;
  hooks.sched_yield = sched_yield;
  // exit() destroys these before anything else.
  thread_local const ExitMark mark;
}

}  // namespace mockdriver::api::posix
