#include "mockdriver/opencl/image.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "mockdriver/api/device_limits.h"
#include "mockdriver/opencl/extensions.h"
#include "mockdriver/opencl/handlers.h"
#include "mockdriver/opencl/operations.h"

namespace mockdriver::opencl {
namespace {

using kernel::ImageType;

/// In the order of ImageType.
constexpr std::array<cl_mem_object_type, 6> kImageObjectTypes = {
    CL_MEM_OBJECT_IMAGE1D, CL_MEM_OBJECT_IMAGE1D_BUFFER, CL_MEM_OBJECT_IMAGE1D_ARRAY,
    CL_MEM_OBJECT_IMAGE2D, CL_MEM_OBJECT_IMAGE2D_ARRAY,  CL_MEM_OBJECT_IMAGE3D};

ImageType image_type(cl_mem_object_type type, cl_int error) {
  const auto* const found = std::find(kImageObjectTypes.begin(), kImageObjectTypes.end(), type);
  require(found != kImageObjectTypes.end(), error, "image_type is not a type of image");
  return static_cast<ImageType>(found - kImageObjectTypes.begin());
}

bool has_rows(ImageType type) { return type >= ImageType::k2D; }
bool has_layers(ImageType type) {
  return type == ImageType::k1DArray || type == ImageType::k2DArray;
}
size_t slices_of(const kernel::Image& image) { return image.depth * image.array_size; }
size_t row_bytes(const kernel::Image& image) {
  return image.width * kernel::pixel_size(image.format);
}

kernel::Image shape_of(const scenario::Profile& profile, const cl_image_desc& desc) {
  kernel::Image image{.type = image_type(desc.image_type, CL_INVALID_IMAGE_DESCRIPTOR)};
  require(desc.num_mip_levels == 0 && desc.num_samples == 0, CL_INVALID_IMAGE_DESCRIPTOR,
          "num_mip_levels or num_samples is not 0");
  image.width = desc.image_width;
  if (has_rows(image.type)) image.height = desc.image_height;
  if (image.type == ImageType::k3D) image.depth = desc.image_depth;
  if (has_layers(image.type)) image.array_size = desc.image_array_size;
  const size_t side = image.type == ImageType::k3D         ? profile.opencl.max_3d_image_side
                      : image.type == ImageType::k1DBuffer ? api::max_image_buffer(profile)
                                                           : api::kMaxImageSide;
  require(std::min({image.width, image.height, image.depth, image.array_size}) != 0,
          CL_INVALID_IMAGE_SIZE, "a dimension of the image is 0");
  if (std::max(image.width, image.height) > side || image.depth > api::kMax3dImageSide ||
      image.array_size > api::kMaxImageLayers) {
    api::decline(CL_INVALID_IMAGE_SIZE, "a dimension of the image is more than the device allows");
  }
  return image;
}

/// Sets the pitches, by default the tightest, and returns the size in bytes.
size_t lay_out(kernel::Image& image, size_t row_pitch, size_t slice_pitch) {
  image.row_pitch = row_pitch ? row_pitch : row_bytes(image);
  require(image.row_pitch >= row_bytes(image) &&
              image.row_pitch % kernel::pixel_size(image.format) == 0,
          CL_INVALID_IMAGE_DESCRIPTOR,
          "the row pitch is less than a row, or no multiple of a pixel");
  const size_t slice = saturating_product(image.row_pitch, image.height);
  image.slice_pitch = slice_pitch && has_slices(image.type) ? slice_pitch : slice;
  require(image.slice_pitch >= slice && image.slice_pitch % image.row_pitch == 0,
          CL_INVALID_IMAGE_DESCRIPTOR,
          "the slice pitch is less than a slice, or no multiple of a row");
  return saturating_product(image.slice_pitch, slices_of(image));
}

Box whole_box(const kernel::Image& image) {
  return {{image.base, {}, image.row_pitch, image.slice_pitch},
          {row_bytes(image), image.height, slices_of(image)}};
}

Mem& image_with_memory(Call& call, Context& context, cl_mem_flags flags, kernel::Image& image,
                       const cl_image_desc& desc, void* host_pointer) {
  require(image.type != ImageType::k1DBuffer, CL_INVALID_IMAGE_DESCRIPTOR,
          "a 1D image buffer needs a buffer");
  require(host_pointer || (desc.image_row_pitch == 0 && desc.image_slice_pitch == 0),
          CL_INVALID_IMAGE_DESCRIPTOR, "a pitch is given without host_ptr");
  size_t size = lay_out(image, desc.image_row_pitch, desc.image_slice_pitch);
  image.base = static_cast<std::byte*>(host_pointer);
  const Box host = whole_box(image);
  if (host_pointer) {
    api::check_range(call, host_pointer, host.region.end_offset(host.extent), CL_INVALID_HOST_PTR);
  }
  if (flags & CL_MEM_COPY_HOST_PTR) size = lay_out(image, 0, 0);
  if (size > context.max_allocation(call.profile(), 0))
    api::answer(CL_MEM_OBJECT_ALLOCATION_FAILURE);
  Mem& mem = call.create<Mem>(call, context, flags ? flags : CL_MEM_READ_WRITE, size, host_pointer,
                              host.region.end_offset(host.extent));
  for (size_t row = 0; (flags & CL_MEM_COPY_HOST_PTR) && row < host.rows(); ++row) {
    std::memcpy(mem.data() + row * image.row_pitch,
                reinterpret_cast<const void*>(host.row(row).begin), image.row_pitch);
  }
  return mem;
}

Mem& image_from_buffer(Call& call, Mem& buffer, cl_mem_flags flags, kernel::Image& image,
                       const cl_image_desc& desc) {
  require(image.type == ImageType::k1DBuffer || image.type == ImageType::k2D,
          CL_INVALID_IMAGE_DESCRIPTOR, "an image of this type cannot be made from a buffer");
  const size_t size = lay_out(image, desc.image_row_pitch, 0);
  if (image.type == ImageType::k2D) {
    if (!has_extension(call.profile(), "cl_khr_image2d_from_buffer")) {
      api::decline(CL_INVALID_OPERATION, "the device cannot make a 2D image from a buffer");
    }
    const size_t pixel = kernel::pixel_size(image.format);
    require(image.row_pitch % (call.profile().opencl.image_pitch_alignment * pixel) == 0 &&
                core::address_of(buffer.host_data()) % (kImageBaseAlignment * pixel) == 0,
            CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
            "the row pitch or the buffer is not aligned as the device asks");
  }
  if (size > buffer.size) {
    api::invalid(CL_INVALID_IMAGE_SIZE, "the image is larger than " + buffer.name());
  }
  return call.create<Mem>(buffer, derived_flags(buffer, flags), size_t{0}, size);
}

/// Another view of the same pixels, which may differ in channel order alone.
Mem& image_from_image(Call& call, Mem& source, cl_mem_flags flags, kernel::Image& image) {
  const kernel::Image& original = *source.image;
  require(image.type == ImageType::k2D && original.type == ImageType::k2D &&
              image.width == original.width && image.height == original.height,
          CL_INVALID_IMAGE_DESCRIPTOR, "the two images are not 2D images of the same size");
  require(image.format.type == original.format.type && row_bytes(image) == row_bytes(original),
          CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "the formats of the two images are not compatible");
  lay_out(image, original.row_pitch, 0);
  return call.create<Mem>(source, derived_flags(source, flags), size_t{0}, source.size);
}

/// The calls of OpenCL 1.1 report a bad pitch as a bad size.
cl_mem create_from_dimensions(Call& call, cl_context context, cl_mem_flags flags,
                              const cl_image_format* format, const cl_image_desc& desc,
                              void* host_pointer) {
  try {
    return clCreateImage(call, context, flags, format, &desc, host_pointer, nullptr);
  } catch (api::Error& error) {
    if (error.code.value() == CL_INVALID_IMAGE_DESCRIPTOR) error.code = CL_INVALID_IMAGE_SIZE;
    throw;
  }
}

}  // namespace

Mem& get_image(Call& call, const Context& context, cl_mem handle) {
  Mem& mem = context.member<Mem>(call, handle);
  if (!mem.image) api::invalid(CL_INVALID_MEM_OBJECT, mem.name() + " is not an image");
  return mem;
}

cl_mem_object_type object_type(ImageType type) {
  return kImageObjectTypes.at(static_cast<size_t>(type));
}

bool has_slices(ImageType type) { return has_layers(type) || type == ImageType::k3D; }

void require_image_support(Call& call) {
  if (!call.profile().images) {
    api::decline(CL_INVALID_OPERATION, "the device has no images");
  }
}

Box box_in(const Mem& mem, const size_t* origin, const size_t* region) {
  require(origin && region, CL_INVALID_VALUE, "an origin or the region is null");
  require(region[0] != 0 && region[1] != 0 && region[2] != 0, CL_INVALID_VALUE,
          "the region is empty");
  return api::pixels_in(mem, *mem.image, {origin[0], origin[1], origin[2]},
                        {region[0], region[1], region[2]}, CL_INVALID_VALUE);
}

cl_mem clCreateImageWithProperties(Call& call, cl_context handle, const cl_mem_properties* list,
                                   cl_mem_flags flags, const cl_image_format* format,
                                   const cl_image_desc* desc, void* host_pointer,
                                   cl_int* /*errcode_ret*/) {
  Context& context = call.get<Context>(handle);
  require_image_support(call);
  Properties properties(list, {}, CL_INVALID_PROPERTY);
  check_mem_flags(flags);
  check_format(format);
  require(desc != nullptr, CL_INVALID_IMAGE_DESCRIPTOR, "image_desc is null");
  kernel::Image image = shape_of(call.profile(), *desc);
  Mem* const source = desc->buffer
                          ? &context.member<Mem>(call, desc->buffer, CL_INVALID_IMAGE_DESCRIPTOR)
                          : nullptr;
  if (source) derived_flags(*source, flags);
  check_host_pointer(flags, host_pointer);
  const auto supported = supported_format(call.profile(), *format, image.type, flags);
  if (!supported) api::answer(CL_IMAGE_FORMAT_NOT_SUPPORTED);
  image.format = *supported;

  Mem& mem = !source         ? image_with_memory(call, context, flags, image, *desc, host_pointer)
             : source->image ? image_from_image(call, *source, flags, image)
                             : image_from_buffer(call, *source, flags, image, *desc);
  image.base = mem.data();
  mem.image = image;
  mem.properties = std::move(properties);
  return mem.handle<cl_mem>();
}

cl_mem clCreateImage(Call& call, cl_context context, cl_mem_flags flags,
                     const cl_image_format* format, const cl_image_desc* desc, void* host_pointer,
                     cl_int* errcode_ret) {
  return clCreateImageWithProperties(call, context, nullptr, flags, format, desc, host_pointer,
                                     errcode_ret);
}

cl_mem clCreateImage2D(Call& call, cl_context context, cl_mem_flags flags,
                       const cl_image_format* format, size_t width, size_t height, size_t row_pitch,
                       void* host_pointer, cl_int* /*errcode_ret*/) {
  return create_from_dimensions(call, context, flags, format,
                                {.image_type = CL_MEM_OBJECT_IMAGE2D,
                                 .image_width = width,
                                 .image_height = height,
                                 .image_row_pitch = row_pitch},
                                host_pointer);
}

cl_mem clCreateImage3D(Call& call, cl_context context, cl_mem_flags flags,
                       const cl_image_format* format, size_t width, size_t height, size_t depth,
                       size_t row_pitch, size_t slice_pitch, void* host_pointer,
                       cl_int* /*errcode_ret*/) {
  call.get<Context>(context);
  require(depth > 1, CL_INVALID_IMAGE_SIZE, "image_depth is less than 2");
  return create_from_dimensions(call, context, flags, format,
                                {.image_type = CL_MEM_OBJECT_IMAGE3D,
                                 .image_width = width,
                                 .image_height = height,
                                 .image_depth = depth,
                                 .image_row_pitch = row_pitch,
                                 .image_slice_pitch = slice_pitch},
                                host_pointer);
}

cl_int clGetSupportedImageFormats(Call& call, cl_context context, cl_mem_flags flags,
                                  cl_mem_object_type type, cl_uint capacity,
                                  cl_image_format* formats, cl_uint* count) {
  call.get<Context>(context);
  check_mem_flags(flags & ~cl_mem_flags{CL_MEM_KERNEL_READ_AND_WRITE});
  require(!formats || capacity != 0, CL_INVALID_VALUE, "num_entries is 0");
  const std::vector<cl_image_format> found =
      supported_formats(call.profile(), image_type(type, CL_INVALID_VALUE), flags);
  if (formats) std::copy_n(found.begin(), std::min<size_t>(capacity, found.size()), formats);
  if (count) *count = static_cast<cl_uint>(found.size());
  return CL_SUCCESS;
}

cl_int clGetImageInfo(Call& call, cl_mem handle, cl_image_info name, size_t size, void* value,
                      size_t* size_ret) {
  const Mem& mem = get_image(call, call.get<Mem>(handle).context, handle);
  const kernel::Image& image = *mem.image;
  const Reply reply(size, value, size_ret);
  switch (name) {
    case CL_IMAGE_FORMAT:
      return reply.as<cl_image_format>(api_format(image.format));
    case CL_IMAGE_ELEMENT_SIZE:
      return reply.as<size_t>(kernel::pixel_size(image.format));
    case CL_IMAGE_ROW_PITCH:
      return reply.as<size_t>(image.row_pitch);
    case CL_IMAGE_SLICE_PITCH:
      return reply.as<size_t>(has_slices(image.type) ? image.slice_pitch : 0);
    case CL_IMAGE_WIDTH:
      return reply.as<size_t>(image.width);
    case CL_IMAGE_HEIGHT:
      return reply.as<size_t>(has_rows(image.type) ? image.height : 0);
    case CL_IMAGE_DEPTH:
      return reply.as<size_t>(image.type == ImageType::k3D ? image.depth : 0);
    case CL_IMAGE_ARRAY_SIZE:
      return reply.as<size_t>(has_layers(image.type) ? image.array_size : 0);
    case CL_IMAGE_BUFFER:
      return reply.handle(mem.associated);
    case CL_IMAGE_NUM_MIP_LEVELS:
    case CL_IMAGE_NUM_SAMPLES:
      return reply.as<cl_uint>(0);
    default:
      return Reply::kUnknownQuery;
  }
}

}  // namespace mockdriver::opencl
