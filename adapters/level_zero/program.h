#pragma once

#include <array>
#include <memory>
#include <mutex>

#include "adapters/level_zero/append.h"
#include "adapters/level_zero/context.h"

namespace mockdriver::adapters::level_zero {

// Links the sources, if there are several.
ModuleHandle build_module(const Context& context, std::span<const ProgramSource> sources,
                          const std::string& link_options);

class Program final : public adapters::Program {
 public:
  Program(Context& context, ModuleHandle module)
      : adapters::Program(context.shared_from_this()), module_(std::move(module)) {}

  std::shared_ptr<adapters::Kernel> create_kernel(const std::string& name) override;
  std::vector<std::string> kernel_names() const override;
  std::string binary() const override;
  std::shared_ptr<Memory> variable(const std::string& name) override;
  NativeHandle native_handle() const override { return native_handle_of(module_.get()); }

 private:
  ModuleHandle module_;
};

class Kernel final : public adapters::Kernel {
 public:
  Kernel(const std::shared_ptr<adapters::Program>& program, KernelHandle handle);

  NativeHandle native_handle() const override { return native_handle_of(handle_.get()); }
  std::uint32_t max_cooperative_groups(const std::array<std::size_t, 3>& group) override;
  void append_launch(ze_command_list_handle_t list, const Launch& launch, const Links& links);

 private:
  using Words = std::array<std::uint32_t, 3>;

  void set_arguments(const std::vector<Argument>& arguments);
  ze_group_count_t set_group_size(const Range& range);
  void set_offset(const Words& offset);

  KernelHandle handle_;
  // The native kernel holds a launch's settings until the append copies them.
  std::mutex mutex_;
  Words offset_{};
};

}  // namespace mockdriver::adapters::level_zero
