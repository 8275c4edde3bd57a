#include "mockdriver/level_zero/image.h"

#include <fmt/core.h>

#include <array>
#include <optional>

#include "mockdriver/api/device_limits.h"
#include "mockdriver/api/features.h"
#include "mockdriver/api/runtime_state.h"
#include "mockdriver/core/memory.h"
#include "mockdriver/level_zero/capabilities.h"
#include "mockdriver/level_zero/extensions.h"
#include "mockdriver/level_zero/sampler.h"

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

std::size_t bytes_in(const kernel::Image& shape) {
  return shape.slice_pitch * shape.depth * shape.array_size;
}

/// Of a 2D image in the program's own allocation.
std::size_t pitch_for(std::size_t row_bytes) {
  constexpr std::size_t kRowAlignment = 128;
  return (row_bytes + kRowAlignment - 1) / kRowAlignment * kRowAlignment;
}

void use_bindless_images(Call& call) {
  if (!advertises(call.profile(), ZE_BINDLESS_IMAGE_EXP_NAME)) {
    api::decline(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, "the device has no bindless images");
  }
  api::use_feature(call, ZE_BINDLESS_IMAGE_EXP_NAME);
}

Image& create_over_allocation(Call& call, Context& context, Device& device, kernel::Image shape,
                              void* pointer) {
  use_bindless_images(call);
  api::require(shape.type == ImageType::k1D || shape.type == ImageType::k2D,
               ZE_RESULT_ERROR_INVALID_ARGUMENT,
               "an image in an allocation has one or two dimensions");
  if (shape.type == ImageType::k2D) shape.row_pitch = pitch_for(shape.row_pitch);
  shape.slice_pitch = shape.row_pitch * shape.height;
  shape.base = static_cast<std::byte*>(pointer);
  api::Allocation* const allocation =
      api::check_range(call, pointer, bytes_in(shape), ZE_RESULT_ERROR_INVALID_ARGUMENT);
  api::require(allocation != nullptr, ZE_RESULT_ERROR_INVALID_ARGUMENT,
               "the pointer of a pitched image is in no allocation");
  return call.create<Image>(context, device, shape, *allocation);
}

Image& create_view(Call& call, Context& context, Device& device, kernel::Image shape,
                   Image& whole) {
  context.require_owns(whole, whole.context, ZE_RESULT_ERROR_INVALID_ARGUMENT);
  const kernel::Image& theirs = whole.layout;
  if (kernel::pixel_size(shape.format) != kernel::pixel_size(theirs.format) ||
      api::extent_of(shape) != api::extent_of(theirs)) {
    api::unsupported(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, "a view of another size than its image");
  }
  shape.base = theirs.base;
  shape.row_pitch = theirs.row_pitch;
  shape.slice_pitch = theirs.slice_pitch;
  whole.has_had_views = true;
  return call.create<Image>(context, device, shape, whole.backing ? *whole.backing : whole);
}

/// With `viewed`, a view.
ze_result_t create_image(Call& call, ze_context_handle_t context_handle,
                         ze_device_handle_t device_handle, const ze_image_desc_t* desc,
                         Image* viewed, ze_image_handle_t* handle) {
  Context& context = call.get<Context>(context_handle);
  Device& device = context.device(call, device_handle);
  require_pointer(desc, "desc");
  require_pointer(handle, "phImage");
  const auto format = format_of(call, device, *desc);
  if (!device.profile.images) api::answer(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE);
  if (!format) api::answer(ZE_RESULT_ERROR_UNSUPPORTED_IMAGE_FORMAT);
  // Each of these changes where an image's pixels are, or what they mean.
  for (const auto type :
       {ZE_STRUCTURE_TYPE_CUSTOM_PITCH_EXP_DESC, ZE_STRUCTURE_TYPE_IMAGE_VIEW_PLANAR_EXT_DESC,
        ZE_STRUCTURE_TYPE_IMAGE_VIEW_PLANAR_EXP_DESC, ZE_STRUCTURE_TYPE_SRGB_EXT_DESC,
        ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMPORT_FD,
        ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_DESC}) {
    require_no_parameters(find_in_chain<const ze_base_desc_t>(desc->pNext, type));
  }
  if (desc->miplevels > 1) api::unsupported(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, "a mipmap");
  const auto* const bindless = find_in_chain<const ze_image_bindless_exp_desc_t>(
      desc->pNext, ZE_STRUCTURE_TYPE_BINDLESS_IMAGE_EXP_DESC);
  const auto* const pitched = find_in_chain<const ze_image_pitched_exp_desc_t>(
      desc->pNext, ZE_STRUCTURE_TYPE_PITCHED_IMAGE_EXP_DESC);
  const ze_image_bindless_exp_flags_t flags = bindless ? bindless->flags : 0;
  if (flags != 0) use_bindless_images(call);
  kernel::Sampler sampler;
  if ((flags & ZE_IMAGE_BINDLESS_EXP_FLAG_SAMPLED_IMAGE) != 0) {
    const auto* const given =
        find_in_chain<const ze_sampler_desc_t>(desc->pNext, ZE_STRUCTURE_TYPE_SAMPLER_DESC);
    api::require(given != nullptr, ZE_RESULT_ERROR_INVALID_ARGUMENT,
                 "a sampled image needs a ze_sampler_desc_t in its pNext chain");
    sampler = settings_of(*given);
  }

  const kernel::Image shape = shape_of(device, *desc, *format);
  Image& image = viewed    ? create_view(call, context, device, shape, *viewed)
                 : pitched ? create_over_allocation(call, context, device, shape, pitched->ptr)
                           : call.create<Image>(call, context, device, shape);
  if (flags != 0) {
    image.bindless_handle = call.runtime().state().bindless_images.add(
        {{image.layout, sampler}, &image, image.backing ? image.backing.get() : &image});
  }
  *handle = image.handle<ze_image_handle_t>();
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeImageCreate(Call& call, ze_context_handle_t context, ze_device_handle_t device,
                          const ze_image_desc_t* desc, ze_image_handle_t* handle) {
  return create_image(call, context, device, desc, nullptr, handle);
}

ze_result_t zeImageViewCreateExt(Call& call, ze_context_handle_t context, ze_device_handle_t device,
                                 const ze_image_desc_t* desc, ze_image_handle_t image,
                                 ze_image_handle_t* handle) {
  return create_image(call, context, device, desc, &Image::to_use(call, image), handle);
}

ze_result_t zeImageViewCreateExp(Call& call, ze_context_handle_t context, ze_device_handle_t device,
                                 const ze_image_desc_t* desc, ze_image_handle_t image,
                                 ze_image_handle_t* handle) {
  return zeImageViewCreateExt(call, context, device, desc, image, handle);
}

ze_result_t zeImageGetDeviceOffsetExp(Call& call, ze_image_handle_t handle, std::uint64_t* offset) {
  const auto& image = call.get<Image>(handle);
  require_pointer(offset, "pDeviceOffset");
  api::require(image.bindless_handle != 0, ZE_RESULT_ERROR_NOT_AVAILABLE,
               "the image was not created as a bindless one");
  *offset = image.bindless_handle;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeMemGetPitchFor2dImage(Call& call, ze_context_handle_t context,
                                    ze_device_handle_t device, std::size_t width,
                                    std::size_t /*height*/, unsigned pixel_bytes,
                                    std::size_t* pitch) {
  call.get<Context>(context).device(call, device);
  required(pitch, "rowPitch") = pitch_for(width * pixel_bytes);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeImageDestroy(Call& call, ze_image_handle_t handle) {
  const Ref<Image> image = &call.get<Image>(handle);
  call.release(*image);
  call.runtime().state().bindless_images.remove(image->bindless_handle);
  if (!image->storage || image->has_had_views) return ZE_RESULT_SUCCESS;  // The last view frees it.
  // A kernel in flight has been reported now, and need not be again when it runs.
  call.engine().memory().defer_free(image->storage->range());
  image->storage->free();
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeImageGetMemoryPropertiesExp(Call& call, ze_image_handle_t handle,
                                          ze_image_memory_properties_exp_t* properties) {
  const auto& image = call.get<Image>(handle);
  required(properties, "pMemoryProperties").size = bytes_in(image.layout);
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
      storage(std::in_place, call, *this, bytes_in(shape), 64, api::Storage::Place::kDevice,
              on_device.home(), ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY),
      layout(shape) {
  layout.base = storage->data();
}

Image& Image::to_use(Call& call, const void* handle) {
  auto& image = call.get<Image>(handle);
  if (image.backing && image.backing->references() == 0) {
    api::invalid(ZE_RESULT_ERROR_INVALID_ARGUMENT,
                 fmt::format("the pixels of {} lay in {}, which is gone", image.name(),
                             image.backing->name()));
  }
  return image;
}

void bind_image(Bindings& bindings) {
  bindings.add({
      MOCKDRIVER_ZE_ENTRY(zeImageGetProperties),
      MOCKDRIVER_ZE_ENTRY(zeImageCreate),
      MOCKDRIVER_ZE_ENTRY(zeImageViewCreateExt),
      MOCKDRIVER_ZE_ENTRY(zeImageViewCreateExp),
      MOCKDRIVER_ZE_ENTRY(zeImageGetDeviceOffsetExp),
      MOCKDRIVER_ZE_ENTRY(zeMemGetPitchFor2dImage),
      MOCKDRIVER_ZE_ENTRY(zeImageDestroy),
      MOCKDRIVER_ZE_ENTRY(zeImageGetMemoryPropertiesExp),
      MOCKDRIVER_ZE_ENTRY(zeImageGetAllocPropertiesExt),
      MOCKDRIVER_ZE_ENTRY(zeContextMakeImageResident),
      MOCKDRIVER_ZE_ENTRY(zeContextEvictImage),
  });
}

}  // namespace mockdriver::level_zero
