#include "mockdriver/forward/commands.h"

#include <algorithm>
#include <utility>

#include "mockdriver/api/registry.h"
#include "mockdriver/core/history.h"
#include "mockdriver/forward/host_wait.h"
#include "mockdriver/forward/mirrored_work.h"
#include "mockdriver/forward/untraced.h"

namespace mockdriver::forward {
namespace {

using core::CommandKind;
using core::CommandRef;

/// OpenCL keeps its counted objects alive by itself, and a counter outlives its event.
void need(std::vector<Ref<Shadow>>& needs, Shadow* object) {
  if (object && !object->kind().reference_counted && !object->traits.counter_based) {
    needs.emplace_back(object);
  }
}

void need_memory(const Crossing& crossing, Step& step) {
  // These take no pointer that they use later, and a fill copies its pattern at once.
  const CommandKind kind = crossing.info.command;
  if (kind == CommandKind::kMigrate || kind == CommandKind::kFree || kind == CommandKind::kKernel) {
    return;
  }
  for (std::size_t index = 0; index < crossing.roles.size(); ++index) {
    if (crossing.roles[index].shape != Role::kAddress) continue;
    need(step.needs, Shadows::instance().allocation_at(crossing.argument<void*>(index)));
    if (kind == CommandKind::kFill) return;
  }
}

bool complete(core::Engine& engine, const CommandRef& command) {
  return !command || command->complete() || engine.complete(*command);
}

}  // namespace

Step step_of(Crossing& crossing, const api::Kind& event, const api::Kind& kernel) {
  Step step;
  Shadow* const launched = crossing.shadow(kernel);
  step.work =
      core::make<MirroredWork>(crossing, launched ? launched->function : std::string_view());
  step.waits_unseen = crossing.lists_unseen;
  for (std::size_t index = 1; index < crossing.roles.size(); ++index) {
    need(step.needs, crossing.shadow(index));
  }
  for (const Ref<Shadow>& object : crossing.listed) {
    need(step.needs, object.get());
    if (&object->kind() == &event) step.waits.push_back(object);
  }
  need_memory(crossing, step);
  if (launched) {
    need(step.needs, launched->owner());
    for (const auto& [index, pointer] : launched->pointer_arguments) {
      need(step.needs, Shadows::instance().allocation_at(pointer));
    }
  }
  (crossing.info.command == CommandKind::kReset ? step.reset : step.signal) =
      crossing.shadow(event);
  return step;
}

Step batch_step(Call& call, core::Order order) {
  return {.work = core::make<MirroredWork>(call, CommandKind::kBatch), .order = order};
}

void Mirror::submit(const Step& step, core::Order order, Shadow* recorded_in) {
  core::Submission submission{.work = step.work};
  for (const Ref<Shadow>& event : step.waits) submission.after.push_back(event->signaller);
  const CommandRef command = queue_.stream->queue->submit(std::move(submission), order);

  UntracedWaits& untraced = UntracedWaits::instance();
  if (step.waits_unseen) untraced.add(command, nullptr);
  for (const Ref<Shadow>& event : step.waits) {
    // A recorded wait is for the value that the counter's event had when it was recorded.
    if (event->traits.outside_counter || (recorded_in && event->traits.counter_based)) {
      untraced.add(command, nullptr);
    } else if (!event->signaller && !event->host_signalled) {
      untraced.add(command, event.get());
    }
  }
  if (!untraced.knows_order()) command->skip();
  if (step.reset) {
    step.reset->signaller = nullptr;
    step.reset->host_signalled = false;
  }
  if (step.signal) untraced.signal(*step.signal, command);

  Submitted& submitted = commands_.emplace_back(Submitted{command, step.needs});
  // A program that has seen the last command of a batch complete may destroy all of these.
  if (step.work->kind == CommandKind::kBatch) return;
  need(submitted.needs, &queue_);
  need(submitted.needs, recorded_in);
  need(submitted.needs, fence_);
}

void Mirror::replay(Shadow& list) {
  if (!list.stream) return;
  const std::vector<Step>& steps = list.stream->recorded;
  for (const Step& step : steps) {
    // An in-order list orders its own commands, and not those of the lists around it.
    core::Order order = step.order;
    order.before_all_later |= list.stream->in_order && &step != &steps.back();
    submit(step, order, &list);
  }
}

bool Mirror::is_delayed() const {
  return std::ranges::any_of(
      commands_, [](const Submitted& each) { return forward::is_delayed(*each.command); });
}

void Mirror::delay_behind(std::shared_ptr<Gate> gate) const {
  std::vector<CommandRef> commands;
  commands.reserve(commands_.size());
  for (const Submitted& each : commands_) commands.push_back(each.command);
  Gates::instance().add(call_.engine(), std::move(gate), std::move(commands), queue_.owner());
}

void Mirror::withdraw() const {
  for (const Submitted& each : commands_) {
    if (!each.command->complete()) each.command->skip();
  }
}

void Mirror::confirm() const {
  core::History& history = call_.engine().history();
  for (const auto& [command, needs] : commands_) {
    if (command->observed()) continue;
    for (const Ref<Shadow>& object : needs) history.add_need(*command, *object);
  }
}

void check_recording(Call& call, const Shadow& list) {
  if (!list.stream) return;
  for (const Step& step : list.stream->recorded) {
    for (const Ref<Shadow>& object : step.needs) {
      if (object->references() != 0) continue;
      throw api::Error(
          object->kind().bad_error,
          checks::used_by_command(api::epitaph_of(*object), {ledger::field::kCommand(list.name())},
                                  call.stack()));
    }
  }
}

void observe(core::Engine& engine, std::span<const CommandRef> commands, bool blocking) {
  for (const CommandRef& command : commands) {
    // The mirror has it behind a held command, and the real driver did not.
    if (!complete(engine, command)) return observe_everything(engine);
  }
  engine.wait(commands, blocking ? core::kForever : 0);
  while (const CommandRef signaller = UntracedWaits::instance().take_implied_signaller()) {
    complete(engine, signaller);
    engine.history().observe(*signaller);
  }
}

void observe_everything(core::Engine& engine) {
  engine.complete_all();
  engine.history().observe_all();
}

void finish_queue(Crossing& crossing) {
  const Shadow* const queue = crossing.shadow(0);
  if (!queue || !queue->stream || !queue->stream->queue) {
    crossing.forward();
    return;
  }
  // Those that other threads submit during the wait are not covered.
  const std::vector<CommandRef> commands = queue->stream->queue->tails();
  const bool blocking = crossing.roles.size() == 1 || crossing.argument<std::uint64_t>(1) != 0;
  std::optional<HostWait> wait;
  if (blocking) wait.emplace(commands, nullptr);
  if (crossing.forward()) observe(crossing.call.engine(), commands, blocking);
}

}  // namespace mockdriver::forward
