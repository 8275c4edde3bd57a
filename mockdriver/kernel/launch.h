#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "mockdriver/core/access.h"
#include "mockdriver/kernel/image.h"
#include "mockdriver/kernel/program.h"

namespace mockdriver::kernel {

/// A value. For a pointer argument, the eight bytes of an address serve as well as a Pointer.
using Bytes = std::vector<std::byte>;

struct Pointer {
  core::Address address = 0;
  /// What the kernel may reach through it: a buffer or sub-buffer. By default, the allocation
  /// that holds the address.
  std::optional<core::Range> bound;
  /// What the buffer was made for. The launch goes on regardless.
  bool readable = true;
  bool writable = true;
};

struct LocalSize {
  std::size_t bytes = 0;
};

/// std::monostate is an argument that has not been set.
using Argument = std::variant<std::monostate, Bytes, Pointer, LocalSize, Image, Sampler>;

/// The address in an argument that is a Pointer or eight Bytes.
std::optional<core::Address> address_in(const Argument& argument);

class UndefinedMemory;

/// Where the work-groups of a cooperative launch meet.
struct GridBarrier {
  std::uint64_t groups = 0;
  std::uint64_t arrivals = 0;  ///< At all its barriers together.
};

struct Launch {
  std::uint32_t dimensions = 1;
  /// In work-items. Sizes past `dimensions` are 1. The local size need not divide the global.
  Size3 global_size = {1, 1, 1};
  Size3 local_size = {1, 1, 1};
  Size3 offset = {0, 0, 0};
  std::vector<Argument> arguments;
  /// The launch ends in a trap once its Outcome::work passes this.
  std::uint64_t work_limit = UINT64_MAX;
  /// Its work-groups may wait for one another, and so need a CooperativeInvocation.
  bool cooperative = false;
  /// If set, only this one runs. They count along x first.
  std::optional<std::size_t> only_group;
  GridBarrier* grid = nullptr;
  const ImageTable* bindless_images = nullptr;
  /// How many threads may run its work-groups. The outcome does not depend on it.
  std::size_t threads = 1;
  /// Or else each instruction is done for each work-item, which is the reference for tests.
  bool uses_shapes = true;
  bool finds_races = false;
  UndefinedMemory* undefined = nullptr;  ///< If set, values that nobody wrote are followed.
};

enum class FaultKind : std::uint8_t {
  kOutOfBounds,
  kAssert,   ///< A device-side assert failed.
  kTrap,     ///< Such as unreachable code.
  kRefused,  ///< The launch is invalid, and no work-item ran.
};

/// The first thing that went wrong in a launch.
struct Fault {
  FaultKind kind = FaultKind::kTrap;
  std::string message;                  ///< What the work-item did. It holds no address.
  Size3 work_item = {0, 0, 0};          ///< Its global id.
  std::optional<std::size_t> argument;  ///< The one that the pointer came from.
  std::int64_t offset = 0;              ///< Of the access, from the start of what bounds it.
};

/// A byte of local or global memory, as the kernel's author knows it.
struct MemoryPlace {
  std::string memory;  ///< "argument 1 ('data')"
  std::optional<std::size_t> argument;
  std::uint64_t offset = 0;
};

enum class RaceKind : std::uint8_t {
  kWriteWrite,
  kReadWrite,
  kAtomicScope,
  kSameValue,
  kSpeculativeRead,
  kReadBeforeExchange,
};

struct Race {
  struct Side {
    Size3 work_item = {0, 0, 0};
    core::AccessMode mode = core::AccessMode::kRead;
    std::string source;  ///< "file:line"; empty without debug information.
  };

  RaceKind kind = RaceKind::kWriteWrite;
  Side earlier;
  Side later;
  MemoryPlace place;
};

/// The first barrier that some of a work-group reached, and others did not.
struct Divergence {
  Size3 work_item = {0, 0, 0};
  std::string source;
  Size3 other_work_item = {0, 0, 0};
  std::optional<std::string> other_barrier;  ///< Unset if the other work-item has ended.
};

/// A value that nobody wrote, where it first matters.
struct UndefinedUse {
  enum class Kind : std::uint8_t { kBranch, kAddress, kResult };

  Kind kind = Kind::kBranch;
  Size3 work_item = {0, 0, 0};
  std::string source;
  std::optional<MemoryPlace> place;  ///< Where it was loaded from, if it was in memory.
  core::Address address = 0;         ///< The same, if that is global memory.
};

/// The first access whose address is not aligned as its type needs. It is made all the same.
struct Misalignment {
  Size3 work_item = {0, 0, 0};
  std::string source;
  MemoryPlace place;
  core::AccessMode mode = core::AccessMode::kRead;
  std::uint32_t alignment = 0;
  bool of_scalar = false;  ///< Or else only of the vector or struct as a whole.
};

struct Outcome {
  /// The global memory really touched, by mode and address.
  std::vector<core::Access> accesses;
  std::vector<std::uint64_t> image_handles;  ///< Of the bindless images that it used.
  std::string printed;                       ///< From printf, for the caller to write to stdout.
  std::uint64_t work = 0;                    ///< Instructions times the work-items that ran them.
  std::optional<Fault> fault;
  std::string failed_assert;  ///< The line that a GPU prints for it; or empty.
  /// It has used memory in a way that can pass data to or from the host while it runs.
  bool may_signal_host = false;
  /// The rest are looked for only until there is a fault.
  std::optional<Misalignment> misalignment;
  std::vector<UndefinedUse> undefined_uses;
  std::optional<Divergence> divergence;
  std::vector<Race> races;
};

class Machine;

/// One launch. It goes on after a bad load or store, and ends at
/// any other fault. What it is given must outlive it.
class Invocation {
 public:
  Invocation(const Kernel& kernel, const Launch& launch, const core::AddressSpace& memory);
  Invocation(const Invocation&) = delete;
  Invocation& operator=(const Invocation&) = delete;
  ~Invocation();

  /// Runs until the launch ends, or until it has long looked at memory that does not change, and so
  /// is probably waiting for the host or for another launch. Returns whether it has ended, and only
  /// then fills `outcome`, which must be new.
  bool run_slice(Outcome& outcome);

 private:
  std::unique_ptr<Machine> machine_;
  std::optional<Fault> refusal_;
};

/// Runs a launch to its end.
Outcome run(const Kernel& kernel, const Launch& launch, const core::AddressSpace& memory);

}  // namespace mockdriver::kernel
