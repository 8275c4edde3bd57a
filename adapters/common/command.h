#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <type_traits>
#include <variant>
#include <vector>

#include "adapters/common/memory.h"
#include "adapters/common/program.h"

// Commands are values, so that queues and command buffers take the same ones.
namespace mockdriver::adapters {

using Bytes = std::vector<std::byte>;

inline Bytes bytes_of(const void* data, std::size_t size) {
  const auto* first = static_cast<const std::byte*>(data);
  return {first, first + size};
}

template <typename T>
  requires std::is_trivially_copyable_v<T>
Bytes bytes_of(const T& value) {
  return bytes_of(&value, sizeof value);
}

struct LocalMemory {
  std::size_t size = 0;
};

// A kernel's argument: a value, a pointer to global memory, or local memory.
using Argument = std::variant<Bytes, Location, LocalMemory>;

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

struct Fill {
  Location to;
  Bytes pattern;
  std::size_t size = 0;
};

struct Launch {
  std::shared_ptr<Kernel> kernel;
  std::vector<Argument> arguments;
  Range range;
};

// Does no work. It follows its dependencies or, when it is given none, every earlier command.
struct Marker {};

using Command = std::variant<Marker, Copy, Fill, Launch>;

// Checks a command against its context, and rewrites what drivers refuse: empty work becomes a
// marker, and a fill with an odd pattern becomes a copy.
Command prepare(Command command, const Context& context);

// Builds a visitor for std::visit out of lambdas.
template <typename... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <typename... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

}  // namespace mockdriver::adapters
