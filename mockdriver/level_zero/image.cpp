#include "mockdriver/level_zero/image.h"

#include <fmt/core.h>

#include <array>
#include <optional>

#include "mockdriver/api/device_limits.h"
#include "mockdriver/api/features.h"
#include "mockdriver/core/memory.h"
#include "mockdriver/level_zero/capabilities.h"

namespace mockdriver::level_zero {
namespace {

using kernel::ChannelOrder;
using kernel::ChannelType;
using kernel::ImageType;

struct PixelLayout {
  ze_image_format_layout_t layout;
  unsigned channels;
  unsigned bits;
};

constexpr PixelLayout kPixelLayouts[] = {{ZE_IMAGE_FORMAT_LAYOUT_8, 1, 8},
                                         {ZE_IMAGE_FORMAT_LAYOUT_16, 1, 16},
                                         {ZE_IMAGE_FORMAT_LAYOUT_32, 1, 32},
                                         {ZE_IMAGE_FORMAT_LAYOUT_8_8, 2, 8},
                                         {ZE_IMAGE_FORMAT_LAYOUT_16_16, 2, 16},
                                         {ZE_IMAGE_FORMAT_LAYOUT_32_32, 2, 32},
                                         {ZE_IMAGE_FORMAT_LAYOUT_8_8_8_8, 4, 8},
                                         {ZE_IMAGE_FORMAT_LAYOUT_16_16_16_16, 4, 16},
                                         {ZE_IMAGE_FORMAT_LAYOUT_32_32_32_32, 4, 32},
                                         {ZE_IMAGE_FORMAT_LAYOUT_10_10_10_2, 4, 10}};

std::optional<ChannelType> channel_type(ze_image_format_type_t type, unsigned bits) {
  // By ze_image_format_type_t, then for 8, 16 and 32 bits.
  constexpr std::optional<ChannelType> kTypes[][3] = {
      {ChannelType::kUint8, ChannelType::kUint16, ChannelType::kUint32},
      {ChannelType::kInt8, ChannelType::kInt16, ChannelType::kInt32},
      {ChannelType::kUnorm8, ChannelType::kUnorm16, std::nullopt},
      {ChannelType::kSnorm8, ChannelType::kSnorm16, std::nullopt},
      {std::nullopt, ChannelType::kHalf, ChannelType::kFloat}};
  constexpr std::optional<ChannelType> kTenBits[] = {
      ChannelType::kUint1010102, ChannelType::kInt1010102, ChannelType::kUnorm1010102,
      ChannelType::kSnorm1010102, std::nullopt};
  return bits == 10 ? kTenBits[type] : kTypes[type][bits / 16];
}

std::optional<ChannelOrder> channel_order(const ze_image_format_t& format, unsigned channels) {
  std::string order;
  for (const auto swizzle : {format.x, format.y, format.z, format.w}) {
    require_at_most(swizzle, 7, "a swizzle of the format");
    if (order.size() < channels) order += "RGBA01XD"[swizzle];
  }
  if (order == "R") return ChannelOrder::kR;
  if (order == "RG") return ChannelOrder::kRG;
  if (order == "RGBA") return ChannelOrder::kRGBA;
  if (order == "BGRA") return ChannelOrder::kBGRA;
  return std::nullopt;
}

/// Null for a format that the device lacks.
std::optional<kernel::ImageFormat> format_of(Call& call, const Device& device,
                                             const ze_image_desc_t& desc) {
  check_at_most(call, desc.flags, 0x3, "desc->flags");
  require_at_most(desc.type, ZE_IMAGE_TYPE_BUFFER, "desc->type");
  require_at_most(desc.format.type, ZE_IMAGE_FORMAT_TYPE_FLOAT, "desc->format.type");
  const auto* pixel = std::ranges::find(kPixelLayouts, desc.format.layout, &PixelLayout::layout);
  if (!device.profile.images || pixel == std::end(kPixelLayouts)) return std::nullopt;
  const auto order = channel_order(desc.format, pixel->channels);
  const auto type = channel_type(desc.format.type, pixel->bits);
  if (!order || !type || kernel::pixel_size({*order, *type}) == 0) return std::nullopt;
  return kernel::ImageFormat{*order, *type};
}

std::size_t checked_side(std::uint64_t size, std::uint64_t limit, const char* name) {
  if (size == 0 || size > limit) {
    api::invalid(size == 0 ? ledger::Rule::kBadArgument : ledger::Rule::kQuestion,
                 ZE_RESULT_ERROR_UNSUPPORTED_SIZE,
                 fmt::format("desc->{} is {}, and must be from 1 to {}", name, size, limit));
  }
  return size;
}

kernel::Image shape_of(const Device& device, const ze_image_desc_t& desc,
                       kernel::ImageFormat format) {
  constexpr ImageType kTypes[] = {ImageType::k1D,      ImageType::k1DArray, ImageType::k2D,
                                  ImageType::k2DArray, ImageType::k3D,      ImageType::k1DBuffer};
  kernel::Image shape{.type = kTypes[desc.type], .format = format};
  const bool is_3d = shape.type == ImageType::k3D;
  const std::uint32_t limit = is_3d ? api::kMax3dImageSide : api::kMaxImageSide;
  shape.width = checked_side(
      desc.width,
      shape.type == ImageType::k1DBuffer ? api::max_image_buffer(device.profile) : limit, "width");
  if (is_3d || shape.type == ImageType::k2D || shape.type == ImageType::k2DArray) {
    shape.height = checked_side(desc.height, limit, "height");
  }
  if (is_3d) shape.depth = checked_side(desc.depth, limit, "depth");
  if (shape.type == ImageType::k1DArray || shape.type == ImageType::k2DArray) {
    shape.array_size = checked_side(desc.arraylevels, api::kMaxImageLayers, "arraylevels");
  }
  shape.row_pitch = shape.width * kernel::pixel_size(format);
  shape.slice_pitch = shape.row_pitch * shape.height;
  return shape;
}

ze_result_t zeImageGetProperties(Call& call, ze_device_handle_t handle, const ze_image_desc_t* desc,
                                 ze_image_properties_t* properties) {
  const Device& device = call.get<Device>(handle);
  require_pointer(desc, "desc");
  require_pointer(properties, "pImageProperties");
  const bool supported = format_of(call, device, *desc).has_value();
  auto& flags = cleared(*properties).samplerFilterFlags;
  if (supported) flags = ZE_IMAGE_SAMPLER_FILTER_FLAG_POINT;
  if (supported && desc->format.type > ZE_IMAGE_FORMAT_TYPE_SINT) {
    flags |= ZE_IMAGE_SAMPLER_FILTER_FLAG_LINEAR;
  }
  if (auto* support = find_in_chain<ze_image_format_support_ext_properties_t>(
          properties->pNext, ZE_STRUCTURE_TYPE_IMAGE_FORMAT_SUPPORT_EXT_PROPERTIES)) {
    api::use_feature(call, "ZE_extension_image_format_support");
    support->supported = supported;
  }
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeImageCreate(Call& call, ze_context_handle_t context_handle,
                          ze_device_handle_t device_handle, const ze_image_desc_t* desc,
                          ze_image_handle_t* handle) {
  Context& context = call.get<Context>(context_handle);
  Device& device = context.device(call, device_handle);
  require_pointer(desc, "desc");
  require_pointer(handle, "phImage");
  const auto format = format_of(call, device, *desc);
  if (!device.profile.images) api::answer(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE);
  if (!format) api::answer(ZE_RESULT_ERROR_UNSUPPORTED_IMAGE_FORMAT);
  // Each of these changes where an image's pixels are, or what they mean.
  for (const auto type :
       {ZE_STRUCTURE_TYPE_BINDLESS_IMAGE_EXP_DESC, ZE_STRUCTURE_TYPE_PITCHED_IMAGE_EXP_DESC,
        ZE_STRUCTURE_TYPE_SRGB_EXT_DESC, ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMPORT_FD,
        ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_DESC}) {
    require_no_parameters(find_in_chain<const ze_base_desc_t>(desc->pNext, type));
  }
  if (desc->miplevels > 0) api::unsupported(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, "a mipmap");
  const auto& image = call.create<Image>(call, context, device, shape_of(device, *desc, *format));
  *handle = image.handle<ze_image_handle_t>();
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeImageDestroy(Call& call, ze_image_handle_t handle) {
  const Ref<Image> image = &call.get<Image>(handle);
  call.release(*image);
  // A kernel in flight has been reported now, and need not be again when it runs.
  call.engine().memory().defer_free(image->storage.range());
  image->storage.free();
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeImageGetMemoryPropertiesExp(Call& call, ze_image_handle_t handle,
                                          ze_image_memory_properties_exp_t* properties) {
  const auto& image = call.get<Image>(handle);
  required(properties, "pMemoryProperties").size = image.storage.range().size();
  properties->rowPitch = image.layout.row_pitch;
  properties->slicePitch = image.layout.slice_pitch;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeImageGetAllocPropertiesExt(Call& call, ze_context_handle_t context,
                                         ze_image_handle_t handle,
                                         ze_image_allocation_ext_properties_t* properties) {
  call.get<Context>(context);
  const auto& image = call.get<Image>(handle);
  required(properties, "pImageAllocProperties").id = image.queue_name().serial;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeContextMakeImageResident(Call& call, ze_context_handle_t context,
                                       ze_device_handle_t device, ze_image_handle_t image) {
  call.get<Context>(context).device(call, device);
  call.get<Image>(image);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeContextEvictImage(Call& call, ze_context_handle_t context, ze_device_handle_t device,
                                ze_image_handle_t image) {
  return zeContextMakeImageResident(call, context, device, image);
}

}  // namespace

Image::Image(Call& call, Context& owner, Device& on_device, const kernel::Image& shape)
    : Object(kKind, &owner),
      context(owner),
      device(on_device),
      storage(call, *this, shape.slice_pitch * shape.depth * shape.array_size, 64,
              api::Storage::Place::kDevice, on_device.home(), ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY),
      layout(shape) {
  layout.base = storage.data();
}

void bind_image(Bindings& bindings) {
  bindings.add({
      MOCKDRIVER_ZE_ENTRY(zeImageGetProperties),
      MOCKDRIVER_ZE_ENTRY(zeImageCreate),
      MOCKDRIVER_ZE_ENTRY(zeImageDestroy),
      MOCKDRIVER_ZE_ENTRY(zeImageGetMemoryPropertiesExp),
      MOCKDRIVER_ZE_ENTRY(zeImageGetAllocPropertiesExt),
      MOCKDRIVER_ZE_ENTRY(zeContextMakeImageResident),
      MOCKDRIVER_ZE_ENTRY(zeContextEvictImage),
  });
}

}  // namespace mockdriver::level_zero
