#pragma once

// Builds and runs kernels with no driver around them.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstring>
#include <functional>

#include "mockdriver/kernel/compiler.h"
#include "mockdriver/kernel/launch.h"

namespace mockdriver::kernel {

/// Where the tests of this folder keep compiled source.
void use_test_cache();

Module compile_module(const std::string& source, const std::string& options = "");
std::shared_ptr<const Program> build(const std::string& source, const std::string& options = "");
/// A module from SPIR-V assembly, which follows a header and may use %std for OpenCL.std.
Bytes assemble(const std::string& text);

template <class T>
Bytes bytes_of(const T& value) {
  Bytes bytes(sizeof value);
  std::memcpy(bytes.data(), &value, sizeof value);
  return bytes;
}

/// The failure and the log of the BuildError that `action` must throw.
std::pair<BuildFailure, std::string> failure_of(const std::function<void()>& action);

class KernelTest : public testing::Test, public core::AddressSpace {
 public:
  [[nodiscard]] std::optional<core::Range> allocation_at(core::Address address) const override;

 protected:
  template <class T>
  Pointer share(std::vector<T>& data) {
    allocations_.push_back(core::Range::of(data.data(), data.size() * sizeof(T)));
    return {allocations_.back().begin};
  }

  /// Runs the program's kernel `k` in one dimension.
  Outcome launch(const std::shared_ptr<const Program>& program, std::size_t items,
                 std::size_t group, std::vector<Argument> arguments);

  std::vector<core::Range> allocations_;
};

}  // namespace mockdriver::kernel
