#include "mockdriver/kernel/image.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <string_view>

#include "mockdriver/kernel/lanes/half.h"
#include "mockdriver/kernel/sizes.h"

namespace mockdriver::kernel {
namespace {

enum class Encoding : std::uint8_t { kSnorm, kUnorm, kSigned, kUnsigned, kFloat };

struct ChannelLayout {
  Encoding encoding = Encoding::kUnorm;
  std::uint32_t bits = 0;
  std::uint32_t packed_bytes = 0;  ///< Of a pixel whose three channels share one integer.
  bool short_alpha = false;        ///< A fourth channel has the two bits that are left.
};

ChannelLayout layout_of(ChannelType type) {
  using enum Encoding;
  constexpr std::array<ChannelLayout, 15> kLayouts = {{{kSnorm, 8},
                                                       {kSnorm, 16},
                                                       {kUnorm, 8},
                                                       {kUnorm, 16},
                                                       {kUnorm, 5, 2},
                                                       {kUnorm, 5, 2},
                                                       {kUnorm, 10, 4},
                                                       {kSigned, 8},
                                                       {kSigned, 16},
                                                       {kSigned, 32},
                                                       {kUnsigned, 8},
                                                       {kUnsigned, 16},
                                                       {kUnsigned, 32},
                                                       {kFloat, 16},
                                                       {kFloat, 32}}};
  for (const auto& [packed, encoding] :
       {std::pair(ChannelType::kUnorm1010102, kUnorm),
        std::pair(ChannelType::kSnorm1010102, kSnorm), std::pair(ChannelType::kInt1010102, kSigned),
        std::pair(ChannelType::kUint1010102, kUnsigned)}) {
    if (type == packed) return {encoding, 10, 0, true};
  }
  const auto index = static_cast<std::size_t>(type);
  return index < kLayouts.size() ? kLayouts[index] : ChannelLayout{};
}

/// The channels in memory order; `x` is padding.
std::string_view channels_of(ChannelOrder order) {
  constexpr std::array<std::string_view, 20> kChannels = {
      "r",  "a",   "rg",   "ra", "rgb", "rgba", "bgra", "argb", "r",    "r",
      "rx", "rgx", "rgbx", "r",  "",    "rgb",  "rgbx", "rgba", "bgra", "abgr"};
  const auto index = static_cast<std::size_t>(order);
  return index < kChannels.size() ? kChannels[index] : "";
}

bool is_srgb(ChannelOrder order) {
  return order >= ChannelOrder::kSRGB && order <= ChannelOrder::kSBGRA;
}

/// Calls visit(channel, first bit, bits) for each channel that a pixel stores.
template <class Visit>
void for_each_channel(ImageFormat format, Visit visit) {
  const ChannelLayout layout = layout_of(format.type);
  const std::string_view channels = layout.packed_bytes != 0 ? "bgr" : channels_of(format.order);
  std::uint32_t first = 0;
  for (const char letter : channels) {
    std::uint32_t bits = layout.short_alpha && letter == 'a' ? 2 : layout.bits;
    if (format.type == ChannelType::kUnorm565 && letter == 'g') bits = 6;
    if (letter != 'x') visit(std::string_view("rgba").find(letter), first, bits);
    first += bits;
  }
}

std::uint64_t encode(Encoding encoding, std::uint32_t bits, std::uint32_t value) {
  const auto real = std::bit_cast<float>(value);
  const auto most = static_cast<std::int64_t>(low_bits(bits - 1));
  const auto scaled = [&](float least, std::uint64_t scale) {
    const float inside = std::isnan(real) ? 0 : std::clamp(real, least, 1.0F);
    return static_cast<std::uint64_t>(std::llrint(inside * static_cast<float>(scale)));
  };
  switch (encoding) {
    case Encoding::kSnorm:
      return scaled(-1, low_bits(bits - 1));
    case Encoding::kUnorm:
      return scaled(0, low_bits(bits));
    case Encoding::kSigned:
      return static_cast<std::uint64_t>(
          std::clamp<std::int64_t>(static_cast<std::int32_t>(value), -most - 1, most));
    case Encoding::kUnsigned:
      return std::min<std::uint64_t>(value, low_bits(bits));
    default:
      return bits == 16 ? to_half(real) : value;
  }
}

std::uint32_t decode(Encoding encoding, std::uint32_t bits, std::uint32_t stored) {
  const std::uint32_t sign = 1U << (bits - 1);
  const auto number = static_cast<std::int32_t>((stored ^ sign) - sign);
  switch (encoding) {
    case Encoding::kSnorm:
      return std::bit_cast<std::uint32_t>(
          std::max(-1.0F, static_cast<float>(number) / static_cast<float>(sign - 1)));
    case Encoding::kUnorm:
      return std::bit_cast<std::uint32_t>(static_cast<float>(stored) /
                                          static_cast<float>(low_bits(bits)));
    case Encoding::kSigned:
      return static_cast<std::uint32_t>(number);
    case Encoding::kUnsigned:
      return stored;
    default:
      return bits == 16 ? std::bit_cast<std::uint32_t>(half_to_float(stored)) : stored;
  }
}

std::uint32_t to_srgb(std::uint32_t bits) {
  const double x = std::bit_cast<float>(bits);
  return std::bit_cast<std::uint32_t>(
      static_cast<float>(x < 0.0031308 ? 12.92 * x : 1.055 * std::pow(x, 1 / 2.4) - 0.055));
}

std::uint32_t from_srgb(std::uint32_t bits) {
  const double x = std::bit_cast<float>(bits);
  return std::bit_cast<std::uint32_t>(
      static_cast<float>(x <= 0.04045 ? x / 12.92 : std::pow((x + 0.055) / 1.055, 2.4)));
}

}  // namespace

std::size_t pixel_size(ImageFormat format) {
  const ChannelLayout layout = layout_of(format.type);
  if (layout.short_alpha) {
    return format.order == ChannelOrder::kRGBA || format.order == ChannelOrder::kBGRA ? 4 : 0;
  }
  const bool is_rgb = format.order == ChannelOrder::kRGB || format.order == ChannelOrder::kRGBx;
  if (is_rgb || layout.packed_bytes != 0) return is_rgb ? layout.packed_bytes : 0;
  if (is_srgb(format.order) && format.type != ChannelType::kUnorm8) return 0;
  return channels_of(format.order).size() * layout.bits / 8;
}

void pack_color(ImageFormat format, const Color& color, std::byte* pixel) {
  if (pixel_size(format) == 0) return;
  __uint128_t packed = 0;
  for_each_channel(format, [&](std::size_t channel, std::uint32_t first, std::uint32_t bits) {
    const std::uint32_t value =
        is_srgb(format.order) && channel < 3 ? to_srgb(color[channel]) : color[channel];
    packed |= __uint128_t{encode(layout_of(format.type).encoding, bits, value) & low_bits(bits)}
              << first;
  });
  std::memcpy(pixel, &packed, pixel_size(format));
}

Color unpack_color(ImageFormat format, const std::byte* pixel) {
  if (pixel_size(format) == 0) return {};
  const Encoding encoding = layout_of(format.type).encoding;
  const bool is_integer = encoding == Encoding::kSigned || encoding == Encoding::kUnsigned;
  Color color = {0, 0, 0, is_integer ? 1 : std::bit_cast<std::uint32_t>(1.0F)};
  __uint128_t packed = 0;
  std::memcpy(&packed, pixel, pixel_size(format));
  for_each_channel(format, [&](std::size_t channel, std::uint32_t first, std::uint32_t bits) {
    color[channel] =
        decode(encoding, bits, static_cast<std::uint32_t>((packed >> first) & low_bits(bits)));
    if (is_srgb(format.order) && channel < 3) color[channel] = from_srgb(color[channel]);
  });
  if (format.order == ChannelOrder::kIntensity) color[3] = color[0];
  if (format.order == ChannelOrder::kIntensity || format.order == ChannelOrder::kLuminance) {
    color[1] = color[2] = color[0];
  }
  return color;
}

}  // namespace mockdriver::kernel
