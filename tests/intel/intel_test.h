#pragma once

#include <array>
#include <string>

#include "tests/cli/shell.h"

namespace mockdriver::intel_test {

inline constexpr std::array kProfiles = {"arc-a770", "arc-b580", "max-1550", "iris-xe"};
inline const std::string kWithSycl =
    "LD_LIBRARY_PATH=$LD_LIBRARY_PATH:" MOCKDRIVER_SYCL_ROOT "/lib ONEAPI_DEVICE_SELECTOR='*:gpu' ";

/// `variables` are assignments that go before the command.
class IntelTest : public ShellTest {
 protected:
  Ran on_intel(const std::string& profile, const std::string& command,
               const std::string& variables = "") {
    return sh(variables + "$SOURCE/scripts/on-intel " + profile + " " + command);
  }
  Ran on_mock(const std::string& profile, const std::string& command,
              const std::string& variables = "") {
    return sh(variables + "mockdriver run --report r.json --device " + profile + "-strict -- " +
              command);
  }
};

}  // namespace mockdriver::intel_test
