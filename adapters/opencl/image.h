#pragma once

#include <memory>
#include <utility>

#include "adapters/opencl/context.h"

namespace mockdriver::adapters::opencl {

ImageHandle create_native_image(const Context& context, const ImageShape& shape);

class Image final : public adapters::Image {
 public:
  Image(Context& context, const ImageShape& shape, ImageHandle handle)
      : adapters::Image(context.shared_from_this(), shape), handle_(std::move(handle)) {}

  static cl_mem native_of(const std::shared_ptr<adapters::Image>& image) {
    return static_cast<const Image&>(*image).handle_.get();
  }
  NativeHandle native_handle() const override { return native_handle_of(handle_.get()); }

 private:
  ImageHandle handle_;
};

class Sampler final : public adapters::Sampler {
 public:
  Sampler(Context& context, const SamplerOptions& options);

  static cl_sampler native_of(const std::shared_ptr<adapters::Sampler>& sampler) {
    return static_cast<const Sampler&>(*sampler).handle_.get();
  }

 private:
  SamplerHandle handle_;
};

}  // namespace mockdriver::adapters::opencl
