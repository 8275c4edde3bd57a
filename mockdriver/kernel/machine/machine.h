#pragma once

#include "mockdriver/kernel/checks/race_detector.h"
#include "mockdriver/kernel/checks/undefined_values.h"
#include "mockdriver/kernel/machine/batch.h"
#include "mockdriver/kernel/machine/effects.h"
#include "mockdriver/kernel/machine/memory_map.h"
#include "mockdriver/kernel/machine/registers.h"
#include "mockdriver/kernel/machine/strips.h"

namespace mockdriver::kernel {

/// Runs launches. Each instruction is done for all the active work-items of a batch at once.
class Machine {
 public:
  /// How the addresses that were last checked lie. Several runs of lanes count as scattered.
  enum class Pattern : std::uint8_t { kScattered, kConsecutive, kSame };

  struct Staged {
    const std::byte* lanes = nullptr;
    bool wide = false;
    Staging staging;

    std::uint64_t operator[](std::size_t lane) const {
      return wide ? reinterpret_cast<const std::uint64_t*>(lanes)[lane]
                  : reinterpret_cast<const std::uint32_t*>(lanes)[lane];
    }
  };

  void begin(const Kernel& kernel, const Launch& launch, const core::AddressSpace& memory);
  /// See Invocation::run_slice().
  bool run_slice(Outcome& outcome);
  /// The bytes that it keeps for later launches.
  [[nodiscard]] std::size_t capacity() const { return registers_.capacity() + memory_.capacity(); }

  /// For one that shares a launch with others; see speculation.h. Runs `count` batches, and returns
  /// their work. Throws SpeculationFailed.
  std::uint64_t speculate(std::size_t first, std::size_t count, std::uint64_t most_work_of_batch);

  // The rest is for effects. An effect finds its inputs in their lanes.

  template <class T = std::byte>
  [[nodiscard]] T* lanes(Operand operand) const {
    return reinterpret_cast<T*>(registers_.lanes(operand));
  }
  [[nodiscard]] const ActiveLanes& active() const { return active_; }
  [[nodiscard]] const LaneLoops& loops() const { return loops_; }
  [[nodiscard]] const Batch& batch() const { return batch_; }
  [[nodiscard]] const Launch& launch() const { return *launch_; }
  [[nodiscard]] const KernelInfo& kernel() const { return kernel_->info; }
  /// How many lanes each register has.
  [[nodiscard]] std::uint32_t width() const { return registers_.width(); }
  /// How many lanes act as one in a collective.
  [[nodiscard]] std::uint32_t unit_size(Collective collective) const;
  MemoryMap& memory() { return memory_; }

  /// Checks and records one work-item's access, and returns the bytes; or else diverts it.
  std::byte* access(std::size_t lane, core::Address address, std::uint32_t region,
                    std::uint64_t size, core::AccessMode mode);
  /// Notes an access that is out of bounds, and returns the address to use in its place.
  core::Address divert(std::size_t lane, core::Address address, std::uint32_t region,
                       std::uint64_t size, core::AccessMode mode);
  /// Stores the part that is in bounds of each access that was diverted since the last call.
  void settle_diversions() {
    if (!straddling_.empty()) settle_straddling();
  }
  /// Zeros, to stand in for memory that is not there.
  std::byte* nowhere(std::size_t size);
  /// Only the first fault of a launch is reported.
  void note(std::size_t lane, Fault fault);
  [[nodiscard]] bool has_fault() const { return fault_.has_value(); }
  /// Notes the fault, and ends the launch.
  [[noreturn]] void stop(std::size_t lane, Fault fault);
  /// Notes a read that may be waiting for another work-item.
  void poll(bool made_progress) {
    polls_ += made_progress ? 1 : 16;
    idle_polls_left_ -= made_progress ? 0 : 1;
  }
  /// Null unless races are looked for. After a fault, addresses may be stand-ins.
  [[nodiscard]] RaceDetector* races() const { return fault_ ? nullptr : races_.get(); }
  /// Tells races(), which must be there, of a plain access. See RaceDetector::touch().
  void touch(const Instruction& instruction, std::size_t lane, core::Range range, Touch touch,
             const void* written = nullptr);
  /// The same for all the active lanes.
  void watch_load(const Instruction& instruction, Field field);
  [[nodiscard]] Trace trace_of(const Instruction& instruction, std::size_t lane, Touch touch) const;
  /// Null unless undefined values are followed, which also ends at a fault.
  [[nodiscard]] UndefinedValues* undefined() const { return fault_ ? nullptr : undefined_.get(); }
  /// Looks for a lane whose address, in the check that `instruction` is, has bits that it must not.
  [[gnu::cold]] void check_alignment(const Instruction& instruction);

  /// Out of SYCL's headers, through the calls that led a lane to the present block.
  [[nodiscard]] std::uint32_t users_line(std::uint32_t line, std::size_t lane) const {
    return users_line(line, block_, lane);
  }
  [[nodiscard]] std::string source_of(std::uint32_t line) const;

  /// False when the output is full.
  bool print(std::size_t lane, std::string text);

  Pattern pattern = Pattern::kScattered;
  std::uint32_t checked_size = 0;
  /// The addresses that the last check let through: its register, or else `diverted`.
  const std::uint64_t* checked = nullptr;
  std::array<std::uint64_t, kMaxLanes> diverted = {};
  std::vector<Staged> staged;
  std::string failed_assert;
  bool may_signal_host = false;
  std::uint64_t awaited_arrivals = 0;  ///< At the GridBarrier.
  std::array<std::array<std::uint32_t, kMaxLanes>, 4> results = {};

 private:
  static constexpr std::uint32_t kDone = UINT32_MAX;

  /// A copy of the bytes of an access that is partly in bounds.
  struct Straddling {
    std::vector<std::byte> bytes;
    std::span<std::byte> inside;  ///< The memory itself; empty unless it is written.
    std::size_t offset = 0;       ///< Of that, in `bytes`.
  };

  [[gnu::cold]] void settle_straddling();
  void count_diversion(std::size_t size);

  struct Waiting {
    std::uint32_t block = 0;
    LaneMask lanes;
  };
  struct Stopped : std::exception {};

  // launch.cpp
  bool begin_batch();
  void drop_batch();
  /// Whether its batches so far have done nothing that depends on their order.
  [[nodiscard]] bool could_speculate() const;
  void spread_over_threads();
  void prepare_registers(std::uint32_t width);
  void bind_arguments();
  void fill(Operand slot, std::uint64_t value) {
    registers_.set(slot, {slot.wide() ? value : value & UINT32_MAX});
  }
  void flush_printed();

  // synchronisation.cpp
  /// `arrived` wait at the end of `block`, and no other work-item can run.
  void open_barrier(std::uint32_t block, const LaneMask& arrived);
  [[gnu::cold]] void note_divergence(std::uint32_t block, const LaneMask& arrived,
                                     const LaneMask& missing);
  [[nodiscard]] std::uint32_t users_line(std::uint32_t line, std::uint32_t block,
                                         std::size_t lane) const;
  std::vector<Race> found_races();

  // machine.cpp
  /// False if the slice ended first.
  bool run_batch();
  void execute(const Block& block);
  void compute(const Instruction& instruction, bool keeps_idle_lanes);
  void perform(const Instruction& instruction, bool keeps_idle_lanes);
  /// A register that is live until this one or later must keep its idle lanes.
  [[nodiscard]] LiveUntil first_waiting_block() const;
  void assign(Operand to, const Shape& shape, bool keeps_idle_lanes, const LaneMask& mask);
  void blend(Operand to, const Shape& shape, const LaneMask& mask);
  std::uint32_t leave(const Block& block);
  std::uint32_t leave_by_value(const Block& block);
  std::uint32_t split_branch(const Block& block, const LaneMask& not_taken);
  [[nodiscard]] const Edge* edge_for(const Block& block, std::uint64_t value) const;
  /// `mask` is some or all of the active lanes.
  void move(const Edge& edge, const LaneMask& mask, LiveUntil first_waiting);
  std::uint32_t follow(const Edge& edge);
  std::uint32_t go_on(std::uint32_t block);
  std::uint32_t yield(std::uint32_t block);
  std::uint32_t take_next();
  static void enqueue(std::vector<Waiting>& queue, std::uint32_t block, const LaneMask& lanes);

  const LaneLoops& loops_ = lane_loops();
  const Kernel* kernel_ = nullptr;
  const Launch* launch_ = nullptr;
  const core::AddressSpace* address_space_ = nullptr;
  const Executable* executable_ = nullptr;
  MemoryMap memory_;
  Batch batch_;

  Registers registers_;
  Strips strips_;

  ActiveLanes active_;
  /// Each is ordered by falling block.
  std::vector<Waiting> ready_;
  std::vector<Waiting> yielded_;
  std::vector<Waiting> at_barrier_;
  /// Those of `ready_` may be in functions that share registers, or before the present block.
  bool is_out_of_order_ = false;
  std::uint32_t block_ = 0;
  std::uint32_t next_block_ = kDone;  ///< Between slices.
  std::uint32_t polls_ = 0;
  std::int64_t idle_polls_left_ = 0;
  std::uint64_t work_ = 0;
  std::uint64_t work_limit_ = 0;
  bool has_tried_threads_ = false;

  std::unique_ptr<RaceDetector> races_;
  std::unique_ptr<UndefinedValues> undefined_;
  std::optional<Misalignment> misalignment_;
  std::optional<Divergence> divergence_;
  std::optional<Fault> fault_;
  std::vector<Straddling> straddling_;
  std::uint64_t diversions_ = 0;
  Scratch nowhere_;

  std::vector<std::pair<std::size_t, std::string>> unflushed_;
  std::size_t printed_bytes_ = 0;
  std::string printed_;
};

}  // namespace mockdriver::kernel
