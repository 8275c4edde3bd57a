#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "mockdriver/api/registry.h"
#include "mockdriver/api/runtime.h"
#include "mockdriver/control/boundary.h"
#include "mockdriver/core/history.h"
#include "mockdriver/scenario/real.h"

namespace mockdriver::control {
namespace {

/// In front of a real driver the engine's commands are only a mirror, which lags behind.
struct Steering : api::Control {
  Steering() { scenario::require_mock("looking at commands or completing them"); }
};

/// The commands whose ids the test has been told, so that it can ask about them once they are
/// complete. Guarded by the engine's lock.
std::map<std::uint64_t, core::CommandRef>& listed_commands() {
  static auto* const commands = new std::map<std::uint64_t, core::CommandRef>;
  return *commands;
}

core::CommandRef command_with_id(core::Engine& engine, std::uint64_t id) {
  if (const auto found = listed_commands().find(id); found != listed_commands().end()) {
    return found->second;
  }
  for (const core::CommandRef& command : engine.pending()) {
    if (command->id() == id) return command;
  }
  refuse(fmt::format("command {} is neither pending nor in any list since the reset", id));
}

std::string description_of(const core::Command& command) {
  const std::string text = command.describe();
  return text.empty() ? fmt::format("a {} that was waited for", name_of(command.kind())) : text;
}

const mockdriver_commands* publish_commands(const std::vector<core::CommandRef>& commands) {
  Arena arena;
  std::vector<mockdriver_command> items;
  items.reserve(commands.size());
  for (const core::CommandRef& command : commands) {
    listed_commands()[command->id()] = command;
    items.push_back({.id = command->id(),
                     .state = static_cast<mockdriver_state>(command->state()),
                     .kind = arena.keep(std::string(name_of(command->kind()))),
                     .name = arena.keep(std::string(command->kernel_name())),
                     .queue = arena.keep(command->queue_name()),
                     .description = arena.keep(description_of(*command))});
  }
  return std::move(arena).publish<mockdriver_commands>(std::move(items));
}

api::Progress progress_of(api::Runtime& runtime, const void* event) {
  const api::Object* const object = runtime.registry().peek(event);
  if (object == nullptr) refuse("the handle is not that of a live event or fence");
  const std::optional<api::Progress> progress = object->progress();
  if (!progress) refuse(fmt::format("{} is not an event or a fence", object->name()));
  return *progress;
}

}  // namespace

void forget_commands() { listed_commands().clear(); }

extern "C" MOCKDRIVER_API mockdriver_status mockdriver_pending(const mockdriver_commands** list) {
  return guarded([&] {
    auto& result = required(list, "the list");
    const Steering control;
    result = publish_commands(control.runtime.engine().pending());
  });
}

extern "C" MOCKDRIVER_API mockdriver_status
mockdriver_command_of(const void* event, const mockdriver_commands** list) {
  return guarded([&] {
    auto& result = required(list, "the list");
    const Steering control;
    const core::CommandRef command = progress_of(control.runtime, event).command;
    result = command ? publish_commands({command}) : publish_commands({});
  });
}

extern "C" MOCKDRIVER_API mockdriver_status
mockdriver_command_by_id(uint64_t command, const mockdriver_commands** list) {
  return guarded([&] {
    auto& result = required(list, "the list");
    const Steering control;
    result = publish_commands({command_with_id(control.runtime.engine(), command)});
  });
}

extern "C" MOCKDRIVER_API mockdriver_status mockdriver_event_is_complete(const void* event,
                                                                         int* complete) {
  return guarded([&] {
    int& result = required(complete, "the result");
    const Steering control;
    result = progress_of(control.runtime, event).complete;
  });
}

extern "C" MOCKDRIVER_API mockdriver_status mockdriver_complete(uint64_t id) {
  return guarded([&] {
    const Steering control;
    const core::CommandRef command = command_with_id(control.runtime.engine(), id);
    if (!command->complete() && !control.runtime.engine().complete(*command)) {
      throw Refusal(MOCKDRIVER_BLOCKED,
                    fmt::format("{} cannot complete: a rule holds it, or it waits for the host",
                                command->describe()));
    }
  });
}

extern "C" MOCKDRIVER_API uint64_t mockdriver_complete_all() {
  std::uint64_t completed = 0;
  guarded([&] { completed = Steering().runtime.engine().complete_all(); });
  return completed;
}

extern "C" MOCKDRIVER_API void mockdriver_advance(uint64_t nanoseconds) {
  guarded([&] { Steering().runtime.engine().advance(nanoseconds); });
}

extern "C" MOCKDRIVER_API uint64_t mockdriver_now() {
  return api::Control().runtime.engine().now();
}

extern "C" MOCKDRIVER_API mockdriver_status mockdriver_happens_before(uint64_t earlier,
                                                                      uint64_t later,
                                                                      int* ordered) {
  return guarded([&] {
    int& result = required(ordered, "the result");
    const Steering control;
    core::Engine& engine = control.runtime.engine();
    const core::CommandRef first = command_with_id(engine, earlier);
    const core::CommandRef second = command_with_id(engine, later);
    const std::optional<bool> answer = core::History::ordered(*first, *second);
    if (!answer) {
      refuse(
          fmt::format("the order of commands {} and {} is forgotten, because the program has "
                      "waited for them: ask before it does",
                      earlier, later));
    }
    result = *answer;
  });
}

}  // namespace mockdriver::control
