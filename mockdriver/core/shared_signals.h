#pragma once

// Signals that other processes set, reset and wait for too.
//
// Each process has its own engine, and they meet only in an array of shared words: one for each
// signal, and one that counts the changes. Whatever changes a signal here writes its word at once.
// What the others have written is taken over, as if the host had done it, as each call begins,
// during waits, and by the watchdog. Another process cannot move this device on, so a command that
// changes such a signal completes as soon as it can, under every policy but `manual`.

#include <atomic>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include <optional>
#include "mockdriver/core/signal.h"

namespace mockdriver::core {

class SharedSignal;

class SharedSignals : public Counted {
 public:
  using Word = std::atomic<std::uint32_t>;

  struct Changes {
    std::vector<Ref<Signal>> reset;
    std::vector<Ref<Signal>> set;
  };

  static std::size_t bytes_for(std::size_t signals) { return (signals + 1) * sizeof(Word); }

  /// Whether a signal still belongs to it.
  [[nodiscard]] bool is_in_use() const { return !signals_.empty(); }
  /// What other processes have done since the last look.
  Changes look();

 protected:
  /// The subclass owns the memory, which is bytes_for() long.
  explicit SharedSignals(void* memory) : words_(static_cast<Word*>(memory)) {}

 private:
  friend class SharedSignal;

  Word& changes() { return words_[0]; }
  Word& word(std::size_t index) { return words_[index + 1]; }

  Word* words_;
  std::optional<std::uint32_t> changes_seen_;
  std::multimap<std::size_t, SharedSignal*> signals_;  ///< By index.
};

class SharedSignal final : public Signal {
 public:
  /// Give it to Engine::share().
  SharedSignal(const Object& owner, Ref<SharedSignals> among, std::size_t index);
  ~SharedSignal() override;

  [[nodiscard]] const Ref<SharedSignals>& among() const { return among_; }
  /// Tells the other processes.
  void publish(bool is_set) const;

 private:
  Ref<SharedSignals> among_;
  std::multimap<std::size_t, SharedSignal*>::iterator place_;
};

}  // namespace mockdriver::core
