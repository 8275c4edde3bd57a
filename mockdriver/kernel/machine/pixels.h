#pragma once

#include "mockdriver/kernel/machine/machine.h"

namespace mockdriver::kernel {

using Coordinates = std::array<std::int64_t, 3>;

/// Work-items that use one image together. Few, so that what they need fits on the stack.
using PixelLanes = std::span<const std::uint16_t>;
inline constexpr std::size_t kMostPixelLanes = 128;
template <class T>
using ForPixelLanes = std::array<T, kMostPixelLanes>;
using PixelPlaces = std::array<ForPixelLanes<std::int64_t>, 3>;
using PixelColors = std::array<ForPixelLanes<std::uint32_t>, 4>;

/// An instruction's view of an image. An array's layer is the axis after the last real one.
class Pixels {
 public:
  /// Stops the launch, in the name of `lane`, if `handle` is that of no image.
  Pixels(Machine& machine, const Instruction& instruction, std::size_t lane, std::uint64_t handle);

  [[nodiscard]] const Image& image() const { return image_; }
  [[nodiscard]] Sampler sampler(std::uint64_t given) const;
  [[nodiscard]] std::size_t axes() const { return axes_; }
  [[nodiscard]] std::int64_t size(std::size_t axis) const {
    return static_cast<std::int64_t>(size_[axis]);
  }

  /// With a border, a place outside the image is no fault.
  void read(PixelLanes lanes, const PixelPlaces& places, bool has_border, PixelColors& colors);
  void write(std::size_t lane, const Coordinates& at, const Color& color);
  /// One byte of a row, whatever the format. Past an edge, a read takes the nearest pixel and a
  /// write is dropped.
  void move_byte(std::size_t lane, std::int64_t x, std::int64_t y, std::byte& value, bool writes);

 private:
  std::uint32_t bind(std::size_t lane, std::uint64_t handle);
  const Image& find_image(std::size_t lane);
  /// On the first `axes` axes.
  [[nodiscard]] bool holds(const Coordinates& at, std::size_t axes) const;
  [[nodiscard]] std::byte* nearest(const Coordinates& at) const;
  std::byte* outside(std::size_t lane, const Coordinates& at, core::AccessMode mode);
  /// Tells the checks of an access that is about to be made.
  void announce(std::size_t lane, core::Range bytes, const std::byte* written);

  Machine& machine_;
  const Instruction& instruction_;
  const BindlessImage* bindless_ = nullptr;  ///< Set as region_ is found.
  Region& region_;
  const Image& image_;
  PixelCodec codec_;
  std::size_t axes_ = 0;
  std::size_t layer_axes_ = 0;
  Size3 size_ = {};
  Size3 pitch_ = {};
};

}  // namespace mockdriver::kernel
