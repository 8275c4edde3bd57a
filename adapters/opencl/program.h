#pragma once

#include <memory>
#include <mutex>

#include "adapters/opencl/context.h"

namespace mockdriver::adapters::opencl {

class Program final : public adapters::Program {
 public:
  Program(Context& context, const ProgramSource& source);

  std::shared_ptr<adapters::Kernel> create_kernel(const std::string& name) override;

 private:
  ProgramHandle handle_;
};

class Kernel final : public adapters::Kernel {
 public:
  Kernel(std::shared_ptr<adapters::Program> program, KernelHandle handle, KernelInfo info)
      : adapters::Kernel(program->context(), std::move(info)),
        program_(std::move(program)),
        handle_(std::move(handle)) {}

  static Kernel& of(const Launch& launch) { return static_cast<Kernel&>(*launch.kernel); }

  cl_kernel native() const { return handle_.get(); }
  // The same function, with arguments of its own.
  std::shared_ptr<adapters::Kernel> duplicate() const {
    return program_->create_kernel(info().name);
  }
  // The native kernel holds the arguments until an enqueue copies them: keep the lock until then.
  [[nodiscard]] std::unique_lock<std::mutex> bind(const std::vector<Argument>& arguments);

 private:
  void set_pointer(cl_uint index, const Location& location);

  std::shared_ptr<adapters::Program> program_;
  KernelHandle handle_;
  std::mutex mutex_;
};

// Null leaves the choice to the driver.
inline const std::size_t* group_size_of(const Range& range) {
  return range.has_group() ? range.group.data() : nullptr;
}

}  // namespace mockdriver::adapters::opencl
