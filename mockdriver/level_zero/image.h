#pragma once

#include <optional>

#include "mockdriver/api/memory.h"
#include "mockdriver/kernel/image.h"
#include "mockdriver/level_zero/context.h"

namespace mockdriver::level_zero {

class Image : public api::Object {
 public:
  static constexpr api::Kind kKind = handle_kind("ze_image", "image");

  /// `shape` is all of `layout` but its base.
  Image(Call& call, Context& owner, Device& on_device, const kernel::Image& shape);
  /// Over the pixels of another image or of an allocation, at `placed.base`.
  Image(Context& owner, Device& on_device, const kernel::Image& placed, api::Object& holder)
      : Object(kKind, &owner),
        context(owner),
        device(on_device),
        backing(&holder),
        layout(placed) {}

  /// The image behind a handle, whose pixels must be alive.
  static Image& to_use(Call& call, const void* handle);

  Context& context;
  Device& device;
  std::optional<api::Storage> storage;
  const Ref<api::Object> backing;  ///< Where it has no storage.
  kernel::Image layout;
  std::uint64_t bindless_handle = 0;
  bool has_had_views = false;
};

}  // namespace mockdriver::level_zero
