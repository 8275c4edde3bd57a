#include "mockdriver/kernel/machine/pixels.h"

#include <fmt/core.h>

#include <algorithm>

namespace mockdriver::kernel {

Pixels::Pixels(Machine& machine, const Instruction& instruction, std::size_t lane,
               std::uint64_t handle)
    : machine_(machine),
      instruction_(instruction),
      region_(machine.memory()[(handle & kBindless) != 0 ? bind(lane, handle & ~kBindless)
                                                         : static_cast<std::uint32_t>(handle)]),
      image_(find_image(lane)),
      codec_(image_.format) {
  const ImageType type = image_.type;
  axes_ = type == ImageType::k3D ? 3 : type >= ImageType::k2D ? 2 : 1;
  size_ = {image_.width, axes_ > 1 ? image_.height : 1, axes_ > 2 ? image_.depth : 1};
  pitch_ = {codec_.size(), image_.row_pitch, image_.slice_pitch};
  if (type == ImageType::k1DArray || type == ImageType::k2DArray) {
    size_[axes_] = image_.array_size;
    pitch_[axes_] = image_.slice_pitch;
    layer_axes_ = 1;
  }
}

std::uint32_t Pixels::bind(std::size_t lane, std::uint64_t handle) {
  const ImageTable* const table = machine_.launch().bindless_images;
  bindless_ = table != nullptr ? table->find(handle) : nullptr;
  if (bindless_ == nullptr) {
    machine_.stop(lane, {.message = "it uses the handle of a bindless image that does not "
                                    "exist, or whose memory was freed"});
  }
  return machine_.memory().bind_image(handle, bindless_->image);
}

const Image& Pixels::find_image(std::size_t lane) {
  if (bindless_ != nullptr) return bindless_->image;
  const auto& arguments = machine_.launch().arguments;
  const Image* const image = region_.argument < arguments.size()
                                 ? std::get_if<Image>(&arguments[region_.argument])
                                 : nullptr;
  if (image == nullptr)
    machine_.stop(lane, {.message = "it uses an image that is not an argument"});
  return *image;
}

Sampler Pixels::sampler(std::uint64_t given) const {
  if ((given & kBindless) != 0 && bindless_ != nullptr) return bindless_->sampler;
  return unpack<Sampler>(given & 0x010107);  // Only the bits that a valid one can have.
}

inline bool Pixels::holds(const Coordinates& at, std::size_t axes) const {
  bool inside = true;
  for (std::size_t axis = 0; axis < at.size(); ++axis)
    inside &= axis >= axes || static_cast<std::uint64_t>(at[axis]) < size_[axis];
  return inside;
}

inline std::byte* Pixels::nearest(const Coordinates& at) const {
  std::uint64_t offset = 0;
  for (std::size_t axis = 0; axis < at.size(); ++axis) {
    offset +=
        static_cast<std::uint64_t>(std::max<std::int64_t>(0, std::min(at[axis], size(axis) - 1))) *
        pitch_[axis];
  }
  return image_.base + offset;
}

std::byte* Pixels::outside(std::size_t lane, const Coordinates& at, core::AccessMode mode) {
  if (machine_.has_fault()) return machine_.nowhere(pitch_[0]);
  std::string place;
  std::string extent;
  for (std::size_t axis = 0; axis < axes_ + layer_axes_; ++axis) {
    place += fmt::format("{}{}", axis > 0 ? ", " : "", at[axis]);
    extent += fmt::format("{}{}", axis > 0 ? " x " : "", size_[axis]);
  }
  const auto argument = bindless_ ? std::nullopt : std::optional<std::size_t>(region_.argument);
  const std::string image =
      argument ? fmt::format("argument {}, an image", *argument) : "a bindless image";
  machine_.note(lane, {.kind = FaultKind::kOutOfBounds,
                       .message = fmt::format("{} of pixel ({}) of {} of {} pixels",
                                              mode == core::AccessMode::kRead ? "read" : "write",
                                              place, image, extent),
                       .argument = argument});
  return machine_.nowhere(pitch_[0]);
}

void Pixels::announce(std::size_t lane, core::Range bytes, const std::byte* written) {
  machine_.memory()
      .touched(region_, written ? core::AccessMode::kWrite : core::AccessMode::kRead)
      ->add(bytes);
  if (machine_.races() != nullptr)
    machine_.touch(instruction_, lane, bytes, written ? Touch::kWrite : Touch::kRead, written);
  if (UndefinedMemory* const undefined = machine_.launch().undefined; undefined && written)
    undefined->define(bytes);
}

/// OpenCL clamps the layer of a read, and not that of a write.
void Pixels::read(PixelLanes lanes, const PixelPlaces& places, bool has_border,
                  PixelColors& colors) {
  static constexpr std::array<std::byte, sizeof(Color)> kBlack = {};
  ForPixelLanes<const std::byte*> pixels;
  std::uint64_t address_bits = 0;
  for (std::size_t i = 0; i < lanes.size(); ++i) {
    const Coordinates at = {places[0][i], places[1][i], places[2][i]};
    if (holds(at, axes_)) {
      address_bits |= core::address_of(pixels[i] = nearest(at));
    } else {
      if (!has_border) outside(lanes[i], at, core::AccessMode::kRead);
      pixels[i] = kBlack.data();
    }
  }
  const std::span all(pixels.data(), lanes.size());
  if (machine_.races() == nullptr) {
    machine_.memory()
        .touched(region_, core::AccessMode::kRead)
        ->add_each(all.size(), pitch_[0], address_bits, [&](const auto& visit) {
          for (const std::byte* const pixel : all) {
            if (pixel != kBlack.data()) visit(core::address_of(pixel));
          }
        });
  }
  for (std::size_t i = 0; machine_.races() != nullptr && i < all.size(); ++i) {
    if (all[i] != kBlack.data()) announce(lanes[i], core::Range::of(all[i], pitch_[0]), nullptr);
  }
  codec_.unpack(all, {colors[0].data(), colors[1].data(), colors[2].data(), colors[3].data()});
  // The border is transparent, or opaque where the format has no place for alpha.
  const bool is_padded =
      image_.format.order >= ChannelOrder::kRx && image_.format.order <= ChannelOrder::kRGBx;
  for (std::size_t i = 0; has_border && is_padded && i < all.size(); ++i) {
    if (all[i] == kBlack.data()) colors[3][i] = 0;
  }
}

void Pixels::write(std::size_t lane, const Coordinates& at, const Color& color) {
  if (!holds(at, axes_ + layer_axes_)) return void(outside(lane, at, core::AccessMode::kWrite));
  std::array<std::byte, sizeof color> packed = {};
  codec_.pack(color, packed.data());
  std::byte* const pixel = nearest(at);
  announce(lane, core::Range::of(pixel, pitch_[0]), packed.data());
  std::copy_n(packed.begin(), pitch_[0], pixel);
}

void Pixels::move_byte(std::size_t lane, std::int64_t x, std::int64_t y, std::byte& value,
                       bool writes) {
  const auto pixel = static_cast<std::int64_t>(pitch_[0]);
  const std::int64_t within = (x % pixel + pixel) % pixel;
  const Coordinates at = {(x - within) / pixel, y, 0};
  if (writes && !holds(at, 2)) return;
  std::byte& place = nearest(at)[within];
  announce(lane, core::Range::of(&place, 1), writes ? &value : nullptr);
  if (writes) place = value;
  value = place;
}

}  // namespace mockdriver::kernel
