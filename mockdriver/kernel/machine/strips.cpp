#include "mockdriver/kernel/machine/strips.h"

#include "mockdriver/kernel/lanes/lane_function.h"
#include "mockdriver/kernel/machine/transfer.h"

namespace mockdriver::kernel {
namespace {

/// Rows of tiles are short, and most are a multiple of this.
constexpr std::size_t kRowLanes = 8;

template <class Move, class Lane = typename Move::Lane>
[[gnu::always_inline]] inline void load_row(Lane* __restrict out, const std::byte* from,
                                            std::size_t count) {
  for (std::size_t i = 0; i < count; ++i)
    out[i] = Move::read(from + i * Move::kBytes, Move::kBytes);
}

template <class Move, class Lane = typename Move::Lane>
[[gnu::always_inline]] inline void store_row(std::byte* __restrict to, const Lane* in,
                                             std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) Move::write(to + i * Move::kBytes, in[i], Move::kBytes);
}

template <class Move>
[[gnu::always_inline]] inline void load_strips(const Strips& strips, Field field,
                                               std::byte* lanes) {
  using Lane = typename Move::Lane;
  const std::uint64_t step = strips.step();
  strips.for_each([=](std::size_t lane, std::size_t count,
                      core::Address address) __attribute__((always_inline)) {
    Lane* const out = reinterpret_cast<Lane*>(lanes) + lane;
    const auto* const from = reinterpret_cast<const std::byte*>(address + field.offset);
    if (step == 0) {
      std::fill_n(out, count, Move::read(from, field.size));
    } else if (step != Move::kBytes) {
#pragma GCC unroll 4
      for (std::size_t i = 0; i < count; ++i)
        out[i] = Move::read(address + field.offset + i * step, field.size);
    } else if (count == 2 * kRowLanes) {
      load_row<Move>(out, from, 2 * kRowLanes);
    } else if (count == kRowLanes) {
      load_row<Move>(out, from, kRowLanes);
    } else {
      load_row<Move>(out, from, count);
    }
  });
}

template <class Move>
[[gnu::always_inline]] inline void store_strips(const Strips& strips, Field field,
                                                const std::byte* lanes) {
  using Lane = typename Move::Lane;
  const std::uint64_t step = strips.step();
  strips.for_each([=](std::size_t lane, std::size_t count, core::Address address)
                      __attribute__((always_inline)) {
                        const Lane* const in = reinterpret_cast<const Lane*>(lanes) + lane;
                        auto* const to = reinterpret_cast<std::byte*>(address + field.offset);
                        // NOLINTNEXTLINE(misc-redundant-expression): kBytes may be 0.
                        if (step == 0 || step != Move::kBytes) {
#pragma GCC unroll 4
                          for (std::size_t i = 0; i < count; ++i)
                            Move::write(address + field.offset + i * step, in[i], field.size);
                        } else if (count == 2 * kRowLanes) {
                          store_row<Move>(to, in, 2 * kRowLanes);
                        } else if (count == kRowLanes) {
                          store_row<Move>(to, in, kRowLanes);
                        } else {
                          store_row<Move>(to, in, count);
                        }
                      });
}

}  // namespace

Strips::Kind Strips::cut(const ActiveLanes& active) {
  const std::uint32_t length = shape_.row_length(layout_);
  const std::uint32_t lanes = layout_[0] * layout_[1] * layout_[2];
  count_ = 1;
  if (length == lanes) {
    strips_[0] = {active.bounds(), shape_.base + active.first() * step()};
    if (step() == 0 || active.count() == 1) return Kind::kUniform;
    return active.run_count() == 1 ? Kind::kListed : Kind::kWithGaps;
  }
  strips_[0].address = shape_.base;
  if (active.count() == lanes) return Kind::kBox;

  // Short strips cost more than single lanes do.
  const std::size_t most = active.run_count() + lanes / length;
  if (most > kMostStrips || 3 * most > active.count() + 64) return Kind::kNone;
  const std::span<const Run> runs = active.runs();
  auto run = runs.begin();
  count_ = 0;
  for_each_row(shape_, layout_, [&](std::uint32_t row, core::Address address) {
    for (; run != runs.end() && run->begin < row + length; ++run) {
      const Run part{std::max(run->begin, row), std::min(run->end, row + length)};
      strips_[count_++] = {part, address + (part.begin - row) * step()};
      if (run->end > row + length) break;
    }
  });
  return Kind::kListed;
}

std::uint64_t Strips::furthest_in(const Region& region) const {
  if (kind_ == Kind::kBox && region.lane_stride == 0) {
    const auto [below, above] = shape_.reach(layout_);
    const std::uint64_t offset = shape_.base - region.begin;
    return std::max(offset - below, offset + above);
  }
  std::uint64_t furthest = 0;
  for_each([&](std::size_t lane, std::size_t count, core::Address address) {
    const std::uint64_t offset = region.offset_of(address, lane);
    furthest = std::max({furthest, offset, offset + (count - 1) * (step() - region.lane_stride)});
  });
  return furthest;
}

bool Strips::check(const Instruction& instruction, const Registers& registers,
                   const ActiveLanes& active, MemoryMap& memory) {
  const auto access = unpack<CheckedAccess>(instruction.immediate);
  const Shape& shape = registers.shape(instruction.in[0]);
  kind_ = Kind::kNone;
  if (registers.form(instruction.in[0]) == Registers::Form::kLanes ||
      registers.form(instruction.in[1]) != Registers::Form::kUniform || access.polls != 0 ||
      access.mode > core::AccessMode::kWrite || !shape.has_small_steps() ||
      ((shape.base | shape.step[0] | shape.step[1] | shape.step[2]) & access.alignment_mask) != 0) {
    return false;
  }
  shape_.copy(shape);
  layout_ = registers.layout();
  kind_ = cut(active);
  if (empty()) return false;

  const auto number = static_cast<std::uint32_t>(registers.shape(instruction.in[1]).base);
  Region& region =
      memory[memory[number].space != Space::kNowhere ? number : memory.find(strips_[0].address)];
  if (access.size > region.size || furthest_in(region) > region.size - access.size) {
    kind_ = Kind::kNone;
    return false;
  }
  if (Footprint* const footprint = memory.touched(region, access.mode))
    record(*footprint, active, access.size);
  return true;
}

void Strips::record(Footprint& footprint, const ActiveLanes& active, std::size_t size) const {
  if (kind_ == Kind::kBox) return record_box(footprint, size);
  if (kind_ == Kind::kWithGaps) {
    return footprint.add_each(
        active, size, shape_.base | step(),
        [base = shape_.base, step = step()](std::size_t lane) { return base + lane * step; });
  }
  for_each([&](std::size_t, std::size_t count, core::Address address) {
    footprint.add_rows(address, size, step(), count);
  });
}

/// In whichever order of the axes gives the longest stretches of bytes.
void Strips::record_box(Footprint& footprint, std::size_t size) const {
  Layout left = layout_;
  for (bool grew = true; std::exchange(grew, false);) {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      if (left[axis] == 1 || shape_.step[axis] > size) continue;
      size += shape_.step[axis] * (std::exchange(left[axis], 1) - 1);
      grew = true;
    }
  }
  const auto longest = static_cast<std::size_t>(std::ranges::max_element(left) - left.begin());
  const std::size_t rows = std::exchange(left[longest], 1);
  for (std::size_t z = 0; z < left[2]; ++z) {
    for (std::size_t y = 0; y < left[1]; ++y) {
      for (std::size_t x = 0; x < left[0]; ++x) {
        footprint.add_rows(
            shape_.base + x * shape_.step[0] + y * shape_.step[1] + z * shape_.step[2], size,
            shape_.step[longest], rows);
      }
    }
  }
}

std::uint64_t Strips::load_one(Field field) const {
  return with_transfer(field.size, [&]<class Move>(Move) -> std::uint64_t {
    return Move::read(strips_[0].address + field.offset, field.size);
  });
}

void Strips::load(Field field, std::byte* lanes, const ActiveLanes& active) const {
  with_transfer(field.size, [&]<class Move>(Move) {
    static const auto kLoop = Built<load_strips<Move>>::best();
    if (kind_ != Kind::kWithGaps) return kLoop(*this, field, lanes);
    auto* const out = reinterpret_cast<typename Move::Lane*>(lanes);
    active.for_each([=, base = shape_.base + field.offset, step = step()](std::size_t lane) {
      out[lane] = Move::read(base + lane * step, field.size);
    });
  });
}

void Strips::store(Field field, const std::byte* lanes, const ActiveLanes& active) const {
  with_transfer(field.size, [&]<class Move>(Move) {
    static const auto kLoop = Built<store_strips<Move>>::best();
    const auto* const in = reinterpret_cast<const typename Move::Lane*>(lanes);
    if (is_uniform())
      return Move::write(strips_[0].address + field.offset, in[active.bounds().end - 1],
                         field.size);
    if (kind_ != Kind::kWithGaps) return kLoop(*this, field, lanes);
    active.for_each([=, base = shape_.base + field.offset, step = step()](std::size_t lane) {
      Move::write(base + lane * step, in[lane], field.size);
    });
  });
}

}  // namespace mockdriver::kernel
