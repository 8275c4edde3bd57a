#include "mockdriver/api/box.h"

#include <fmt/core.h>

#include "mockdriver/core/byte_set.h"

namespace mockdriver::api {
namespace {

core::Range span_of(const Box& box) {
  const core::Address base = core::address_of(box.region.base);
  return {base + box.region.begin_offset(), base + box.region.end_offset(box.extent)};
}

}  // namespace

core::Range Box::row(std::size_t index) const {
  const core::Address begin = region.row_begin(index % extent[1], index / extent[1]);
  return {begin, begin + extent[0]};
}

bool Box::overlaps(const Box& other) const {
  if (extent[0] == 0 || other.extent[0] == 0 || !span_of(*this).overlaps(span_of(other))) {
    return false;
  }
  for (std::size_t i = 0, j = 0; i < rows() && j < other.rows();) {
    const core::Range mine = row(i);
    const core::Range theirs = other.row(j);
    if (mine.overlaps(theirs)) return true;
    ++(mine.begin < theirs.begin ? i : j);
  }
  return false;
}

void note_box(std::vector<core::Access>& accesses, const Box& box, core::AccessMode mode) {
  if (box.extent[0] == 0 || box.rows() == 0) return;
  if (box.rows() == 1) return accesses.push_back({box.row(0), mode});
  core::ByteSet bytes;
  bytes.start_at(box.row(0).begin);
  for (std::size_t slice = 0; slice < box.extent[2]; ++slice) {
    bytes.add_rows(box.region.row_begin(0, slice), box.extent[0], box.region.row_pitch,
                   box.extent[1]);
  }
  std::vector<core::Access> found;
  bytes.drain(mode, found);
  core::coalesce(found);
  std::ranges::move(found, std::back_inserter(accesses));
}

Extent extent_of(const kernel::Image& image) {
  if (image.type == kernel::ImageType::k1DArray) return {image.width, image.array_size, 1};
  return {image.width, image.height, image.depth * image.array_size};
}

Box pixels_in(const Object& owner, const kernel::Image& image, Extent origin, Extent extent,
              Code error) {
  const Extent whole = extent_of(image);
  for (std::size_t axis = 0; axis < whole.size(); ++axis) {
    const std::size_t end = core::saturating_add(origin[axis], extent[axis]);
    if (end <= whole[axis]) continue;
    throw Error(error,
                misuse(ledger::Rule::kCommandRange,
                       fmt::format("the region ends at {} = {}, past {} of {} x {} x {}",
                                   "xyz"[axis], end, owner.name(), whole[0], whole[1], whole[2]),
                       owner.kind().name));
  }
  origin[0] *= kernel::pixel_size(image.format);
  extent[0] *= kernel::pixel_size(image.format);
  if (image.type == kernel::ImageType::k1DArray) {
    return {{image.base, origin, image.slice_pitch, image.slice_pitch * image.array_size}, extent};
  }
  return {{image.base, origin, image.row_pitch, image.slice_pitch}, extent};
}

}  // namespace mockdriver::api
