#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "mockdriver/kernel/error.h"

namespace mockdriver::kernel {

inline constexpr std::size_t kMaxModuleBytes = std::size_t{256} << 20;

/// The values of specialization constants by id, each in the low bits of its word.
using Specialization = std::map<std::uint32_t, std::uint64_t>;

struct SpecConstant {
  std::uint32_t id = 0;
  std::size_t size = 0;  ///< In bytes, at most 8; 1 for a boolean.
};

enum class BinaryKind : std::uint8_t { kObject, kLibrary, kExecutable };

/// Checked code that is not yet linked: one SPIR-V module, or several combined. Immutable, and
/// cheap to copy. Whatever makes one throws BuildError on bad input.
class Module {
 public:
  static bool is_spirv(std::span<const std::byte> bytes);
  static bool is_native(std::span<const std::byte> bytes);

  static Module from_spirv(std::span<const std::byte> bytes);
  /// Loads what `to_native` wrote. Programs get that inside an ELF file: see device_binary.h.
  static Module from_native(std::span<const std::byte> bytes);
  /// Joins modules into one of the given kind. Imports may stay unresolved.
  static Module combine(std::span<const Module> modules, BinaryKind kind);

  /// A copy that has these values built in, also in its native binary. Unknown ids are ignored.
  [[nodiscard]] Module specialized(const Specialization& values) const;

  [[nodiscard]] std::vector<std::byte> to_native() const;
  /// kObject for SPIR-V and for compiled source.
  [[nodiscard]] BinaryKind kind() const;

  [[nodiscard]] std::vector<SpecConstant> spec_constants() const;
  [[nodiscard]] std::vector<std::string> kernel_names() const;
  [[nodiscard]] std::vector<std::string> exports() const;
  /// The functions and variables that it uses and that neither it nor the executor defines.
  [[nodiscard]] std::vector<std::string> imports() const;
  [[nodiscard]] bool computes_in_double() const;
  [[nodiscard]] bool has_unresolved_imports() const { return !imports().empty(); }

  struct Contents;
  explicit Module(Contents contents);
  [[nodiscard]] const Contents& contents() const { return *contents_; }

 private:
  std::shared_ptr<const Contents> contents_;
};

}  // namespace mockdriver::kernel
