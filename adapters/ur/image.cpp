// Images and samplers.

#include <algorithm>

#include "adapters/ur/answer.h"
#include "adapters/ur/entry_points.h"
#include "adapters/ur/objects.h"

namespace mockdriver::adapters::ur {
namespace {

PixelFormat pixel_format(const ur_image_format_t& format) {
  struct Channel {
    ur_image_channel_type_t name;
    ChannelType type;
    std::size_t bytes;
  };
  using enum ChannelType;
  static constexpr Channel kChannels[] = {
      {UR_IMAGE_CHANNEL_TYPE_SNORM_INT8, kSignedNormalized, 1},
      {UR_IMAGE_CHANNEL_TYPE_SNORM_INT16, kSignedNormalized, 2},
      {UR_IMAGE_CHANNEL_TYPE_UNORM_INT8, kUnsignedNormalized, 1},
      {UR_IMAGE_CHANNEL_TYPE_UNORM_INT16, kUnsignedNormalized, 2},
      {UR_IMAGE_CHANNEL_TYPE_SIGNED_INT8, kSigned, 1},
      {UR_IMAGE_CHANNEL_TYPE_SIGNED_INT16, kSigned, 2},
      {UR_IMAGE_CHANNEL_TYPE_SIGNED_INT32, kSigned, 4},
      {UR_IMAGE_CHANNEL_TYPE_UNSIGNED_INT8, kUnsigned, 1},
      {UR_IMAGE_CHANNEL_TYPE_UNSIGNED_INT16, kUnsigned, 2},
      {UR_IMAGE_CHANNEL_TYPE_UNSIGNED_INT32, kUnsigned, 4},
      {UR_IMAGE_CHANNEL_TYPE_HALF_FLOAT, kFloat, 2},
      {UR_IMAGE_CHANNEL_TYPE_FLOAT, kFloat, 4}};
  // In the order of Channels.
  static constexpr ur_image_channel_order_t kOrders[] = {
      UR_IMAGE_CHANNEL_ORDER_R, UR_IMAGE_CHANNEL_ORDER_RG, UR_IMAGE_CHANNEL_ORDER_RGBA,
      UR_IMAGE_CHANNEL_ORDER_BGRA};
  const auto* const channel = std::ranges::find(kChannels, format.channelType, &Channel::name);
  const auto* const order = std::ranges::find(kOrders, format.channelOrder);
  refuse_unless(channel != std::end(kChannels) && order != std::end(kOrders),
                UR_RESULT_ERROR_UNSUPPORTED_IMAGE_FORMAT);
  return {static_cast<Channels>(order - std::begin(kOrders)), channel->type, channel->bytes};
}

void create_image(ur_context_handle_t context, ur_mem_flags_t flags,
                  const ur_image_format_t* format, const ur_image_desc_t* description, void* host,
                  ur_mem_handle_t* out) {
  auto image = std::make_unique<ur_mem_handle_t_>(context);
  const ImageShape shape = image_shape(*non_null(format), *non_null(description));
  image->image = context->context->create_image(shape);
  image->image_format = *format;
  if (flags & (UR_MEM_FLAG_USE_HOST_POINTER | UR_MEM_FLAG_ALLOC_COPY_HOST_POINTER)) {
    refuse_unless(host != nullptr, UR_RESULT_ERROR_INVALID_HOST_PTR);
    const Rows rows{host, description->rowPitch, description->slicePitch};
    context->context->create_queue()
        ->enqueue(ImageCopy{ImagePlace{image->image}, rows, shape.extent})
        ->wait();
  }
  hand_over(image, out);
}

void get_image_info(ur_mem_handle_t image, ur_image_info_t name, std::size_t capacity, void* value,
                    std::size_t* size) {
  const Answer answer{capacity, value, size};
  const auto& [format, dimensions, extent] = use(image).as_image()->shape();
  switch (name) {
    case UR_IMAGE_INFO_FORMAT:
      return answer.value<ur_image_format_t>(image->image_format);
    case UR_IMAGE_INFO_ELEMENT_SIZE:
      return answer.value<std::size_t>(format.bytes());
    case UR_IMAGE_INFO_ROW_PITCH:
      return answer.value<std::size_t>(format.bytes() * extent[0]);
    case UR_IMAGE_INFO_SLICE_PITCH:
      return answer.value<std::size_t>(dimensions == 3 ? format.bytes() * extent[0] * extent[1]
                                                       : 0);
    case UR_IMAGE_INFO_WIDTH:
      return answer.value<std::size_t>(extent[0]);
    case UR_IMAGE_INFO_HEIGHT:
      return answer.value<std::size_t>(dimensions >= 2 ? extent[1] : 0);
    case UR_IMAGE_INFO_DEPTH:
      return answer.value<std::size_t>(dimensions == 3 ? extent[2] : 0);
    default:
      Answer::unknown();
  }
}

void create_sampler(ur_context_handle_t context, const ur_sampler_desc_t* description,
                    ur_sampler_handle_t* out) {
  auto sampler = std::make_unique<ur_sampler_handle_t_>(context);
  refuse_unless(non_null(description)->addressingMode <= UR_SAMPLER_ADDRESSING_MODE_MIRRORED_REPEAT,
                UR_RESULT_ERROR_INVALID_ENUMERATION);
  sampler->description = *description;
  sampler->sampler = context->context->create_sampler(
      {.normalized = description->normalizedCoords,
       .addressing = static_cast<Addressing>(description->addressingMode),  // In the same order.
       .linear = description->filterMode == UR_SAMPLER_FILTER_MODE_LINEAR});
  hand_over(sampler, out);
}

void get_sampler_info(ur_sampler_handle_t sampler, ur_sampler_info_t name, std::size_t capacity,
                      void* value, std::size_t* size) {
  const Answer answer{capacity, value, size};
  const ur_sampler_desc_t& description = use(sampler).description;
  switch (name) {
    case UR_SAMPLER_INFO_REFERENCE_COUNT:
      return answer.references(*sampler);
    case UR_SAMPLER_INFO_CONTEXT:
      return answer.value<ur_context_handle_t>(sampler->context.get());
    case UR_SAMPLER_INFO_NORMALIZED_COORDS:
      return answer.flag(description.normalizedCoords);
    case UR_SAMPLER_INFO_ADDRESSING_MODE:
      return answer.value<ur_sampler_addressing_mode_t>(description.addressingMode);
    case UR_SAMPLER_INFO_FILTER_MODE:
      return answer.value<ur_sampler_filter_mode_t>(description.filterMode);
    default:
      Answer::unknown();
  }
}

}  // namespace

ImageShape image_shape(const ur_image_format_t& format, const ur_image_desc_t& description) {
  const PixelFormat pixel = pixel_format(format);
  switch (description.type) {
    case UR_MEM_TYPE_IMAGE1D:
      return {pixel, 1, {description.width, 1, 1}};
    case UR_MEM_TYPE_IMAGE2D:
      return {pixel, 2, {description.width, description.height, 1}};
    case UR_MEM_TYPE_IMAGE3D:
      return {pixel, 3, {description.width, description.height, description.depth}};
    default:
      throw Refusal{UR_RESULT_ERROR_UNSUPPORTED_FEATURE};
  }
}

void provide_image_entry_points() {
  PROVIDE(urMemImageCreate, create_image);
  PROVIDE(urMemImageGetInfo, get_image_info);
  PROVIDE(urSamplerCreate, create_sampler);
  PROVIDE(urSamplerRetain, retain<ur_sampler_handle_t_>);
  PROVIDE(urSamplerRelease, release<ur_sampler_handle_t_>);
  PROVIDE(urSamplerGetInfo, get_sampler_info);
}

}  // namespace mockdriver::adapters::ur
