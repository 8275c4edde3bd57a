#include "adapters/opencl/image.h"

#include <array>

namespace mockdriver::adapters::opencl {
namespace {

cl_image_format native_format(const PixelFormat& format) {
  constexpr std::array<cl_channel_order, 4> kOrders = {CL_R, CL_RG, CL_RGBA, CL_BGRA};
  // By the type and then the bytes of a channel: 1, 2 or 4.
  constexpr cl_channel_type kTypes[5][3] = {
      {CL_UNSIGNED_INT8, CL_UNSIGNED_INT16, CL_UNSIGNED_INT32},
      {CL_SIGNED_INT8, CL_SIGNED_INT16, CL_SIGNED_INT32},
      {CL_UNORM_INT8, CL_UNORM_INT16, 0},
      {CL_SNORM_INT8, CL_SNORM_INT16, 0},
      {0, CL_HALF_FLOAT, CL_FLOAT}};
  return {kOrders.at(static_cast<std::size_t>(format.channels)),
          kTypes[static_cast<std::size_t>(format.type)][format.channel_bytes / 2]};
}

}  // namespace

ImageHandle create_native_image(const Context& context, const ImageShape& shape) {
  constexpr std::array<cl_mem_object_type, 3> kTypes = {
      CL_MEM_OBJECT_IMAGE1D, CL_MEM_OBJECT_IMAGE2D, CL_MEM_OBJECT_IMAGE3D};
  const cl_image_format format = native_format(shape.format);
  const cl_image_desc description{.image_type = kTypes.at(shape.dimensions - 1),
                                  .image_width = shape.extent[0],
                                  .image_height = shape.extent[1],
                                  .image_depth = shape.extent[2]};
  return ImageHandle{CL_CREATE(clCreateImage, context.native(), cl_mem_flags{CL_MEM_READ_WRITE},
                               &format, &description, nullptr)};
}

Sampler::Sampler(Context& context, const SamplerOptions& options)
    : adapters::Sampler(context.shared_from_this()) {
  constexpr std::array<cl_addressing_mode, 5> kModes = {CL_ADDRESS_NONE, CL_ADDRESS_CLAMP_TO_EDGE,
                                                        CL_ADDRESS_CLAMP, CL_ADDRESS_REPEAT,
                                                        CL_ADDRESS_MIRRORED_REPEAT};
  const cl_filter_mode filter = options.linear ? CL_FILTER_LINEAR : CL_FILTER_NEAREST;
  handle_.reset(CL_CREATE(clCreateSampler, context.native(), cl_bool{options.normalized},
                          kModes.at(static_cast<std::size_t>(options.addressing)), filter));
}

}  // namespace mockdriver::adapters::opencl
