#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "mockdriver/kernel/module.h"

namespace mockdriver::kernel {

/// A header that the source may include by this name.
struct Header {
  std::string name;
  std::string text;
};

struct Source {
  std::string text;
  std::string options;  ///< As given to clBuildProgram or clCompileProgram.
  std::vector<Header> headers;
  /// The device's extensions and OpenCL C features, such as cl_khr_fp64 and __opencl_c_images.
  std::vector<std::string> extensions;
  int device_version = 300;  ///< The value of __OPENCL_VERSION__.
  bool with_lines = false;   ///< Findings can name source lines, and the build is slower.
};

struct Compiled {
  Module module;
  std::string log;  ///< Warnings.
};

/// Compiles OpenCL C with clang and llvm-spirv, or takes the result from the on-disk cache.
/// Throws BuildError. Safe to call from any thread; it needs no lock and may take seconds.
Compiled compile(const Source& source);

/// Throws BuildError (kOptions) unless these are valid compiler or linker options. For builds
/// that start from SPIR-V or a binary, where the options have no other effect.
void check_options(std::string_view options);

}  // namespace mockdriver::kernel
