#pragma once

#include "mockdriver/kernel/image.h"
#include "mockdriver/opencl/mem.h"

namespace mockdriver::opencl {

Mem& get_image(Call& call, const Context& context, cl_mem handle);

cl_mem_object_type object_type(kernel::ImageType type);
/// Whether it has a slice pitch: arrays and 3D images do.
bool has_slices(kernel::ImageType type);

/// The bytes of a region of pixels. The layers of a 1D array are its rows.
Box box_in(const Mem& image, const size_t* origin, const size_t* region);

/// Throws CL_INVALID_OPERATION on a device with no images.
void require_image_support(Call& call);

// Formats.

/// Throws CL_INVALID_IMAGE_FORMAT_DESCRIPTOR for one that the specification does not define.
void check_format(const cl_image_format* format);
/// Nothing for a format that images of this type and access cannot have here.
std::optional<kernel::ImageFormat> supported_format(const scenario::Profile& profile,
                                                    const cl_image_format& format,
                                                    kernel::ImageType type, cl_mem_flags flags);
std::vector<cl_image_format> supported_formats(const scenario::Profile& profile,
                                               kernel::ImageType type, cl_mem_flags flags);
cl_image_format api_format(kernel::ImageFormat format);

}  // namespace mockdriver::opencl
