#include "adapters/opencl/queue.h"

#include <algorithm>
#include <utility>

#include "adapters/opencl/executable.h"

namespace mockdriver::adapters::opencl {
namespace {

cl_command_queue_properties properties_for(const Device& device, const QueueOptions& options) {
  cl_command_queue_properties properties = 0;
  if (options.profiling) properties |= CL_QUEUE_PROFILING_ENABLE;
  if (options.order == Order::kOutOfOrder && device.has_out_of_order_queues()) {
    properties |= CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
  }
  return properties;
}

}  // namespace

Queue::Queue(Context& context, const QueueOptions& options)
    : adapters::Queue(context.shared_from_this(), options),
      handle_(context.create_native_queue(properties_for(context.cl_device(), options))) {}

Queue::~Queue() {
  if (in_flight_.empty() || clFinish(handle_.get()) == CL_SUCCESS) return;
  for (const Work& work : in_flight_) {
    cl_event event = work.done.get();
    clWaitForEvents(1, &event);
  }
}

void Queue::flush() { CL_CALL(clFlush, handle_.get()); }

void Queue::finish() {
  CL_CALL(clFinish, handle_.get());
  const std::lock_guard lock{mutex_};
  retire();
  const cl_int status = std::exchange(unreported_, CL_COMPLETE);
  if (status != CL_COMPLETE) throw command_failure(status);
}

bool Queue::is_empty() {
  flush();
  const std::lock_guard lock{mutex_};
  if (options().order == Order::kInOrder) return last_event_.has_ended();
  retire();
  return in_flight_.empty();
}

NativeQueue Queue::native_queue() {
  flush();
  return {native_handle_of(handle_.get())};
}

void Queue::forget_if_newest(const SharedEvent& complete) {
  const std::lock_guard lock{mutex_};
  if (!in_flight_.empty() && in_flight_.back().done == complete) in_flight_.pop_back();
}

std::shared_ptr<adapters::Event> Queue::add_command(std::shared_ptr<const Command> command,
                                                    const Events& after) {
  return add(flushed_wait_list(after), command, [&](const Links& links) {
    enqueue_command(Context::of(*this), handle_.get(), *command, links);
  });
}

std::shared_ptr<adapters::Event> Queue::add_barrier(const Events& after) {
  return add(flushed_wait_list(after), nullptr, [&](const Links& links) {
    CL_CALL(clEnqueueBarrierWithWaitList, handle_.get(), links.wait_count(), links.wait_array(),
            links.event);
  });
}

// A run lies between two markers, which give it this queue's order, barriers and timestamps.
std::shared_ptr<adapters::Event> Queue::add_run(
    const std::shared_ptr<adapters::Executable>& executable, const Events& after) {
  const auto body = std::static_pointer_cast<Executable>(executable);
  const EventPtr began = add_marker(flushed_wait_list(after), nullptr);
  try {
    EventPtr done = body->is_native() ? run_natively(body, *began) : replay(body, *began);
    if (options().profiling) done->set_beginning(began);
    return done;
  } catch (...) {
    // The caller gets no event for the part that was enqueued, so that part must end now.
    clFinish(handle_.get());
    if (body->is_native()) succeeds([&] { body->finish(); });
    throw;
  }
}

EventPtr Queue::run_natively(const std::shared_ptr<Executable>& executable, const Event& began) {
  flush();
  const EventHandle run = executable->start(began.native().get());
  executable->flush();
  return add_marker({run.get()}, executable);
}

EventPtr Queue::replay(const std::shared_ptr<Executable>& executable, const Event& began) {
  std::vector<EventPtr> events;
  std::vector<cl_event> all{began.native().get()};
  std::vector<cl_event> waits;
  for (const Node& node : executable->graph()) {
    waits.clear();
    for (const SyncPoint point : node.after)
      waits.push_back(events[index_of(point)]->native().get());
    if (waits.empty() && std::holds_alternative<Marker>(node.command)) waits = all;
    if (waits.empty()) waits.push_back(all.front());
    events.push_back(add(waits, executable, [&](const Links& links) {
      enqueue_command(Context::of(*this), handle_.get(), node.command, links);
    }));
    all.push_back(events.back()->native().get());
  }
  return add_marker(all, nullptr);
}

EventPtr Queue::add(const std::vector<cl_event>& waits, std::shared_ptr<const void> resources,
                    const Enqueue& enqueue) {
  const std::lock_guard lock{mutex_};
  retire();
  cl_event native = nullptr;
  enqueue({waits, &native});
  const SharedEvent done = EventHandle{native};
  in_flight_.push_back({done, std::move(resources)});
  auto event = std::make_shared<Event>(shared_from_this(), done);
  if (options().order == Order::kInOrder) last_event_.remember(event);
  return event;
}

EventPtr Queue::add_marker(const std::vector<cl_event>& waits,
                           std::shared_ptr<const void> resources) {
  return add(waits, std::move(resources), [&](const Links& links) {
    enqueue_command(Context::of(*this), handle_.get(), Marker{}, links);
  });
}

// Waiting on this queue flushes no other, so a command of another might never start.
std::vector<cl_event> Queue::flushed_wait_list(const Events& events) {
  std::vector<cl_event> waits;
  std::vector<adapters::Queue*> flushed{this, nullptr};
  for (const auto& each : events) {
    const auto& event = static_cast<const Event&>(*each);
    waits.push_back(event.native().get());
    if (std::find(flushed.begin(), flushed.end(), event.queue()) != flushed.end()) continue;
    event.queue()->flush();
    flushed.push_back(event.queue());
  }
  return waits;
}

void Queue::retire() {
  while (!in_flight_.empty()) {
    const cl_int status = status_of(in_flight_.front().done.get());
    if (status > CL_COMPLETE) return;
    if (unreported_ == CL_COMPLETE) unreported_ = status;
    in_flight_.pop_front();
  }
}

}  // namespace mockdriver::adapters::opencl
