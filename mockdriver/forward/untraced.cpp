#include "mockdriver/forward/untraced.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace mockdriver::forward {
namespace {

bool is_over(const std::shared_ptr<UntracedWait>& wait) { return wait->waiter->observed(); }

}  // namespace

UntracedWaits& UntracedWaits::instance() {
  static auto* const waits = new UntracedWaits;
  return *waits;
}

void UntracedWaits::add(const core::CommandRef& waiter, Shadow* event) {
  drop_observed();
  waits_.push_back(std::make_shared<UntracedWait>(
      UntracedWait{.waiter = waiter, .event = event ? event->name() : ""}));
  if (!event) return;
  auto& early = event->early_waits;
  if (!early.empty() && is_over(early.front())) std::erase_if(early, is_over);
  early.push_back(waits_.back());
}

void UntracedWaits::signal(Shadow& event, const core::CommandRef& signaller) {
  event.signaller = signaller;
  for (std::shared_ptr<UntracedWait>& wait : std::exchange(event.early_waits, {})) {
    wait->signaller = signaller;
    if (!is_over(wait)) signalled_late_.push_back(std::move(wait));
  }
}

void UntracedWaits::signal_from_host(Shadow& event) {
  event.host_signalled = true;
  for (const std::shared_ptr<UntracedWait>& wait : event.early_waits) wait->host_signalled = true;
}

void UntracedWaits::drop_observed() {
  while (!waits_.empty() && is_over(waits_.front())) waits_.pop_front();
}

bool UntracedWaits::knows_order() {
  drop_observed();
  return waits_.empty() && !lost_track_;
}

core::CommandRef UntracedWaits::take_implied_signaller() {
  const auto due = std::ranges::find_if(signalled_late_, is_over);
  if (due == signalled_late_.end()) return nullptr;
  core::CommandRef signaller = (*due)->signaller;
  signalled_late_.erase(due);
  return signaller;
}

std::vector<core::CommandRef> UntracedWaits::late_signallers() const {
  std::vector<core::CommandRef> signallers;
  signallers.reserve(signalled_late_.size());
  for (const auto& wait : signalled_late_) signallers.push_back(wait->signaller);
  return signallers;
}

std::string UntracedWaits::cause_of(const core::Command& command) const {
  for (const std::shared_ptr<UntracedWait>& wait : waits_) {
    if (wait->waiter.get() != &command || wait->event.empty() || wait->host_signalled) continue;
    if (!wait->signaller) {
      return fmt::format("waits for {}, which no submitted command signals", wait->event);
    }
    if (!wait->signaller->complete()) {
      return fmt::format("waits for {}, which {} signals", wait->event,
                         wait->signaller->describe());
    }
  }
  return {};
}

}  // namespace mockdriver::forward
