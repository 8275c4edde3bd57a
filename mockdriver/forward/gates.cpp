#include "mockdriver/forward/gates.h"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>
#include <stdexcept>
#include <thread>

#include "mockdriver/api/runtime.h"
#include "mockdriver/forward/crossing.h"
#include "mockdriver/ledger/recorder.h"
#include "mockdriver/os/self.h"
#include "mockdriver/os/threads.h"

namespace mockdriver::forward {
namespace {

/// A restart completes the commands of the run before it, and so opens their gates.
bool is_held(const core::CommandRef& command) {
  const core::Plan* const plan = command->plan();
  return !command->complete() && plan && (plan->holds != 0 || plan->hang);
}

/// Held by the timer's thread while it is awake. Opening a gate lets the program run to its end,
/// and that thread may then still have the gate to destroy.
std::recursive_timed_mutex timer_awake;

void let_timer_finish(int /*status*/) {
  // Not for long: it may be in a callback that waits for this thread.
  const std::unique_lock lock(timer_awake,
                              std::chrono::system_clock::now() + std::chrono::seconds(1));
}

std::chrono::nanoseconds delay_of(const std::vector<core::CommandRef>& commands) {
  constexpr core::Nanoseconds kLongest = core::kForever / 4;
  core::Nanoseconds delay = 0;
  for (const core::CommandRef& command : commands) {
    const core::Plan* const plan = command->plan();
    if (plan && plan->slow) delay = core::saturating_add(delay, plan->duration);
  }
  return std::chrono::nanoseconds(std::min(delay, kLongest));
}

}  // namespace

bool is_delayed(const core::Command& command) {
  const core::Plan* const plan = command.plan();
  return plan && (plan->holds != 0 || plan->hang || plan->slow);
}

Gates& Gates::instance() {
  static auto* const gates = new Gates;
  return *gates;
}

void Gates::add(core::Engine& engine, std::shared_ptr<Gate> gate,
                std::vector<core::CommandRef> commands, Shadow* context) {
  const std::chrono::nanoseconds delay = delay_of(commands);
  // An OpenCL event keeps its own context alive.
  if (context && context->kind().reference_counted) context = nullptr;
  if (delay.count() != 0 && !has_timer_) {
    static std::once_flag registered;
    std::call_once(registered, os::on_process_exit, &let_timer_finish);
    has_timer_ = os::start_background_thread([this] { keep_time(); }) != os::ThreadId::kNone;
    if (!has_timer_) throw std::runtime_error("cannot start the thread that ends delays");
  }
  entries_.push_back({std::move(gate), std::move(commands), context, Clock::now() + delay});
  describe_holds();
  update(engine);
}

void Gates::update_entries(core::Engine& engine) {
  const Clock::time_point now = Clock::now();
  std::vector<std::shared_ptr<Gate>> to_open;
  std::vector<std::shared_ptr<Gate>> to_destroy;
  for (Entry& entry : entries_) {
    const bool over =
        std::ranges::all_of(entry.commands, &core::Command::observed, &core::CommandRef::operator*);
    const bool orphaned = entry.context && entry.context->references() == 0;
    if (orphaned) {
      entry.gate->abandon();
    } else if (!entry.open && (over || (now >= entry.not_before &&
                                        std::ranges::none_of(entry.commands, is_held)))) {
      entry.open = true;
      to_open.push_back(entry.gate);
      // After a restart the real command has yet to pass the gate, and nothing will tell us when.
      if (over) entry.gate->abandon();
    }
    if (over || orphaned) to_destroy.push_back(std::move(entry.gate));
  }
  if (to_open.empty() && to_destroy.empty()) return;
  std::erase_if(entries_, [](const Entry& entry) { return !entry.gate; });
  describe_holds();

  const Outside outside(engine);
  for (const std::shared_ptr<Gate>& gate : to_open) gate->open();
  to_open.clear();
  to_destroy.clear();
}

void Gates::describe_holds() const {
  constexpr std::size_t kMostLines = 8;
  ledger::Stall stall;
  for (const Entry& entry : entries_) {
    for (const core::CommandRef& command : entry.commands) {
      if (!is_held(command) || stall.waits.size() == kMostLines) continue;
      const std::string& rule = stall.held_by.emplace_back(command->plan()->held_by);
      stall.waits.push_back(fmt::format("{} is held by the rule at {}", command->describe(), rule));
    }
  }
  api::Runtime::instance().recorder().set_stall(stall);
}

void Gates::keep_time() {
  // A gate that is added meanwhile may be due sooner than any other.
  constexpr auto kLongestNap = std::chrono::milliseconds(1);
  while (true) {
    Clock::time_point next = Clock::time_point::max();
    {
      const std::lock_guard awake(timer_awake);
      const api::Control control;
      const Clock::time_point now = Clock::now();
      update(control.runtime.engine());
      for (const Entry& entry : entries_) {
        if (!entry.open && entry.not_before > now) next = std::min(next, entry.not_before);
      }
      has_timer_ = next != Clock::time_point::max();
      if (!has_timer_) return;
    }
    std::this_thread::sleep_until(std::min(next, Clock::now() + kLongestNap));
  }
}

}  // namespace mockdriver::forward
