#include "tests/kernel/support.h"

#include <cstdlib>

#include "mockdriver/os/tool.h"
#include "tests/paths.h"

namespace mockdriver::kernel {

void use_test_cache() { setenv("MOCKDRIVER_CACHE_DIR", MOCKDRIVER_BINARY_DIR "/kernel-cache", 1); }

Module compile_module(const std::string& source, const std::string& options) {
  use_test_cache();
  return compile({.text = source, .options = options}).module;
}

std::shared_ptr<const Program> build(const std::string& source, const std::string& options) {
  return Program::link(compile_module(source, options));
}

Bytes assemble(const std::string& text) {
  const os::TemporaryFolder folder;
  const std::string source = folder.path() / "module.txt";
  const std::string module = folder.path() / "module.spv";
  os::replace_file(source,
                   "OpCapability Addresses\nOpCapability Kernel\n"
                   "%std = OpExtInstImport \"OpenCL.std\"\nOpMemoryModel Physical64 OpenCL\n" +
                       text);
  const auto result = os::run_tool(std::vector<std::string>{"spirv-as", source, "-o", module});
  if (!result.succeeded)
    throw std::runtime_error("spirv-as (package spirv-tools): " + result.output);
  const std::string contents = os::read_file(module);
  const auto bytes = std::as_bytes(std::span(contents));
  return {bytes.begin(), bytes.end()};
}

std::pair<BuildFailure, std::string> failure_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const BuildError& error) {
    return {error.failure(), error.what()};
  }
  throw std::runtime_error("the build was expected to fail");
}

std::optional<core::Range> KernelTest::allocation_at(core::Address address) const {
  for (const core::Range range : allocations_) {
    if (range.contains(address)) return range;
  }
  return std::nullopt;
}

Outcome KernelTest::launch(const std::shared_ptr<const Program>& program, std::size_t items,
                           std::size_t group, std::vector<Argument> arguments) {
  const Launch one{.global_size = {items, 1, 1},
                   .local_size = {group, 1, 1},
                   .arguments = std::move(arguments),
                   .work_limit = 1'000'000'000};
  return run(*program->find_kernel("k"), one, *this);
}

}  // namespace mockdriver::kernel
