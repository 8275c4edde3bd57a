#pragma once

#include <optional>
#include <string_view>

#include "mockdriver/forward/crossing.h"

namespace mockdriver::forward {

/// What a mirrored command does: nothing, but that a copy or fill tells the race check its bytes.
class MirroredWork final : public core::Work {
 public:
  MirroredWork(Call& call, core::CommandKind of_kind, std::string_view function = {});
  /// That of the call's command. `function` is a kernel's name.
  MirroredWork(const Crossing& crossing, std::string_view function);

  [[nodiscard]] std::string_view name() const override { return function_; }
  void perform(core::Execution& execution) override;

 private:
  struct Bytes {
    core::Range range;
    Ref<Shadow> memory;  ///< Null for the host's own.
  };

  static std::optional<Bytes> bytes_at(const Crossing& crossing, scenario::Transfer::Side side);

  std::string_view function_;
  std::optional<Bytes> target_;
  std::optional<Bytes> source_;
};

}  // namespace mockdriver::forward
