#include "adapters/level_zero/append.h"

#include "adapters/level_zero/image.h"
#include "adapters/level_zero/program.h"

#define APPEND(function, ...) \
  ZE_CALL(function, __VA_ARGS__, links.signal, links.wait_count(), links.wait_array())

namespace mockdriver::adapters::level_zero {
namespace {

// prepare() has checked that the sizes fit. The pitch of a single slice may not, and is not read.
std::uint32_t word(std::size_t size) { return static_cast<std::uint32_t>(size); }

void append_rect_copy(ze_command_list_handle_t list, const RectCopy& copy, const Links& links) {
  const auto& [to, from, size] = copy;
  const ze_copy_region_t region{0, 0, 0, word(size[0]), word(size[1]), word(size[2])};
  APPEND(zeCommandListAppendMemoryCopyRegion, list, to.start.address(), &region, word(to.row_pitch),
         word(to.slice_pitch), from.start.address(), &region, word(from.row_pitch),
         word(from.slice_pitch));
}

void append_image_copy(ze_command_list_handle_t list, const ImageCopy& copy, const Links& links) {
  const auto region_at = [&](const ImagePlace& place) {
    return ze_image_region_t{word(place.origin[0]), word(place.origin[1]), word(place.origin[2]),
                             word(copy.size[0]),    word(copy.size[1]),    word(copy.size[2])};
  };
  if (const auto* rows = std::get_if<Rows>(&copy.to)) {
    const auto& from = std::get<ImagePlace>(copy.from);
    const ze_image_region_t region = region_at(from);
    APPEND(zeCommandListAppendImageCopyToMemoryExt, list, rows->start.address(),
           Image::native_of(from.image), &region, word(rows->row_pitch), word(rows->slice_pitch));
    return;
  }
  const auto& to = std::get<ImagePlace>(copy.to);
  const ze_image_region_t region = region_at(to);
  if (const auto* rows = std::get_if<Rows>(&copy.from)) {
    APPEND(zeCommandListAppendImageCopyFromMemoryExt, list, Image::native_of(to.image),
           rows->start.address(), &region, word(rows->row_pitch), word(rows->slice_pitch));
    return;
  }
  const auto& from = std::get<ImagePlace>(copy.from);
  const ze_image_region_t source = region_at(from);
  APPEND(zeCommandListAppendImageCopyRegion, list, Image::native_of(to.image),
         Image::native_of(from.image), &region, &source);
}

}  // namespace

void append_command(ze_command_list_handle_t list, const Command& command, const Links& links) {
  std::visit(Overloaded{
                 [&](Marker) { APPEND(zeCommandListAppendBarrier, list); },
                 [&](const Copy& copy) {
                   APPEND(zeCommandListAppendMemoryCopy, list, copy.to.address(),
                          copy.from.address(), copy.size);
                 },
                 [&](const Fill& fill) {
                   APPEND(zeCommandListAppendMemoryFill, list, fill.to.address(),
                          fill.pattern.data(), fill.pattern.size(), fill.size);
                 },
                 [&](const Launch& launch) {
                   static_cast<Kernel&>(*launch.kernel).append_launch(list, launch, links);
                 },
                 [&](const RectCopy& copy) { append_rect_copy(list, copy, links); },
                 [&](const ImageCopy& copy) { append_image_copy(list, copy, links); },
             },
             command);
}

}  // namespace mockdriver::adapters::level_zero

#undef APPEND
