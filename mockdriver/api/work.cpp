#include "mockdriver/api/work.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <limits>
#include <unordered_set>
#include <utility>
#include <vector>

#include "mockdriver/api/box.h"
#include "mockdriver/api/memory.h"
#include "mockdriver/api/runtime_state.h"
#include "mockdriver/os/self.h"

namespace mockdriver::api {
namespace {

using core::CommandKind;
using core::Range;

// The model behind `timed`: a fixed cost, and about 16 GB/s.
constexpr core::Nanoseconds kTransferCost = 3000;
constexpr std::size_t kBytesPerNanosecond = 16;

/// a * b + c, saturating.
std::size_t scaled_sum(std::size_t a, std::size_t b, std::size_t c) {
  std::size_t result = 0;
  const bool overflows =
      __builtin_mul_overflow(a, b, &result) || __builtin_add_overflow(result, c, &result);
  return overflows ? std::numeric_limits<std::size_t>::max() : result;
}

bool is_empty(const Extent& extent) { return std::count(extent.begin(), extent.end(), 0) != 0; }

std::byte* row_of(const Region& region, std::size_t y, std::size_t z) {
  return reinterpret_cast<std::byte*>(region.row_begin(y, z));
}

/// Once the run is over, the program's own memory may be gone.
bool may_write(const Region& target, const Region& source) {
  Runtime::State& state = Runtime::instance().state();
  if (!state.winding_down) return true;
  const bool has_target = is_driver_memory(core::address_of(target.base));
  const bool has_source = is_driver_memory(core::address_of(source.base));
  state.data_is_missing = state.data_is_missing || (has_target && !has_source);
  return has_target && has_source;
}

/// Work on the rows of regions. A plain range is a region of one row.
class Transfer : public core::Work {
 protected:
  Transfer(Call& call, CommandKind transfer_kind, const Extent& extent)
      : Work(transfer_kind, recording_stack(call)), extent_(extent) {
    const std::size_t bytes = scaled_sum(scaled_sum(extent[0], extent[1], 0), extent[2], 0);
    duration = kTransferCost + bytes / kBytesPerNanosecond;
  }

  void check(Call& call, const Region& region, Code error) {
    if (is_empty(extent_)) return;
    // From the base, so that a wild origin is judged against the allocation that the caller meant.
    need_bytes(call, *this, region.base, region.end_offset(extent_), error);
    const std::size_t size = region.end_offset(extent_) - region.begin_offset();
    if (const std::size_t room = os::addressable_bytes(region.row_begin(0, 0), size);
        room != size) {
      invalid(ledger::Rule::kCommandRange, error,
              fmt::format("{} bytes of the program's memory leave their allocation after {}, says "
                          "AddressSanitizer",
                          size, room));
    }
  }

  template <typename Visit>
  void for_each_row(const Visit& visit) const {
    if (is_empty(extent_)) return;
    for (std::size_t z = 0; z < extent_[2]; ++z) {
      for (std::size_t y = 0; y < extent_[1]; ++y) visit(y, z);
    }
  }

  void note_rows(std::vector<core::Access>& accesses, const Region& region,
                 core::AccessMode mode) const {
    note_box(accesses, {region, extent_}, mode);
  }

  [[nodiscard]] std::size_t row_size() const { return extent_[0]; }

 private:
  Extent extent_;
};

class Copy final : public Transfer {
 public:
  Copy(Call& call, const Region& target, const Region& source, const Extent& extent, Code error)
      : Transfer(call, CommandKind::kCopy, extent), target_(target), source_(source) {
    check(call, target, error);
    check(call, source, error);
  }

  [[nodiscard]] core::Forecast forecast() const override {
    core::Forecast forecast;
    note_accesses(forecast.accesses);
    return forecast;
  }

  void perform(core::Execution& execution) override {
    if (may_write(target_, source_)) {
      std::optional<FreshMemory>& fresh = Runtime::instance().state().fresh;
      for_each_row([&](std::size_t y, std::size_t z) {
        if (fresh)
          fresh->copy(target_.row_begin(y, z), Range::of(row_of(source_, y, z), row_size()));
        std::memmove(row_of(target_, y, z), row_of(source_, y, z), row_size());
      });
    }
    note_accesses(execution.accesses);
  }

 private:
  void note_accesses(std::vector<core::Access>& accesses) const {
    note_rows(accesses, source_, core::AccessMode::kRead);
    note_rows(accesses, target_, core::AccessMode::kWrite);
  }

  Region target_;
  Region source_;
};

class Fill final : public Transfer {
 public:
  Fill(Call& call, const Region& target, const Extent& extent, std::span<const std::byte> pattern,
       Code error)
      : Transfer(call, CommandKind::kFill, extent),
        target_(target),
        pattern_(pattern.begin(), pattern.end()) {
    require(!pattern.empty(), error, "the pattern is empty");
    check(call, target, error);
  }

  [[nodiscard]] core::Forecast forecast() const override {
    core::Forecast forecast;
    note_rows(forecast.accesses, target_, core::AccessMode::kWrite);
    return forecast;
  }

  void perform(core::Execution& execution) override {
    if (may_write(target_, target_)) fill_rows();
    note_rows(execution.accesses, target_, core::AccessMode::kWrite);
  }

 private:
  void fill_rows() const {
    for_each_row([&](std::size_t y, std::size_t z) {
      std::byte* const row = row_of(target_, y, z);
      std::size_t filled = std::min(pattern_.size(), row_size());
      std::memcpy(row, pattern_.data(), filled);
      for (; filled < row_size(); filled *= 2) {
        std::memcpy(row + filled, row, std::min(filled, row_size() - filled));
      }
    });
  }

  Region target_;
  std::vector<std::byte> pattern_;
};

class Custom final : public core::Work {
 public:
  Custom(Call& call, CommandKind custom_kind, std::function<void(core::Execution&)> action,
         core::Forecast forecast)
      : Work(custom_kind, recording_stack(call)),
        action_(std::move(action)),
        forecast_(std::move(forecast)) {}

  [[nodiscard]] core::Forecast forecast() const override { return forecast_; }

  void perform(core::Execution& execution) override {
    // The other kinds may reach the program's own memory.
    Runtime::State& state = Runtime::instance().state();
    if (!state.winding_down || kind == CommandKind::kMap || kind == CommandKind::kUnmap) {
      action_(execution);
    } else {
      state.data_is_missing = true;
    }
  }

 private:
  std::function<void(core::Execution&)> action_;
  core::Forecast forecast_;
};

}  // namespace

ledger::StackId recording_stack(Call& call) {
  call.runtime().registry().growth().recorded();
  return call.stack();
}

std::string_view lasting_copy(const std::string& name) {
  static auto* const names = new std::unordered_set<std::string>;
  return *names->insert(name).first;
}

core::Address Region::row_begin(std::size_t y, std::size_t z) const {
  return core::address_of(base) + begin_offset() + y * row_pitch + z * slice_pitch;
}

std::size_t Region::begin_offset() const {
  return scaled_sum(origin[2], slice_pitch, scaled_sum(origin[1], row_pitch, origin[0]));
}

std::size_t Region::end_offset(const Extent& extent) const {
  if (is_empty(extent)) return begin_offset();
  const std::size_t first_row_end = scaled_sum(1, extent[0], begin_offset());
  return scaled_sum(extent[2] - 1, slice_pitch,
                    scaled_sum(extent[1] - 1, row_pitch, first_row_end));
}

Ref<core::Work> no_work(Call& call, CommandKind kind) {
  return core::make<core::Work>(kind, recording_stack(call));
}

Ref<core::Work> copy_work(Call& call, void* target, const void* source, std::size_t size,
                          Code error) {
  return copy_work(call, Region{target}, Region{source}, {size, 1, 1}, error);
}

Ref<core::Work> copy_work(Call& call, const Region& target, const Region& source,
                          const Extent& extent, Code error) {
  return core::make<Copy>(call, target, source, extent, error);
}

Ref<core::Work> fill_work(Call& call, void* target, std::size_t size,
                          std::span<const std::byte> pattern, Code error) {
  return fill_work(call, Region{target}, {size, 1, 1}, pattern, error);
}

Ref<core::Work> fill_work(Call& call, const Region& target, const Extent& extent,
                          std::span<const std::byte> pattern, Code error) {
  return core::make<Fill>(call, target, extent, pattern, error);
}

bool may_touch_program_memory() {
  Runtime::State& state = Runtime::instance().state();
  state.data_is_missing = state.data_is_missing || state.winding_down;
  return !state.winding_down;
}

Ref<core::Work> custom_work(Call& call, CommandKind kind,
                            std::function<void(core::Execution&)> perform,
                            core::Forecast forecast) {
  return core::make<Custom>(call, kind, std::move(perform), std::move(forecast));
}

}  // namespace mockdriver::api
