#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "mockdriver/core/object.h"
#include "mockdriver/core/small_vector.h"
#include "mockdriver/core/vocabulary.h"

namespace mockdriver::core {

class Command;

/// A flag that commands and the host set, reset and wait for: a Level Zero event or fence.
class Signal : public Counted {
 public:
  /// `owner` names it in wait graphs, until disown().
  Signal(const Object& owner, bool host_can_set);
  ~Signal() override;

  /// Reading this is not an observation: use Engine::poll for the program's queries.
  [[nodiscard]] bool is_set() const { return set_; }
  /// The command that set it since it was last reset; null if the host did.
  [[nodiscard]] const Ref<Command>& setter() const { return setter_; }
  /// When the host last set it.
  [[nodiscard]] Nanoseconds host_set_time() const { return host_set_time_; }
  [[nodiscard]] bool has_pending_setter() const { return pending_ && !pending_->setters.empty(); }
  [[nodiscard]] std::span<Command* const> pending_setters() const {
    return pending_ ? std::span<Command* const>(pending_->setters) : std::span<Command* const>();
  }
  [[nodiscard]] bool host_can_set() const { return host_can_set_; }
  /// Whether it is a SharedSignal.
  [[nodiscard]] bool is_shared() const { return shared_; }
  [[nodiscard]] std::string name() const { return owner_ ? owner_->name() : "a destroyed event"; }
  /// Call when the owner dies.
  void disown() { owner_ = nullptr; }

 private:
  friend class Graph;
  friend class Goal;
  friend class WaitGraph;
  friend class SharedSignal;

  /// Apart, because programs keep idle events by the million.
  struct Pending : Pooled {
    SmallVector<Command*> setters;
    SmallVector<Command*> waiters;
  };

  Pending& pending() {
    if (!pending_) pending_ = std::make_unique<Pending>();
    return *pending_;
  }
  void drop_pending_if_idle() {
    if (pending_ && pending_->setters.empty() && pending_->waiters.empty()) pending_.reset();
  }

  std::uint32_t failed_polls_ : 27 = 0;
  bool set_ : 1 = false;
  bool host_can_set_ : 1;
  bool shared_ : 1 = false;
  bool deadlock_reported_ : 1 = false;
  bool awaited_ : 1 = false;  ///< A blocked thread depends on it.
  const Object* owner_;
  Ref<Command> setter_;
  std::uint64_t host_set_at_ = 0;  ///< In the history's host time.
  Nanoseconds host_set_time_ = 0;
  std::unique_ptr<Pending> pending_;
};

}  // namespace mockdriver::core
