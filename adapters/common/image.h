#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "adapters/common/object.h"

namespace mockdriver::adapters {

using Extent = std::array<std::size_t, 3>;

enum class Channels { kR, kRG, kRGBA, kBGRA };
enum class ChannelType { kUnsigned, kSigned, kUnsignedNormalized, kSignedNormalized, kFloat };

struct PixelFormat {
  Channels channels = Channels::kRGBA;
  ChannelType type = ChannelType::kFloat;
  std::size_t channel_bytes = 4;

  std::size_t channel_count() const {
    if (channels == Channels::kR) return 1;
    return channels == Channels::kRG ? 2 : 4;
  }
  std::size_t bytes() const { return channel_count() * channel_bytes; }
};

struct ImageShape {
  PixelFormat format;
  std::uint32_t dimensions = 2;
  Extent extent{1, 1, 1};
};

class Image : public ContextChild {
 public:
  const ImageShape& shape() const { return shape_; }
  virtual NativeHandle native_handle() const = 0;

 protected:
  Image(std::shared_ptr<Context> context, const ImageShape& shape)
      : ContextChild(std::move(context)), shape_(shape) {}

 private:
  ImageShape shape_;
};

enum class Addressing { kNone, kClampToEdge, kClampToBorder, kRepeat, kMirror };

struct SamplerOptions {
  bool normalized = false;
  Addressing addressing = Addressing::kNone;
  bool linear = false;
};

class Sampler : public ContextChild {
 protected:
  using ContextChild::ContextChild;
};

}  // namespace mockdriver::adapters
