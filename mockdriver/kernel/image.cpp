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

using Encoding = PixelCodec::Encoding;

struct ChannelLayout {
  Encoding encoding = Encoding::kUnorm;
  std::uint32_t bits = 0;
  std::uint32_t packed_bytes = 0;  ///< Of a pixel whose three channels share one integer.
  bool short_alpha = false;        ///< A fourth channel has the two bits that are left.
};

ChannelLayout layout_of(ChannelType type) {
  using enum PixelCodec::Encoding;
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

template <class Stored>
void gather(std::span<const std::byte* const> pixels, std::size_t offset,
            std::span<std::uint32_t> out) {
  for (std::size_t i = 0; i < pixels.size(); ++i) {
    Stored stored = 0;
    std::memcpy(&stored, pixels[i] + offset, sizeof stored);
    out[i] = stored;
  }
}

void decode(Encoding encoding, std::uint32_t bits, std::span<std::uint32_t> values) {
  const std::uint32_t sign = 1U << (bits - 1);
  const auto number = [=](std::uint32_t stored) {
    return static_cast<std::int32_t>((stored ^ sign) - sign);
  };
  const auto change = [&](auto compute) {
    for (std::uint32_t& value : values) value = std::bit_cast<std::uint32_t>(compute(value));
  };
  switch (encoding) {
    case Encoding::kSnorm:
      return change([=](std::uint32_t x) {
        return std::max(-1.0F, static_cast<float>(number(x)) / static_cast<float>(sign - 1));
      });
    case Encoding::kUnorm:
      return change([most = static_cast<float>(low_bits(bits))](std::uint32_t x) {
        return static_cast<float>(static_cast<std::int32_t>(x)) / most;
      });
    case Encoding::kSigned:
      return change(number);
    case Encoding::kFloat:
      if (bits == 16) change([](std::uint32_t x) { return half_to_float(x); });
      return;
    case Encoding::kUnsigned:
      return;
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

PixelCodec::PixelCodec(ImageFormat format)
    : format_(format), size_(pixel_size(format)), encoding_(layout_of(format.type).encoding) {
  if (size_ == 0) return;
  const ChannelLayout layout = layout_of(format.type);
  std::uint32_t first = 0;
  for (const char letter : layout.packed_bytes != 0 ? "bgr" : channels_of(format.order)) {
    std::uint32_t bits = layout.short_alpha && letter == 'a' ? 2 : layout.bits;
    if (format.type == ChannelType::kUnorm565 && letter == 'g') bits = 6;
    if (letter != 'x')
      channels_[count_++] = {static_cast<std::uint32_t>(std::string_view("rgba").find(letter)),
                             first, bits};
    first += bits;
  }
}

void PixelCodec::pack(const Color& color, std::byte* pixel) const {
  std::array<std::uint32_t, 4> words = {};
  for (const auto [index, first, bits] : std::span(channels_).first(count_)) {
    const std::uint32_t value =
        is_srgb(format_.order) && index < 3 ? to_srgb(color[index]) : color[index];
    words[first / 32] |= static_cast<std::uint32_t>(
        (encode(encoding_, bits, value) & low_bits(bits)) << (first % 32));
  }
  std::memcpy(pixel, words.data(), size_);
}

void PixelCodec::unpack(std::span<const std::byte* const> pixels,
                        std::array<std::uint32_t*, 4> colors) const {
  const std::size_t count = pixels.size();
  const bool is_integer = encoding_ == Encoding::kSigned || encoding_ == Encoding::kUnsigned;
  const std::uint32_t one = is_integer ? 1 : std::bit_cast<std::uint32_t>(1.0F);
  for (std::size_t i = 0; count_ < 4 && i < 4; ++i)
    std::fill_n(colors[i], count, i == 3 && size_ != 0 ? one : 0);
  for (const Channel& channel : std::span(channels_).first(count_)) {
    const std::span<std::uint32_t> out(colors[channel.index], count);
    const std::uint32_t skipped = channel.first_bit % 8;
    const std::uint32_t bytes = (skipped + channel.bits + 7) / 8;
    (bytes == 1   ? gather<std::uint8_t>
     : bytes == 2 ? gather<std::uint16_t>
                  : gather<std::uint32_t>)(pixels, channel.first_bit / 8, out);
    const auto mask = static_cast<std::uint32_t>(low_bits(channel.bits));
    if (channel.bits != 8 * bytes) {
      for (std::uint32_t& stored : out) stored = (stored >> skipped) & mask;
    }
    decode(encoding_, channel.bits, out);
    if (is_srgb(format_.order) && channel.index < 3)
      std::ranges::transform(out, out.begin(), from_srgb);
  }
  const std::size_t copies = format_.order == ChannelOrder::kIntensity   ? 3
                             : format_.order == ChannelOrder::kLuminance ? 2
                                                                         : 0;
  for (std::size_t i = 1; i <= copies; ++i) std::copy_n(colors[0], count, colors[i]);
}

void pack_color(ImageFormat format, const Color& color, std::byte* pixel) {
  PixelCodec(format).pack(color, pixel);
}

Color unpack_color(ImageFormat format, const std::byte* pixel) {
  Color color;
  PixelCodec(format).unpack({&pixel, 1}, {&color[0], &color[1], &color[2], &color[3]});
  return color;
}

}  // namespace mockdriver::kernel
