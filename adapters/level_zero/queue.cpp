#include "adapters/level_zero/queue.h"

#include <algorithm>
#include <unordered_set>

#include "adapters/level_zero/executable.h"

namespace mockdriver::adapters::level_zero {
namespace {

// Keeps the order, so that the driver's calls do not depend on addresses.
void remove_repeats(std::vector<EventPtr>& events) {
  if (events.size() < 2) return;
  std::unordered_set<const Event*> seen;
  std::erase_if(events, [&](const EventPtr& event) { return !seen.insert(event.get()).second; });
}

}  // namespace

Queue::~Queue() {
  for (const auto& stream : streams_) stream->drain();
}

void Queue::flush() {
  FirstError errors;
  for (const auto& stream : streams()) errors.attempt([&] { stream->flush(); });
  errors.rethrow();
}

void Queue::finish() {
  FirstError errors;
  if (is_shared_) errors.attempt([&] { enqueue(Marker{}); });  // It follows the caller's commands.
  errors.attempt([&] { flush(); });  // All of them first, so that the engines overlap.
  for (const auto& stream : streams()) errors.attempt([&] { stream->finish(); });

  // Forgetting abandoned commands, now that they have been reported, makes the queue usable again.
  const auto has_ended = [](const EventPtr& event) {
    return event->was_seen_complete() || !succeeds([&] { event->throw_if_abandoned(); });
  };
  const std::lock_guard lock{mutex_};
  if (active_barrier_ && has_ended(active_barrier_)) active_barrier_.reset();
  std::erase_if(loose_ends_, has_ended);
  loose_ends_.shrink_to_fit();
  errors.rethrow();
}

bool Queue::is_empty() {
  flush();
  bool empty = true;
  for (const auto& stream : streams()) empty = stream->retire() && empty;
  return empty;
}

NativeQueue Queue::native_queue() {
  barrier();  // On the compute stream, so that the caller's commands follow those of the others.
  flush();
  is_shared_ = true;
  const std::lock_guard lock{mutex_};
  return compute_->native_queue();
}

std::shared_ptr<adapters::Event> Queue::add_command(std::shared_ptr<const Command> command,
                                                    const Events& after) {
  const Role role{.follows_all = after.empty() && std::holds_alternative<Marker>(*command)};
  return add(command, after, role);
}

std::shared_ptr<adapters::Event> Queue::add_barrier(const Events& after) {
  return add(std::make_shared<Command>(Marker{}), after,
             {.follows_all = after.empty(), .precedes_all = true});
}

EventPtr Queue::add(const std::shared_ptr<const Command>& command, const Events& after, Role role) {
  const std::lock_guard lock{mutex_};
  const auto& stream = stream_for(*command);
  Work work = plan(stream, after, role);
  EventPtr done = work.done;
  work.resources = command;
  stream->append(*command, std::move(work));
  note_enqueued(done, role);
  return done;
}

std::shared_ptr<adapters::Event> Queue::add_run(
    const std::shared_ptr<adapters::Executable>& executable, const Events& after) {
  auto& body = static_cast<Executable&>(*executable);
  body.rearm();

  const std::lock_guard lock{mutex_};
  Context& context = Context::of(*this);
  if (!runs_) {
    streams_.reserve(streams_.size() + 1);
    runs_ = std::make_shared<BatchedStream>(context, context.ze_device().engines().compute);
    streams_.push_back(runs_);
  }
  // The body's own events are reset for its next run, so the caller's event is a separate one.
  std::vector<Work> work;
  work.push_back(plan(runs_, after, {}));
  const EventPtr began = work.front().done;
  EventPtr done = std::make_shared<Event>(context, runs_, options().profiling);
  if (options().profiling) done->set_beginning(began);
  work.push_back({.done = done, .resources = executable});

  const std::array wait_to_start{began->native()};
  const std::array wait_to_end{body.end()};
  const std::vector<Links> before{work.front().links(), {body.start(), wait_to_start}};
  runs_->run_between(before, body.list(), {done->native(), wait_to_end}, std::move(work));
  note_enqueued(done, {});
  return done;
}

std::vector<std::shared_ptr<Stream>> Queue::streams() {
  const std::lock_guard lock{mutex_};
  return streams_;
}

const std::shared_ptr<Stream>& Queue::stream_for(const Command& command) {
  const Engines& engines = Context::of(*this).ze_device().engines();
  // A copy engine is the faster one only across the bus.
  const auto* copy = std::get_if<Copy>(&command);
  if (copy && engines.copy && !is_shared_ && copy->to.is_on_host() != copy->from.is_on_host()) {
    if (!copy_) copy_ = open_stream(*engines.copy);
    return copy_;
  }
  if (!compute_) compute_ = open_stream(engines.compute);
  return compute_;
}

std::shared_ptr<Stream> Queue::open_stream(std::uint32_t ordinal) {
  Context& context = Context::of(*this);
  if (context.options().immediate_lists) {
    return streams_.emplace_back(std::make_shared<ImmediateStream>(context, ordinal));
  }
  return streams_.emplace_back(std::make_shared<BatchedStream>(context, ordinal));
}

Work Queue::plan(const std::shared_ptr<Stream>& stream, const Events& after, Role role) {
  for (const auto& each : streams_) each->retire();
  while (!loose_ends_.empty() && loose_ends_.back()->was_seen_complete()) loose_ends_.pop_back();
  if (loose_ends_.size() == loose_ends_.capacity()) {
    std::erase_if(loose_ends_, [](const EventPtr& event) { return event->was_seen_complete(); });
    loose_ends_.reserve(2 * loose_ends_.size() + 1);  // So that note_enqueued() cannot fail.
  }

  std::vector<EventPtr> events;
  if (role.follows_all) events = loose_ends_;
  if (active_barrier_) events.push_back(active_barrier_);
  for (const auto& event : after) events.push_back(std::static_pointer_cast<Event>(event));
  remove_repeats(events);

  WaitList waits = wait_list_of_pending(events);
  // Submitted work must never wait for a batch that is still open, or that might be abandoned.
  for (const EventPtr& event : waits.events()) {
    if (!event->belongs_to(*stream)) event->flush();
  }
  return {.done = std::make_shared<Event>(Context::of(*this), stream, options().profiling),
          .waits = std::move(waits)};
}

void Queue::note_enqueued(const EventPtr& event, Role role) {
  if (role.follows_all) loose_ends_.clear();
  if (role.precedes_all || options().order == Order::kInOrder) {
    active_barrier_ = event;
    return;
  }
  if (active_barrier_ && active_barrier_->was_seen_complete()) active_barrier_.reset();
  loose_ends_.push_back(event);
}

}  // namespace mockdriver::adapters::level_zero
