#pragma once

namespace mockdriver::testing {

/// Sends an entry point's calls to a stand-in, until it is destroyed.
class Interception {
 public:
  Interception() = default;
  Interception(const Interception&) = delete;
  Interception& operator=(const Interception&) = delete;
  ~Interception();

  void begin(const char* call, void (*function)(), void* context);

 private:
  const char* call_ = nullptr;
};

}  // namespace mockdriver::testing
