#include "adapters/level_zero/image.h"

#include <array>

namespace mockdriver::adapters::level_zero {
namespace {

ze_image_format_t native_format(const PixelFormat& format) {
  // By the bytes of a channel and then the count of channels: 1, 2 or 4 each.
  constexpr ze_image_format_layout_t kLayouts[3][3] = {
      {ZE_IMAGE_FORMAT_LAYOUT_8, ZE_IMAGE_FORMAT_LAYOUT_8_8, ZE_IMAGE_FORMAT_LAYOUT_8_8_8_8},
      {ZE_IMAGE_FORMAT_LAYOUT_16, ZE_IMAGE_FORMAT_LAYOUT_16_16, ZE_IMAGE_FORMAT_LAYOUT_16_16_16_16},
      {ZE_IMAGE_FORMAT_LAYOUT_32, ZE_IMAGE_FORMAT_LAYOUT_32_32,
       ZE_IMAGE_FORMAT_LAYOUT_32_32_32_32}};
  constexpr std::array kTypes = {ZE_IMAGE_FORMAT_TYPE_UINT, ZE_IMAGE_FORMAT_TYPE_SINT,
                                 ZE_IMAGE_FORMAT_TYPE_UNORM, ZE_IMAGE_FORMAT_TYPE_SNORM,
                                 ZE_IMAGE_FORMAT_TYPE_FLOAT};
  const std::size_t count = format.channel_count();
  ze_image_format_t native{.layout = kLayouts[format.channel_bytes / 2][count / 2],
                           .type = kTypes.at(static_cast<std::size_t>(format.type)),
                           .x = ZE_IMAGE_FORMAT_SWIZZLE_R,
                           .y = count > 1 ? ZE_IMAGE_FORMAT_SWIZZLE_G : ZE_IMAGE_FORMAT_SWIZZLE_0,
                           .z = count > 2 ? ZE_IMAGE_FORMAT_SWIZZLE_B : ZE_IMAGE_FORMAT_SWIZZLE_0,
                           .w = count > 2 ? ZE_IMAGE_FORMAT_SWIZZLE_A : ZE_IMAGE_FORMAT_SWIZZLE_1};
  if (format.channels == Channels::kBGRA) std::swap(native.x, native.z);
  return native;
}

}  // namespace

ImageHandle create_native_image(const Context& context, const ImageShape& shape) {
  constexpr std::array kTypes = {ZE_IMAGE_TYPE_1D, ZE_IMAGE_TYPE_2D, ZE_IMAGE_TYPE_3D};
  const ze_image_desc_t description{.stype = ZE_STRUCTURE_TYPE_IMAGE_DESC,
                                    .flags = ZE_IMAGE_FLAG_KERNEL_WRITE,
                                    .type = kTypes.at(shape.dimensions - 1),
                                    .format = native_format(shape.format),
                                    .width = shape.extent[0],
                                    .height = static_cast<std::uint32_t>(shape.extent[1]),
                                    .depth = static_cast<std::uint32_t>(shape.extent[2])};
  return ZE_CREATE(ImageHandle, zeImageCreate, context.native(), context.ze_device().native(),
                   &description);
}

Sampler::Sampler(Context& context, const SamplerOptions& options)
    : adapters::Sampler(context.shared_from_this()) {
  constexpr std::array kModes = {ZE_SAMPLER_ADDRESS_MODE_NONE, ZE_SAMPLER_ADDRESS_MODE_CLAMP,
                                 ZE_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER,
                                 ZE_SAMPLER_ADDRESS_MODE_REPEAT, ZE_SAMPLER_ADDRESS_MODE_MIRROR};
  const ze_sampler_desc_t description{
      .stype = ZE_STRUCTURE_TYPE_SAMPLER_DESC,
      .addressMode = kModes.at(static_cast<std::size_t>(options.addressing)),
      .filterMode = options.linear ? ZE_SAMPLER_FILTER_MODE_LINEAR : ZE_SAMPLER_FILTER_MODE_NEAREST,
      .isNormalized = options.normalized};
  handle_ = ZE_CREATE(SamplerHandle, zeSamplerCreate, context.native(),
                      context.ze_device().native(), &description);
}

}  // namespace mockdriver::adapters::level_zero
