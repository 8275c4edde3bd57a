#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "mockdriver/kernel/module.h"

namespace mockdriver::kernel {

using Size3 = std::array<std::size_t, 3>;

/// The sub-group size of a kernel that asks for none.
inline constexpr std::uint32_t kDefaultSubGroupSize = 16;
inline constexpr std::size_t kMaxGroupSize = 1024;

enum class ArgumentKind : std::uint8_t {
  kValue,
  kGlobalPointer,  ///< Generic pointers too.
  kConstantPointer,
  kLocalPointer,
  kImage,
  kSampler,
};

enum class AccessQualifier : std::uint8_t { kNone, kReadOnly, kWriteOnly, kReadWrite };

struct ArgumentInfo {
  /// Also gives the address qualifier: private for values and samplers, global for images.
  ArgumentKind kind = ArgumentKind::kValue;
  std::size_t size = 0;  ///< Of a value; that of a pointer for the other kinds.
  std::string name;      ///< Empty when the module has none.
  std::string type_name;
  AccessQualifier access = AccessQualifier::kNone;
  bool is_const = false;
  bool is_restrict = false;
  bool is_volatile = false;
};

struct KernelInfo {
  std::string name;
  std::vector<ArgumentInfo> arguments;
  std::optional<Size3> required_group_size;
  bool is_esimd = false;  ///< Each work-item is a hardware thread, and a sub-group of its own.
  std::uint32_t required_sub_group_size = 0;  ///< 0 when the kernel asks for none.
  std::uint32_t sub_group_size = kDefaultSubGroupSize;
  std::string attributes;               ///< As OpenCL C spells them, separated by spaces.
  std::size_t local_memory_size = 0;    ///< Without its local arguments.
  std::size_t private_memory_size = 0;  ///< For each work-item.
  /// Compiled from OpenCL C 1.x or with -cl-uniform-work-group-size: the local size must divide
  /// the global size.
  bool needs_uniform_groups = false;
  /// Whether the work-items of a group share memory or wait for one another.
  bool uses_group = false;
};

struct Code;

/// An entry point, decoded and ready to run. Its Program owns it.
struct Kernel {
  KernelInfo info;
  std::shared_ptr<const Code> code;
};

/// A program-scope variable in global or constant memory. Its Program owns the storage.
struct Variable {
  std::string name;
  std::string host_name;  ///< Of a SYCL `device_global`.
  std::byte* address = nullptr;
  std::size_t size = 0;
  bool is_constant = false;
};

/// Linked modules, with their own copy of the program-scope variables.
class Program {
 public:
  /// Throws BuildError.
  static std::shared_ptr<const Program> link(std::span<const Module> modules,
                                             const Specialization& values = {});
  static std::shared_ptr<const Program> link(const Module& module,
                                             const Specialization& values = {}) {
    return link({&module, 1}, values);
  }

  [[nodiscard]] std::span<const Kernel> kernels() const { return kernels_; }
  /// Null when there is none of that name.
  [[nodiscard]] const Kernel* find_kernel(std::string_view name) const;

  [[nodiscard]] std::span<const Variable> variables() const { return variables_; }
  /// By linkage name, or by the name that a SYCL `device_global` has on the host.
  [[nodiscard]] const Variable* find_variable(std::string_view name) const;

  /// All its code as one executable module, specialized: `module().to_native()` is its binary.
  [[nodiscard]] const Module& module() const { return module_; }

  explicit Program(Module executable);

 private:
  Module module_;
  std::vector<Kernel> kernels_;
  std::vector<Variable> variables_;
  std::shared_ptr<const void> storage_;
};

}  // namespace mockdriver::kernel
