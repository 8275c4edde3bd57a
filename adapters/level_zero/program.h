#pragma once

#include <array>
#include <memory>
#include <mutex>

#include "adapters/level_zero/append.h"
#include "adapters/level_zero/context.h"

namespace mockdriver::adapters::level_zero {

class Program final : public adapters::Program {
 public:
  Program(Context& context, const ProgramSource& source);

  std::shared_ptr<adapters::Kernel> create_kernel(const std::string& name) override;

 private:
  ModuleHandle module_;
};

class Kernel final : public adapters::Kernel {
 public:
  Kernel(std::shared_ptr<adapters::Program> program, KernelHandle handle, KernelInfo info);

  void append_launch(ze_command_list_handle_t list, const Launch& launch, const Links& links);

 private:
  using Extent = std::array<std::uint32_t, 3>;

  void set_arguments(const std::vector<Argument>& arguments);
  ze_group_count_t set_group_size(const Range& range);
  void set_offset(const Extent& offset);

  std::shared_ptr<adapters::Program> program_;
  KernelHandle handle_;
  // The native kernel holds a launch's settings until the append copies them.
  std::mutex mutex_;
  Extent offset_{};
};

}  // namespace mockdriver::adapters::level_zero
