#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace mockdriver::kernel {

/// OpenCL build options, checked. Only those that OpenCL defines ever reach clang.
struct BuildOptions {
  /// Throws BuildError.
  explicit BuildOptions(std::string_view text);

  std::vector<std::string> clang_arguments;
  std::string language = "CL1.2";
  bool optimise = true;
  bool uniform_groups = false;
};

}  // namespace mockdriver::kernel
