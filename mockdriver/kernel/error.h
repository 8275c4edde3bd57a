#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace mockdriver::kernel {

enum class BuildFailure : std::uint8_t {
  kMalformed,        ///< Not a valid module or native binary, or past a stated limit.
  kUnsupported,      ///< Valid, but it uses an instruction or feature that the log names.
  kLink,             ///< A symbol is missing, defined twice, or of another type.
  kSource,           ///< The OpenCL C source has errors.
  kOptions,          ///< The build options are invalid.
  kMissingCompiler,  ///< clang or llvm-spirv is not installed; the log names the packages.
};

/// Why a module could not be compiled, loaded or linked. `what()` is the build log.
class BuildError : public std::runtime_error {
 public:
  BuildError(BuildFailure failure, const std::string& log)
      : std::runtime_error(log), failure_(failure) {}

  [[nodiscard]] BuildFailure failure() const { return failure_; }

 private:
  BuildFailure failure_;
};

}  // namespace mockdriver::kernel
