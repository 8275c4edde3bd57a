#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "mockdriver/testing/driver.h"

namespace mockdriver::testing {

/// Loads the mock driver through the real loaders, and gives each test a fresh one. The findings
/// are judged after TearDown() and after the members of a derived fixture are destroyed.
class DriverTest : public ::testing::Test {
 protected:
  DriverTest() = default;
  explicit DriverTest(const Policy& policy) : driver(policy) {}

  Driver driver;
};

/// A DriverTest whose TEST_Ps run once for each policy: see INSTANTIATE_FOR_EVERY_POLICY.
class EveryPolicyTest : public DriverTest, public ::testing::WithParamInterface<Policy> {
 protected:
  EveryPolicyTest() : DriverTest(GetParam()) {}
};

/// `instant`, `lazy`, `timed`, and `random` with the seeds from 1 to `seeds`, or to
/// MOCKDRIVER_SEEDS where that is set. On a real driver, one entry.
std::vector<Policy> every_policy(unsigned seeds = 3);

/// Threads take turns: in the plain order under `lazy`, and then under `random` with the seeds from
/// 1 to `seeds`, or to MOCKDRIVER_SEEDS. On a real driver, one entry, with threads that run freely.
std::vector<Policy> thread_orders(unsigned seeds = 50);

/// Such as "lazy" or "random_7": fit for a test's name.
std::string name_of(const Policy& policy);

}  // namespace mockdriver::testing

/// INSTANTIATE_FOR_EVERY_POLICY(Suite) or INSTANTIATE_FOR_EVERY_POLICY(Suite, seeds)
#define INSTANTIATE_FOR_EVERY_POLICY(suite, ...)                                            \
  INSTANTIATE_TEST_SUITE_P(                                                                 \
      Policy, suite, ::testing::ValuesIn(::mockdriver::testing::every_policy(__VA_ARGS__)), \
      [](const auto& test) { return ::mockdriver::testing::name_of(test.param); })

/// INSTANTIATE_FOR_THREAD_ORDERS(Suite) or INSTANTIATE_FOR_THREAD_ORDERS(Suite, seeds)
#define INSTANTIATE_FOR_THREAD_ORDERS(suite, ...)                                             \
  INSTANTIATE_TEST_SUITE_P(                                                                   \
      Threads, suite, ::testing::ValuesIn(::mockdriver::testing::thread_orders(__VA_ARGS__)), \
      [](const auto& test) { return ::mockdriver::testing::name_of(test.param); })
