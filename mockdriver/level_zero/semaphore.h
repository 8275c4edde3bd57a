#pragma once

// External semaphores. No graphics driver shares one with the mock, so a file stands for it: the
// imports of one file in one process are one semaphore.
//
// A semaphore is a counter that signals raise and waits await. A binary one counts its signals and
// its waits, which pairs them in order of submission. A wait follows the signal that reaches its
// value; if none has been submitted, it waits for a flag that such a signal will set.

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "mockdriver/core/command.h"
#include "mockdriver/level_zero/device.h"

namespace mockdriver::level_zero {

class Semaphore : public api::Object {
 public:
  static constexpr api::Kind kKind = handle_kind("ze_external_semaphore", "semaphore");

  struct Counter {
    std::map<std::uint64_t, core::CommandRef> signals;
    std::multimap<std::uint64_t, Ref<core::Signal>> awaited;
    std::uint64_t binary_signals = 0;
    std::uint64_t binary_waits = 0;
  };

  Semaphore(std::shared_ptr<Counter> shared, bool timeline)
      : Object(kKind), counter(std::move(shared)), is_timeline(timeline) {}
  ~Semaphore() override;

  const std::shared_ptr<Counter> counter;
  const bool is_timeline;
  std::vector<Ref<core::Signal>> own_flags;  ///< Those that bear its name.
};

/// What one command signals or awaits.
class SemaphoreUses : public core::Counted {
 public:
  explicit SemaphoreUses(bool signals) : signals_(signals) {}

  void add(Semaphore& semaphore, std::uint64_t value) { uses_.push_back({&semaphore, value}); }
  void add_to(core::Submission& submission);
  /// Follows add_to().
  void note_submitted(const core::CommandRef& command) const;

 private:
  struct Use {
    Ref<Semaphore> semaphore;
    std::uint64_t value;
  };

  bool signals_;
  std::vector<Use> uses_;
};

}  // namespace mockdriver::level_zero
