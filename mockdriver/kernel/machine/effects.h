#pragma once

// The instructions that are more than arithmetic. Each comment gives the inputs, then the
// immediate.

#include <bit>
#include <cstring>

#include "mockdriver/kernel/image.h"
#include "mockdriver/kernel/lowering/code.h"

namespace mockdriver::kernel {

/// Stores a small struct, which must have no padding, as an immediate or a literal.
template <class T>
std::uint64_t pack(const T& value) {
  static_assert(sizeof(T) <= 8 && std::has_unique_object_representations_v<T>);
  std::uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof value);
  return bits;
}

template <class T>
T unpack(std::uint64_t bits) {
  std::array<std::byte, sizeof(T)> bytes;
  std::memcpy(bytes.data(), &bits, sizeof(T));
  return std::bit_cast<T>(bytes);
}

struct CheckedAccess {
  std::uint32_t size = 0;
  core::AccessMode mode = core::AccessMode::kRead;
  std::uint8_t polls = 0;  ///< It is a volatile read, which may be waiting for another work-item.
  /// The bits of the address that must be clear: for each scalar, and for the whole.
  std::uint8_t scalar_mask = 0;
  std::uint8_t alignment_mask = 0;
};

/// A part of the bytes that the last `check` let through.
struct Field {
  std::uint32_t offset = 0;
  std::uint32_t size = 0;
};

/// In an image or a sampler, it marks the handle of a bindless image.
inline constexpr std::uint64_t kBindless = std::uint64_t{1} << 63U;

enum class AtomicOp : std::uint8_t {
  kLoad,
  kExchange,
  kCompareExchange,
  kAdd,
  kSub,
  kSMin,
  kSMax,
  kUMin,
  kUMax,
  kAnd,
  kOr,
  kXor,
  kFAdd,
  kFMin,
  kFMax,
};

struct Atomic {
  AtomicOp op = AtomicOp::kLoad;
  std::uint8_t size = 0;
  std::uint8_t with_host = 0;  ///< Host threads may be using the same bytes.
};

enum class Scan : std::uint8_t { kReduce, kInclusive, kExclusive };

struct Collective {
  std::uint16_t sub_group = 0;  ///< Or else the work-group.
  std::uint16_t cluster = 0;    ///< Work-items in each cluster of a sub-group, or 0.
  Scan scan = Scan::kReduce;
  std::uint8_t unused = 0;
};

/// How printf is to read a staged scalar.
struct Staging {
  enum class Kind : std::uint8_t { kInt, kDouble, kAddress, kRegion };

  Kind kind = Kind::kInt;
  std::uint8_t bits = 0;
  std::uint8_t continues = 0;  ///< It is of the same argument as the one before.
};

struct ImageBytes {
  std::uint8_t size = 0;
  std::uint8_t writes = 0;
};

enum class ImageQuery : std::uint8_t { kWidth, kHeight, kDepth, kLayers, kOrder, kType };

namespace effects {

/// An effect with more than three inputs takes them from `stage`s just before it, and one that
/// has staged inputs leaves its results for `take`s just after it.
void stage(Machine&, const Instruction&);  ///< value; Staging
void take(Machine&, const Instruction&);   ///< ; which result

void check(Machine&, const Instruction&);         ///< address, region; CheckedAccess
void load(Machine&, const Instruction&);          ///< address; Field
void store(Machine&, const Instruction&);         ///< address, value; Field
void load_region(Machine&, const Instruction&);   ///< address, the pointer loaded there; Field
void store_region(Machine&, const Instruction&);  ///< address, the pointer, its region; Field
void atomic(Machine&, const Instruction&);        ///< address, value, comparator; Atomic
void space_of(Machine&, const Instruction&);      ///< address, region
/// Staged: the target's address and region, the source's, and the size.
void copy(Machine&, const Instruction&);
/// Staged: as for `copy`, then the count, the target's stride and the source's.
void group_copy(Machine&, const Instruction&);

// Work-items take turns on one thread, so memory is always in order. These two only tell the race
// detector.
void order_atomic(Machine&, const Instruction&);  ///< scope, semantics; Atomic
void fence(Machine&, const Instruction&);         ///< scope

/// value, identity; Collective. `lanes` combines two values.
void reduce(Machine&, const Instruction&);
void shuffle(Machine&, const Instruction&);  ///< value, whose to take; Collective

/// A work-group has reached a barrier of the whole launch, and then asks whether all have.
void arrive_at_grid(Machine&, const Instruction&);
void poll_grid(Machine&, const Instruction&);

/// A pointer that is called names no function.
void fail_call(Machine&, const Instruction&);

void print(Machine&, const Instruction&);  ///< Staged: the format, then its arguments.
/// Staged: the expression, the file, the line and the function.
void fail_assert(Machine&, const Instruction&);

/// Staged: image, sampler, three coordinates. The immediate says whether those are floats.
void sample_image(Machine&, const Instruction&);
void read_image(Machine&, const Instruction&);   ///< Staged: image, three coordinates.
void write_image(Machine&, const Instruction&);  ///< Staged: the same, and four channels.
/// Staged: image, three coordinates of which the first counts bytes, a value. Gives two words;
/// ImageBytes.
void move_image_bytes(Machine&, const Instruction&);
void query_image(Machine&, const Instruction&);  ///< image; ImageQuery

}  // namespace effects
}  // namespace mockdriver::kernel
