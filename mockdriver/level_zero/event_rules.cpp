// The mistakes with an ordinary event that let a wait pass too early, or never.

#include <fmt/core.h>

#include "mockdriver/core/history.h"
#include "mockdriver/level_zero/event.h"

namespace mockdriver::level_zero {
namespace {

constexpr std::size_t kMostWaitersKept = 32;

}  // namespace

Event::Uses& Event::uses() {
  if (!uses_) uses_ = std::make_unique<Uses>();
  return *uses_;
}

void Event::note_signal(const core::CommandRef& setter) {
  // Another process may reset a shared one unseen.
  if (counter_based() || signal_->is_shared() || !std::exchange(is_spent_, true)) return;
  // Until something has waited for the first signal, the next wait may be meant for that one.
  const core::CommandRef& first = signal_->setter();
  if ((first && first->observed()) || (uses_ && !uses_->waiters.empty()))
    uses().signalled_again_by = setter;
}

void Event::note_reset() {
  is_spent_ = false;
  if (uses_) uses_->signalled_again_by = nullptr;
}

void Event::note_wait(Call& call, const core::CommandRef& waiter) {
  if (counter_based()) return;
  auto& [waiters, again] = uses();
  if (again && !again->observed() && core::History::ordered(*again, *waiter) == false) {
    report_stale_wait(call);
  }
  if (waiters.size() == kMostWaitersKept) {
    waiters.erase_if([](const core::CommandRef& earlier) { return !earlier->remembered(); });
  }
  if (waiters.size() < kMostWaitersKept) waiters.push_back(waiter);
}

void Event::report_stale_wait(Call& call) const {
  const core::Command& again = *uses_->signalled_again_by;
  ledger::Finding finding = api::misuse(
      ledger::Rule::kNotReset,
      fmt::format(
          "{} was not reset before {} signals it again, so this wait need not wait for that",
          name(), again.describe()),
      kKind.name);
  finding.parties = {again.party()};
  call.report(std::move(finding));
}

void Event::check_reset(const core::Command& reset) {
  if (!uses_ || !signal_->is_set()) return;
  uses_->waiters.erase_if([&](const core::CommandRef& waiter) {
    if (waiter->waits_for(*signal_)) return false;
    // A device reads a list in order, whether or not its commands then run side by side.
    if (!core::History::follows_start_of(*waiter, reset)) {
      ledger::Finding finding =
          api::misuse(ledger::Rule::kEarlyReset,
                      fmt::format("{} resets {}, and {} may then still be waiting for it",
                                  reset.describe(), name(), waiter->describe()),
                      kKind.name);
      finding.parties = {reset.party(), waiter->party()};
      api::report(std::move(finding));
    }
    return true;
  });
}

}  // namespace mockdriver::level_zero
