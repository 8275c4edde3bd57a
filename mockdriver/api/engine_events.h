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
  core::CallbackPlan plan_callback() override;
  [[nodiscard]] bool wall_timeouts() const override;
  void synchronized(bool blocking) override;
  void chose(std::uint32_t option, std::uint32_t options) override;
  void switched(core::HostThread& from, const core::HostThread& to, core::SwitchReason reason,
                bool departs) override;
  bool in_dynamic_linker(core::HostThread& thread) override;
  void lost_control(core::Lapse lapse) override;
  [[noreturn]] void deadlocked(const ledger::Finding& finding) override;
  void found(ledger::Finding finding) override;
  void stuck(std::string_view wait_graph) override;

 private:
  [[gnu::cold]] void write_submission(const core::Command& command);
  [[gnu::cold]] void write_completion(const core::Command& command);

  Runtime::State& state_;
};

}  // namespace mockdriver::api
