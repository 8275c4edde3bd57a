#pragma once

#include <gmock/gmock.h>

#include <cstdlib>
#include <optional>
#include <ostream>
#include <tuple>

#include "adapters/opencl/device.h"
#include "mockdriver/testing/fixture.h"
#include "mockdriver/testing/matchers.h"
#include "tests/adapters/rig.h"

namespace mockdriver::adapters {

inline std::ostream& operator<<(std::ostream& out, const Configuration& configuration) {
  return out << configuration.name;
}

// A rig on the mock driver or, with MOCKDRIVER_REAL set, on the machine's own.
class RigTest : public testing::DriverTest {
 protected:
  explicit RigTest(Configuration configuration, const testing::Policy& policy = {"lazy"})
      : DriverTest(policy), configuration(std::move(configuration)) {}

  void SetUp() override {
    const auto device = find_device(configuration.backend);
    if (device) {
      rig.emplace(device, configuration.options);
      return;
    }
    // The mock has both back ends, and CI has an OpenCL driver that needs no GPU.
    ASSERT_TRUE(testing::Driver::is_real()) << "the mock driver was not found";
    ASSERT_FALSE(configuration.backend == Backend::kOpenCl && std::getenv("CI"))
        << "no OpenCL device";
    GTEST_SKIP() << "this machine has no device for " << configuration.name;
  }

  // A real OpenCL device may lack cl_khr_command_buffer.
  bool records_natively() const {
    const auto* const device = dynamic_cast<const opencl::Device*>(rig->context()->device().get());
    return configuration.options.native_command_buffers &&
           (!device || device->extensions().command_buffers);
  }

  Configuration configuration;
  std::optional<Rig> rig;
};

// Runs on every configuration under every policy.
class EverywhereTest
    : public RigTest,
      public ::testing::WithParamInterface<std::tuple<Configuration, testing::Policy>> {
 protected:
  EverywhereTest() : RigTest(std::get<0>(GetParam()), std::get<1>(GetParam())) {}
};

// Runs once on each configuration, for tests that steer the driver themselves.
class EachConfigurationTest : public RigTest, public ::testing::WithParamInterface<Configuration> {
 protected:
  EachConfigurationTest() : RigTest(GetParam()) {}
};

// Nothing completes while this exists, except as the test says. Declare it after the queues, whose
// destructors wait.
class StoppedDevice {
 public:
  explicit StoppedDevice(testing::Driver& driver) : driver_(driver) { driver.set_timing("manual"); }
  StoppedDevice(const StoppedDevice&) = delete;
  StoppedDevice& operator=(const StoppedDevice&) = delete;
  ~StoppedDevice() { driver_.set_timing("lazy"); }

 private:
  testing::Driver& driver_;
};

inline auto Fails(ErrorKind kind, const std::string& text = {}) {
  return ::testing::Throws<Error>(
      ::testing::AllOf(::testing::Property("kind", &Error::kind, kind),
                       ::testing::Property("what", &Error::what, ::testing::HasSubstr(text))));
}

}  // namespace mockdriver::adapters

#define INSTANTIATE_EVERYWHERE(suite)                                                        \
  INSTANTIATE_TEST_SUITE_P(Adapter, suite,                                                   \
                           ::testing::Combine(::testing::ValuesIn(every_configuration()),    \
                                              ::testing::ValuesIn(testing::every_policy())), \
                           [](const auto& test) {                                            \
                             return std::get<0>(test.param).name + "_" +                     \
                                    testing::name_of(std::get<1>(test.param));               \
                           })

#define INSTANTIATE_FOR_EACH_CONFIGURATION(suite)                                      \
  INSTANTIATE_TEST_SUITE_P(Adapter, suite, ::testing::ValuesIn(every_configuration()), \
                           [](const auto& test) { return test.param.name; })
