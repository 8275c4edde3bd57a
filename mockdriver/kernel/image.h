#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace mockdriver::kernel {

enum class ImageType : std::uint8_t { k1D, k1DBuffer, k1DArray, k2D, k2DArray, k3D };

/// In SPIR-V's order, which is OpenCL's: the value plus CL_R is the cl_channel_order.
enum class ChannelOrder : std::uint8_t {
  kR,
  kA,
  kRG,
  kRA,
  kRGB,
  kRGBA,
  kBGRA,
  kARGB,
  kIntensity,
  kLuminance,
  kRx,
  kRGx,
  kRGBx,
  kDepth,
  kDepthStencil,
  kSRGB,
  kSRGBx,
  kSRGBA,
  kSBGRA,
  kABGR,
};

/// The value plus CL_SNORM_INT8 is the cl_channel_type.
enum class ChannelType : std::uint8_t {
  kSnorm8,
  kSnorm16,
  kUnorm8,
  kUnorm16,
  kUnorm565,
  kUnorm555,
  kUnorm101010,
  kInt8,
  kInt16,
  kInt32,
  kUint8,
  kUint16,
  kUint32,
  kHalf,
  kFloat,
  kUnorm1010102 = 16,
  // Only Level Zero has these.
  kSnorm1010102 = 64,
  kInt1010102,
  kUint1010102,
};

struct ImageFormat {
  ChannelOrder order = ChannelOrder::kRGBA;
  ChannelType type = ChannelType::kUnorm8;
};

struct Image {
  std::byte* base = nullptr;
  ImageType type = ImageType::k2D;
  ImageFormat format;
  /// Sizes that the type lacks are 1.
  std::size_t width = 1;
  std::size_t height = 1;
  std::size_t depth = 1;
  std::size_t array_size = 1;
  std::size_t row_pitch = 0;
  std::size_t slice_pitch = 0;  ///< Between the slices of a 3D image, or an array's layers.
};

/// The value plus CL_ADDRESS_NONE is the cl_addressing_mode.
enum class Addressing : std::uint8_t { kNone, kClampToEdge, kClamp, kRepeat, kMirroredRepeat };
enum class Filter : std::uint8_t { kNearest, kLinear };

struct Sampler {
  Addressing addressing = Addressing::kNone;
  Filter filter = Filter::kNearest;
  bool normalized = false;
};

/// What the handle of a bindless image stands for.
struct BindlessImage {
  Image image;
  Sampler sampler;
};

class ImageTable {
 public:
  /// Null unless the image and its pixels are alive.
  [[nodiscard]] virtual const BindlessImage* find(std::uint64_t handle) const = 0;

 protected:
  ~ImageTable() = default;
};

/// Red, green, blue and alpha: the bits of floats, or integers for the kInt and kUint types.
using Color = std::array<std::uint32_t, 4>;

/// In bytes, at most 16. 0 for a format that is invalid or unsupported.
std::size_t pixel_size(ImageFormat format);

/// Converts the pixels of one format.
class PixelCodec {
 public:
  enum class Encoding : std::uint8_t { kSnorm, kUnorm, kSigned, kUnsigned, kFloat };

  explicit PixelCodec(ImageFormat format);

  [[nodiscard]] std::size_t size() const { return size_; }
  void pack(const Color& color, std::byte* pixel) const;
  /// `colors[c][i]` gets channel c of `pixels[i]`.
  void unpack(std::span<const std::byte* const> pixels, std::array<std::uint32_t*, 4> colors) const;

 private:
  struct Channel {
    std::uint32_t index;  ///< In a Color.
    std::uint32_t first_bit;
    std::uint32_t bits;
  };

  ImageFormat format_;
  std::size_t size_;
  Encoding encoding_;
  std::array<Channel, 4> channels_ = {};
  std::size_t count_ = 0;
};

/// Writes one pixel, converting as write_image does.
void pack_color(ImageFormat format, const Color& color, std::byte* pixel);
Color unpack_color(ImageFormat format, const std::byte* pixel);

}  // namespace mockdriver::kernel
