#include "mockdriver/forward/commands.h"

#include <algorithm>
#include <utility>

#include "mockdriver/api/registry.h"
#include "mockdriver/api/work.h"
#include "mockdriver/core/history.h"

namespace mockdriver::forward {
namespace {

using core::CommandKind;
using core::CommandRef;

class MirroredWork final : public core::Work {
 public:
  MirroredWork(Call& call, CommandKind of_kind, std::string_view function)
      : Work(of_kind, api::recording_stack(call)), function_(function) {}

  [[nodiscard]] std::string_view name() const override { return function_; }

 private:
  std::string_view function_;
};

/// A command that waited for an event, and the later one that came to signal it. The engine orders
/// commands only after earlier ones.
struct LateSignal {
  CommandRef waiter;
  CommandRef signaller;
};

std::vector<LateSignal>& late_signals() {
  static auto* const signals = new std::vector<LateSignal>;
  return *signals;
}

/// OpenCL keeps its counted objects alive by itself.
void need(std::vector<Ref<Shadow>>& needs, Shadow* object) {
  if (object && !object->kind().reference_counted) needs.emplace_back(object);
}

void need_memory(const Crossing& crossing, Step& step) {
  // These take no pointer that they use later, and a fill copies its pattern at once.
  const CommandKind kind = crossing.route.command;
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

void observe_late_signals(core::Engine& engine) {
  std::vector<LateSignal>& signals = late_signals();
  const auto is_due = [](const LateSignal& signal) { return signal.waiter->observed(); };
  for (auto due = std::ranges::find_if(signals, is_due); due != signals.end();
       due = std::ranges::find_if(signals, is_due)) {
    const CommandRef signaller = due->signaller;
    signals.erase(due);
    complete(engine, signaller);
    engine.history().observe(*signaller);
  }
}

}  // namespace

Step step_of(Crossing& crossing, const api::Kind& event, const api::Kind& kernel) {
  Step step;
  Shadow* const launched = crossing.shadow(kernel);
  step.work = core::make<MirroredWork>(crossing.call, crossing.route.command,
                                       launched ? launched->function : std::string_view());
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
  (crossing.route.command == CommandKind::kReset ? step.reset : step.signal) =
      crossing.shadow(event);
  return step;
}

Step batch_step(Call& call, core::Order order) {
  return {.work = core::make<MirroredWork>(call, CommandKind::kBatch, ""), .order = order};
}

void Mirror::submit(const Step& step, Shadow* recorded_in) {
  core::Submission submission{.work = step.work};
  for (const Ref<Shadow>& event : step.waits) submission.after.push_back(event->signaller);
  const CommandRef command = queue_.stream->queue->submit(std::move(submission), step.order);

  for (const Ref<Shadow>& event : step.waits) {
    if (event->signaller || event->host_signalled || event->kind().reference_counted) continue;
    std::erase_if(event->early_waiters, [](const CommandRef& old) { return old->observed(); });
    event->early_waiters.push_back(command);
  }
  if (step.reset) {
    step.reset->signaller = nullptr;
    step.reset->host_signalled = false;
  }
  if (step.signal) {
    step.signal->signaller = command;
    for (CommandRef& waiter : std::exchange(step.signal->early_waiters, {})) {
      if (!waiter->observed()) late_signals().push_back({std::move(waiter), command});
    }
  }

  Submitted& submitted = commands_.emplace_back(Submitted{command, step.needs});
  // A program that has seen the last command of a batch complete may destroy all of these.
  if (step.work->kind == CommandKind::kBatch) return;
  need(submitted.needs, &queue_);
  need(submitted.needs, recorded_in);
  need(submitted.needs, fence_);
}

void Mirror::replay(Shadow& list) {
  if (!list.stream) return;
  for (const Step& step : list.stream->recorded) submit(step, &list);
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
  if (!late_signals().empty()) observe_late_signals(engine);
}

void observe_everything(core::Engine& engine) {
  engine.complete_all();
  engine.history().observe_all();
  late_signals().clear();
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
  if (crossing.forward()) observe(crossing.call.engine(), commands, blocking);
}

}  // namespace mockdriver::forward
