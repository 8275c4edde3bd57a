#pragma once

#include <cstddef>
#include <optional>

#include "mockdriver/level_zero/stream.h"

namespace mockdriver::level_zero {

class CommandQueue : public api::Object {
 public:
  static constexpr api::Kind kKind = handle_kind("ze_command_queue", "command_queue");

  CommandQueue(Context& owner, Device& target)
      : Object(kKind, &owner), context(owner), device(target) {}

  Context& context;
  Device& device;
  std::optional<Stream> stream;  ///< Made once the queue has its name.
  std::size_t fences = 0;        ///< That the program has not destroyed.
};

}  // namespace mockdriver::level_zero
