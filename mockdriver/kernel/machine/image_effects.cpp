#include <algorithm>
#include <bit>
#include <cmath>

#include "mockdriver/kernel/machine/pixels.h"

namespace mockdriver::kernel {
namespace {

/// Calls `visit(Pixels&, PixelLanes)` for active lanes whose first `shared` staged values are the
/// same. The very first is the image.
template <class Visit>
void for_each_image(Machine& machine, const Instruction& instruction, std::size_t shared,
                    const Visit& visit) {
  for (PixelLanes left = machine.active().list(); !left.empty();) {
    PixelLanes lanes = left.first(std::min(left.size(), kMostPixelLanes));
    for (const Machine::Staged& in : std::span(machine.staged).first(shared)) {
      const std::uint64_t first = in[lanes[0]];
      lanes = {lanes.begin(),
               std::ranges::find_if(lanes, [&](std::size_t lane) { return in[lane] != first; })};
    }
    Pixels pixels(machine, instruction, lanes[0], machine.staged[0][lanes[0]]);
    visit(pixels, lanes);
    left = left.subspan(lanes.size());
  }
  machine.staged.clear();
}

/// Rounded down.
std::int64_t whole(float x) {
  constexpr float kFar = 0x1p40F;
  x = std::isnan(x) ? 0 : std::clamp(x, -kFar, kFar);
  const auto cut = static_cast<std::int64_t>(x);
  return static_cast<float>(cut) > x ? cut - 1 : cut;
}

void bring_inside(std::span<std::int64_t> indexes, std::int64_t size, Sampler sampler) {
  if (sampler.addressing == Addressing::kRepeat) {
    for (std::int64_t& index : indexes) {
      if (index < 0 || index >= size) index = (index % size + size) % size;
    }
  } else if (sampler.addressing != Addressing::kClamp &&
             (sampler.filter == Filter::kLinear || sampler.addressing != Addressing::kNone)) {
    for (std::int64_t& index : indexes) index = std::clamp<std::int64_t>(index, 0, size - 1);
  }
}

/// The one or two pixels along each axis that each sample is made of.
struct Taps {
  std::array<PixelPlaces, 2> places;
  std::array<ForPixelLanes<float>, 3> second_weights;

  void set_axis(std::size_t axis, std::span<float> positions, std::int64_t size, Sampler sampler) {
    const auto change = [&](bool applies, auto compute) {
      if (applies) std::ranges::transform(positions, positions.begin(), compute);
    };
    const bool is_linear = sampler.filter == Filter::kLinear;
    change(sampler.addressing == Addressing::kRepeat, [](float x) { return x - std::floor(x); });
    change(sampler.addressing == Addressing::kMirroredRepeat,
           [](float x) { return std::fabs(x - 2 * std::rint(0.5F * x)); });
    change(sampler.normalized, [=](float x) { return x * static_cast<float>(size); });
    change(is_linear, [](float x) { return x - 0.5F; });
    const std::span first(places[0][axis].data(), positions.size());
    std::ranges::transform(positions, first.begin(), [](float x) { return whole(x); });
    if (is_linear) {
      const std::span second(places[1][axis].data(), positions.size());
      std::ranges::transform(first, second.begin(), [](std::int64_t index) { return index + 1; });
      std::ranges::transform(positions, second_weights[axis].begin(),
                             [](float x) { return x - std::floor(x); });
      bring_inside(second, size, sampler);
    }
    bring_inside(first, size, sampler);
  }
};

void filter(Pixels& pixels, PixelLanes lanes, const Taps& taps, bool has_border,
            PixelColors& colors) {
  std::array<ForPixelLanes<float>, 4> sums = {};
  for (std::size_t corner = 0; corner < std::size_t{1} << pixels.axes(); ++corner) {
    PixelPlaces places;
    ForPixelLanes<float> weights;
    weights.fill(1);
    for (std::size_t axis = 0; axis < places.size(); ++axis) {
      const std::size_t side = (corner >> axis) & 1;
      std::copy_n(taps.places[side][axis].begin(), lanes.size(), places[axis].begin());
      for (std::size_t i = 0; axis < pixels.axes() && i < lanes.size(); ++i) {
        weights[i] *= side == 1 ? taps.second_weights[axis][i] : 1 - taps.second_weights[axis][i];
      }
    }
    pixels.read(lanes, places, has_border, colors);
    for (std::size_t channel = 0; channel < sums.size(); ++channel) {
      for (std::size_t i = 0; i < lanes.size(); ++i)
        sums[channel][i] += weights[i] * std::bit_cast<float>(colors[channel][i]);
    }
  }
  colors = std::bit_cast<PixelColors>(sums);
}

Coordinates coordinates_of(const Machine& machine, std::size_t lane) {
  Coordinates at;
  for (std::size_t i = 0; i < at.size(); ++i)
    at[i] = static_cast<std::int32_t>(machine.staged[1 + i][lane]);
  return at;
}

void give(Machine& machine, PixelLanes lanes, const PixelColors& colors) {
  for (std::size_t channel = 0; channel < colors.size(); ++channel) {
    auto& result = machine.results[channel];
    if (std::size_t{lanes.back()} - lanes.front() + 1 == lanes.size()) {
      std::copy_n(colors[channel].begin(), lanes.size(), &result[lanes.front()]);
    } else {
      for (std::size_t i = 0; i < lanes.size(); ++i) result[lanes[i]] = colors[channel][i];
    }
  }
}

}  // namespace

void effects::sample_image(Machine& machine, const Instruction& instruction) {
  for_each_image(machine, instruction, 2, [&](Pixels& pixels, PixelLanes lanes) {
    const Sampler sampler = pixels.sampler(machine.staged[1][lanes[0]]);
    Taps taps;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const Machine::Staged given = machine.staged[2 + axis];
      ForPixelLanes<float> positions;
      for (std::size_t i = 0; i < lanes.size(); ++i) {
        const auto bits = static_cast<std::int32_t>(given[lanes[i]]);
        positions[i] =
            instruction.immediate != 0 ? std::bit_cast<float>(bits) : static_cast<float>(bits);
      }
      if (axis < pixels.axes()) {
        taps.set_axis(axis, {positions.data(), lanes.size()}, pixels.size(axis), sampler);
        continue;
      }
      const bool has_layers =
          pixels.image().type == ImageType::k1DArray || pixels.image().type == ImageType::k2DArray;
      for (std::size_t i = 0; i < lanes.size(); ++i) {
        taps.places[0][axis][i] = has_layers ? whole(std::rint(positions[i])) : 0;
      }
    }
    PixelColors colors;
    const bool has_border = sampler.addressing == Addressing::kClamp;
    sampler.filter == Filter::kLinear ? filter(pixels, lanes, taps, has_border, colors)
                                      : pixels.read(lanes, taps.places[0], has_border, colors);
    give(machine, lanes, colors);
  });
}

void effects::read_image(Machine& machine, const Instruction& instruction) {
  for_each_image(machine, instruction, 1, [&](Pixels& pixels, PixelLanes lanes) {
    PixelPlaces places;
    for (std::size_t axis = 0; axis < places.size(); ++axis) {
      const Machine::Staged given = machine.staged[1 + axis];
      for (std::size_t i = 0; i < lanes.size(); ++i)
        places[axis][i] = static_cast<std::int32_t>(given[lanes[i]]);
    }
    PixelColors colors;
    pixels.read(lanes, places, false, colors);
    give(machine, lanes, colors);
  });
}

void effects::write_image(Machine& machine, const Instruction& instruction) {
  for_each_image(machine, instruction, 1, [&](Pixels& pixels, PixelLanes lanes) {
    for (const std::size_t lane : lanes) {
      Color color;
      for (std::size_t i = 0; i < color.size(); ++i)
        color[i] = static_cast<std::uint32_t>(machine.staged[4 + i][lane]);
      pixels.write(lane, coordinates_of(machine, lane), color);
    }
  });
}

void effects::move_image_bytes(Machine& machine, const Instruction& instruction) {
  const auto asked = unpack<ImageBytes>(instruction.immediate);
  for_each_image(machine, instruction, 1, [&](Pixels& pixels, PixelLanes lanes) {
    for (const std::size_t lane : lanes) {
      const Coordinates at = coordinates_of(machine, lane);
      auto bytes = std::bit_cast<std::array<std::byte, 8>>(std::uint64_t{machine.staged[4][lane]});
      for (std::uint8_t i = 0; i < asked.size; ++i)
        pixels.move_byte(lane, at[0] + i, at[1], bytes[i], asked.writes != 0);
      const auto words = std::bit_cast<std::array<std::uint32_t, 2>>(bytes);
      for (std::size_t i = 0; i < words.size(); ++i) machine.results[i][lane] = words[i];
    }
  });
}

void effects::query_image(Machine& machine, const Instruction& instruction) {
  stage(machine, {.in = instruction.in});
  for_each_image(machine, instruction, 1, [&](const Pixels& pixels, PixelLanes lanes) {
    const Image& image = pixels.image();
    const std::array<std::uint64_t, 6> answers = {image.width,
                                                  image.height,
                                                  image.depth,
                                                  image.array_size,
                                                  static_cast<std::uint64_t>(image.format.order),
                                                  static_cast<std::uint64_t>(image.format.type)};
    const std::size_t bytes = instruction.out.lane_bytes();
    for (const std::size_t lane : lanes)
      std::memcpy(machine.lanes(instruction.out) + lane * bytes, &answers[instruction.immediate],
                  bytes);
  });
}

}  // namespace mockdriver::kernel
