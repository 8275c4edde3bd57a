// Random Level Zero calls, right and wrong. It leaves out what ends the process on Intel's driver,
// and the host's waits, which tell nothing where no command runs. It also leaves out three cases
// whose answer depends on that driver's short cuts; each is named below.

#include <algorithm>

#include "tests/intel/level_zero_rig.h"
#include "tests/intel/sequence.h"

namespace mockdriver::intel_test {
namespace {

class LevelZeroSequence : public Sequence {
 public:
  using Sequence::Sequence;

  void run() {
    add_list();
    add_event();
    for (int i = 0; i < kCalls; ++i) {
      (this->*one_of({&Self::add_list, &Self::add_event, &Self::append, &Self::append,
                      &Self::append, &Self::append, &Self::append, &Self::close, &Self::reset,
                      &Self::execute, &Self::execute, &Self::change_event}))();
    }
    for (const List& list : lists_) note("destroy list", zeCommandListDestroy(list.handle));
    events_.insert(events_.end(), retired_.begin(), retired_.end());
    for (const Event& event : events_) note("destroy event", zeEventDestroy(event.handle));
    for (ze_event_pool_handle_t pool : pools_) note("destroy pool", zeEventPoolDestroy(pool));
  }

 private:
  using Self = LevelZeroSequence;

  static constexpr std::uint32_t kImmediate = 1;
  static constexpr std::uint32_t kRegular = 2;

  struct List {
    std::string name;
    ze_command_list_handle_t handle;
    std::uint32_t ordinal;
    bool is_immediate;
    bool in_order;
    bool is_closed = false;
  };
  struct Event {
    std::string name;
    ze_event_handle_t handle;
    std::uint32_t counter_lists = 0;  ///< The kinds of list that a counter-based one is for.
  };
  struct Memory {
    const char* name;
    char* start;
  };

  void add_list() {
    const std::uint32_t ordinal = one_in(4) ? ze::kCopy : ze::kCompute;
    const bool is_immediate = one_in(2);
    const bool in_order = !one_in(3);
    ze_command_list_handle_t handle =
        is_immediate ? ze::immediate(ordinal, in_order ? ZE_COMMAND_QUEUE_FLAG_IN_ORDER : 0)
                     : ze::list(ordinal, in_order ? ZE_COMMAND_LIST_FLAG_IN_ORDER : 0);
    lists_.push_back(
        {fmt::format("list{}({}, {}, {})", lists_.size(), ordinal == ze::kCopy ? "copy" : "compute",
                     is_immediate ? "immediate" : "regular", in_order ? "in-order" : "unordered"),
         handle, ordinal, is_immediate, in_order});
  }

  void add_event() {
    const auto lists = static_cast<std::uint32_t>(below(4));
    const std::string name = fmt::format("event{}", events_.size() + retired_.size());
    if (one_in(4)) {
      events_.push_back({fmt::format("{}(counter {})", name, lists), ze::counter_event(lists),
                         std::max(lists, kImmediate)});
    } else if (one_in(4)) {
      events_.push_back({fmt::format("{}(pooled counter {})", name, lists),
                         ze::event(pools_.emplace_back(ze::counter_pool(lists))),
                         std::max(lists, kImmediate)});
    } else {
      const ze_event_pool_flags_t flags = one_of({0U, 1U, 5U});
      events_.push_back({fmt::format("{}(flags {})", name, flags),
                         ze::event(pools_.emplace_back(ze::pool(flags)))});
    }
  }

  Memory memory() {
    static std::vector<Memory> all = {{"device", ze::device_memory()},
                                      {"host", ze::host_memory()},
                                      {"shared", ze::shared_memory()},
                                      {"own", ze::own_memory()}};
    return one_of(all);
  }

  void append() {
    const List& list = one_of(lists_);
    if (list.is_closed) return;
    const Event signal = one_in(2) ? one_of(events_) : Event{"none", nullptr};
    const Event awaited = one_in(3) ? one_of(events_) : Event{"none", nullptr};
    // A command that waits for its own event.
    if (signal.handle && signal.handle == awaited.handle) return;
    if (append_command(list, signal, awaited)) return;
    // What a refused command has done to its events by then.
    for (const Event& used : {signal, awaited}) {
      if (!used.handle) continue;
      std::erase_if(events_, [&](const Event& event) { return event.handle == used.handle; });
      retired_.push_back(used);
      add_event();
    }
  }

  /// Returns whether the driver did not refuse it.
  bool append_command(const List& list, const Event& signal, Event awaited) {
    const std::uint32_t count = awaited.handle ? 1 : 0;
    ze_event_handle_t* const waits = count != 0 ? &awaited.handle : nullptr;
    const std::string rest =
        fmt::format(" on {}, signals {}, awaits {}", list.name, signal.name, awaited.name);
    const Memory target = memory();
    const Memory source = memory();
    const std::size_t size = one_of({16UL, 24UL, 256UL, 1024UL});
    // A command that the driver may drop, with an event that it would check or convert.
    const bool may_only_signal =
        signal.counter_lists == 0
            ? !signal.handle || list.is_immediate || !list.in_order
            : (signal.counter_lists & (list.is_immediate ? kImmediate : kRegular)) != 0;

    switch (below(8)) {
      case 0:
        return !may_only_signal ||
               note("barrier" + rest,
                    zeCommandListAppendBarrier(list.handle, signal.handle, count, waits));
      case 1:
        return note(fmt::format("copy {} from {} to {}{}", size, source.name, target.name, rest),
                    zeCommandListAppendMemoryCopy(list.handle, target.start, source.start + 2048,
                                                  size, signal.handle, count, waits));
      case 2: {
        const std::size_t pattern = one_of({1UL, 2UL, 4UL, 8UL, 16UL, 32UL});
        return note(fmt::format("fill {} of {} by {}{}", size, target.name, pattern, rest),
                    zeCommandListAppendMemoryFill(list.handle, target.start, ze::own_memory(),
                                                  pattern, size, signal.handle, count, waits));
      }
      case 3: {
        static ze_kernel_handle_t kernel = ze::ready_kernel();
        const ze_group_count_t groups{2, 1, 1};
        return list.ordinal == ze::kCopy ||
               note("launch" + rest, zeCommandListAppendLaunchKernel(list.handle, kernel, &groups,
                                                                     signal.handle, count, waits));
      }
      case 4:
        return !signal.handle || !may_only_signal ||
               note("signal" + rest, zeCommandListAppendSignalEvent(list.handle, signal.handle));
      case 5:
        return !signal.handle ||
               note("reset" + rest, zeCommandListAppendEventReset(list.handle, signal.handle));
      case 6:
        return note("wait" + rest, zeCommandListAppendWaitOnEvents(list.handle, count, waits));
      default:
        return note(fmt::format("prefetch {}{}", target.name, rest),
                    zeCommandListAppendMemoryPrefetch(list.handle, target.start, size));
    }
  }

  void close() {
    List& list = one_of(lists_);
    note("close " + list.name, zeCommandListClose(list.handle));
    list.is_closed = !list.is_immediate;
  }

  void reset() {
    List& list = one_of(lists_);
    if (list.is_immediate) return;
    note("reset " + list.name, zeCommandListReset(list.handle));
    list.is_closed = false;
  }

  void execute() {
    static const std::vector queues = {ze::queue(ze::kCompute), ze::queue(ze::kCopy)};
    List& list = one_of(lists_);
    const List& target = one_of(lists_);
    if (target.is_immediate && target.ordinal == list.ordinal && !list.is_immediate) {
      note(fmt::format("append {} to {}", list.name, target.name),
           zeCommandListImmediateAppendCommandListsExp(target.handle, 1, &list.handle, nullptr, 0,
                                                       nullptr));
    } else {
      note("execute " + list.name,
           zeCommandQueueExecuteCommandLists(queues[list.ordinal], 1, &list.handle, nullptr));
    }
  }

  void change_event() {
    const Event& event = one_of(events_);
    if (one_in(2)) {
      note("host signal " + event.name, zeEventHostSignal(event.handle));
    } else {
      note("host reset " + event.name, zeEventHostReset(event.handle));
    }
  }

  std::vector<List> lists_;
  std::vector<Event> events_;
  std::vector<Event> retired_;
  std::vector<ze_event_pool_handle_t> pools_;
};

}  // namespace

Answer level_zero_sequence(std::uint64_t seed) {
  LevelZeroSequence sequence(seed);
  sequence.run();
  return sequence.answer();
}

}  // namespace mockdriver::intel_test
