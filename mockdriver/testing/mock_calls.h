#pragma once

#include <gmock/gmock.h>

#include <atomic>

#include "mockdriver/testing/interception.h"

/// Declares `object`, as a local variable or a fixture's member, on which EXPECT_CALL and ON_CALL
/// work for the named entry points of either API:
///
///   MOCK_DRIVER_CALLS(calls, zeEventCreate, zeEventDestroy);
///   EXPECT_CALL(calls, zeEventCreate).WillOnce(Return(ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY));
///
/// The default action is the driver's own behaviour, which an action can also reach as
/// `calls.real_zeEventCreate(args...)`. Calls with no expectation pass silently.
#define MOCK_DRIVER_CALLS(object, ...)                                \
  struct {                                                            \
    GMOCK_PP_FOR_EACH(MOCKDRIVER_INTERNAL_MOCK_CALL, , (__VA_ARGS__)) \
  } object

// EXPECT_CALL(object, f(matchers...)) expands to `object.gmock_f(matchers...)`, which a member with
// operator() answers as well as a method does. So the signature need not be spelt out.
#define MOCKDRIVER_INTERNAL_MOCK_CALL(index, unused, call) MOCKDRIVER_INTERNAL_MOCK_MEMBERS(call)
#define MOCKDRIVER_INTERNAL_MOCK_MEMBERS(call)                                                \
  ::testing::NiceMock<::mockdriver::testing::MockCall<decltype(::call)>> gmock_##call{#call}; \
  ::mockdriver::testing::MockCall<decltype(::call)>::Real real_##call{&gmock_##call};

namespace mockdriver::testing {

template <typename Function>
class MockCall;

template <typename R, typename... Args>
class MockCall<R(Args...)> {
 public:
  using Spec = ::testing::internal::MockSpec<R(Args...)>;

  /// The driver's own behaviour; for use inside actions.
  struct Real {
    R operator()(Args... args) const { return mock->real_.load()(args...); }
    const MockCall* mock;
  };

  explicit MockCall(const char* call) : call_(call) {
    (*this)(::testing::A<Args>()...)
        .InternalDefaultActionSetAt(__FILE__, __LINE__, "driver", call)
        .WillByDefault(Real{this});
    interception_.begin(call, reinterpret_cast<void (*)()>(&stand_in), this);
  }

  Spec operator()(const ::testing::Matcher<Args>&... matchers) {
    mocker_.RegisterOwner(this);
    return mocker_.With(matchers...);
  }
  Spec operator()(const ::testing::internal::WithoutMatchers& /*tag*/, const void* /*unused*/) {
    return (*this)(::testing::A<Args>()...);
  }

 private:
  static R stand_in(void* context, R (*real)(Args...), Args... args) {
    auto& self = *static_cast<MockCall*>(context);
    self.real_ = real;
    self.mocker_.SetOwnerAndName(&self, self.call_);
    return self.mocker_.Invoke(args...);
  }

  const char* call_;
  std::atomic<R (*)(Args...)> real_ = nullptr;
  ::testing::internal::FunctionMocker<R(Args...)> mocker_;
  Interception interception_;  // Last, so that calls stop before the mocker goes.
};

}  // namespace mockdriver::testing
