#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "mockdriver/kernel/machine/machine.h"

namespace mockdriver::kernel {
namespace {

using Coordinates = std::array<std::int64_t, 3>;

/// One work-item's view of an image. An array's layer is the axis after the last real one.
class Pixels {
 public:
  Pixels(Machine& machine, const Instruction& instruction, std::size_t lane, std::uint64_t handle)
      : machine_(machine),
        instruction_(instruction),
        lane_(lane),
        region_(machine.memory()[(handle & kBindless) != 0 ? bind(handle & ~kBindless)
                                                           : static_cast<std::uint32_t>(handle)]) {
    const auto& arguments = machine.launch().arguments;
    if (region_.argument < arguments.size())
      image_ = std::get_if<Image>(&arguments[region_.argument]);
    if (bindless_ != nullptr) image_ = &bindless_->image;
    if (image_ == nullptr)
      machine.stop(lane, {.message = "it uses an image that is not an argument"});
    const ImageType type = image_->type;
    axes_ = type == ImageType::k3D ? 3 : type >= ImageType::k2D ? 2 : 1;
    size_ = {image_->width, axes_ > 1 ? image_->height : 1, axes_ > 2 ? image_->depth : 1};
    pitch_ = {pixel_size(image_->format), image_->row_pitch, image_->slice_pitch};
    if (type == ImageType::k1DArray || type == ImageType::k2DArray) {
      size_[axes_] = image_->array_size;
      pitch_[axes_] = image_->slice_pitch;
      layer_axes_ = 1;
    }
  }

  [[nodiscard]] const Image& image() const { return *image_; }
  [[nodiscard]] Sampler sampler(std::uint64_t given) const {
    if ((given & kBindless) != 0 && bindless_ != nullptr) return bindless_->sampler;
    return unpack<Sampler>(given & 0x010107);  // Only the bits that a valid one can have.
  }
  [[nodiscard]] std::size_t axes() const { return axes_; }
  [[nodiscard]] std::int64_t size(std::size_t axis) const {
    return static_cast<std::int64_t>(size_[axis]);
  }

  /// On the first `axes` axes.
  [[nodiscard]] bool holds(const Coordinates& at, std::size_t axes) const {
    for (std::size_t axis = 0; axis < axes; ++axis) {
      if (at[axis] < 0 || at[axis] >= size(axis)) return false;
    }
    return true;
  }

  /// OpenCL clamps the layer of a read, and not that of a write.
  std::byte* access(const Coordinates& at, core::AccessMode mode) {
    if (!holds(at, mode == core::AccessMode::kRead ? axes_ : axes_ + layer_axes_)) {
      if (!machine_.has_fault()) note_outside(at, mode);
      return machine_.nowhere(pitch_[0]);
    }
    std::uint64_t offset = 0;
    for (std::size_t axis = 0; axis < at.size(); ++axis) {
      offset += static_cast<std::uint64_t>(
                    std::max<std::int64_t>(0, std::min(at[axis], size(axis) - 1))) *
                pitch_[axis];
    }
    machine_.memory().touched(region_, mode)->add(offset, offset + pitch_[0]);
    return image_->base + offset;
  }

  Color read(const Coordinates& at) {
    const std::byte* const pixel = access(at, core::AccessMode::kRead);
    if (machine_.races() != nullptr) {
      machine_.touch(instruction_, lane_, core::Range::of(pixel, pitch_[0]), Touch::kRead);
    }
    return unpack_color(image_->format, pixel);
  }

  void write(const Coordinates& at, const Color& color) {
    std::array<std::byte, sizeof color> packed = {};
    pack_color(image_->format, color, packed.data());
    std::byte* const pixel = access(at, core::AccessMode::kWrite);
    if (machine_.races() != nullptr) {
      machine_.touch(instruction_, lane_, core::Range::of(pixel, pitch_[0]), Touch::kWrite,
                     packed.data());
    }
    if (UndefinedMemory* const undefined = machine_.launch().undefined) {
      undefined->define(core::Range::of(pixel, pitch_[0]));
    }
    std::copy_n(packed.begin(), pitch_[0], pixel);
  }

  /// One byte of a row, whatever the format. Past an edge, a read takes the nearest pixel and a
  /// write is dropped.
  void move_byte(std::int64_t x, std::int64_t y, std::byte& value, bool writes) {
    const auto pixel = static_cast<std::int64_t>(pitch_[0]);
    const std::int64_t within = (x % pixel + pixel) % pixel;
    const Coordinates at = {(x - within) / pixel, y, 0};
    if (writes && !holds(at, 2)) return;
    const auto nearest = [&](std::size_t axis) {
      return static_cast<std::uint64_t>(std::clamp<std::int64_t>(at[axis], 0, size(axis) - 1)) *
             pitch_[axis];
    };
    const std::uint64_t offset = nearest(0) + nearest(1) + static_cast<std::uint64_t>(within);
    std::byte& place = image_->base[offset];
    const core::Range range = core::Range::of(&place, 1);
    machine_.memory()
        .touched(region_, writes ? core::AccessMode::kWrite : core::AccessMode::kRead)
        ->add(offset, offset + 1);
    if (machine_.races() != nullptr)
      machine_.touch(instruction_, lane_, range, writes ? Touch::kWrite : Touch::kRead,
                     writes ? &value : nullptr);
    if (UndefinedMemory* const undefined = machine_.launch().undefined; undefined && writes)
      undefined->define(range);
    if (writes) place = value;
    value = place;
  }

  /// Transparent black, or opaque black where the format has no place for alpha.
  [[nodiscard]] Color border() const {
    constexpr std::array<std::byte, 16> kZero = {};
    Color color = unpack_color(image_->format, kZero.data());
    const ChannelOrder order = image_->format.order;
    if (order >= ChannelOrder::kRx && order <= ChannelOrder::kRGBx) color[3] = 0;
    return color;
  }

 private:
  std::uint32_t bind(std::uint64_t handle) {
    const ImageTable* const table = machine_.launch().bindless_images;
    bindless_ = table != nullptr ? table->find(handle) : nullptr;
    if (bindless_ == nullptr) {
      machine_.stop(lane_, {.message = "it uses the handle of a bindless image that does not "
                                       "exist, or whose memory was freed"});
    }
    return machine_.memory().bind_image(handle, bindless_->image);
  }

  void note_outside(const Coordinates& at, core::AccessMode mode) {
    std::string place;
    std::string extent;
    for (std::size_t axis = 0; axis < axes_ + layer_axes_; ++axis) {
      place += fmt::format("{}{}", axis > 0 ? ", " : "", at[axis]);
      extent += fmt::format("{}{}", axis > 0 ? " x " : "", size_[axis]);
    }
    const auto argument = bindless_ ? std::nullopt : std::optional<std::size_t>(region_.argument);
    const std::string image =
        argument ? fmt::format("argument {}, an image", *argument) : "a bindless image";
    machine_.note(lane_, {.kind = FaultKind::kOutOfBounds,
                          .message = fmt::format("{} of pixel ({}) of {} of {} pixels",
                                                 mode == core::AccessMode::kRead ? "read" : "write",
                                                 place, image, extent),
                          .argument = argument});
  }

  Machine& machine_;
  const Instruction& instruction_;
  std::size_t lane_;
  const BindlessImage* bindless_ = nullptr;  ///< Set as region_ is found.
  Region& region_;
  const Image* image_ = nullptr;
  std::size_t axes_ = 0;
  std::size_t layer_axes_ = 0;
  Size3 size_ = {};
  Size3 pitch_ = {};
};

std::int64_t whole(float x) {
  constexpr float kFar = 0x1p40F;
  return std::isnan(x) ? 0 : static_cast<std::int64_t>(std::clamp(x, -kFar, kFar));
}

/// The one or two pixels along an axis that a sample is made of.
struct Taps {
  std::array<std::int64_t, 2> index = {};
  float second_weight = 0;
};

Taps taps_for(float x, std::int64_t size, Sampler sampler) {
  if (sampler.addressing == Addressing::kRepeat) x -= std::floor(x);
  if (sampler.addressing == Addressing::kMirroredRepeat) x = std::fabs(x - 2 * std::rint(0.5F * x));
  if (sampler.normalized) x *= static_cast<float>(size);
  const bool is_linear = sampler.filter == Filter::kLinear;
  if (is_linear) x -= 0.5F;
  Taps taps{{whole(std::floor(x)), whole(std::floor(x)) + 1}, is_linear ? x - std::floor(x) : 0};
  for (std::int64_t& index : taps.index) {
    if (sampler.addressing == Addressing::kRepeat) {
      index = (index % size + size) % size;
    } else if (sampler.addressing != Addressing::kClamp &&
               (is_linear || sampler.addressing != Addressing::kNone)) {
      index = std::clamp<std::int64_t>(index, 0, size - 1);
    }
  }
  return taps;
}

Color sample(Pixels& pixels, Sampler sampler, const std::array<float, 3>& position) {
  std::array<Taps, 3> taps;
  for (std::size_t axis = 0; axis < taps.size(); ++axis) {
    taps[axis] = axis < pixels.axes() ? taps_for(position[axis], pixels.size(axis), sampler)
                                      : Taps{{whole(std::rint(position[axis]))}};
  }
  std::array<float, 4> sum = {};
  for (std::size_t corner = 0; corner < std::size_t{1} << pixels.axes(); ++corner) {
    Coordinates at;
    float weight = 1;
    for (std::size_t axis = 0; axis < at.size(); ++axis) {
      const std::size_t side = (corner >> axis) & 1;
      at[axis] = taps[axis].index[side];
      weight *= side == 1 ? taps[axis].second_weight : 1 - taps[axis].second_weight;
    }
    const bool is_border =
        sampler.addressing == Addressing::kClamp && !pixels.holds(at, pixels.axes());
    const Color color = is_border ? pixels.border() : pixels.read(at);
    if (sampler.filter == Filter::kNearest) return color;
    for (std::size_t i = 0; i < sum.size(); ++i) sum[i] += weight * std::bit_cast<float>(color[i]);
  }
  return std::bit_cast<Color>(sum);
}

Coordinates coordinates_of(const Machine& machine, std::size_t lane) {
  Coordinates at;
  for (std::size_t i = 0; i < at.size(); ++i)
    at[i] = static_cast<std::int32_t>(machine.staged[1 + i][lane]);
  return at;
}

void give(Machine& machine, std::size_t lane, const Color& color) {
  for (std::size_t i = 0; i < color.size(); ++i) machine.results[i][lane] = color[i];
}

}  // namespace

void effects::sample_image(Machine& machine, const Instruction& instruction) {
  const auto& in = machine.staged;
  machine.active().for_each([&](std::size_t lane) {
    Pixels pixels(machine, instruction, lane, in[0][lane]);
    std::array<float, 3> position = {};
    for (std::size_t i = 0; i < position.size(); ++i) {
      const auto bits = static_cast<std::int32_t>(in[2 + i][lane]);
      position[i] =
          instruction.immediate != 0 ? std::bit_cast<float>(bits) : static_cast<float>(bits);
    }
    give(machine, lane, sample(pixels, pixels.sampler(in[1][lane]), position));
  });
  machine.staged.clear();
}

void effects::read_image(Machine& machine, const Instruction& instruction) {
  machine.active().for_each([&](std::size_t lane) {
    give(machine, lane,
         Pixels(machine, instruction, lane, machine.staged[0][lane])
             .read(coordinates_of(machine, lane)));
  });
  machine.staged.clear();
}

void effects::write_image(Machine& machine, const Instruction& instruction) {
  machine.active().for_each([&](std::size_t lane) {
    Pixels pixels(machine, instruction, lane, machine.staged[0][lane]);
    Color color;
    for (std::size_t i = 0; i < color.size(); ++i)
      color[i] = static_cast<std::uint32_t>(machine.staged[4 + i][lane]);
    pixels.write(coordinates_of(machine, lane), color);
  });
  machine.staged.clear();
}

void effects::move_image_bytes(Machine& machine, const Instruction& instruction) {
  const auto asked = unpack<ImageBytes>(instruction.immediate);
  machine.active().for_each([&](std::size_t lane) {
    Pixels pixels(machine, instruction, lane, machine.staged[0][lane]);
    const Coordinates at = coordinates_of(machine, lane);
    auto bytes = std::bit_cast<std::array<std::byte, 8>>(std::uint64_t{machine.staged[4][lane]});
    for (std::uint8_t i = 0; i < asked.size; ++i)
      pixels.move_byte(at[0] + i, at[1], bytes[i], asked.writes != 0);
    const auto words = std::bit_cast<std::array<std::uint32_t, 2>>(bytes);
    give(machine, lane, {words[0], words[1]});
  });
  machine.staged.clear();
}

void effects::query_image(Machine& machine, const Instruction& instruction) {
  const auto* const handles = machine.lanes<std::uint64_t>(instruction.in[0]);
  machine.active().for_each([&](std::size_t lane) {
    const Image& image = Pixels(machine, instruction, lane, handles[lane]).image();
    const std::array<std::uint64_t, 6> answers = {image.width,
                                                  image.height,
                                                  image.depth,
                                                  image.array_size,
                                                  static_cast<std::uint64_t>(image.format.order),
                                                  static_cast<std::uint64_t>(image.format.type)};
    const std::size_t bytes = instruction.out.lane_bytes();
    std::memcpy(machine.lanes(instruction.out) + lane * bytes, &answers[instruction.immediate],
                bytes);
  });
}

}  // namespace mockdriver::kernel
