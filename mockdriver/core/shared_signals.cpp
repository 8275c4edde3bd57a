#include "mockdriver/core/shared_signals.h"

#include "mockdriver/core/command.h"

namespace mockdriver::core {

SharedSignals::Changes SharedSignals::look() {
  Changes found;
  const std::uint32_t now = changes();
  if (std::exchange(changes_seen_, now) == now) return found;
  // Resets are read last, so that none is missed which came before a set that is seen.
  for (const auto& [index, signal] : signals_) {
    if (!signal->is_set() && word(index) != 0) found.set.emplace_back(signal);
  }
  for (const auto& [index, signal] : signals_) {
    if (signal->is_set() && word(index) == 0) found.reset.emplace_back(signal);
  }
  return found;
}

SharedSignal::SharedSignal(const Object& owner, Ref<SharedSignals> among, std::size_t index)
    : Signal(owner, true), among_(std::move(among)), place_(among_->signals_.emplace(index, this)) {
  shared_ = true;
  among_->changes_seen_.reset();
}

SharedSignal::~SharedSignal() { among_->signals_.erase(place_); }

void SharedSignal::publish(bool is_set) const {
  among_->word(place_->first) = is_set ? 1 : 0;
  ++among_->changes();
}

}  // namespace mockdriver::core
