#pragma once

// The form that the executor runs. Every value is a scalar in a register that has one 32-bit or
// 64-bit lane for each work-item of a batch. Narrower integers and halves are zero-extended,
// composites are taken apart, and a pointer is two scalars: its address and the region it may
// reach.

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "mockdriver/core/access.h"

namespace mockdriver::kernel {

class Machine;
struct Instruction;
enum class LaneOp : std::uint8_t;

enum class Bank : std::uint8_t {
  kSlot,       ///< A place in the register file. After assembly there is no other bank.
  kVirtual,    ///< Not yet allocated.
  kTemporary,  ///< Dead at the end of its block, so its idle lanes may be overwritten.
  kSaved,
  kConstant,
  kBuiltIn,
};

/// A register. The default is slot 0, which is scratch: it stands for "no operand".
class Operand {
 public:
  constexpr Operand() = default;
  constexpr Operand(Bank bank, std::uint32_t index, bool wide)
      : bits_(static_cast<std::uint32_t>(bank) << 29 | index << 1 | (wide ? 1 : 0)) {}

  [[nodiscard]] Bank bank() const { return static_cast<Bank>(bits_ >> 29); }
  [[nodiscard]] std::uint32_t index() const { return (bits_ & 0x1fffffff) >> 1; }
  [[nodiscard]] bool wide() const { return (bits_ & 1) != 0; }
  [[nodiscard]] std::size_t lane_bytes() const { return std::size_t{4} << (bits_ & 1); }
  bool operator==(const Operand&) const = default;

 private:
  std::uint32_t bits_ = 0;
};

/// Computes `count` lanes. It has no effect and cannot fail, whatever its inputs hold.
using LaneFn = void (*)(void* out, const void* a, const void* b, const void* c, std::size_t count,
                        std::uint64_t immediate);
/// Does anything else, for the active lanes only.
using EffectFn = void (*)(Machine&, const Instruction&);

/// The last block at whose start a register may hold a value that is still needed. Work-items that
/// wait at a later block do not mind if their lanes are overwritten.
enum class LiveUntil : std::uint32_t { kNever = 0, kAlways = UINT32_MAX };

struct Instruction {
  EffectFn effect = nullptr;
  LaneFn lanes = nullptr;  ///< With an effect, the operation that it applies.
  std::uint64_t immediate = 0;
  Operand out;
  std::array<Operand, 3> in;
  bool removable = false;    ///< When nothing uses `out`.
  bool costly = false;       ///< Not worth computing for idle lanes.
  std::optional<LaneOp> op;  ///< What `lanes` is, unless that is of the library.
  /// A load that the source may make only under a condition, and the compiler always.
  bool speculative = false;
  std::uint32_t line = 0;                     ///< In Library::lines.
  LiveUntil live_until = LiveUntil::kAlways;  ///< Of `out`.
};

struct Move {
  Operand to;
  Operand from;
  LiveUntil live_until = LiveUntil::kAlways;  ///< Of `to`.
};

/// A way out of a block, with the moves that give the target its phis or parameters.
struct Edge {
  std::uint32_t target = 0;
  std::uint32_t first_move = 0;
  std::uint32_t move_count = 0;
  std::uint64_t value = 0;  ///< Of a switch's case.
};

enum class Exit : std::uint8_t {
  kJump,
  kCall,     ///< Before assembly, the edge's target is a function.
  kBranch,   ///< To the first edge where the selector is true, else to the second.
  kSwitch,   ///< The default edge, then the cases by rising value.
  kReturn,   ///< To the block that the selector names.
  kBarrier,  ///< A jump that waits for the work-group. The selector is its memory semantics.
  kEnd,
  kTrap,
};

struct Block {
  std::uint32_t first = 0;
  std::uint32_t count = 0;
  std::uint32_t first_edge = 0;
  std::uint32_t edge_count = 0;
  Operand selector;
  Exit exit = Exit::kTrap;
  std::uint32_t line = 0;  ///< Of its exit.
  Operand return_block;    ///< After assembly, its function's; the kernel has none.
};

/// Blocks are ordered so that running the lowest one that has work-items waiting brings those
/// that diverged together again as early as possible.
struct Body {
  std::vector<Instruction> instructions;
  std::vector<Block> blocks;
  std::vector<Edge> edges;
  std::vector<Move> moves;
};

enum class BuiltIn : std::uint8_t {
  kGlobalId,
  kLocalId,
  kGroupId,
  kGlobalSize,
  kLocalSize,
  kEnqueuedLocalSize,
  kGroupCount,
  kGlobalOffset,
  kGlobalLinearId,
  kLocalLinearId,
  kDimensions,
  kSubGroupSize,
  kSubGroupMaxSize,
  kSubGroupCount,
  kEnqueuedSubGroupCount,
  kSubGroupId,
  kSubGroupLocalId,
  kEqualMask,
  kGreaterEqualMask,
  kGreaterMask,
  kLessEqualMask,
  kLessMask,
  kPrivateBase,  ///< The address of the work-item's private memory.
};

inline constexpr std::uint32_t kBuiltInAxes = 4;

inline Operand built_in(BuiltIn which, std::uint32_t axis = 0) {
  return {Bank::kBuiltIn, static_cast<std::uint32_t>(which) * kBuiltInAxes + axis, true};
}

enum class Space : std::uint8_t { kNowhere, kPrivate, kLocal, kConstant, kGlobal };

/// The region of a pointer whose origin is not known. It is looked up at each access.
inline constexpr std::uint32_t kUnknownRegion = 0;

/// A variable of any address space.
struct Storage {
  Space space = Space::kNowhere;
  /// An address if constant or global; else an offset, which for a local one each kernel chooses.
  std::uint64_t start = 0;
  std::uint64_t size = 0;
  std::uint64_t alignment = 1;
  std::string_view name;
};

struct Constant {
  enum class Kind : std::uint8_t {
    kLiteral,
    kRegion,        ///< Of the Storage that `value` indexes.
    kLocalAddress,  ///< Likewise.
    kBlock,         ///< Block `value` of the function that uses the constant.
    kUndefined,     ///< A zero of `value` bits that stands for a variable which nobody has set.
  };

  Kind kind = Kind::kLiteral;
  std::uint64_t value = 0;
};

/// How many registers: 32-bit ones, then 64-bit ones.
using RegisterCounts = std::array<std::uint32_t, 2>;

/// What a function needs, with all that it calls. There is no recursion, so its saved registers
/// and private variables have fixed places, above those of its callees.
struct Needs {
  RegisterCounts temporaries = {0, 0};
  RegisterCounts saved = {0, 0};
  std::uint64_t private_bytes = 0;
  std::uint64_t private_alignment = 8;
  std::vector<std::uint32_t> locals;  ///< Sorted indexes of Storage.
  std::uint32_t call_depth = 0;
  bool work_group = false;  ///< It has a barrier or a collective.
  bool sub_group = false;
};

struct Function {
  Body body;
  Needs needs;
  std::vector<std::uint32_t> callees;
  std::vector<Operand> parameters;
  std::vector<Operand> results;
  Operand return_block;
};

struct SourceLine {
  std::string_view file;
  std::uint32_t line = 0;
  bool in_header = false;  ///< Of SYCL or the C++ library, where it says little to the user.
};

/// The decoded functions of a program, each after its callees.
struct Library {
  std::vector<Function> functions;
  std::vector<Constant> constants;
  std::vector<Storage> storage;
  std::vector<SourceLine> lines = {{}};  ///< The first stands for none.
  /// The indexes of the constant and global Storage, by rising address.
  std::vector<std::uint32_t> variables;
};

/// One kernel and its callees, with every operand in its final slot.
struct Executable {
  struct Preset {
    Operand slot;
    std::uint64_t value = 0;
  };

  Body body;
  std::uint32_t entry = 0;
  std::uint32_t slot_count = 0;
  std::uint32_t first_saved_slot = 0;  ///< Those below it are scratch and temporaries.
  std::vector<Operand> parameters;
  std::vector<Preset> literals;
  std::vector<Preset> undefined;        ///< As how many bits each has.
  std::vector<Preset> local_addresses;  ///< As offsets.
  std::vector<Preset> built_ins;        ///< As the index of a built_in().
  std::vector<Storage> regions;         ///< By region number.
  bool is_straight = false;             ///< It is short, and has no loop.
  std::uint64_t serial = 0;             ///< No other executable has it.
};

/// Where one scalar of a kernel's parameters comes from.
struct ParameterSource {
  enum class Kind : std::uint8_t {
    kBits,     ///< `bits` bits at `offset` of the value.
    kPointer,  ///< The address at `offset` of the value; the next scalar is its region.
    kWhole,    ///< The argument is not a value, or is one passed through a pointer.
  };

  Kind kind = Kind::kWhole;
  std::uint32_t argument = 0;
  std::uint32_t offset = 0;
  std::uint32_t bits = 0;
};

struct Code {
  std::shared_ptr<const Library> library;
  std::uint32_t function = 0;
  std::vector<ParameterSource> sources;

  [[nodiscard]] const Needs& needs() const { return library->functions[function].needs; }
  /// Assembled on first use: most kernels of a large module never run.
  [[nodiscard]] const Executable& executable() const;

  /// How often its work-groups turned out not to be able to run on several threads.
  mutable std::atomic<std::uint32_t> failed_speculations = 0;

 private:
  // Not call_once: this may run while the thread is inside one of the program's, whose state the
  // C++ library keeps for each thread.
  mutable std::mutex assembling_;
  mutable std::optional<Executable> executable_;
  mutable std::atomic<bool> is_assembled_ = false;
};

/// The offset of each of `needs.locals`, and then their total size.
std::vector<std::uint64_t> lay_out_locals(const Library& library, const Needs& needs);

}  // namespace mockdriver::kernel
