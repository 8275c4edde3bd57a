#pragma once

#include <array>
#include <cstddef>
#include <unordered_map>

#include "mockdriver/core/access.h"
#include "mockdriver/core/vector_clock.h"

namespace mockdriver::core {

/// A vector clock for each of the program's locks and other synchronisation objects, by address.
class LockClocks {
 public:
  VectorClock& of(Address object) {
    // Inverted, or a leak checker would take the key for a pointer to the program's object.
    const Address key = ~object;
    Recent& recent = recent_[object / alignof(std::max_align_t) % recent_.size()];
    if (recent.key != key) recent = {key, &all_[key]};
    return *recent.clock;
  }

  void clear() {
    all_.clear();
    recent_ = {};
  }

 private:
  /// Nearly every use is of one of a few locks, and the map alone would double the cost of a use.
  struct Recent {
    Address key = 0;
    VectorClock* clock = nullptr;
  };

  std::unordered_map<Address, VectorClock> all_;
  std::array<Recent, 256> recent_{};
};

}  // namespace mockdriver::core
