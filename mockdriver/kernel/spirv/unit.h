#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "mockdriver/kernel/module.h"
#include "mockdriver/kernel/spirv/spirv.h"

namespace mockdriver::kernel {

/// The decorations of one id that change what it means.
struct Decorations {
  std::optional<std::uint32_t> spec_id;
  std::optional<spv::BuiltIn> built_in;
  std::optional<spv::FPRoundingMode> rounding;
  std::optional<spv::LinkageType> linkage;
  std::string_view link_name;
  std::string_view host_name;
  std::uint32_t alignment = 0;
  bool saturated = false;
  bool packed = false;
  bool constant = false;
  bool by_value = false;
};

struct EntryPoint {
  Id function = 0;
  std::string_view name;
};

/// One SPIR-V module, split into instructions and indexed. What they mean is checked at link time.
class Unit {
 public:
  explicit Unit(std::span<const std::byte> bytes);
  Unit(const Unit&) = delete;
  Unit& operator=(const Unit&) = delete;

  [[nodiscard]] std::span<const std::uint32_t> words() const { return words_; }
  /// One more than the greatest id that it defines.
  [[nodiscard]] Id bound() const { return static_cast<Id>(definitions_.size()); }
  [[nodiscard]] Words definition(Id id) const;
  [[nodiscard]] const Decorations& decorations(Id id) const;
  /// The debug name, or else the linkage name, or else nothing.
  [[nodiscard]] std::string_view name(Id id) const;
  [[nodiscard]] bool is_import(Id id) const;

  [[nodiscard]] std::span<const EntryPoint> entry_points() const { return entry_points_; }
  [[nodiscard]] std::span<const Words> execution_modes(Id function) const;
  /// The operand of one of them, or 0.
  [[nodiscard]] std::uint32_t mode_value(Id function, spv::ExecutionMode mode) const;
  /// What follows `prefix` in the OpString that starts with it and ends in no further dot.
  [[nodiscard]] std::string_view string_after(std::string_view prefix) const;
  /// The variables outside functions.
  [[nodiscard]] std::span<const Id> variables() const { return variables_; }
  /// The functions and variables that have linkage, without imported functions that nothing calls.
  [[nodiscard]] std::span<const Id> symbols() const { return symbols_; }
  [[nodiscard]] std::span<const SpecConstant> spec_constants() const { return spec_constants_; }
  /// Those whose address it takes.
  [[nodiscard]] std::span<const Id> addressed_functions() const { return addressed_functions_; }
  [[nodiscard]] bool is_esimd() const { return is_esimd_; }
  [[nodiscard]] bool computes_in_double() const { return computes_in_double_; }
  [[nodiscard]] bool is_opencl_c() const { return is_opencl_c_; }
  [[nodiscard]] bool is_opencl_c_1() const { return is_opencl_c_1_; }

 private:
  struct Progress;

  void read_header(std::span<const std::byte> bytes);
  void define(Words words, std::size_t offset);
  void index(Words words, Progress& progress);
  void decorate(Words words);
  void decorate_group(Words words);
  void add_spec_constant(Words words);
  void finish(const Progress& progress);

  std::vector<std::uint32_t> words_;
  std::vector<std::uint32_t> definitions_;
  std::unordered_map<Id, Decorations> decorations_;
  std::unordered_map<Id, std::string_view> names_;
  std::unordered_map<Id, std::vector<Words>> modes_;
  std::unordered_map<std::string_view, std::string_view> strings_;
  std::vector<EntryPoint> entry_points_;
  std::vector<Id> variables_;
  std::vector<Id> symbols_;
  std::vector<SpecConstant> spec_constants_;
  std::vector<Id> addressed_functions_;
  bool is_esimd_ = false;
  bool computes_in_double_ = false;
  bool is_opencl_c_ = false;
  bool is_opencl_c_1_ = false;
};

struct Module::Contents {
  struct Part {
    std::shared_ptr<const Unit> unit;
    Specialization values;
    bool needs_uniform_groups = false;
  };

  std::vector<Part> parts;
  BinaryKind kind = BinaryKind::kObject;
};

/// The OpFunctionParameters of an OpFunction.
std::vector<Words> parameters_of(Words function);

inline constexpr std::string_view kEsimdPrefix = "llvm.genx.";

/// Whether the executor itself defines the function of this linkage name.
bool is_intrinsic(std::string_view name);

}  // namespace mockdriver::kernel
