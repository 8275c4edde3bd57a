#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "mockdriver/level_zero/mutable_commands.h"
#include "mockdriver/level_zero/stream.h"

namespace mockdriver::level_zero {

/// The three event parameters that end most appends.
struct EventHandles {
  ze_event_handle_t signal = nullptr;
  std::uint32_t wait_count = 0;
  ze_event_handle_t* waits = nullptr;
};

/// Where a list or queue runs.
struct Placement {
  Context& context;
  Device& device;
  std::uint32_t ordinal;
};

class CommandList : public api::Object {
 public:
  static constexpr api::Kind kKind = handle_kind("ze_command_list", "command_list");

  enum class State : std::uint8_t {
    kOpen,
    kClosed,
    kUpdated,  ///< A mutable command has changed, and the list must be closed again.
  };

  CommandList(const Placement& where, ze_command_list_flags_t created_with)
      : Object(kKind, &where.context), placement(where), flags(created_with) {}

  /// The list behind a handle. One that is closed is reported, and drops what is appended.
  static CommandList& to_append_to(Call& call, ze_command_list_handle_t handle);
  /// The same, and it must be an immediate list that is not capturing.
  static CommandList& to_submit_to(Call& call, ze_command_list_handle_t handle,
                                   const char* operation);

  [[nodiscard]] bool in_order() const { return (flags & ZE_COMMAND_LIST_FLAG_IN_ORDER) != 0; }
  [[nodiscard]] const scenario::QueueGroup& queue_group() const {
    return placement.device.queue_group(placement.ordinal);
  }

  /// The event behind a handle, which this list must be able to use.
  Event& event(Call& call, ze_event_handle_t handle) const;
  [[nodiscard]] std::vector<EventUse> waits(Call& call, const EventHandles& events) const;
  [[nodiscard]] EventUse signal(Call& call, ze_event_handle_t handle) const;

  /// Records a command, or on an immediate list submits it.
  ze_result_t append(Call& call, Ref<core::Work> work, const EventHandles& events = {});
  ze_result_t append(Call& call, Step&& step);

  /// Reports a list that is executed again before its last execution has been observed.
  void check_not_running(Call& call) const;
  /// Submits the recorded steps.
  void execute(Call& call, Stream& target, api::Object* fence = nullptr);
  /// Drops all that was recorded.
  void clear();

  const Placement placement;
  const ze_command_list_flags_t flags;
  State state = State::kOpen;
  std::vector<Step> steps;
  std::optional<Stream> stream;              ///< Of an immediate list.
  std::optional<MutableCommands> mutations;  ///< Of a mutable list.
  Capture* capture = nullptr;
  Ref<CommandList> original;  ///< Of a clone.
  std::size_t clones = 0;     ///< That the program has not destroyed.

 private:
  /// Under `turns`: reports an append that nothing orders after another thread's.
  [[gnu::noinline]] void check_appender(Call& call);

  /// Intel's driver makes most signals wait for the work before them.
  void order_signal_as_intel(Call& call, Step& step);

  /// Work with no event has been appended since the last barrier. On an immediate list, the latest.
  bool has_unordered_work_ = false;
  core::CommandRef unordered_work_;
  Ref<core::HostThread> appender_;
  std::uint64_t appended_at_ = 0;  ///< In host time.
};

/// Throws for a counter-based event that no command has signalled yet.
void require_signalled(const std::vector<EventUse>& waits);

/// The lists behind the handles, which must be closed and fit to run at `placement`.
std::vector<CommandList*> lists_to_execute(Call& call, const Placement& placement,
                                           std::uint32_t count, ze_command_list_handle_t* handles);

}  // namespace mockdriver::level_zero
