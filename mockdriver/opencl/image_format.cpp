// Which image formats exist, and which of them the device supports.

#include <algorithm>

#include "mockdriver/opencl/extensions.h"
#include "mockdriver/opencl/image.h"

namespace mockdriver::opencl {
namespace {

// From cl_khr_gl_depth_images; the headers have moved them about.
constexpr cl_channel_order kDepthStencilOrder = 0x10BE;
constexpr cl_channel_type kUnormInt24 = 0x10DF;

bool is_one_of(cl_uint value, std::initializer_list<cl_uint> values) {
  return std::find(values.begin(), values.end(), value) != values.end();
}

bool is_srgb(cl_channel_order order) {
  return is_one_of(order, {CL_sRGB, CL_sRGBx, CL_sRGBA, CL_sBGRA});
}

bool is_defined(const cl_image_format& format) {
  const auto [order, type] = format;
  if (order < CL_R || order > CL_ABGR || type < CL_SNORM_INT8 || type > CL_UNORM_INT_101010_2) {
    return false;
  }
  if (is_one_of(type, {CL_UNORM_SHORT_565, CL_UNORM_SHORT_555, CL_UNORM_INT_101010})) {
    return is_one_of(order, {CL_RGB, CL_RGBx});
  }
  if (type == CL_UNORM_INT_101010_2) return order == CL_RGBA;
  return type != kUnormInt24 || is_one_of(order, {CL_DEPTH, kDepthStencilOrder});
}

/// Of the defined formats, those that real devices offer.
bool is_customary(const cl_image_format& format) {
  const auto [order, type] = format;
  if (is_srgb(order)) return type == CL_UNORM_INT8;
  switch (order) {
    case CL_RGB:
    case CL_RGBx:
      return is_one_of(type, {CL_UNORM_SHORT_565, CL_UNORM_SHORT_555, CL_UNORM_INT_101010});
    case CL_BGRA:
    case CL_ARGB:
    case CL_ABGR:
      return is_one_of(type, {CL_UNORM_INT8, CL_SNORM_INT8, CL_SIGNED_INT8, CL_UNSIGNED_INT8});
    case CL_INTENSITY:
    case CL_LUMINANCE:
      return type < CL_SIGNED_INT8 || type > CL_UNSIGNED_INT32;
    case CL_DEPTH:
      return is_one_of(type, {CL_UNORM_INT16, CL_FLOAT});
    default:
      return is_one_of(order, {CL_R, CL_A, CL_RG, CL_RA, CL_RGBA}) && type <= CL_FLOAT;
  }
}

}  // namespace

void check_format(const cl_image_format* format) {
  require(format != nullptr, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "image_format is null");
  if (!is_defined(*format)) {
    api::decline(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "image_format is no format");
  }
}

std::optional<kernel::ImageFormat> supported_format(const scenario::Profile& profile,
                                                    const cl_image_format& format,
                                                    kernel::ImageType type, cl_mem_flags flags) {
  using kernel::ImageType;
  if (!profile.images || !is_defined(format) || !is_customary(format)) return std::nullopt;
  if (format.image_channel_order == CL_DEPTH &&
      ((type != ImageType::k2D && type != ImageType::k2DArray) ||
       !has_extension(profile, "cl_khr_depth_images"))) {
    return std::nullopt;
  }
  const bool must_write = (flags & (CL_MEM_WRITE_ONLY | CL_MEM_KERNEL_READ_AND_WRITE)) != 0;
  if (must_write && is_srgb(format.image_channel_order)) return std::nullopt;
  if (must_write && type == ImageType::k3D && !has_extension(profile, "cl_khr_3d_image_writes")) {
    return std::nullopt;
  }
  const kernel::ImageFormat converted{
      static_cast<kernel::ChannelOrder>(format.image_channel_order - CL_R),
      static_cast<kernel::ChannelType>(format.image_channel_data_type - CL_SNORM_INT8)};
  if (kernel::pixel_size(converted) == 0) return std::nullopt;
  return converted;
}

std::vector<cl_image_format> supported_formats(const scenario::Profile& profile,
                                               kernel::ImageType type, cl_mem_flags flags) {
  std::vector<cl_image_format> formats;
  for (cl_channel_order order = CL_R; order <= CL_ABGR; ++order) {
    for (cl_channel_type channel = CL_SNORM_INT8; channel <= CL_FLOAT; ++channel) {
      if (supported_format(profile, {order, channel}, type, flags))
        formats.push_back({order, channel});
    }
  }
  return formats;
}

cl_image_format api_format(kernel::ImageFormat format) {
  return {CL_R + static_cast<cl_uint>(format.order),
          CL_SNORM_INT8 + static_cast<cl_uint>(format.type)};
}

}  // namespace mockdriver::opencl
