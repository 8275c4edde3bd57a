#pragma once

// A rule delays a real command by making it wait for an event of ours.

#include <chrono>
#include <memory>
#include <vector>

#include "mockdriver/forward/shadow.h"

namespace mockdriver::forward {

/// That event. It is made, opened and destroyed with no lock held.
class Gate {
 public:
  virtual ~Gate() = default;
  virtual void open() = 0;
  /// Leaves the event to the driver, because it is not safe to destroy. Called under the lock.
  virtual void abandon() {}
};

/// Whether a rule delays it.
bool is_delayed(const core::Command& command);

/// Needs the engine's lock, and gives it up to open a gate.
class Gates {
 public:
  static Gates& instance();

  /// Keeps `gate` shut while a rule delays any of `commands`, and alive until all are observed.
  void add(core::Engine& engine, std::shared_ptr<Gate> gate, std::vector<core::CommandRef> commands,
           Shadow* context);
  /// Opens and destroys those whose time has come.
  void update(core::Engine& engine) {
    if (!entries_.empty()) [[unlikely]] {
      update_entries(engine);
    }
  }
  /// For the report of a run that times out.
  void describe_holds() const;

 private:
  using Clock = std::chrono::steady_clock;

  struct Entry {
    std::shared_ptr<Gate> gate;
    std::vector<core::CommandRef> commands;
    Ref<Shadow> context;
    Clock::time_point not_before;
    bool open = false;
  };

  void update_entries(core::Engine& engine);
  void keep_time();

  std::vector<Entry> entries_;
  bool has_timer_ = false;
};

}  // namespace mockdriver::forward
