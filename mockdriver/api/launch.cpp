#include "mockdriver/api/launch.h"

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <utility>

#include "mockdriver/api/host_access/host_access.h"
#include "mockdriver/api/kernel_findings.h"
#include "mockdriver/api/memory.h"
#include "mockdriver/api/piece.h"
#include "mockdriver/api/runtime_state.h"
#include "mockdriver/api/work.h"
#include "mockdriver/core/memory.h"
#include "mockdriver/kernel/cooperative.h"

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
    const Block* block = memory_.find_given(address);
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
    launch_.finds_races = state_.scenario.checks.has(ledger::OptionalCheck::kKernelRace);
    const bool watches_host =
        state_.host_access || state_.scenario.checks.has(ledger::OptionalCheck::kHeapGrowth);
    launch_.threads = watches_host ? 1 : state_.kernel_threads;
    launch_.bindless_images = &state_.bindless_images;
    const kernel::Size3& size = launch_.global_size;
    duration = kLaunchCost + size[0] * size[1] * size[2] / kItemsPerNanosecond;
    const auto& parameters = kernel.info.arguments;
    for (std::size_t i = 0; i < std::min(parameters.size(), launch_.arguments.size()); ++i) {
      const core::Address address = pointer_in(parameters[i], launch_.arguments[i]);
      if (Allocation* allocation = find_allocation(call, reinterpret_cast<void*>(address))) {
        needs.emplace_back(allocation);
      }
    }
    if (state_.engine.memory().has_pieces()) keep_pieces();
  }

  [[nodiscard]] core::Forecast forecast() const override {
    core::Forecast forecast;
    for_each_pointer([&](core::Address address) {
      if (const Block* block = state_.engine.memory().find_given(address))
        forecast.reachable.push_back(block->range);
    });
    return forecast;
  }

  [[nodiscard]] std::string_view name() const override { return name_; }

  void perform(core::Execution& execution) override {
    launch_.undefined = state_.fresh ? &state_.fresh->bytes : nullptr;
    if (state_.winding_down) return perform_for_the_checks(execution);
    if (update_) update_(launch_, execution);
    if (launch_.cooperative) return start<kernel::CooperativeInvocation>(execution);
    start<kernel::Invocation>(execution);
  }

 private:
  template <typename Invocation>
  void start(core::Execution& execution) {
    auto run = std::make_unique<Run<Invocation>>(*this);
    if (!run->resume(execution)) execution.rest = std::move(run);
  }

  /// One execution of the launch. Its command keeps the Work alive.
  template <typename Invocation>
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
      kernel::Outcome outcome;
      if (!invocation_.run_slice(outcome)) return false;
      recorder.summary().running_kernel = ledger::TextId::kNone;
      work_.conclude(outcome, execution);
      return true;
    }

   private:
    KernelLaunch& work_;
    std::optional<kernel::Launch> own_launch_;
    DriverMemory memory_;
    Invocation invocation_;
  };

  /// Also visits what may be a pointer inside a struct, as a SYCL kernel's lambda holds them.
  template <typename Visit>
  void for_each_pointer(const Visit& visit) const {
    for (const kernel::Argument& argument : launch_.arguments) {
      if (const auto* pointer = std::get_if<kernel::Pointer>(&argument)) visit(pointer->address);
      const auto* bytes = std::get_if<kernel::Bytes>(&argument);
      core::Address word = 0;
      for (std::size_t at = 0; bytes && at + sizeof word <= bytes->size(); at += sizeof word) {
        std::memcpy(&word, &(*bytes)[at], sizeof word);
        visit(word);
      }
    }
  }

  /// They are no needs: runtimes pass pieces that a kernel never touches, and free those at once.
  void keep_pieces() {
    for_each_pointer([&](core::Address address) {
      const Block* const piece = state_.engine.memory().find_piece(address);
      if (!piece || !piece->owner) return;
      piece->owner->mark_used();
      pieces_.emplace_back(static_cast<Piece*>(piece->owner));
    });
  }

  /// The pool may have handed out their bytes again, so that note_allocations() sees no free.
  void check_pieces(const std::vector<core::Access>& accesses, const core::Command& command) {
    for (const Ref<Piece>& piece : pieces_) {
      if (command.id() > piece->last_command) continue;
      const Block* const now = state_.engine.memory().find_piece(piece->range.begin);
      if ((now && now->name == piece->name()) ||
          std::ranges::none_of(accesses, [&](const core::Access& access) {
            return access.first_in(piece->range).has_value();
          })) {
        continue;
      }
      checks::Epitaph epitaph = epitaph_of(*piece);
      epitaph.ended = "freed";
      state_.journal.report(checks::destroy_in_flight(epitaph, command));
    }
  }

  /// Once the run is over. Wrong input would lead to findings that are none.
  void perform_for_the_checks(core::Execution& execution) {
    if (update_ || std::ranges::any_of(launch_.arguments, reaches_program_memory)) {
      state_.data_is_missing = true;
    }
    if (state_.data_is_missing) return;
    kernel::Launch launch = launch_;
    launch.work_limit = kWorkOfAbandonedLaunch;
    const DriverMemory memory(state_.engine.memory());
    kernel::Outcome outcome;
    state_.data_is_missing = !kernel::Invocation(kernel_, launch, memory).run_slice(outcome) ||
                             outcome.work > launch.work_limit;
    if (state_.data_is_missing) return;
    outcome.printed.clear();
    outcome.failed_assert.clear();
    conclude(outcome, execution);
  }

  void conclude(const kernel::Outcome& outcome, core::Execution& execution) {
    if (!outcome.printed.empty()) {
      std::fwrite(outcome.printed.data(), 1, outcome.printed.size(), stdout);
      std::fflush(stdout);
    }
    for (ledger::Finding& finding : findings_in(launch_, outcome)) {
      report(std::move(finding), execution.command);
    }
    for (const kernel::UndefinedUse& use : outcome.undefined_uses) {
      ledger::Finding finding = finding_for(use);
      finding.parties = {execution.command.party()};
      state_.fresh->explain(use.address, finding);
      state_.journal.report(std::move(finding));
    }
    if (outcome.may_signal_host && state_.host_access)
      state_.host_access->may_signal_host(execution.command);
    // While winding down, an unmap does nothing.
    if (!state_.mapped_regions.empty() && !state_.winding_down) {
      for (ledger::Finding& finding : trespasses_in(outcome, state_.mapped_regions)) {
        report(std::move(finding), execution.command);
      }
    }
    if (!outcome.failed_assert.empty()) {
      state_.events.failed_assert(execution.command, outcome.failed_assert);
    }
    for (const std::uint64_t handle : outcome.image_handles) {
      if (const auto* const used = state_.bindless_images.entry(handle)) {
        state_.engine.history().add_need(execution.command, *used->image);
        state_.engine.history().add_need(execution.command, *used->pixels);
      }
    }
    if (outcome.accesses.empty()) return;
    check_pieces(outcome.accesses, execution.command);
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
      const Block* block = state_.engine.memory().find_given(
          pointer_in(parameters[index], launch_.arguments[index]));
      if (const auto* owner = block ? static_cast<const Object*>(block->owner) : nullptr) {
        finding.object = owner->kind().name;
        finding.parties.push_back(owner->creation());
      }
    }
    state_.journal.report(finding);
  }

  /// A kernel can also reach memory through pointers inside its data, which shows only now.
  void note_allocations(const std::vector<core::Access>& accesses, core::Command& command) {
    const core::Memory& memory = state_.engine.memory();
    const Block* last = nullptr;
    const Block* last_piece = nullptr;
    for (const core::Access& access : accesses) {
      const bool is_new = !last || !last->range.contains(access.range.begin);
      if (is_new) last = memory.find(access.range.begin);
      if (!last) continue;
      if (access.mode == core::AccessMode::kAtomic && !state_.profile.host_atomics) {
        note_atomics(*last, command);
      }
      bool is_reported = false;
      if (last->is_slab && !(last_piece && last_piece->range.contains(access.range))) {
        for (const auto& [begin, piece] : memory.pieces_in(access.range)) {
          if (!access.first_in(piece.range)) continue;
          note_use(*(last_piece = &piece), command);
          is_reported = is_reported || !piece.owner;
        }
      }
      if (is_new && !is_reported) note_use(*last, command);
    }
  }

  void note_atomics(const Block& block, const core::Command& command) {
    const auto* const allocation = dynamic_cast<const Allocation*>(block.owner);
    if (!allocation || allocation->storage.place() != Storage::Place::kHost) return;
    const std::string what = "atomics in a host allocation";
    if (!state_.used_beyond_device.insert(what).second) return;
    state_.journal.report({.rule = ledger::Rule::kBeyondDevice,
                           .fields = {ledger::field::kFeature(what)},
                           .parties = {command.party()}});
  }

  void note_use(const Block& block, core::Command& command) {
    if (block.owner && !static_cast<const Object*>(block.owner)->kind().reference_counted &&
        static_cast<const Object*>(block.owner)->footprint().bytes != 0) {
      state_.engine.history().add_need(command, *block.owner);
    } else if (block.owner) {
      block.owner->mark_used();
    } else if (command.id() > block.last_command) {
      state_.journal.report(
          checks::used_by_command(epitaph_of(block), command.party().fields, stack));
    } else if (!block.deferred && !was_argument(block)) {
      state_.journal.report(checks::destroy_in_flight(epitaph_of(block), command));
    }
  }

  /// Then the free has been reported already.
  [[nodiscard]] bool was_argument(const Block& block) const {
    if (block.kind == Piece::kKind.name) return false;
    return std::any_of(needs.begin(), needs.end(), [&](const Ref<core::Object>& need) {
      return static_cast<const Object&>(*need).footprint().addresses == block.range;
    });
  }

  Runtime::State& state_;
  std::shared_ptr<const kernel::Program> program_;
  const kernel::Kernel& kernel_;
  kernel::Launch launch_;
  LaunchUpdate update_;
  std::string_view name_;
  std::vector<Ref<Piece>> pieces_;
};

}  // namespace

Ref<core::Work> launch_work(Call& call, std::shared_ptr<const kernel::Program> program,
                            const kernel::Kernel& kernel, kernel::Launch launch,
                            LaunchUpdate update) {
  return core::make<KernelLaunch>(call, std::move(program), kernel, std::move(launch),
                                  std::move(update));
}

}  // namespace mockdriver::api
