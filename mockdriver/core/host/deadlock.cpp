// Finding and describing deadlocks among threads.
//
// A cycle of locks and joins is certain as soon as its last thread blocks, whatever other threads
// do. Any other wait could be ended by any thread, so it is a deadlock only once all are blocked.

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "mockdriver/core/host/host.h"
#include "mockdriver/core/host/watchdog.h"

namespace mockdriver::core {
namespace {

constexpr std::size_t kThreadsShown = 16;

std::string thread_name(const HostThread& thread) {
  return fmt::format("thread {}", static_cast<std::uint32_t>(thread.number));
}

/// Numbers objects as they come up, since their addresses differ from run to run.
class ObjectNames {
 public:
  std::string of(WaitKind kind, Address object) {
    const std::string_view label = label_of(kind);
    auto& numbers = numbers_[label];
    const std::size_t number = numbers.try_emplace(object, numbers.size() + 1).first->second;
    const char* const use = kind == WaitKind::kReadLock    ? " for reading"
                            : kind == WaitKind::kWriteLock ? " for writing"
                                                           : "";
    return fmt::format("{}#{}{}", label, number, use);
  }

 private:
  static std::string_view label_of(WaitKind kind) {
    switch (kind) {
      case WaitKind::kMutex:
        return "mutex";
      case WaitKind::kOnce:
        return "once_flag";
      case WaitKind::kCondition:
        return "condition_variable";
      case WaitKind::kSemaphore:
        return "semaphore";
      case WaitKind::kBarrier:
        return "barrier";
      case WaitKind::kFutex:
        return "futex";
      default:
        return "rwlock";
    }
  }

  std::map<std::string_view, std::map<Address, std::size_t>> numbers_;
};

std::string describe_holders(const HostThread& waiter, std::span<const HostThread* const> holders) {
  if (holders.empty()) return ", which no thread holds: it may have been destroyed or overwritten";
  if (std::ranges::count(holders, &waiter) != 0) return ", which it holds itself";
  const HostThread& first = *holders.front();
  if (first.state == HostThread::State::kEnded) {
    return fmt::format(", which {} still held when it ended", thread_name(first));
  }
  if (holders.size() == 1) return fmt::format(", which {} holds", thread_name(first));
  return fmt::format(", which {} and {} more hold", thread_name(first), holders.size() - 1);
}

}  // namespace

std::vector<const HostThread*> Host::waited_for(const HostThread& thread) const {
  const Blocker& blocker = thread.blocker;
  std::vector<const HostThread*> found;
  const auto excludes = [&](const HostThread::Hold& hold) {
    return hold.object == blocker.object &&
           (hold.kind != WaitKind::kReadLock || blocker.kind != WaitKind::kReadLock);
  };
  for (const Ref<HostThread>& other : threads_) {
    if (blocker.kind == WaitKind::kThread
            ? address_of(other.get()) == blocker.object
            : can_be_held(blocker.kind) && std::ranges::any_of(other->holds, excludes)) {
      found.push_back(other.get());
    }
  }
  return found;
}

void Host::check_for_cycle(const HostThread& thread) {
  const auto waits_for_thread = [](const HostThread& each) {
    return each.state == HostThread::State::kBlocked && each.blocker.deadline == kForever &&
           (can_be_held(each.blocker.kind) || each.blocker.kind == WaitKind::kThread);
  };
  if (!waits_for_thread(thread)) return;
  std::map<const HostThread*, const HostThread*> reached_from;
  for (std::vector<const HostThread*> stack = {&thread};
       !stack.empty() && !reached_from.contains(&thread);) {
    const HostThread* const waiter = stack.back();
    stack.pop_back();
    for (const HostThread* holder : waited_for(*waiter)) {
      if (waits_for_thread(*holder) && reached_from.emplace(holder, waiter).second) {
        stack.push_back(holder);
      }
    }
  }
  if (!reached_from.contains(&thread)) return;

  std::vector<const HostThread*> cycle = {&thread};
  while (reached_from[cycle.back()] != &thread) cycle.push_back(reached_from[cycle.back()]);
  std::ranges::sort(cycle, {}, &HostThread::number);
  ledger::Finding finding{.rule = ledger::Rule::kThreadCycle};
  describe(cycle, finding);
  listener_.deadlocked(finding);
}

std::vector<const HostThread*> Host::blocked_threads() const {
  std::vector<const HostThread*> blocked;
  for (const Ref<HostThread>& thread : threads_) {
    if (thread->state == HostThread::State::kBlocked && !thread->waits_for(WaitKind::kCallback)) {
      blocked.push_back(thread.get());
    }
  }
  return blocked;
}

void Host::break_deadlock() {
  // A wait in the driver can fail, which lets the program go on to its end.
  if (const auto waits = waiting_for(kDeviceChannel); !waits.empty()) {
    return wake(**std::ranges::min_element(waits, {}, &HostThread::number), WakeReason::kDeadlock);
  }
  ledger::Finding finding{.rule = ledger::Rule::kAllThreadsWait};
  describe(blocked_threads(), finding);
  listener_.deadlocked(finding);
}

void Host::explain_others(ledger::Finding& finding) const {
  std::vector<const HostThread*> threads = blocked_threads();
  if (!turns_ || threads.empty()) return;
  threads.insert(threads.begin(), current_);
  describe(threads, finding);
}

void Host::describe(std::span<const HostThread* const> threads, ledger::Finding& finding) const {
  ObjectNames names;
  ledger::Texts lines = finding.fields[ledger::field::kWaits];
  for (const HostThread* thread : threads.first(std::min(threads.size(), kThreadsShown))) {
    std::string line = thread_name(*thread) + (thread->runs_callbacks ? ", in a callback," : "");
    const char* separator = " holds ";
    for (const HostThread::Hold& hold : thread->holds) {
      // Every std::async runs inside one, which is seldom of interest.
      if (hold.kind == WaitKind::kOnce && waiting_for(hold.object).empty()) continue;
      line += std::exchange(separator, ", ") + names.of(hold.kind, hold.object);
    }
    if (*separator == ',') line += " and";
    const Blocker& blocker = thread->blocker;
    if (thread->running()) {
      lines.push_back(line + " is in this wait");
      continue;
    }
    if (blocker.kind == WaitKind::kDevice) {
      line += blocker.description;
    } else if (blocker.kind == WaitKind::kThread) {
      line += fmt::format(" waits for {} to end", thread_name(*waited_for(*thread).at(0)));
    } else if (blocker.kind > WaitKind::kThread) {
      line += " sleeps";
    } else {
      line += " waits for " + names.of(blocker.kind, blocker.object);
      if (can_be_held(blocker.kind)) line += describe_holders(*thread, waited_for(*thread));
    }
    lines.push_back(std::move(line));
    finding.parties.push_back(
        {ledger::Part::kBlocked,
         thread->blocked_at,
         {ledger::field::kThread(static_cast<ledger::Number>(thread->number))}});
  }
  if (threads.size() > kThreadsShown) {
    lines.push_back(fmt::format("({} more threads are not shown)", threads.size() - kThreadsShown));
  }
  finding.fields.set(ledger::field::kWaits(std::move(lines)));
}

bool Host::others_are_stuck(const HostThread& thread) const {
  std::unordered_set<os::ThreadId> no_help = {thread.id, watchdog_->thread()};
  for (const Ref<HostThread>& other : threads_) {
    if (other->waits_for(WaitKind::kCallback) ||
        (other->waits_for(WaitKind::kDevice) && !other->blocker.wall_limit)) {
      no_help.insert(other->id);
    } else if (other.get() != &thread && os::is_alive(other->id)) {
      return false;
    }
  }
  const std::vector<os::ThreadId> all = os::all_threads();
  return !all.empty() && std::ranges::all_of(all, [&](os::ThreadId id) {
    return no_help.contains(id) || !os::is_alive(id);
  });
}

void Host::post_wait_graph(const ledger::Stall& stall) {
  listener_.stuck(stall);
  wait_graph_posted_ = !stall.waits.empty();
}

}  // namespace mockdriver::core
