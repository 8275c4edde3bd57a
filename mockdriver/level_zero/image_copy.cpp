// The commands that copy images.

#include <algorithm>

#include "mockdriver/api/box.h"
#include "mockdriver/api/work.h"
#include "mockdriver/level_zero/command_list.h"
#include "mockdriver/level_zero/image.h"

namespace mockdriver::level_zero {
namespace {

/// Part of an image, in bytes.
struct ImagePart : api::Box {
  Image& image;

  /// The same extent in memory. A pitch of 0 means that nothing lies between rows or slices.
  [[nodiscard]] api::Region in_memory(const void* base, std::size_t row_pitch,
                                      std::size_t slice_pitch) const {
    if (row_pitch == 0) row_pitch = extent[0];
    api::require(row_pitch >= extent[0], ZE_RESULT_ERROR_INVALID_ARGUMENT,
                 "the row pitch is less than the region's width");
    return {base, {}, row_pitch, slice_pitch == 0 ? row_pitch * extent[1] : slice_pitch};
  }
};

/// A null region is the whole image. The layers of an array are its last dimension.
ImagePart part_of(Call& call, const CommandList& list, ze_image_handle_t handle,
                  const ze_image_region_t* region) {
  Image& image = Image::to_use(call, handle);
  list.placement.context.require_owns(image, image.context, ZE_RESULT_ERROR_INVALID_ARGUMENT);
  api::Extent origin{};
  api::Extent extent = api::extent_of(image.layout);
  if (region) {
    origin = {region->originX, region->originY, region->originZ};
    extent = {region->width, std::max(region->height, 1U), std::max(region->depth, 1U)};
  }
  return {api::pixels_in(image, image.layout, origin, extent, ZE_RESULT_ERROR_INVALID_ARGUMENT),
          image};
}

Ref<core::Work> image_copy(Call& call, const api::Region& target, const api::Region& source,
                           const ImagePart& part) {
  Ref<core::Work> work =
      api::copy_work(call, target, source, part.extent, ZE_RESULT_ERROR_INVALID_ARGUMENT);
  work->needs.emplace_back(&part.image);
  return work;
}

ze_result_t zeCommandListAppendImageCopyRegion(Call& call, ze_command_list_handle_t handle,
                                               ze_image_handle_t target, ze_image_handle_t source,
                                               const ze_image_region_t* target_region,
                                               const ze_image_region_t* source_region,
                                               ze_event_handle_t signal, std::uint32_t wait_count,
                                               ze_event_handle_t* waits) {
  CommandList& list = CommandList::to_append_to(call, handle);
  const ImagePart to = part_of(call, list, target, target_region);
  const ImagePart from = part_of(call, list, source, source_region);
  api::require(to.extent == from.extent && kernel::pixel_size(to.image.layout.format) ==
                                               kernel::pixel_size(from.image.layout.format),
               ZE_RESULT_ERROR_INVALID_ARGUMENT,
               "the two regions differ in size, or in their pixels' size");
  api::require(!to.overlaps(from), ZE_RESULT_ERROR_OVERLAPPING_REGIONS, "the two regions overlap");
  const Ref<core::Work> work = image_copy(call, to.region, from.region, to);
  work->needs.emplace_back(&from.image);
  return list.append(call, work, {signal, wait_count, waits});
}

ze_result_t zeCommandListAppendImageCopy(Call& call, ze_command_list_handle_t list,
                                         ze_image_handle_t target, ze_image_handle_t source,
                                         ze_event_handle_t signal, std::uint32_t wait_count,
                                         ze_event_handle_t* waits) {
  return zeCommandListAppendImageCopyRegion(call, list, target, source, nullptr, nullptr, signal,
                                            wait_count, waits);
}

ze_result_t zeCommandListAppendImageCopyToMemoryExt(
    Call& call, ze_command_list_handle_t handle, void* target, ze_image_handle_t source,
    const ze_image_region_t* region, std::uint32_t row_pitch, std::uint32_t slice_pitch,
    ze_event_handle_t signal, std::uint32_t wait_count, ze_event_handle_t* waits) {
  CommandList& list = CommandList::to_append_to(call, handle);
  const ImagePart from = part_of(call, list, source, region);
  require_pointer(target, "dstptr");
  return list.append(
      call, image_copy(call, from.in_memory(target, row_pitch, slice_pitch), from.region, from),
      {signal, wait_count, waits});
}

ze_result_t zeCommandListAppendImageCopyToMemory(Call& call, ze_command_list_handle_t list,
                                                 void* target, ze_image_handle_t source,
                                                 const ze_image_region_t* region,
                                                 ze_event_handle_t signal, std::uint32_t wait_count,
                                                 ze_event_handle_t* waits) {
  return zeCommandListAppendImageCopyToMemoryExt(call, list, target, source, region, 0, 0, signal,
                                                 wait_count, waits);
}

ze_result_t zeCommandListAppendImageCopyFromMemoryExt(
    Call& call, ze_command_list_handle_t handle, ze_image_handle_t target, const void* source,
    const ze_image_region_t* region, std::uint32_t row_pitch, std::uint32_t slice_pitch,
    ze_event_handle_t signal, std::uint32_t wait_count, ze_event_handle_t* waits) {
  CommandList& list = CommandList::to_append_to(call, handle);
  const ImagePart to = part_of(call, list, target, region);
  require_pointer(source, "srcptr");
  return list.append(call,
                     image_copy(call, to.region, to.in_memory(source, row_pitch, slice_pitch), to),
                     {signal, wait_count, waits});
}

ze_result_t zeCommandListAppendImageCopyFromMemory(Call& call, ze_command_list_handle_t list,
                                                   ze_image_handle_t target, const void* source,
                                                   const ze_image_region_t* region,
                                                   ze_event_handle_t signal,
                                                   std::uint32_t wait_count,
                                                   ze_event_handle_t* waits) {
  return zeCommandListAppendImageCopyFromMemoryExt(call, list, target, source, region, 0, 0, signal,
                                                   wait_count, waits);
}

}  // namespace

void bind_image_copy(Bindings& bindings) {
  bindings.add({
      MOCKDRIVER_ZE_ENTRY(zeCommandListAppendImageCopyRegion),
      MOCKDRIVER_ZE_ENTRY(zeCommandListAppendImageCopy),
      MOCKDRIVER_ZE_ENTRY(zeCommandListAppendImageCopyToMemoryExt),
      MOCKDRIVER_ZE_ENTRY(zeCommandListAppendImageCopyToMemory),
      MOCKDRIVER_ZE_ENTRY(zeCommandListAppendImageCopyFromMemoryExt),
      MOCKDRIVER_ZE_ENTRY(zeCommandListAppendImageCopyFromMemory),
  });
}

}  // namespace mockdriver::level_zero
