#include "mockdriver/api/launch.h"

#include <algorithm>
#include <cstdio>
#include <utility>

#include "mockdriver/api/kernel_findings.h"
#include "mockdriver/api/memory.h"
#include "mockdriver/api/runtime_state.h"
#include "mockdriver/api/work.h"
#include "mockdriver/core/memory.h"

namespace mockdriver::api {
namespace {

using Block = core::Memory::Block;

// The model behind `timed`: a fixed cost, and ten work-items a nanosecond.
constexpr core::Nanoseconds kLaunchCost = 5000;
constexpr std::size_t kItemsPerNanosecond = 10;
/// A launch that the program never waited for may well be endless.
constexpr std::uint64_t kWorkOfAbandonedLaunch = std::uint64_t{1} << 26U;

/// Freed blocks are reachable too. They are still mapped, and touching one is its own finding.
class DriverMemory final : public core::AddressSpace {
 public:
  explicit DriverMemory(const core::Memory& memory) : memory_(memory) {}

  [[nodiscard]] std::optional<core::Range> allocation_at(core::Address address) const override {
    const Block* block = memory_.find(address);
    return block ? std::optional(block->range) : std::nullopt;
  }

 private:
  const core::Memory& memory_;
};

/// 0 unless the argument points into the device's memory.
core::Address pointer_in(const kernel::ArgumentInfo& info, const kernel::Argument& argument) {
  const bool is_pointer = std::holds_alternative<kernel::Pointer>(argument) ||
                          info.kind == kernel::ArgumentKind::kGlobalPointer ||
                          info.kind == kernel::ArgumentKind::kConstantPointer;
  return is_pointer ? kernel::address_in(argument).value_or(0) : 0;
}

bool reaches_program_memory(const kernel::Argument& argument) {
  if (const auto* image = std::get_if<kernel::Image>(&argument)) {
    return !is_driver_memory(core::address_of(image->base));
  }
  const auto* pointer = std::get_if<kernel::Pointer>(&argument);
  return pointer && pointer->bound && !is_driver_memory(pointer->address);
}

class KernelLaunch final : public core::Work {
 public:
  KernelLaunch(Call& call, std::shared_ptr<const kernel::Program> program,
               const kernel::Kernel& kernel, kernel::Launch launch, LaunchUpdate update)
      : Work(core::CommandKind::kKernel, recording_stack(call)),
        state_(call.runtime().state()),
        program_(std::move(program)),
        kernel_(kernel),
        launch_(std::move(launch)),
        update_(std::move(update)),
        name_(lasting_copy(kernel.info.name)) {
    launch_.finds_races = state_.scenario.checks.has(ledger::FindingKind::kKernelRace);
    const kernel::Size3& size = launch_.global_size;
    duration = kLaunchCost + size[0] * size[1] * size[2] / kItemsPerNanosecond;
    const auto& parameters = kernel.info.arguments;
    for (std::size_t i = 0; i < std::min(parameters.size(), launch_.arguments.size()); ++i) {
      const core::Address address = pointer_in(parameters[i], launch_.arguments[i]);
      if (Allocation* allocation = find_allocation(call, reinterpret_cast<void*>(address))) {
        needs.emplace_back(allocation);
      }
    }
  }

  [[nodiscard]] std::string_view name() const override { return name_; }

  void perform(core::Execution& execution) override {
    if (state_.winding_down) return perform_for_the_checks(execution);
    if (update_) update_(launch_, execution);
    auto run = std::make_unique<Run>(*this);
    if (!run->resume(execution)) execution.rest = std::move(run);
  }

 private:
  /// One execution of the launch. Its command keeps the Work alive.
  class Run final : public core::Continuation, public core::Pooled {
   public:
    explicit Run(KernelLaunch& work)
        : work_(work),
          // The next execution may be updated while this one is suspended.
          own_launch_(work.update_ ? std::optional(work.launch_) : std::nullopt),
          memory_(work.state_.engine.memory()),
          invocation_(work.kernel_, own_launch_ ? *own_launch_ : work.launch_, memory_) {}

    bool resume(core::Execution& execution) override {
      // In the ledger, so that a kernel which never ends is named after the process is killed.
      ledger::Recorder& recorder = work_.state_.journal.recorder();
      recorder.summary().running_kernel = work_.state_.journal.lasting_text(work_.name_);
      recorder.summary().running_kernel_stack = work_.stack;
      const std::optional<kernel::Outcome> outcome = invocation_.run_slice();
      if (!outcome) return false;
      recorder.summary().running_kernel = ledger::TextId::kNone;
      work_.conclude(*outcome, execution);
      return true;
    }

   private:
    KernelLaunch& work_;
    std::optional<kernel::Launch> own_launch_;
    DriverMemory memory_;
    kernel::Invocation invocation_;
  };

  /// Once the run is over. Wrong input would lead to findings that are none.
  void perform_for_the_checks(core::Execution& execution) {
    if (update_ || std::ranges::any_of(launch_.arguments, reaches_program_memory)) {
      state_.data_is_missing = true;
    }
    if (state_.data_is_missing) return;
    kernel::Launch launch = launch_;
    launch.work_limit = kWorkOfAbandonedLaunch;
    const DriverMemory memory(state_.engine.memory());
    std::optional<kernel::Outcome> outcome =
        kernel::Invocation(kernel_, launch, memory).run_slice();
    state_.data_is_missing = !outcome || outcome->work > launch.work_limit;
    if (state_.data_is_missing) return;
    outcome->printed.clear();
    outcome->failed_assert.clear();
    conclude(*outcome, execution);
  }

  void conclude(const kernel::Outcome& outcome, core::Execution& execution) {
    if (!outcome.printed.empty()) {
      std::fwrite(outcome.printed.data(), 1, outcome.printed.size(), stdout);
      std::fflush(stdout);
    }
    for (ledger::Finding& finding : findings_in(launch_, outcome)) {
      report(std::move(finding), execution.command);
    }
    // While winding down, an unmap does nothing.
    if (!state_.mapped_regions.empty() && !state_.winding_down) {
      for (ledger::Finding& finding : trespasses_in(outcome, state_.mapped_regions)) {
        report(std::move(finding), execution.command);
      }
    }
    if (!outcome.failed_assert.empty()) {
      state_.events.failed_assert(execution.command, outcome.failed_assert);
    }
    note_allocations(outcome.accesses, execution.command);
    execution.accesses.insert(execution.accesses.end(), outcome.accesses.begin(),
                              outcome.accesses.end());
  }

  void report(ledger::Finding finding, const core::Command& command) {
    finding.parties = {command.party()};
    const std::size_t index = finding.fields[ledger::field::kArgument];
    const auto& parameters = kernel_.info.arguments;
    if (finding.fields.has(ledger::field::kArgument) &&
        index < std::min(parameters.size(), launch_.arguments.size())) {
      const Block* block =
          state_.engine.memory().find(pointer_in(parameters[index], launch_.arguments[index]));
      if (const auto* owner = block ? static_cast<const Object*>(block->owner) : nullptr) {
        finding.object = owner->kind().name;
        finding.parties.push_back(owner->creation());
      }
    }
    state_.journal.report(finding);
  }

  /// A kernel can also reach memory through pointers inside its data, which shows only now.
  void note_allocations(const std::vector<core::Access>& accesses, core::Command& command) {
    const Block* block = nullptr;
    for (const core::Access& access : accesses) {
      if (block && block->range.contains(access.range.begin)) continue;
      block = state_.engine.memory().find(access.range.begin);
      if (!block) continue;
      if (auto* allocation = dynamic_cast<Allocation*>(block->owner)) {
        state_.engine.history().add_need(command, *allocation);
      } else if (block->owner) {
        block->owner->mark_used();
      } else if (command.id() > block->last_command) {
        state_.journal.report(
            checks::used_by_command(epitaph_of(*block), command.party().fields, stack));
      } else if (!block->deferred && !was_argument(*block)) {
        state_.journal.report(checks::destroy_in_flight(epitaph_of(*block), command));
      }
    }
  }

  /// Then the free has been reported already.
  [[nodiscard]] bool was_argument(const Block& block) const {
    return std::any_of(needs.begin(), needs.end(), [&](const Ref<core::Object>& need) {
      const auto* allocation = dynamic_cast<const Allocation*>(need.get());
      return allocation && allocation->storage.range() == block.range;
    });
  }

  Runtime::State& state_;
  std::shared_ptr<const kernel::Program> program_;
  const kernel::Kernel& kernel_;
  kernel::Launch launch_;
  LaunchUpdate update_;
  std::string_view name_;
};

}  // namespace

Ref<core::Work> launch_work(Call& call, std::shared_ptr<const kernel::Program> program,
                            const kernel::Kernel& kernel, kernel::Launch launch,
                            LaunchUpdate update) {
  return core::make<KernelLaunch>(call, std::move(program), kernel, std::move(launch),
                                  std::move(update));
}

}  // namespace mockdriver::api
