// Takes every path of an adapter once, as a subject for `mockdriver sweep` and `explore`.
//
//   adapter_workload CONFIGURATION [threads]
//
// A failed driver call must arrive here as an Error, which gives status 1. A wrong result aborts,
// so that it cannot pass for a handled failure.

#include <cstdio>
#include <cstdlib>
#include <future>
#include <string_view>
#include <thread>

#include "tests/adapters/rig.h"

namespace mockdriver::adapters {
namespace {

constexpr std::size_t kCount = 4;

void insist(bool condition, const char* step) {
  if (condition) return;
  std::fprintf(stderr, "wrong result: %s\n", step);
  std::abort();
}

void insist_on(const Ints& values, int expected, const char* step) {
  insist(values == Ints(kCount, expected), step);
}

void two_queues(Rig& rig) {
  const auto first = rig.queue(Order::kInOrder, /*profiling=*/true);
  const auto second = rig.queue(Order::kOutOfOrder);
  const auto left = rig.ints(kCount);
  const auto right = rig.ints(kCount);
  const auto sum = rig.ints(kCount);

  first->enqueue(write_ints(left, Ints(kCount, 1)));
  const auto left_ready = first->enqueue(rig.multiply_add(left, 2, 1));
  second->enqueue(fill_with(right, 4));
  second->enqueue(Marker{}, {left_ready});
  second->barrier();
  const auto summed = second->enqueue(rig.add(sum, left, right));
  second->barrier({summed});
  insist_on(read_ints(*second, sum), 7, "two queues");

  const Profile profile = left_ready->profile();
  insist(profile.queued <= profile.started && profile.started <= profile.ended, "profile");
  const auto copied = first->enqueue(Copy{left, sum, sum->size()});
  while (!copied->is_complete()) std::this_thread::yield();
  insist(first->is_empty(), "empty queue");
  second->finish();
}

void command_buffers(Rig& rig) {
  const auto queue = rig.queue(Order::kOutOfOrder, /*profiling=*/true);
  const auto data = rig.ints(kCount);
  const auto term = rig.ints(kCount);
  const auto sum = rig.ints(kCount);
  auto ready = queue->enqueue(fill_with(data, 1));

  // The second buffer takes the first one's events from the cache.
  for (const int runs : {2, 1}) {
    const auto buffer = rig.context()->create_command_buffer();
    const SyncPoint doubled = buffer->record(rig.multiply_add(data, 2, 0));
    const SyncPoint filled = buffer->record(fill_with(term, 1));
    const SyncPoint both = buffer->record(Marker{}, {doubled, filled});
    const SyncPoint added = buffer->record(rig.add(sum, data, term), {both});
    buffer->record(Copy{data, sum, sum->size()}, {added});
    buffer->finalize();
    for (int run = 0; run < runs; ++run) ready = queue->submit(*buffer, {ready});
    if (runs == 2) queue->finish();
  }
  insist_on(read_ints(*queue, data, {ready}), 15, "command buffers");
}

void unified_memory(Rig& rig) {
  for (const MemoryKind kind : {MemoryKind::kHost, MemoryKind::kDevice, MemoryKind::kShared}) {
    if (!supports(rig.device(), kind)) return;
  }
  const auto queue = rig.queue();
  const auto host = rig.ints(kCount, MemoryKind::kHost);
  {
    // These are released while their commands are pending.
    const auto device = rig.ints(kCount, MemoryKind::kDevice);
    const auto shared = rig.ints(kCount, MemoryKind::kShared);
    queue->enqueue(fill_with(device, 3));
    queue->enqueue(rig.add(shared, device, device));
    queue->enqueue(Copy{host, shared, host->size()});
    queue->enqueue(fill_with(shared, 0));
  }
  queue->flush();
  insist_on(read_ints(*queue, host), 6, "unified memory");
  queue->enqueue(fill_with(host, 0));  // Left for the queue's destructor.
}

/// Threads share the context with its caches, two queues and an event, and each has a queue, a
/// command buffer and memory of its own. A kernel's arguments are not to be shared.
void threads(Rig& rig) {
  constexpr int kThreads = 3;
  const auto in_order = rig.queue();
  const auto out_of_order = rig.queue(Order::kOutOfOrder);
  rig.kernel("count");  // Builds the program, which the copies of the rig then share.
  const auto ones = rig.ints(kCount);
  const auto filled = out_of_order->enqueue(fill_with(ones, 1));
  const auto work = [&](Rig own, int index) {
    const auto queue = own.queue();
    const auto data = own.ints(kCount);
    const auto sum = own.ints(kCount);
    const auto written = in_order->enqueue(write_ints(data, Ints(kCount, index)));
    const auto added = out_of_order->enqueue(own.add(sum, data, ones), {written, filled});
    if (index == 0) {
      while (!added->is_complete()) std::this_thread::yield();
    }
    if (index == 1) out_of_order->finish();
    const auto buffer = own.context()->create_command_buffer();
    buffer->record(own.multiply_add(sum, 2, 0));
    buffer->finalize();
    const auto doubled = queue->submit(*buffer, {added});
    insist_on(read_ints(*in_order, sum, {doubled}), 2 * (index + 1), "threads");
    in_order->finish();
  };
  std::vector<std::future<void>> results;
  results.reserve(kThreads);
  for (int index = 0; index < kThreads; ++index) {
    results.push_back(std::async(std::launch::async, work, rig, index));
  }
  for (std::future<void>& result : results) result.get();
}

void run(const Configuration& configuration, bool threaded) {
  const auto device = find_device(configuration.backend);
  require(device != nullptr, "no device was found", ErrorKind::kUnsupported);
  Rig rig{device, configuration.options};
  if (threaded) return threads(rig);
  two_queues(rig);
  command_buffers(rig);
  unified_memory(rig);
}

}  // namespace
}  // namespace mockdriver::adapters

int main(int argc, char** argv) {
  namespace adapters = mockdriver::adapters;
  const bool threaded = argc == 3 && std::string_view(argv[2]) == "threads";
  if (argc != 2 && !threaded) {
    std::fputs("usage: adapter_workload CONFIGURATION [threads]\n", stderr);
    return 2;
  }
  try {
    adapters::run(adapters::configuration_named(argv[1]), threaded);
  } catch (const adapters::Error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
  std::puts("all results are right");
  return 0;
}
