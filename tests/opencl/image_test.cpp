// Images and samplers.

#include <fmt/core.h>

#include <cfenv>
#include <random>

#include "tests/opencl/support.h"

namespace mockdriver::opencl_test {
namespace {

class ImageTest : public ClTest {
 protected:
  static constexpr cl_image_format kInts{CL_R, CL_SIGNED_INT32};

  cl_mem make_image(cl_image_desc desc, const Ints& pixels, cl_image_format format = kInts) {
    return own(clCreateImage(context, pixels.empty() ? 0 : CL_MEM_COPY_HOST_PTR, &format, &desc,
                             pixels.empty() ? nullptr : const_cast<cl_int*>(pixels.data()), &error),
               clReleaseMemObject);
  }
  Ints pixels_of(cl_mem image, Size3 origin, Size3 region) {
    Ints pixels(region[0] * region[1] * region[2]);
    EXPECT_CL(clEnqueueReadImage(queue, image, CL_TRUE, origin.data(), region.data(), 0, 0,
                                 pixels.data(), 0, nullptr, nullptr));
    return pixels;
  }
};

TEST_F(ImageTest, ReadsRegionsOfEveryType) {
  EXPECT_THAT(pixels_of(make_image({CL_MEM_OBJECT_IMAGE1D, 8}, iota(8)), {2, 0, 0}, {2, 1, 1}),
              ElementsAre(2, 3));
  EXPECT_THAT(pixels_of(make_image({CL_MEM_OBJECT_IMAGE1D_ARRAY, 2, 0, 0, 4}, iota(8)), {1, 1, 0},
                        {1, 2, 1}),
              ElementsAre(3, 5));
  EXPECT_THAT(pixels_of(make_image({CL_MEM_OBJECT_IMAGE2D, 4, 2}, iota(8)), {1, 0, 0}, {1, 2, 1}),
              ElementsAre(1, 5));
  EXPECT_THAT(pixels_of(make_image({CL_MEM_OBJECT_IMAGE2D_ARRAY, 2, 2, 0, 2}, iota(8)), {0, 1, 1},
                        {2, 1, 1}),
              ElementsAre(6, 7));
  EXPECT_THAT(
      pixels_of(make_image({CL_MEM_OBJECT_IMAGE3D, 2, 2, 2}, iota(8)), {1, 1, 0}, {1, 1, 2}),
      ElementsAre(3, 7));
}

TEST_F(ImageTest, TakesPixelsFromPaddedRows) {
  cl_mem image = make_image({.image_type = CL_MEM_OBJECT_IMAGE2D,
                             .image_width = 2,
                             .image_height = 2,
                             .image_row_pitch = 16},
                            iota(8));
  EXPECT_THAT(pixels_of(image, kZero, {2, 2, 1}), ElementsAre(0, 1, 4, 5));
  EXPECT_EQ(info<size_t>(clGetImageInfo, image, CL_IMAGE_ELEMENT_SIZE), 4U);
  EXPECT_EQ(info<size_t>(clGetImageInfo, image, CL_IMAGE_DEPTH), 0U);
}

TEST_F(ImageTest, SharesItsPixelsWithItsBuffer) {
  cl_image_desc desc{CL_MEM_OBJECT_IMAGE1D_BUFFER, 4};
  desc.buffer = make_buffer(iota(4));
  cl_mem image = make_image(desc, {});
  fill(queue, desc.buffer, 9);
  EXPECT_THAT(pixels_of(image, kZero, {4, 1, 1}), Each(9));
}

TEST_F(ImageTest, CopiesBetweenImagesAndBuffers) {
  cl_mem flat = make_image({CL_MEM_OBJECT_IMAGE2D, 2, 2}, Ints(4));
  cl_mem cube = make_image({CL_MEM_OBJECT_IMAGE3D, 2, 2, 2}, Ints(8));
  cl_mem result = make_buffer(Ints(9));
  const Size3 square = {2, 2, 1};
  const Size3 back = {0, 0, 1};
  const Size3 whole = {2, 2, 2};
  ASSERT_CL(clEnqueueCopyBufferToImage(queue, make_buffer(iota(5)), flat, 4, kZero.data(),
                                       square.data(), 0, nullptr, nullptr));
  ASSERT_CL(clEnqueueCopyImage(queue, flat, cube, kZero.data(), back.data(), square.data(), 0,
                               nullptr, nullptr));
  ASSERT_CL(clEnqueueCopyImageToBuffer(queue, cube, result, kZero.data(), whole.data(), 4, 0,
                                       nullptr, nullptr));
  EXPECT_THAT(read(result), ElementsAre(0, 0, 0, 0, 0, 1, 2, 3, 4));
}

TEST_F(ImageTest, FillsWithAConvertedColourAndMaps) {
  cl_mem image = make_image({CL_MEM_OBJECT_IMAGE2D, 2, 2}, Ints(4), {CL_BGRA, CL_UNORM_INT8});
  const std::array<cl_float, 4> red = {1, 0, 0, 0};
  const Size3 second_row = {0, 1, 0};
  const Size3 row = {2, 1, 1};
  ASSERT_CL(clEnqueueFillImage(queue, image, red.data(), second_row.data(), row.data(), 0, nullptr,
                               nullptr));
  size_t pitch = 0;
  auto* const mapped = static_cast<cl_int*>(
      clEnqueueMapImage(queue, image, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, second_row.data(),
                        row.data(), &pitch, nullptr, 0, nullptr, nullptr, &error));
  ASSERT_NE(mapped, nullptr);
  EXPECT_GE(pitch, 8U);
  mapped[1] += 1;
  ASSERT_CL(clEnqueueUnmapMemObject(queue, image, mapped, 0, nullptr, nullptr));
  EXPECT_THAT(pixels_of(image, kZero, {2, 2, 1}), ElementsAre(0, 0, 0xFF0000, 0xFF0001));
}

TEST_F(ImageTest, KernelsSampleAndWriteIt) {
  cl_program program = source_program(R"(
    kernel void shift(read_only image2d_t from, write_only image2d_t to, sampler_t sampler) {
      int2 at = (int2)(get_global_id(0), 0);
      write_imagei(to, at, read_imagei(from, sampler, at + (int2)(2, 0)));
    })");
  ASSERT_CL(clBuildProgram(program, 0, nullptr, nullptr, nullptr, nullptr));
  cl_kernel kernel = make_kernel("shift", program);
  cl_mem to = make_image({CL_MEM_OBJECT_IMAGE2D, 4, 1}, Ints(4));
  ASSERT_CL(set_arg(kernel, 0, make_image({CL_MEM_OBJECT_IMAGE2D, 4, 1}, iota(4))));
  ASSERT_CL(set_arg(kernel, 1, to));
  ASSERT_CL(set_arg(
      kernel, 2,
      own(clCreateSampler(context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST, &error),
          clReleaseSampler)));
  ASSERT_CL(run(kernel, 4));
  EXPECT_THAT(pixels_of(to, kZero, {4, 1, 1}), ElementsAre(2, 3, 3, 3));

  if (Driver::is_real()) return;  // Few drivers check an image's type.
  EXPECT_REFUSED(set_arg(kernel, 0, make_image({CL_MEM_OBJECT_IMAGE1D, 4}, {})),
                 CL_INVALID_MEM_OBJECT);
  EXPECT_REFUSED(set_arg(kernel, 0, make_buffer({0})), CL_INVALID_MEM_OBJECT);
}

TEST_F(ImageTest, EveryListedFormatCanBeMade) {
  std::vector<cl_image_format> formats(256);
  cl_uint count = 0;
  ASSERT_CL(clGetSupportedImageFormats(context, CL_MEM_READ_WRITE, CL_MEM_OBJECT_IMAGE2D, 256,
                                       formats.data(), &count));
  EXPECT_GE(count, 11U);
  for (cl_uint i = 0; i < count; ++i) make_image({CL_MEM_OBJECT_IMAGE2D, 2, 2}, {}, formats[i]);
}

TEST_F(ImageTest, RefusesBadDescriptionsAndRegions) {
  const cl_image_desc square{CL_MEM_OBJECT_IMAGE2D, 2, 2};

  EXPECT_NOT_MADE(clCreateImage(context, 0, nullptr, &square, nullptr, &error),
                  CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
  EXPECT_NOT_MADE(clCreateImage(context, 0, &kInts, nullptr, nullptr, &error),
                  CL_INVALID_IMAGE_DESCRIPTOR);

  cl_mem image = make_image(square, Ints(4));
  Ints host(16);
  const Size3 pixel = {1, 1, 1};
  for (const Size3& region : {Size3{3, 1, 1}, Size3{1, 1, 2}}) {
    EXPECT_REFUSED(clEnqueueReadImage(queue, image, CL_TRUE, kZero.data(), region.data(), 0, 0,
                                      host.data(), 0, nullptr, nullptr),
                   CL_INVALID_VALUE);
  }
  EXPECT_REFUSED(clEnqueueCopyImage(queue, image, make_image(square, {}, {CL_RGBA, CL_UNORM_INT8}),
                                    kZero.data(), kZero.data(), pixel.data(), 0, nullptr, nullptr),
                 CL_IMAGE_FORMAT_MISMATCH);
  EXPECT_REFUSED(clEnqueueReadImage(queue, make_buffer({1}), CL_TRUE, kZero.data(), pixel.data(), 0,
                                    0, host.data(), 0, nullptr, nullptr),
                 CL_INVALID_MEM_OBJECT);
}

TEST_F(ImageTest, RefusesAHugeImageAndAnEmptyRegion) {
  Driver::require_mock("PoCL 3.1 departs from the specification on both");
  const cl_image_desc huge{CL_MEM_OBJECT_IMAGE2D, size_t{1} << 30, 2};
  EXPECT_NOT_MADE(clCreateImage(context, 0, &kInts, &huge, nullptr, &error), CL_INVALID_IMAGE_SIZE);
  cl_int pixel = 0;
  EXPECT_REFUSED(clEnqueueReadImage(queue, make_image({CL_MEM_OBJECT_IMAGE1D, 1}, {1}), CL_TRUE,
                                    kZero.data(), kZero.data(), 0, 0, &pixel, 0, nullptr, nullptr),
                 CL_INVALID_VALUE);
}

TEST_F(ImageTest, ASamplerHasTheSpecifiedDefaults) {
  const cl_sampler_properties linear[] = {CL_SAMPLER_FILTER_MODE, CL_FILTER_LINEAR, 0};
  cl_sampler sampler =
      own(clCreateSamplerWithProperties(context, linear, &error), clReleaseSampler);
  EXPECT_EQ(info<cl_uint>(clGetSamplerInfo, sampler, CL_SAMPLER_FILTER_MODE),
            cl_uint{CL_FILTER_LINEAR});
  EXPECT_EQ(info<cl_uint>(clGetSamplerInfo, sampler, CL_SAMPLER_ADDRESSING_MODE),
            cl_uint{CL_ADDRESS_CLAMP});
  EXPECT_TRUE(info<cl_bool>(clGetSamplerInfo, sampler, CL_SAMPLER_NORMALIZED_COORDS));
}

TEST_F(ImageTest, AFillRoundsToNearestWhateverTheHostHasSet) {
  Driver::require_mock("a real driver may round as the host does");
  cl_mem image = make_image({CL_MEM_OBJECT_IMAGE1D, 1}, {0}, {CL_RGBA, CL_UNORM_INT8});
  const std::array<cl_float, 4> dim = {1.25F / 255, 0, 0, 0};
  const Size3 pixel = {1, 1, 1};
  std::fesetround(FE_UPWARD);
  EXPECT_CL(clEnqueueFillImage(queue, image, dim.data(), kZero.data(), pixel.data(), 0, nullptr,
                               nullptr));
  std::fesetround(FE_TONEAREST);
  EXPECT_THAT(pixels_of(image, kZero, pixel), ElementsAre(1));
}

TEST_F(ImageTest, RefusesAHostPointerIntoTooSmallAnAllocation) {
  Driver::require_mock("it reads out of bounds");
  void* const pixels = clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER, 16, 0);
  const auto create = [&](size_t width) {
    const cl_image_desc desc{CL_MEM_OBJECT_IMAGE1D, width};
    return clCreateImage(context, CL_MEM_COPY_HOST_PTR, &kInts, &desc, pixels, &error);
  };
  own(create(4), clReleaseMemObject);
  EXPECT_NOT_MADE(create(5), CL_INVALID_HOST_PTR);
  clSVMFree(context, pixels);
}

/// A type of image, at the size that the tests give it.
struct Shape {
  const char* name;  ///< In OpenCL C.
  cl_mem_object_type type;
  Size3 size;  ///< As a region: the layers of an array follow its last real axis.
  const char* coordinates;
  const char* queries;  ///< The same sizes, as a kernel asks them of `from`.

  [[nodiscard]] bool is_buffer() const { return type == CL_MEM_OBJECT_IMAGE1D_BUFFER; }
  [[nodiscard]] bool is_1d_array() const { return type == CL_MEM_OBJECT_IMAGE1D_ARRAY; }
  [[nodiscard]] bool is_array() const {
    return is_1d_array() || type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
  }
  [[nodiscard]] bool has_slices() const { return is_array() || type == CL_MEM_OBJECT_IMAGE3D; }
};

void PrintTo(const Shape& shape, std::ostream* out) { *out << shape.name; }

constexpr Shape kShapes[] = {
    {"image1d", CL_MEM_OBJECT_IMAGE1D, {7, 1, 1}, "at.x", "get_image_width(from), 1, 1"},
    {"image1d_buffer",
     CL_MEM_OBJECT_IMAGE1D_BUFFER,
     {7, 1, 1},
     "at.x",
     "get_image_width(from), 1, 1"},
    {"image1d_array",
     CL_MEM_OBJECT_IMAGE1D_ARRAY,
     {5, 4, 1},
     "at.xy",
     "get_image_width(from), get_image_array_size(from), 1"},
    {"image2d", CL_MEM_OBJECT_IMAGE2D, {5, 4, 1}, "at.xy", "get_image_dim(from), 1"},
    {"image2d_array",
     CL_MEM_OBJECT_IMAGE2D_ARRAY,
     {5, 4, 3},
     "at",
     "get_image_dim(from), get_image_array_size(from)"},
    {"image3d",
     CL_MEM_OBJECT_IMAGE3D,
     {5, 4, 3},
     "at",
     "get_image_dim(from).xy, get_image_depth(from)"},
};

size_t volume_of(const Size3& size) { return size[0] * size[1] * size[2]; }

/// A region of an array of ints, whose rows and slices are `steps` apart.
struct Window {
  cl_int* first;
  std::array<size_t, 2> steps;

  static Window in(Ints& all, const Size3& size, const Size3& origin = kZero) {
    return {&all[origin[0] + size[0] * (origin[1] + size[1] * origin[2])],
            {size[0], size[0] * size[1]}};
  }
  void copy_from(const Window& source, const Size3& region) const {
    for (size_t z = 0; z < region[2]; ++z) {
      for (size_t y = 0; y < region[1]; ++y) std::copy_n(source.row(y, z), region[0], row(y, z));
    }
  }
  [[nodiscard]] cl_int* row(size_t y, size_t z) const {
    return first + y * steps[0] + z * steps[1];
  }
};

/// Each test does to `image` what it does to `expected`, on seeded regions.
class ImageShapeTest : public ImageTest, public ::testing::WithParamInterface<Shape> {
 protected:
  static constexpr int kRounds = 8;

  static cl_image_desc desc_of(const Shape& of) {
    return {of.type, of.size[0], of.size[1], of.size[2], of.size[of.is_1d_array() ? 1 : 2]};
  }
  cl_mem image_of(const Shape& of, const Ints& pixels) {
    cl_image_desc desc = desc_of(of);
    if (!of.is_buffer()) return make_image(desc, pixels);
    desc.buffer = make_buffer(pixels);
    return make_image(desc, {});
  }
  Ints noise(size_t count) {
    Ints values(count);
    for (cl_int& value : values) value = static_cast<cl_int>(random_() % 1000);
    return values;
  }
  Size3 origin_for(const Size3& region, const Size3& size) {
    Size3 origin{};
    for (size_t axis = 0; axis < 3; ++axis)
      origin[axis] = random_() % (size[axis] - region[axis] + 1);
    return origin;
  }
  Size3 region_within(const Size3& size) {
    Size3 region{};
    for (size_t axis = 0; axis < 3; ++axis) region[axis] = 1 + random_() % size[axis];
    return region;
  }
  /// The pitches of ints whose rows and slices are `steps` apart. A 1D array's layers are slices.
  [[nodiscard]] std::array<size_t, 2> pitches_of(const std::array<size_t, 2>& steps) const {
    const size_t slice = steps[shape.is_1d_array() ? 0 : 1];
    return {steps[0] * sizeof(cl_int), shape.has_slices() ? slice * sizeof(cl_int) : 0};
  }
  /// Unmap `first` when done.
  Window map(cl_mem mem, cl_map_flags flags, const Size3& origin, const Size3& region) {
    size_t row_pitch = 0;
    size_t slice_pitch = 0;
    void* const first = clEnqueueMapImage(queue, mem, CL_TRUE, flags, origin.data(), region.data(),
                                          &row_pitch, &slice_pitch, 0, nullptr, nullptr, &error);
    if (!first) throw std::runtime_error(fmt::format("clEnqueueMapImage: {}", error));
    return {static_cast<cl_int*>(first),
            {(shape.is_1d_array() ? slice_pitch : row_pitch) / sizeof(cl_int),
             slice_pitch / sizeof(cl_int)}};
  }
  /// `body` has the images `from` and `to`, the buffer `out`, and its work-item's pixel as `at`.
  void run_on_pixels(const std::string& body, cl_mem to, cl_mem out) {
    const std::string source = fmt::format(R"(
      #pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable
      #define AT {1}
      kernel void k(read_only {0}_t from, write_only {0}_t to, global int* out) {{
        int4 at = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
        const int index = at.x + get_global_size(0) * (at.y + get_global_size(1) * at.z);
        {2}
      }})",
                                           shape.name, shape.coordinates, body);
    cl_program program = source_program(source.c_str());
    ASSERT_CL(clBuildProgram(program, 0, nullptr, nullptr, nullptr, nullptr))
        << info_text(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG);
    cl_kernel kernel = make_kernel("k", program);
    ASSERT_CL(set_arg(kernel, 0, image));
    ASSERT_CL(set_arg(kernel, 1, to));
    ASSERT_CL(set_arg(kernel, 2, out));
    ASSERT_CL(clEnqueueNDRangeKernel(queue, kernel, 3, nullptr, shape.size.data(), nullptr, 0,
                                     nullptr, nullptr));
    ASSERT_CL(clFinish(queue));
  }
  Ints actual() { return pixels_of(image, kZero, shape.size); }

  std::mt19937 random_{3};  // NOLINT(bugprone-random-generator-seed)
  const Shape shape = GetParam();
  Ints expected = noise(volume_of(shape.size));
  cl_mem image = image_of(shape, expected);
};

INSTANTIATE_TEST_SUITE_P(Every, ImageShapeTest, ::testing::ValuesIn(kShapes),
                         ::testing::PrintToStringParamName());

TEST_P(ImageShapeTest, IsWrittenAndReadThroughPaddedHostMemory) {
  for (int round = 0; round < kRounds; ++round) {
    const Size3 region = region_within(shape.size);
    const Size3 padded = {region[0] + 2, region[1] + 1, region[2]};
    Ints host = noise(volume_of(padded));
    const Window window = Window::in(host, padded);
    const auto [row_pitch, slice_pitch] = pitches_of(window.steps);

    Size3 origin = origin_for(region, shape.size);
    ASSERT_CL(clEnqueueWriteImage(queue, image, CL_TRUE, origin.data(), region.data(), row_pitch,
                                  slice_pitch, host.data(), 0, nullptr, nullptr));
    Window::in(expected, shape.size, origin).copy_from(window, region);
    ASSERT_EQ(actual(), expected);

    origin = origin_for(region, shape.size);
    Ints read_back = host;
    ASSERT_CL(clEnqueueReadImage(queue, image, CL_TRUE, origin.data(), region.data(), row_pitch,
                                 slice_pitch, read_back.data(), 0, nullptr, nullptr));
    window.copy_from(Window::in(expected, shape.size, origin), region);
    ASSERT_EQ(read_back, host);
  }
}

TEST_P(ImageShapeTest, IsFilled) {
  if (shape.is_buffer()) Driver::require_mock("PoCL 3.1 crashes");
  for (cl_int round = 0; round < kRounds; ++round) {
    const Size3 region = region_within(shape.size);
    const Size3 origin = origin_for(region, shape.size);
    Ints same(volume_of(region) + 3, -round);
    ASSERT_CL(clEnqueueFillImage(queue, image, same.data(), origin.data(), region.data(), 0,
                                 nullptr, nullptr));
    Window::in(expected, shape.size, origin).copy_from(Window::in(same, region), region);
    ASSERT_EQ(actual(), expected);
  }
}

TEST_P(ImageShapeTest, IsCopiedFromAndToBuffers) {
  if (shape.is_buffer()) Driver::require_mock("PoCL 3.1 crashes");
  Ints packed = noise(1 + expected.size());
  cl_mem buffer = make_buffer(packed);
  for (int round = 0; round < kRounds; ++round) {
    const Size3 region = region_within(shape.size);
    const Window window{&packed[1], Window::in(packed, region).steps};
    const Size3 to = origin_for(region, shape.size);
    const Size3 from = origin_for(region, shape.size);
    ASSERT_CL(clEnqueueCopyBufferToImage(queue, buffer, image, 4, to.data(), region.data(), 0,
                                         nullptr, nullptr));
    ASSERT_CL(clEnqueueCopyImageToBuffer(queue, image, buffer, from.data(), region.data(), 4, 0,
                                         nullptr, nullptr));
    Window::in(expected, shape.size, to).copy_from(window, region);
    window.copy_from(Window::in(expected, shape.size, from), region);
    ASSERT_EQ(actual(), expected);
    ASSERT_EQ(read(buffer), packed);
  }
}

TEST_P(ImageShapeTest, IsCopiedFromImagesOfEveryType) {
  if (shape.is_buffer()) Driver::require_mock("PoCL 3.1 refuses it");
  for (const Shape& other : kShapes) {
    if (other.is_buffer() && Driver::is_real()) continue;
    Ints pixels = noise(volume_of(other.size));
    cl_mem source = image_of(other, pixels);
    Size3 common{};
    for (size_t axis = 0; axis < 3; ++axis)
      common[axis] = std::min(shape.size[axis], other.size[axis]);
    for (int round = 0; round < kRounds; ++round) {
      const Size3 region = region_within(common);
      const Size3 from = origin_for(region, other.size);
      const Size3 to = origin_for(region, shape.size);
      ASSERT_CL(clEnqueueCopyImage(queue, source, image, from.data(), to.data(), region.data(), 0,
                                   nullptr, nullptr))
          << other.name;
      Window::in(expected, shape.size, to).copy_from(Window::in(pixels, other.size, from), region);
      ASSERT_EQ(actual(), expected) << other.name;
    }
  }
}

TEST_P(ImageShapeTest, IsMapped) {
  for (int round = 0; round < kRounds; ++round) {
    const Size3 region = region_within(shape.size);
    const Size3 origin = origin_for(region, shape.size);
    const Window mapped = map(image, CL_MAP_READ | CL_MAP_WRITE, origin, region);
    Ints seen = expected;
    Window::in(seen, shape.size, origin).copy_from(mapped, region);
    EXPECT_EQ(seen, expected);
    Ints fresh = noise(volume_of(region));
    mapped.copy_from(Window::in(fresh, region), region);
    Window::in(expected, shape.size, origin).copy_from(mapped, region);
    ASSERT_CL(clEnqueueUnmapMemObject(queue, image, mapped.first, 0, nullptr, nullptr));
    ASSERT_EQ(actual(), expected);
  }
}

TEST_P(ImageShapeTest, KernelsReadWriteAndMeasureIt) {
  if (shape.is_buffer()) Driver::require_mock("PoCL 3.1 aborts");
  cl_mem doubled = image_of(shape, Ints(expected.size()));
  cl_mem sizes = make_buffer(Ints(3));
  run_on_pixels(fmt::format("write_imagei(to, AT, 2 * read_imagei(from, AT));"
                            "if (index == 0) vstore3((int3)({}), 0, out);",
                            shape.queries),
                doubled, sizes);
  for (cl_int& pixel : expected) pixel *= 2;
  EXPECT_EQ(pixels_of(doubled, kZero, shape.size), expected);
  EXPECT_THAT(read(sizes), ::testing::ElementsAreArray(Ints(shape.size.begin(), shape.size.end())));
}

TEST_P(ImageShapeTest, ASamplerGivesTheBorderPastAnEdgeButClampsALayer) {
  if (shape.is_buffer()) GTEST_SKIP() << "it takes no sampler";
  cl_mem out = make_buffer(expected);
  run_on_pixels(
      "const sampler_t clamp = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST | "
      "CLK_NORMALIZED_COORDS_FALSE;"
      "at += 1; out[index] = read_imagei(from, clamp, AT).x;",
      image_of(shape, expected), out);
  Ints shifted;
  const Size3& size = shape.size;
  for (size_t i = 0; i < expected.size(); ++i) {
    Size3 at = {i % size[0] + 1, i / size[0] % size[1] + 1, i / size[0] / size[1] + 1};
    for (size_t axis = 1; axis < 3; ++axis) {
      const bool is_layer = shape.is_array() && axis == (shape.is_1d_array() ? 1 : 2);
      if (is_layer || size[axis] == 1) at[axis] = std::min(at[axis], size[axis] - 1);
    }
    const bool inside = at[0] < size[0] && at[1] < size[1] && at[2] < size[2];
    shifted.push_back(inside ? *Window::in(expected, size, at).first : 0);
  }
  EXPECT_EQ(read(out), shifted);
}

TEST_P(ImageShapeTest, WorksInPaddedHostMemory) {
  if (shape.is_buffer()) GTEST_SKIP() << "its memory is its buffer's";
  const Size3 padded = {2 * shape.size[0] + 2, shape.size[1] + 1, shape.size[2]};
  const auto host = std::make_shared<Ints>(noise(volume_of(padded)));
  at_end([host] {});
  const Window window = Window::in(*host, padded);
  Window::in(expected, shape.size).copy_from(window, shape.size);
  cl_image_desc desc = desc_of(shape);
  desc.image_row_pitch = pitches_of(window.steps)[0];
  desc.image_slice_pitch = pitches_of(window.steps)[1];
  // The layers of a 1D array may lie further apart than its row pitch. PoCL 3.1 misses that.
  if (shape.is_1d_array() && !Driver::is_real()) desc.image_row_pitch /= 2;
  for (const cl_mem_flags flags : {CL_MEM_COPY_HOST_PTR, CL_MEM_USE_HOST_PTR}) {
    image =
        own(clCreateImage(context, flags, &kInts, &desc, host->data(), &error), clReleaseMemObject);
    EXPECT_EQ(actual(), expected) << "flags " << flags;
    cl_mem out = make_buffer(Ints(expected.size()));
    run_on_pixels("out[index] = read_imagei(from, AT).x;", image_of(shape, expected), out);
    EXPECT_EQ(read(out), expected) << "flags " << flags;
  }
  const Size3 last = {shape.size[0] - 1, shape.size[1] - 1, shape.size[2] - 1};
  const Window mapped = map(image, CL_MAP_READ, last, {1, 1, 1});
  EXPECT_EQ(mapped.first, Window::in(*host, padded, last).first);
  ASSERT_CL(clEnqueueUnmapMemObject(queue, image, mapped.first, 0, nullptr, nullptr));
  ASSERT_CL(clFinish(queue));
}

TEST_P(ImageShapeTest, RefusesARegionThatLeavesItOnAnyAxis) {
  if (shape.is_buffer() || shape.is_array()) Driver::require_mock("PoCL 3.1 misses an axis");
  Ints host(expected.size());
  for (size_t axis = 0; axis < 3; ++axis) {
    Size3 origin = kZero;
    origin[axis] = 1;
    EXPECT_REFUSED(clEnqueueReadImage(queue, image, CL_TRUE, origin.data(), shape.size.data(), 0, 0,
                                      host.data(), 0, nullptr, nullptr),
                   CL_INVALID_VALUE)
        << "axis " << axis;
  }
}

TEST_P(ImageShapeTest, AKernelMayNotWritePastItsLastAxis) {
  Driver::require_mock("it writes out of bounds");
  const char* const last = shape.size[2] > 1 ? "z" : shape.size[1] > 1 ? "y" : "x";
  run_on_pixels(fmt::format("at.{} += 1; write_imagei(to, AT, (int4)(1));", last),
                image_of(shape, expected), make_buffer({0}));
  EXPECT_THAT(driver.take_findings(), ElementsAre(IsFinding("out_of_bounds", "write of pixel")));
}

}  // namespace
}  // namespace mockdriver::opencl_test
