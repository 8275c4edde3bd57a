#include "adapters/common/command.h"

#include <algorithm>
#include <bit>
#include <string>

#include "adapters/common/context.h"
#include "adapters/common/error.h"

namespace mockdriver::adapters {
namespace {

void check_location(const Location& location, std::size_t size, const Context& context) {
  const auto& memory = location.memory();
  if (!memory) {
    require(size == 0 || location.address() != nullptr, "a command was given a null pointer");
    return;
  }
  require(memory->context().get() == &context, "the memory belongs to another context");
  if (location.offset() > memory->size() || size > memory->size() - location.offset()) {
    throw Error(ErrorKind::kInvalidArgument,
                std::to_string(size) + " bytes at offset " + std::to_string(location.offset()) +
                    " do not fit an allocation of " + std::to_string(memory->size()));
  }
}

bool overlaps_itself(const Copy& copy) {
  if (!copy.to.memory() || copy.to.memory() != copy.from.memory()) return false;
  const std::size_t to = copy.to.offset();
  const std::size_t from = copy.from.offset();
  return std::max(to, from) - std::min(to, from) < copy.size;
}

Command prepare_copy(Copy copy, const Context& context) {
  check_location(copy.to, copy.size, context);
  check_location(copy.from, copy.size, context);
  require(!overlaps_itself(copy), "the source and the destination of a copy overlap");
  if (copy.size == 0) return Marker{};
  return copy;
}

bool has_nothing(const Extent& size) { return std::ranges::find(size, 0U) != size.end(); }

void prepare_rows(Rows& rows, const Extent& size, const Context& context) {
  // Within these bounds nothing below overflows.
  const auto require_small = [](std::size_t x) {
    require(x <= INT32_MAX, "a rectangle's sizes and pitches have 31 bits",
            ErrorKind::kUnsupported);
  };
  std::ranges::for_each(size, require_small);
  if (rows.row_pitch == 0) rows.row_pitch = size[0];
  require_small(rows.row_pitch);
  if (rows.slice_pitch == 0 || size[2] == 1) rows.slice_pitch = rows.row_pitch * size[1];
  if (size[2] > 1) require_small(rows.slice_pitch);
  require(rows.row_pitch >= size[0] && rows.slice_pitch >= rows.row_pitch * size[1],
          "a pitch is smaller than what it spans");
  check_location(rows.start,
                 (size[2] - 1) * rows.slice_pitch + (size[1] - 1) * rows.row_pitch + size[0],
                 context);
}

Command prepare_rect_copy(RectCopy copy, const Context& context) {
  if (has_nothing(copy.size)) return Marker{};
  prepare_rows(copy.to, copy.size, context);
  prepare_rows(copy.from, copy.size, context);
  return copy;
}

template <typename Child>
void check_member(const std::shared_ptr<Child>& child, const Context& context) {
  require(child != nullptr, "a command was given a null image or sampler");
  require(child->context().get() == &context, "the image or sampler belongs to another context");
}

Command prepare_image_copy(ImageCopy copy, const Context& context) {
  std::size_t pixel = 0;
  for (const ImageCopy::Side* side : {&copy.to, &copy.from}) {
    const auto* place = std::get_if<ImagePlace>(side);
    if (!place) continue;
    check_member(place->image, context);
    const ImageShape& shape = place->image->shape();
    require(pixel == 0 || pixel == shape.format.bytes(), "the images' pixels differ in size");
    pixel = shape.format.bytes();
    for (std::size_t axis = 0; axis < 3; ++axis) {
      require(place->origin[axis] <= shape.extent[axis] &&
                  copy.size[axis] <= shape.extent[axis] - place->origin[axis],
              "the region does not fit the image");
    }
  }
  require(pixel != 0, "neither side of an image copy is an image");
  if (has_nothing(copy.size)) return Marker{};
  for (ImageCopy::Side* side : {&copy.to, &copy.from}) {
    auto* rows = std::get_if<Rows>(side);
    if (!rows) continue;
    require(!rows->start.is_buffer(), "images are not copied to or from buffers",
            ErrorKind::kUnsupported);
    prepare_rows(*rows, {copy.size[0] * pixel, copy.size[1], copy.size[2]}, context);
  }
  return copy;
}

// Drivers want a short pattern whose length is a power of two, at an offset that it divides.
bool driver_can_fill(const Fill& fill, const Context& context) {
  const std::size_t length = fill.pattern.size();
  if (!std::has_single_bit(length)) return false;
  if (length > context.device()->info().max_native_pattern) return false;
  const std::size_t start =
      fill.to.is_buffer() ? fill.to.offset() : reinterpret_cast<std::uintptr_t>(fill.to.address());
  return start % length == 0;
}

Copy fill_as_copy(const Fill& fill) {
  auto filled = std::make_shared<Bytes>();
  filled->reserve(fill.size);
  while (filled->size() < fill.size) {
    filled->insert(filled->end(), fill.pattern.begin(), fill.pattern.end());
  }
  return {.to = fill.to, .from = Location{filled->data(), filled}, .size = fill.size};
}

Command prepare_fill(Fill fill, const Context& context) {
  require(!fill.pattern.empty(), "the pattern of a fill is empty");
  require(fill.size % fill.pattern.size() == 0, "the size of a fill is no multiple of its pattern");
  check_location(fill.to, fill.size, context);
  if (fill.size == 0) return Marker{};
  if (!driver_can_fill(fill, context)) return fill_as_copy(fill);
  return fill;
}

void check_argument(const Argument& argument, const Context& context) {
  std::visit(Overloaded{
                 [](const Bytes& value) { require(!value.empty(), "an argument has no value"); },
                 [](LocalMemory local) { require(local.size > 0, "a local argument has no size"); },
                 [&](const Location& location) {
                   check_location(location, 0, context);
                   require(!location.is_buffer() || location.offset() == 0,
                           "a buffer argument cannot have an offset", ErrorKind::kUnsupported);
                 },
                 [&]<typename Child>(const std::shared_ptr<Child>& child) {
                   check_member(child, context);
                 },
             },
             argument);
}

// Gives the unused dimensions their neutral values, and applies the kernel's own group size.
Range complete_range(Range range, const KernelInfo& kernel) {
  require(range.dimensions >= 1 && range.dimensions <= 3, "a range has 1 to 3 dimensions");
  for (std::size_t axis = range.dimensions; axis < 3; ++axis) {
    range.global[axis] = 1;
    range.group[axis] = range.has_group() ? 1 : 0;
    range.offset[axis] = 0;
  }
  if (kernel.required_group_size[0] != 0) {
    require(!range.has_group() || range.group == kernel.required_group_size,
            "the kernel requires another group size");
    range.group = kernel.required_group_size;
  }
  if (!range.has_group()) return range;
  std::size_t items = 1;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    require(range.group[axis] != 0 && range.global[axis] % range.group[axis] == 0,
            "the group size does not divide the global size");
    require(range.group[axis] <= kernel.max_group_size / items, "the group is too large");
    items *= range.group[axis];
  }
  return range;
}

Command prepare_launch(Launch launch, const Context& context) {
  require(launch.kernel != nullptr, "a launch has no kernel");
  require(launch.kernel->context().get() == &context, "the kernel belongs to another context");
  const KernelInfo& kernel = launch.kernel->info();
  if (launch.arguments.size() != kernel.argument_count) {
    throw Error(ErrorKind::kInvalidArgument,
                kernel.name + " takes " + std::to_string(kernel.argument_count) +
                    " arguments, not " + std::to_string(launch.arguments.size()));
  }
  for (const Argument& argument : launch.arguments) check_argument(argument, context);
  launch.range = complete_range(launch.range, kernel);
  if (has_nothing(launch.range.global)) return Marker{};
  require(!launch.cooperative || context.device()->info().has_cooperative_launches,
          "the device has no cooperative launches", ErrorKind::kUnsupported);
  return launch;
}

}  // namespace

Command prepare(Command command, const Context& context) {
  return std::visit(
      Overloaded{
          [](Marker marker) { return Command{marker}; },
          [&](Copy& copy) { return prepare_copy(std::move(copy), context); },
          [&](Fill& fill) { return prepare_fill(std::move(fill), context); },
          [&](Launch& launch) { return prepare_launch(std::move(launch), context); },
          [&](RectCopy& copy) { return prepare_rect_copy(std::move(copy), context); },
          [&](ImageCopy& copy) { return prepare_image_copy(std::move(copy), context); },
      },
      command);
}

}  // namespace mockdriver::adapters
