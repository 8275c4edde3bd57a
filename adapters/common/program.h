#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "adapters/common/bytes.h"
#include "adapters/common/memory.h"

namespace mockdriver::adapters {

// A binary is what Program::binary() gave, or one that was compiled ahead of time.
enum class Language { kSpirv, kOpenClC, kBinary };

struct ProgramSource {
  Language language = Language::kSpirv;
  std::string code;  // Text, or the bytes of a module.
  std::string options;
  std::map<std::uint32_t, Bytes> specializations;  // SPIR-V's constants, by id.
};

struct KernelInfo {
  std::string name;
  std::uint32_t argument_count = 0;
  std::size_t max_group_size = 0;
  std::size_t preferred_group_multiple = 1;
  std::array<std::size_t, 3> required_group_size{};  // Zeros when the kernel requires none.
  std::uint64_t local_memory_bytes = 0;
  std::uint64_t private_memory_bytes = 0;
  std::uint32_t max_sub_group_size = 0;  // 0 when the device has no sub-groups.
  std::uint32_t required_sub_group_size = 0;
};

class Program;

// Arguments belong to each launch, so threads can share a kernel.
class Kernel : public ContextChild {
 public:
  const KernelInfo& info() const { return info_; }
  const std::shared_ptr<Program>& program() const { return program_; }
  virtual NativeHandle native_handle() const = 0;
  // How many groups of this size a cooperative launch may have.
  virtual std::uint32_t max_cooperative_groups(const std::array<std::size_t, 3>& group) = 0;

 protected:
  Kernel(std::shared_ptr<Context> context, std::shared_ptr<Program> program, KernelInfo info)
      : ContextChild(std::move(context)), program_(std::move(program)), info_(std::move(info)) {}

 private:
  std::shared_ptr<Program> program_;
  KernelInfo info_;
};

// A built program.
class Program : public ContextChild, public std::enable_shared_from_this<Program> {
 public:
  virtual std::shared_ptr<Kernel> create_kernel(const std::string& name) = 0;
  virtual std::vector<std::string> kernel_names() const = 0;
  virtual std::string binary() const = 0;
  // A variable of program scope, as device memory.
  virtual std::shared_ptr<Memory> variable(const std::string& name) = 0;
  virtual NativeHandle native_handle() const = 0;

 protected:
  using ContextChild::ContextChild;
};

}  // namespace mockdriver::adapters
