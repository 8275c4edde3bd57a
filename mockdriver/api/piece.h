#pragma once

#include <cstdint>

#include "mockdriver/api/object.h"
#include "mockdriver/ledger/modules.h"

namespace mockdriver::api {

/// An allocation that a runtime's pool has cut from one of the driver's: see pool_hooks.h.
class Piece final : public Object {
 public:
  static constexpr Kind kKind{ledger::kPieceKind, "allocation", kSuccess, kSuccess};

  Piece(Object& slab, core::Range bytes) : Object(kKind, &slab), range(bytes) {}

  [[nodiscard]] Footprint footprint() const override {
    return {range, range.size(), parent()->footprint().host_visible};
  }
  void mark_used() override {
    is_new = false;
    Object::mark_used();
  }

  const core::Range range;
  bool is_new = true;              ///< It has been neither used nor asked about.
  std::uint64_t last_command = 0;  ///< The id of the last command submitted before its free.
};

}  // namespace mockdriver::api
