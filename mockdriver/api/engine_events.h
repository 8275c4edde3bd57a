#pragma once

#include "mockdriver/api/runtime.h"
#include "mockdriver/core/listener.h"

namespace mockdriver::api {

/// The engine's listener, which passes its events on to the rules, the checks and the journal.
class EngineEvents final : public core::Listener {
 public:
  explicit EngineEvents(Runtime::State& state) : state_(state) {}

  /// While it is set, commands that end belong to a ledger that has been left.
  bool abandoning = false;

  void submitted(core::Command& command, std::span<const Ref<core::Object>> needs,
                 core::Plan& plan) override;
  void ordered(const core::Command& earlier, const core::Command& later) override;
  void completed(core::Command& command, std::span<const core::Access> accesses) override;
  void starting(core::Command& command) override;
  void leaving() override;
  core::CallbackPlan plan_callback() override;
  [[nodiscard]] bool wall_timeouts() const override;
  [[nodiscard]] bool flushes_when_stuck() const override;
  void synchronized(bool blocking) override;
  void first_choice() override;
  void chose(std::uint32_t option, std::uint32_t options,
             std::span<core::Command* const> ready) override;
  void chose_thread(const core::ThreadChoice& choice, const core::HostThread& next) override;
  void switched(core::HostThread& from, const core::HostThread& to, core::SwitchReason reason,
                bool departs) override;
  bool in_dynamic_linker(core::HostThread& thread) override;
  void lost_control(core::Lapse lapse) override;
  [[noreturn]] void deadlocked(const ledger::Finding& finding) override;
  void found(ledger::Finding finding) override;
  void stuck(const ledger::Stall& stall) override;

  /// As on a GPU, the process prints `text` and aborts once the host has observed `kernel`.
  void failed_assert(core::Command& kernel, std::string text);
  void forget_failed_assert() { asserted_ = nullptr; }

 private:
  [[gnu::noinline]] void tell_optional_checks(core::Command& command,
                                              std::span<const core::Access> accesses);
  void check_for_races(core::Command& command, std::span<const core::Access> accesses);
  [[gnu::cold]] void tell_of_failed_assert();
  [[gnu::cold]] void write_submission(const core::Command& command);
  [[gnu::cold]] void write_completion(const core::Command& command,
                                      std::span<const core::Access> accesses);
  [[nodiscard]] std::uint16_t effects_of(const core::Command& command,
                                         std::span<const core::Access> accesses) const;

  Runtime::State& state_;
  core::CommandRef asserted_;
  std::string assert_text_;
  std::size_t alternatives_ = 0;
};

}  // namespace mockdriver::api
