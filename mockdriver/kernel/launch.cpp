// Checks a launch, sets the machine up for it and collects the outcome.

#include "mockdriver/kernel/launch.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <numeric>

#include "mockdriver/kernel/lanes/float_environment.h"
#include "mockdriver/kernel/machine/machine.h"
#include "mockdriver/kernel/machine/speculation.h"
#include "mockdriver/os/self.h"

namespace mockdriver::kernel {
namespace {

constexpr std::size_t kMaxKeptBytes = 64 << 20;
// Many, so that a kernel which merely reads atomics is not taken to be waiting.
constexpr std::int64_t kIdlePollsInFirstSlice = 4096;

// Never destroyed, because static destructors launch kernels too.
std::atomic<Machine*> spare_machine = nullptr;

bool fits(const ArgumentInfo& info, const Argument& argument) {
  switch (info.kind) {
    case ArgumentKind::kValue: {
      const auto* bytes = std::get_if<Bytes>(&argument);
      return bytes != nullptr ? bytes->size() >= info.size
                              : std::holds_alternative<Pointer>(argument) && info.size == 8;
    }
    case ArgumentKind::kLocalPointer: {
      const auto* local = std::get_if<LocalSize>(&argument);
      return local != nullptr ? local->bytes <= kMaxLocalBytes : address_in(argument) == 0;
    }
    case ArgumentKind::kImage: {
      const auto* image = std::get_if<Image>(&argument);
      return image != nullptr && pixel_size(image->format) != 0;
    }
    case ArgumentKind::kSampler:
      return std::holds_alternative<Sampler>(argument);
    default:
      return address_in(argument).has_value();
  }
}

std::optional<std::string> find_problem(const KernelInfo& kernel, const Launch& launch) {
  std::size_t group = 1;
  for (const std::size_t size : launch.local_size) group *= std::min(size, kMaxGroupSize + 1);
  if (group == 0 || group > kMaxGroupSize) {
    return fmt::format("a work-group must have from 1 to {} work-items", kMaxGroupSize);
  }
  for (std::size_t i = 0; i < kernel.arguments.size(); ++i) {
    if (i >= launch.arguments.size() ||
        std::holds_alternative<std::monostate>(launch.arguments[i])) {
      return fmt::format("argument {} has not been set", i);
    }
    if (!fits(kernel.arguments[i], launch.arguments[i])) {
      return fmt::format("argument {} is of the wrong kind or size", i);
    }
  }
  return std::nullopt;
}

std::uint64_t bits_in(const Argument& argument, const ParameterSource& source) {
  const auto* bytes = std::get_if<Bytes>(&argument);
  std::uint64_t bits = 0;
  if (bytes == nullptr)
    return (address_in(argument).value_or(0) >> (8 * source.offset)) & low_bits(source.bits);
  std::memcpy(&bits, bytes->data() + source.offset, (source.bits + 7) / 8);
  return bits & low_bits(source.bits);
}

}  // namespace

std::optional<core::Address> address_in(const Argument& argument) {
  if (const auto* pointer = std::get_if<Pointer>(&argument)) return pointer->address;
  const auto* bytes = std::get_if<Bytes>(&argument);
  if (bytes == nullptr || bytes->size() != sizeof(core::Address)) return std::nullopt;
  core::Address address = 0;
  std::memcpy(&address, bytes->data(), sizeof address);
  return address;
}

Invocation::Invocation(const Kernel& kernel, const Launch& launch,
                       const core::AddressSpace& memory) {
  if (const auto problem = find_problem(kernel.info, launch)) {
    refusal_ = Fault{.kind = FaultKind::kRefused, .message = *problem};
    return;
  }
  if (std::ranges::count(launch.global_size, 0) > 0) return;

  // Its registers would hide from a leak checker any host block that the last kernel was given.
  [[maybe_unused]] static const bool freed_at_exit = [] {
    os::on_process_exit([](int) { delete spare_machine.exchange(nullptr); });
    return true;
  }();
  machine_.reset(spare_machine.exchange(nullptr));
  if (!machine_) machine_ = std::make_unique<Machine>();
  const FloatEnvironment environment;
  machine_->begin(kernel, launch, memory);
}

Invocation::~Invocation() = default;

bool Invocation::run_slice(Outcome& outcome) {
  if (!machine_) {
    outcome.fault = std::move(refusal_);
    return true;
  }
  const FloatEnvironment environment;
  if (!machine_->run_slice(outcome)) return false;
  if (machine_->capacity() <= kMaxKeptBytes) {
    machine_.reset(spare_machine.exchange(machine_.release()));
  }
  return true;
}

Outcome run(const Kernel& kernel, const Launch& launch, const core::AddressSpace& memory) {
  Invocation invocation(kernel, launch, memory);
  Outcome outcome;
  while (!invocation.run_slice(outcome)) {
  }
  return outcome;
}

bool Machine::run_slice(Outcome& outcome) {
  try {
    while (next_block_ != kDone || begin_batch()) {
      const bool ended = run_batch();
      settle_diversions();
      if (!ended) return false;
      flush_printed();
      if (launch_->threads > 1 && !std::exchange(has_tried_threads_, true)) spread_over_threads();
    }
  } catch (const Stopped&) {
    drop_batch();
  }
  outcome.accesses = memory_.take_accesses();
  outcome.image_handles = memory_.image_handles();
  outcome.work = work_;
  if (races_) outcome.races = found_races();
  races_.reset();
  if (undefined_) outcome.undefined_uses = undefined_->take_uses();
  if (undefined_ && fault_) {
    // Its later stores were not followed.
    for (const core::Access& access : outcome.accesses) {
      if (core::is_write(access.mode)) launch_->undefined->define(access.range);
    }
  }
  undefined_.reset();
  outcome.may_signal_host = std::exchange(may_signal_host, false);
  if (misalignment_) outcome.misalignment.swap(misalignment_);
  if (divergence_) outcome.divergence.swap(divergence_);
  if (!printed_.empty()) outcome.printed.swap(printed_);
  if (fault_) outcome.fault.swap(fault_);
  if (!failed_assert.empty()) outcome.failed_assert.swap(failed_assert);
  return true;
}

void Machine::drop_batch() {
  for (auto* queue : {&ready_, &yielded_, &at_barrier_}) queue->clear();
  staged.clear();
  straddling_.clear();
  flush_printed();
}

bool Machine::could_speculate() const {
  return !fault_ && !misalignment_ && !divergence_ && printed_bytes_ == 0 && !may_signal_host &&
         memory_.could_speculate();
}

/// Its first batch has shown what the others will cost.
void Machine::spread_over_threads() {
  if (!registers_.uses_shapes() || launch_->only_group || launch_->work_limit != UINT64_MAX ||
      !could_speculate() || capacity() > kMaxKeptBytes) {
    return;
  }
  const Progress progress =
      run_on_threads({*kernel_, *launch_, *address_space_, batch_.count()}, {1, work_}, memory_);
  if (progress.batches > 1) batch_.seek(progress.batches);
  work_ = progress.work;
}

std::uint64_t Machine::speculate(std::size_t first, std::size_t count,
                                 std::uint64_t most_work_of_batch) {
  work_ = 0;
  batch_.seek(first);
  for (; count > 0 && begin_batch(); --count) {
    work_limit_ = work_ + most_work_of_batch;
    if (!run_batch() || !could_speculate()) throw SpeculationFailed();
  }
  return work_;
}

void Machine::begin(const Kernel& kernel, const Launch& launch, const core::AddressSpace& memory) {
  kernel_ = &kernel;
  launch_ = &launch;
  executable_ = &kernel.code->executable();
  address_space_ = &memory;
  work_ = 0;
  work_limit_ = launch.work_limit;
  has_tried_threads_ = false;
  printed_bytes_ = 0;
  next_block_ = kDone;

  // Work-groups that share nothing within themselves can run side by side.
  const std::uint32_t group_lanes = Batch::lanes_for_one_group(*launch_);
  const bool is_light = executable_->is_straight && kernel.code->needs().private_bytes == 0;
  const std::uint32_t width =
      kernel.info.uses_group ? group_lanes : Batch::lanes_for(*launch_, is_light);
  batch_.begin(*launch_, kernel.info.sub_group_size, width / group_lanes);
  memory_.begin(*kernel_, *launch_, memory, width);
  prepare_registers(width);
  bind_arguments();
  if (launch.finds_races) races_ = std::make_unique<RaceDetector>(batch_);
  if (launch.undefined != nullptr) {
    undefined_ = std::make_unique<UndefinedValues>(*this, *executable_, *launch.undefined);
  }
}

bool Machine::begin_batch() {
  if (!batch_.advance()) return false;
  memory_.begin_batch();
  if (races_) races_->begin_batch();
  if (undefined_) undefined_->begin_batch();
  diversions_ = 0;
  const Layout& layout = batch_.layout();
  registers_.set_layout(layout);
  for (const auto& [slot, index] : executable_->built_ins) {
    const auto which = static_cast<BuiltIn>(index / kBuiltInAxes);
    if (which == BuiltIn::kPrivateBase) {
      registers_.set(slot, ramp(memory_.private_base(), memory_.private_stride(), layout));
    } else if (const auto shape = registers_.uses_shapes()
                                      ? batch_.shape_of(which, index % kBuiltInAxes)
                                      : std::nullopt) {
      registers_.set(slot, *shape);
    } else {
      registers_.set_to_lanes(slot);
      batch_.fill(which, index % kBuiltInAxes, lanes<std::uint64_t>(slot));
    }
  }
  active_.set(batch_.lanes());
  next_block_ = executable_->entry;
  polls_ = 0;
  idle_polls_left_ = kIdlePollsInFirstSlice;
  return true;
}

void Machine::prepare_registers(std::uint32_t width) {
  // The checks between work-items look at lanes.
  const bool uses_shapes =
      launch_->uses_shapes && !launch_->finds_races && launch_->undefined == nullptr;
  if (registers_.prepare(*executable_, width, uses_shapes)) {
    for (const auto& [slot, value] : executable_->literals) fill(slot, value);
    for (const auto& [slot, bits] : executable_->undefined) fill(slot, 0);
  }
  for (const auto& [slot, offset] : executable_->local_addresses)
    fill(slot, memory_.local_base() + offset);
}

void Machine::bind_arguments() {
  const std::vector<ParameterSource>& sources = kernel_->code->sources;
  auto slot = executable_->parameters.begin();
  for (const ParameterSource& source : sources) {
    const Argument& argument = launch_->arguments[source.argument];
    if (source.kind != ParameterSource::Kind::kWhole) {
      fill(*slot++, bits_in(argument, source));
      if (source.kind == ParameterSource::Kind::kPointer) fill(*slot++, kUnknownRegion);
    } else if (const auto* sampler = std::get_if<Sampler>(&argument)) {
      fill(*slot++, pack(*sampler));
    } else {
      // An image is known by its region alone.
      const auto [address, region] = memory_.bind(source.argument);
      if (!std::holds_alternative<Image>(argument)) fill(*slot++, address);
      fill(*slot++, region);
    }
  }
}

void Machine::note(std::size_t lane, Fault fault) {
  if (fault_) return;
  fault.work_item = batch_.global_id(lane);
  fault_ = std::move(fault);
}

void Machine::stop(std::size_t lane, Fault fault) {
  note(lane, std::move(fault));
  throw Stopped();
}

bool Machine::print(std::size_t lane, std::string text) {
  if (text.size() > kMaxPrintedBytes - printed_bytes_) return false;
  printed_bytes_ += text.size();
  if (!text.empty()) unflushed_.emplace_back(lane, std::move(text));
  return true;
}

/// Between barriers, each work-item's output stays in one piece.
void Machine::flush_printed() {
  if (unflushed_.empty()) return;
  std::vector<std::pair<std::size_t, std::size_t>> order;
  order.reserve(unflushed_.size());
  for (const auto& each : unflushed_) order.emplace_back(each.first, order.size());
  std::ranges::sort(order);
  for (const auto& each : order) printed_ += unflushed_[each.second].second;
  unflushed_.clear();
}

}  // namespace mockdriver::kernel
