// Level Zero's queues, lists, events and the commands that are no kernels.

#include <array>

#include "tests/intel/level_zero_rig.h"

namespace mockdriver::intel_test {
namespace {

ze_result_t create_queue(const ze_command_queue_desc_t& desc) {
  ze_command_queue_handle_t queue = nullptr;
  return zeCommandQueueCreate(ze::context(), ze::device(), &desc, &queue);
}

ze_result_t create_immediate(const ze_command_queue_desc_t& desc) {
  ze_command_list_handle_t list = nullptr;
  return zeCommandListCreateImmediate(ze::context(), ze::device(), &desc, &list);
}

ze_result_t create_list(std::uint32_t ordinal, ze_command_list_flags_t flags,
                        const void* next = nullptr) {
  const ze_command_list_desc_t desc{ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC, next, ordinal, flags};
  ze_command_list_handle_t list = nullptr;
  return zeCommandListCreate(ze::context(), ze::device(), &desc, &list);
}

void add_creation(Questions& questions) {
  for (const auto& [what, create] :
       {std::pair("queue", &create_queue), std::pair("immediate list", &create_immediate)}) {
    const auto with = [create = create](auto change) {
      return [=] {
        ze_command_queue_desc_t desc = ze::queue_desc();
        change(desc);
        return create(desc);
      };
    };
    const std::string name = fmt::format("ze {} with ", what);
    questions.mistake(name + "ordinal 9", with([](auto& desc) { desc.ordinal = 9; }));
    questions.mistake(name + "index 9", with([](auto& desc) { desc.index = 9; }));
    questions.mistake(name + "unknown flags", with([](auto& desc) { desc.flags = 1U << 20U; }));
    questions.mistake(name + "mode 3", with([](auto& desc) {
                        desc.mode = static_cast<ze_command_queue_mode_t>(3);
                      }));
    questions.legal(name + "low priority", with([](auto& desc) {
                      desc.priority = ZE_COMMAND_QUEUE_PRIORITY_PRIORITY_LOW;
                    }));
    questions.legal(name + "the hint to offload copies", with([](auto& desc) {
                      desc.flags =
                          ZE_COMMAND_QUEUE_FLAG_IN_ORDER | ZE_COMMAND_QUEUE_FLAG_COPY_OFFLOAD_HINT;
                    }));
    questions.legal(name + "an unknown structure",
                    with([](auto& desc) { desc.pNext = &ze::kUnknownStructure; }));
  }
  questions.mistake("ze list with ordinal 9", [] { return create_list(9, 0); });
  questions.mistake("ze list with unknown flags", [] { return create_list(0, 1U << 20U); });
  questions.legal("ze list with the hint to offload copies",
                  [] { return create_list(0, ZE_COMMAND_LIST_FLAG_COPY_OFFLOAD_HINT); });
  questions.legal("ze list with an unknown structure",
                  [] { return create_list(0, 0, &ze::kUnknownStructure); });
  questions.legal("ze mutable list", [] {
    const ze_mutable_command_list_exp_desc_t desc{ZE_STRUCTURE_TYPE_MUTABLE_COMMAND_LIST_EXP_DESC};
    return create_list(0, 0, &desc);
  });
  questions.legal("ze clone of a list", [] {
    ze_command_list_handle_t clone = nullptr;
    return zeCommandListCreateCloneExp(
        ze::closed_list(ze::kCompute, ZE_COMMAND_LIST_FLAG_EXP_CLONEABLE), &clone);
  });
}

ze_result_t execute(ze_command_queue_handle_t queue, ze_command_list_handle_t list,
                    ze_fence_handle_t fence = nullptr) {
  return zeCommandQueueExecuteCommandLists(queue, 1, &list, fence);
}

ze_result_t append_list(ze_command_list_handle_t target, ze_command_list_handle_t list) {
  return zeCommandListImmediateAppendCommandListsExp(target, 1, &list, nullptr, 0, nullptr);
}

ze_result_t barrier(ze_command_list_handle_t list, ze_event_handle_t signal = nullptr) {
  return zeCommandListAppendBarrier(list, signal, 0, nullptr);
}

void add_execution_of_lists(Questions& questions) {
  questions.legal("ze execute", [] { return execute(ze::queue(), ze::closed_list()); });
  questions.mistake("ze execute an open list", [] { return execute(ze::queue(), ze::list()); });
  questions.mistake("ze execute an immediate list",
                    [] { return execute(ze::queue(), ze::immediate()); });
  questions.mistake("ze execute a compute list on a copy queue",
                    [] { return execute(ze::queue(ze::kCopy), ze::closed_list()); });
  questions.mistake("ze execute a copy list on a compute queue",
                    [] { return execute(ze::queue(), ze::closed_list(ze::kCopy)); });
  questions.mistake("ze execute with another queue's fence",
                    [] { return execute(ze::queue(), ze::closed_list(), ze::fence(ze::queue())); });
  questions.mistake("ze execute another context's list", [] {
    const ze_command_list_desc_t desc{ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC};
    ze_command_list_handle_t list = nullptr;
    zeCommandListCreate(ze::other_context(), ze::device(), &desc, &list);
    zeCommandListClose(list);
    return execute(ze::queue(), list);
  });
  questions.mistake("ze execute no list", [] {
    ze_command_list_handle_t list = ze::closed_list();
    return zeCommandQueueExecuteCommandLists(ze::queue(), 0, &list, nullptr);
  });
  questions.legal("ze append a list",
                  [] { return append_list(ze::immediate(), ze::closed_list()); });
  questions.mistake("ze append an open list",
                    [] { return append_list(ze::immediate(), ze::list()); });
  questions.mistake("ze append a list to a regular one",
                    [] { return append_list(ze::list(), ze::closed_list()); });
  questions.mistake("ze append to a closed list", [] { return barrier(ze::closed_list()); });
  questions.legal("ze close twice", [] { return zeCommandListClose(ze::closed_list()); });
  questions.legal("ze close an immediate list", [] { return zeCommandListClose(ze::immediate()); });
  questions.legal("ze reset an immediate list", [] { return zeCommandListReset(ze::immediate()); });
  questions.legal("ze wait for an idle queue",
                  [] { return zeCommandQueueSynchronize(ze::queue(), 0); });
  questions.legal("ze wait for an idle list",
                  [] { return zeCommandListHostSynchronize(ze::immediate(), 0); });
  questions.mistake("ze wait for a regular list",
                    [] { return zeCommandListHostSynchronize(ze::list(), 0); });
  questions.mistake("ze index of a regular list", [] {
    std::uint32_t index = 0;
    return zeCommandListImmediateGetIndex(ze::list(), &index);
  });
  questions.legal("ze status of a new fence",
                  [] { return zeFenceQueryStatus(ze::fence(ze::queue())); });
  questions.legal("ze host wait for a new fence",
                  [] { return zeFenceHostSynchronize(ze::fence(ze::queue()), 0); });
}

ze_result_t create_pool(ze_event_pool_flags_t flags, std::uint32_t count) {
  const ze_event_pool_desc_t desc{ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, nullptr, flags, count};
  ze_event_pool_handle_t pool = nullptr;
  return zeEventPoolCreate(ze::context(), &desc, 0, nullptr, &pool);
}

ze_result_t create_event(std::uint32_t index, ze_event_scope_flags_t scope) {
  const ze_event_desc_t desc{ZE_STRUCTURE_TYPE_EVENT_DESC, nullptr, index, scope};
  ze_event_handle_t event = nullptr;
  return zeEventCreate(ze::pool(), &desc, &event);
}

void add_events(Questions& questions) {
  for (const ze_event_pool_flags_t flags : {0U, 1U, 3U, 5U, 9U}) {
    questions.legal(fmt::format("ze pool with flags {}", flags),
                    [=] { return create_pool(flags, 4); });
  }
  questions.mistake("ze pool of no events", [] { return create_pool(1, 0); });
  questions.mistake("ze pool with unknown flags", [] { return create_pool(1U << 20U, 4); });
  questions.mistake("ze event past its pool", [] { return create_event(4, 0); });
  questions.mistake("ze event with an unknown scope", [] { return create_event(0, 0x80); });
  questions.legal("ze signal and reset by the host", [] {
    ze_event_handle_t event = ze::event();
    return Answer{zeEventQueryStatus(event), zeEventHostSignal(event), zeEventQueryStatus(event),
                  zeEventHostReset(event), zeEventQueryStatus(event)};
  });
  questions.legal("ze host signal after an in-order list's", [] {
    ze_event_handle_t event = ze::event();
    return Answer{ze::launch(ze::in_order_immediate(), ze::ready_kernel(), 1, event),
                  zeEventHostSignal(event)};
  });
  questions.legal("ze host wait for a new event",
                  [] { return zeEventHostSynchronize(ze::event(), 9); });
  questions.legal("ze timestamp before the signal", [] {
    ze_kernel_timestamp_result_t stamp{};
    return zeEventQueryKernelTimestamp(ze::event(ze::pool(5)), &stamp);
  });
  questions.mistake("ze timestamp of a plain event", [] {
    ze_event_handle_t event = ze::event();
    ze_kernel_timestamp_result_t stamp{};
    return Answer{zeEventHostSignal(event), zeEventQueryKernelTimestamp(event, &stamp)};
  });
  questions.mistake("ze status of a null event", [] { return zeEventQueryStatus(nullptr); });
  questions.legal("ze wait for an empty array", [] {
    ze_event_handle_t event = ze::event();
    return zeCommandListAppendWaitOnEvents(ze::list(), 0, &event);
  });
  questions.mistake("ze wait for a null array",
                    [] { return zeCommandListAppendWaitOnEvents(ze::list(), 0, nullptr); });
  questions.mistake("ze wait list with a count and no array",
                    [] { return zeCommandListAppendBarrier(ze::list(), nullptr, 1, nullptr); });
  questions.mistake("ze wait list with a null event", [] {
    ze_event_handle_t event = nullptr;
    return zeCommandListAppendBarrier(ze::list(), nullptr, 1, &event);
  });
  questions.mistake("ze IPC handle of a plain pool", [] {
    ze_ipc_event_pool_handle_t handle{};
    return zeEventPoolGetIpcHandle(ze::pool(), &handle);
  });
  questions.mistake("ze IPC handle of the program's memory", [] {
    ze_ipc_mem_handle_t handle{};
    return zeMemGetIpcHandle(ze::context(), ze::own_memory(), &handle);
  });
}

void add_counter_events(Questions& questions) {
  using Make = ze_event_handle_t (*)(std::uint32_t lists);
  const std::pair<const char*, Make> sources[] = {
      {"ze pooled counter event ",
       [](std::uint32_t lists) { return ze::event(ze::counter_pool(lists)); }},
      {"ze counter event ", ze::counter_event}};
  constexpr std::uint32_t kImmediate = 1;
  constexpr std::uint32_t kRegular = 2;
  const auto regular = [] { return ze::list(ze::kCompute, ZE_COMMAND_LIST_FLAG_IN_ORDER); };
  for (const auto& source : sources) {
    const std::string name = source.first;
    const Make make = source.second;
    questions.legal(name + "when new", [=] { return zeEventQueryStatus(make(kImmediate)); });
    questions.mistake(name + "signalled by the host",
                      [=] { return zeEventHostSignal(make(kImmediate)); });
    questions.mistake(name + "reset by the host",
                      [=] { return zeEventHostReset(make(kImmediate)); });
    questions.mistake(name + "reset by a list", [=] {
      return zeCommandListAppendEventReset(ze::in_order_immediate(), make(kImmediate));
    });
    questions.mistake(name + "on an unordered list",
                      [=] { return barrier(ze::immediate(), make(kImmediate)); });
    questions.mistake(name + "awaited before any signal", [=] {
      ze_event_handle_t event = make(kImmediate);
      return zeCommandListAppendWaitOnEvents(ze::in_order_immediate(), 1, &event);
    });
    questions.legal(name + "awaited after a signal", [=] {
      ze_event_handle_t event = make(kImmediate);
      return Answer{ze::launch(ze::in_order_immediate(), ze::ready_kernel(), 1, event),
                    zeCommandListAppendWaitOnEvents(ze::list(), 1, &event)};
    });
    questions.legal(name + "for both kinds of list", [=] {
      ze_event_handle_t event = make(kImmediate | kRegular);
      return Answer{barrier(ze::in_order_immediate(), event), barrier(regular(), event)};
    });
    questions.mistake(name + "for immediate lists, of a launch on a regular one", [=] {
      return ze::launch(regular(), ze::ready_kernel(), 1, make(kImmediate));
    });
    questions.mistake(name + "for immediate lists on a regular one",
                      [=] { return barrier(regular(), make(kImmediate)); });
    questions.mistake(name + "for regular lists on an immediate one",
                      [=] { return barrier(ze::in_order_immediate(), make(kRegular)); });
  }
}

ze_result_t copy(void* target, const void* source, std::size_t size) {
  return zeCommandListAppendMemoryCopy(ze::list(), target, source, size, nullptr, 0, nullptr);
}

ze_result_t copy_region(const ze_copy_region_t& to, const ze_copy_region_t& from) {
  return zeCommandListAppendMemoryCopyRegion(ze::list(), ze::device_memory(), &to, 16, 256,
                                             ze::device_memory(), &from, 16, 256, nullptr, 0,
                                             nullptr);
}

ze_result_t fill(std::uint32_t ordinal, void* target, std::size_t pattern, std::size_t size) {
  static constexpr std::array<char, 1024> kPattern{};
  return zeCommandListAppendMemoryFill(ze::list(ordinal), target, kPattern.data(), pattern, size,
                                       nullptr, 0, nullptr);
}

void add_transfers(Questions& questions) {
  const auto memory = [] { return ze::device_memory(); };
  questions.legal("ze copy 0 bytes", [=] { return copy(memory(), memory(), 0); });
  questions.legal("ze copy from the program's memory",
                  [=] { return copy(memory(), ze::own_memory(), 64); });
  questions.mistake("ze copy onto a part of itself", [=] {
    char* const both = memory();
    return copy(both + 8, both, 64);
  });
  questions.mistake("ze copy past the end",
                    [] { return copy(ze::shared_memory(), ze::shared_memory(1 << 20), 1 << 20); });
  questions.legal("ze copy an empty region", [] { return copy_region({}, {}); });
  questions.legal("ze copy a region of depth 0",
                  [] { return copy_region({0, 0, 0, 8, 8, 0}, {0, 0, 0, 8, 8, 0}); });
  questions.mistake("ze copy between unequal regions",
                    [] { return copy_region({0, 0, 0, 8, 8, 1}, {0, 0, 0, 4, 4, 1}); });

  for (const std::size_t pattern : {1U, 2U, 4U, 16U, 128U, 1024U}) {
    questions.legal(fmt::format("ze fill with a pattern of {}", pattern),
                    [=] { return fill(ze::kCompute, memory(), pattern, ze::kBytes); });
  }
  questions.legal("ze fill on a copy list", [=] { return fill(ze::kCopy, memory(), 1, 64); });
  questions.mistake("ze fill on a copy list with a pattern of 128",
                    [=] { return fill(ze::kCopy, memory(), 128, 1024); });
  questions.mistake("ze fill with a pattern of 3",
                    [=] { return fill(ze::kCompute, memory(), 3, 300); });
  questions.mistake("ze fill with a pattern of 0",
                    [=] { return fill(ze::kCompute, memory(), 0, 64); });
  questions.legal("ze fill 0 bytes", [=] { return fill(ze::kCompute, memory(), 4, 0); });
  questions.mistake("ze fill with a remainder",
                    [=] { return fill(ze::kCompute, memory(), 4, 10); });
  questions.mistake("ze fill the program's memory",
                    [] { return fill(ze::kCompute, ze::own_memory(), 4, 64); });
  questions.mistake("ze fill past the end",
                    [=] { return fill(ze::kCompute, memory(), 4, 1 << 23); });

  const auto prefetch = [](const void* pointer) {
    return zeCommandListAppendMemoryPrefetch(ze::list(), pointer, 64);
  };
  const auto advise = [](const void* pointer, unsigned advice) {
    return zeCommandListAppendMemAdvise(ze::list(), ze::device(), pointer, 64,
                                        static_cast<ze_memory_advice_t>(advice));
  };
  questions.legal("ze prefetch shared memory", [=] { return prefetch(ze::shared_memory()); });
  questions.legal("ze prefetch device memory", [=] { return prefetch(memory()); });
  questions.mistake("ze prefetch the program's memory", [=] { return prefetch(ze::own_memory()); });
  questions.legal("ze advise on shared memory", [=] { return advise(ze::shared_memory(), 0); });
  questions.legal("ze advise on the program's memory", [=] { return advise(ze::own_memory(), 0); });
  questions.mistake("ze unknown advice", [=] { return advise(ze::shared_memory(), 99); });
  questions.legal("ze timestamp into the program's memory", [] {
    static std::uint64_t stamp = 0;
    return zeCommandListAppendWriteGlobalTimestamp(ze::list(), &stamp, nullptr, 0, nullptr);
  });
}

}  // namespace

void add_level_zero_commands(Questions& questions) {
  for (const auto add :
       {add_creation, add_execution_of_lists, add_events, add_counter_events, add_transfers}) {
    add(questions);
  }
}

}  // namespace mockdriver::intel_test
