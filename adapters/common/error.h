#pragma once

#include <cstdint>
#include <exception>
#include <stdexcept>
#include <string>

namespace mockdriver::adapters {

enum class ErrorKind {
  kInvalidArgument,
  kInvalidState,
  kUnsupported,
  kOutOfHostMemory,
  kOutOfDeviceMemory,
  kBuildFailed,  // The message holds the build log.
  kUnknownKernel,
  kCommandFailed,  // A command was accepted, and then failed or could not be submitted.
  kDeviceLost,
  kDriver,  // Any other failed driver call.
};

// The one way in which an adapter reports failure.
class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message, std::int32_t native_code = 0)
      : std::runtime_error(message), kind_(kind), native_code_(native_code) {}

  ErrorKind kind() const { return kind_; }
  // The driver's result code, or 0 when the adapter itself refused the call.
  std::int32_t native_code() const { return native_code_; }

 private:
  ErrorKind kind_;
  std::int32_t native_code_;
};

inline void require(bool condition, const char* message,
                    ErrorKind kind = ErrorKind::kInvalidArgument) {
  if (!condition) throw Error(kind, message);
}

// Runs steps that must all be tried, and keeps the first failure for afterwards.
class FirstError {
 public:
  // Returns whether the step succeeded.
  template <typename Step>
  bool attempt(const Step& step) noexcept {
    try {
      step();
      return true;
    } catch (...) {
      if (!error_) error_ = std::current_exception();
      return false;
    }
  }

  void rethrow() const {
    if (error_) std::rethrow_exception(error_);
  }

 private:
  std::exception_ptr error_;
};

// For destructors and error paths, which have nobody to report a second failure to.
template <typename Step>
bool succeeds(const Step& step) noexcept {
  return FirstError{}.attempt(step);
}

}  // namespace mockdriver::adapters
