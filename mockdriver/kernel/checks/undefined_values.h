#pragma once

// Follows values that nobody wrote through one launch.
//
// Each register has a set of lanes that hold such a value, and for those lanes the undefined bits
// and where they were loaded from. That set is nearly always empty, and then an instruction costs
// one test for all lanes. Memory has a state for each byte: here for private and local memory, and
// in UndefinedMemory for global memory.
//
// Moving such a value about is harmless, and so is computing with it, since compilers compute ahead
// of a condition. It is reported once it decides a branch or an address, or once a result computed
// from it is stored to global memory.

#include <unordered_map>
#include <vector>

#include "mockdriver/kernel/checks/undefined_memory.h"
#include "mockdriver/kernel/lanes/lanes.h"
#include "mockdriver/kernel/launch.h"
#include "mockdriver/kernel/machine/effects.h"

namespace mockdriver::kernel {

class UndefinedValues {
 public:
  UndefinedValues(Machine& machine, const Executable& executable, UndefinedMemory& global);

  void begin_batch();
  // Call each of these before the machine does the same.
  void execute(const Instruction& instruction);
  void move(const Move& move, const LaneMask& lanes);
  void branch(const Block& block);
  void copy(const Instruction& instruction, std::size_t lane, core::Address to, core::Range from);

  /// The first few, with one for each kind and source line.
  [[nodiscard]] std::vector<UndefinedUse> take_uses() { return std::move(uses_); }

 private:
  /// Where it was loaded from. A variable that the compiler keeps in a register has no address.
  struct Origin {
    core::Address address = 0;
    std::uint32_t region = kUnknownRegion;
  };
  struct Taint {
    std::uint64_t bits = 0;
    Origin origin;
    bool computed = false;
  };
  struct Register {
    bool any = false;
    LaneMask lanes;
    std::vector<Taint> taints;  ///< By lane, once there has been any.
  };
  enum class State : std::uint8_t { kDefined, kFresh, kCopied, kComputed };

  [[nodiscard]] bool is_tainted(Operand operand) const { return registers_[operand.index()].any; }
  [[nodiscard]] Taint get(Operand operand, std::size_t lane) const;
  void put(Operand operand, std::size_t lane, const Taint& taint);
  void clear(Operand operand, const LaneMask& lanes);
  [[nodiscard]] std::uint64_t value_of(Operand operand, std::size_t lane) const;

  /// Null for memory that is neither private nor local.
  State* states_at(core::Address address);
  Taint read(core::Range range, std::uint32_t region);
  void write(core::Range range, const Taint& taint, std::uint32_t line, std::size_t lane);

  void compute(const Instruction& instruction);
  void load(const Instruction& instruction);
  void store(const Instruction& instruction);
  void atomic(const Instruction& instruction);
  void reduce(const Instruction& instruction);
  void shuffle(const Instruction& instruction);
  void use_staged(const Instruction& instruction);
  void require_defined(Operand operand, UndefinedUse::Kind kind, std::uint32_t line,
                       std::uint64_t bits = UINT64_MAX);
  [[gnu::cold]] void note(UndefinedUse::Kind kind, std::uint32_t line, std::size_t lane,
                          Origin origin);

  Machine& machine_;
  UndefinedMemory& global_;
  std::vector<Register> registers_;
  std::vector<State> private_;
  std::vector<State> local_;
  /// By word, of what has been stored to private or local memory.
  std::unordered_map<core::Address, Origin> stored_origins_;
  const std::uint32_t* regions_ = nullptr;  ///< Of the last check.
  std::vector<Operand> staged_;
  std::vector<std::pair<UndefinedUse::Kind, std::uint32_t>> noted_;
  std::vector<UndefinedUse> uses_;
};

}  // namespace mockdriver::kernel
