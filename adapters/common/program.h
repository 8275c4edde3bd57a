#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "adapters/common/object.h"

namespace mockdriver::adapters {

enum class Language { kSpirv, kOpenClC };

struct ProgramSource {
  Language language = Language::kSpirv;
  std::string code;  // Text, or the bytes of a SPIR-V module.
  std::string options;
};

struct KernelInfo {
  std::string name;
  std::uint32_t argument_count = 0;
  std::size_t max_group_size = 0;
  std::size_t preferred_group_multiple = 1;
  std::array<std::size_t, 3> required_group_size{};  // Zeros when the kernel requires none.
  std::uint64_t local_memory_bytes = 0;
  std::uint64_t private_memory_bytes = 0;
};

// Arguments belong to each launch, so threads can share a kernel.
class Kernel : public ContextChild {
 public:
  const KernelInfo& info() const { return info_; }

 protected:
  Kernel(std::shared_ptr<Context> context, KernelInfo info)
      : ContextChild(std::move(context)), info_(std::move(info)) {}

 private:
  KernelInfo info_;
};

// A built program.
class Program : public ContextChild, public std::enable_shared_from_this<Program> {
 public:
  virtual std::shared_ptr<Kernel> create_kernel(const std::string& name) = 0;

 protected:
  using ContextChild::ContextChild;
};

}  // namespace mockdriver::adapters
