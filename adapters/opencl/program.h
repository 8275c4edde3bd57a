#pragma once

#include <memory>
#include <mutex>

#include "adapters/opencl/context.h"

namespace mockdriver::adapters::opencl {

ProgramHandle build_native_program(const Context& context, const ProgramSource& source);
ProgramHandle link_native_program(const Context& context, std::span<const ProgramSource> sources,
                                  const std::string& options);
void build_unless_built(const Context& context, cl_program program);

class Program final : public adapters::Program {
 public:
  Program(Context& context, ProgramHandle handle)
      : adapters::Program(context.shared_from_this()), handle_(std::move(handle)) {}

  std::shared_ptr<adapters::Kernel> create_kernel(const std::string& name) override;
  std::vector<std::string> kernel_names() const override;
  std::string binary() const override;
  std::shared_ptr<Memory> variable(const std::string& name) override;
  NativeHandle native_handle() const override { return native_handle_of(handle_.get()); }

 private:
  ProgramHandle handle_;
};

class Kernel final : public adapters::Kernel {
 public:
  Kernel(const std::shared_ptr<adapters::Program>& program, KernelHandle handle);

  static Kernel& of(const Launch& launch) { return static_cast<Kernel&>(*launch.kernel); }

  cl_kernel native() const { return handle_.get(); }
  NativeHandle native_handle() const override { return native_handle_of(handle_.get()); }
  std::uint32_t max_cooperative_groups(const std::array<std::size_t, 3>&) override { return 0; }
  // The same function, with arguments of its own.
  std::shared_ptr<adapters::Kernel> duplicate() const {
    return program()->create_kernel(info().name);
  }
  // The native kernel holds the arguments until an enqueue copies them: keep the lock until then.
  [[nodiscard]] std::unique_lock<std::mutex> bind(const std::vector<Argument>& arguments);

 private:
  void set_pointer(cl_uint index, const Location& location);

  KernelHandle handle_;
  std::mutex mutex_;
};

// Null leaves the choice to the driver.
inline const std::size_t* group_size_of(const Range& range) {
  return range.has_group() ? range.group.data() : nullptr;
}

}  // namespace mockdriver::adapters::opencl
