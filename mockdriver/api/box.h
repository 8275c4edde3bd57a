#pragma once

// The geometry of the regions that copies, fills and maps name.

#include <cstddef>

#include "mockdriver/api/work.h"
#include "mockdriver/kernel/image.h"

namespace mockdriver::api {

/// Part of an image or a buffer, or of the program's memory.
struct Box {
  Region region;
  Extent extent{};

  static Box of(const void* base, std::size_t offset, std::size_t size) {
    return {{base, {offset, 0, 0}, size, size}, {size, 1, 1}};
  }
  /// Its `index`th row, counting through the slices.
  [[nodiscard]] core::Range row(std::size_t index) const;
  [[nodiscard]] std::size_t rows() const { return extent[1] * extent[2]; }
  /// From its first byte to its last, with the gaps between rows.
  [[nodiscard]] core::Range span() const { return {row(0).begin, row(rows() - 1).end}; }
  /// Whether the two share a byte. It may miss one if the rows of either do not ascend.
  [[nodiscard]] bool overlaps(const Box& other) const;
};

void note_box(std::vector<core::Access>& accesses, const Box& box, core::AccessMode mode);

/// In pixels. As in both APIs, the layers of an array are the axis after its last real one.
Extent extent_of(const kernel::Image& image);

/// The bytes of `extent` pixels at `origin`. If they leave the image, throws `error` with an
/// `out_of_bounds` finding that names `owner`.
Box pixels_in(const Object& owner, const kernel::Image& image, Extent origin, Extent extent,
              Code error);

}  // namespace mockdriver::api
