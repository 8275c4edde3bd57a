#pragma once

#include "mockdriver/api/memory.h"
#include "mockdriver/kernel/image.h"
#include "mockdriver/level_zero/context.h"

namespace mockdriver::level_zero {

class Image : public api::Object {
 public:
  static constexpr api::Kind kKind = handle_kind("ze_image", "image");

  /// `shape` is all of `layout` but its base.
  Image(Call& call, Context& owner, Device& on_device, const kernel::Image& shape);

  Context& context;
  Device& device;
  api::Storage storage;
  kernel::Image layout;
};

}  // namespace mockdriver::level_zero
