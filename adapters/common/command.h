#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <variant>
#include <vector>

#include "adapters/common/bytes.h"
#include "adapters/common/image.h"
#include "adapters/common/memory.h"
#include "adapters/common/program.h"

// Commands are values, so that queues and command buffers take the same ones.
namespace mockdriver::adapters {

struct LocalMemory {
  std::size_t size = 0;
};

// A kernel's argument: a value, a pointer to global memory, local memory, an image or a sampler.
using Argument =
    std::variant<Bytes, Location, LocalMemory, std::shared_ptr<Image>, std::shared_ptr<Sampler>>;

struct Range {
  std::array<std::size_t, 3> global{1, 1, 1};
  std::array<std::size_t, 3> group{};  // Zeros leave the choice to the driver.
  std::array<std::size_t, 3> offset{};
  std::uint32_t dimensions = 1;

  static Range of(std::size_t items) { return {.global = {items, 1, 1}}; }
  bool has_group() const { return group[0] != 0; }
};

struct Copy {
  Location to;
  Location from;
  std::size_t size = 0;
};

// Rows of bytes in memory. A pitch of 0 packs them.
struct Rows {
  Location start;
  std::size_t row_pitch = 0;
  std::size_t slice_pitch = 0;
};

struct RectCopy {
  Rows to;
  Rows from;
  Extent size{};  // Bytes of a row, rows and slices.
};

struct ImagePlace {
  std::shared_ptr<Image> image;
  Extent origin{};
};

// At least one side is an image. Rows must not lie in a buffer.
struct ImageCopy {
  using Side = std::variant<ImagePlace, Rows>;

  Side to;
  Side from;
  Extent size{};  // In pixels.
};

struct Fill {
  Location to;
  Bytes pattern;
  std::size_t size = 0;
};

struct Launch {
  std::shared_ptr<Kernel> kernel;
  std::vector<Argument> arguments;
  Range range;
  bool cooperative = false;  // All groups run at once, and may wait for each other.
};

// Does no work. It follows its dependencies or, when it is given none, every earlier command.
struct Marker {};

using Command = std::variant<Marker, Copy, Fill, Launch, RectCopy, ImageCopy>;

// Checks a command against its context, and rewrites what drivers refuse: empty work becomes a
// marker, a fill with an odd pattern becomes a copy, and pitches are filled in.
Command prepare(Command command, const Context& context);

// Builds a visitor for std::visit out of lambdas.
template <typename... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <typename... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

}  // namespace mockdriver::adapters
