#include "mockdriver/testing/interception.h"

#include "mockdriver/testing/support.h"

namespace mockdriver::testing {

Interception::~Interception() {
  if (call_ != nullptr) mockdriver_intercept(call_, nullptr, nullptr);
}

void Interception::begin(const char* call, void (*function)(), void* context) {
  check(mockdriver_intercept(call, function, context));
  call_ = call;
}

}  // namespace mockdriver::testing
