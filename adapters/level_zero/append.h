#pragma once

#include <span>

#include "adapters/common/command.h"
#include "adapters/level_zero/native.h"

namespace mockdriver::adapters::level_zero {

// What every append call ends with.
struct Links {
  ze_event_handle_t signal = nullptr;
  std::span<const ze_event_handle_t> waits;

  std::uint32_t wait_count() const { return static_cast<std::uint32_t>(waits.size()); }
  ze_event_handle_t* wait_array() const {
    return waits.empty() ? nullptr : const_cast<ze_event_handle_t*>(waits.data());
  }
};

// Appends any command with one driver call, so that a failure leaves the list as it was.
void append_command(ze_command_list_handle_t list, const Command& command, const Links& links);

}  // namespace mockdriver::adapters::level_zero
