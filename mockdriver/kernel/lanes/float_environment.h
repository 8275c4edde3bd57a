#pragma once

#include <cerrno>
#include <cfenv>

namespace mockdriver::kernel {

/// Gives kernels IEEE arithmetic, whatever the host program has set: programs built with fast
/// math flush denormals, and others unmask exceptions. The host's flags and errno are kept.
class FloatEnvironment {
 public:
  FloatEnvironment(const FloatEnvironment&) = delete;
  FloatEnvironment& operator=(const FloatEnvironment&) = delete;

#if defined(__x86_64__)
  // Setting only the control words is much cheaper than fegetenv and fesetenv.
  FloatEnvironment() {
    __builtin_ia32_ldmxcsr(kDefaultSse);
    asm volatile("fnstcw %0" : "=m"(x87_));
    if (x87_ != kDefaultX87) asm volatile("fldcw %0" : : "m"(kDefaultX87));
  }
  ~FloatEnvironment() {
    if (x87_ != kDefaultX87) asm volatile("fnclex; fldcw %0" : : "m"(x87_));
    __builtin_ia32_ldmxcsr(sse_);
    errno = errno_;
  }

 private:
  static constexpr unsigned kDefaultSse = 0x1f80;
  static constexpr unsigned short kDefaultX87 = 0x37f;
  unsigned sse_ = __builtin_ia32_stmxcsr();
  unsigned short x87_ = 0;
#else
  FloatEnvironment() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~FloatEnvironment() {
    std::fesetenv(&saved_);
    errno = errno_;
  }

 private:
  std::fenv_t saved_{};
#endif
  int errno_ = errno;
};

}  // namespace mockdriver::kernel
