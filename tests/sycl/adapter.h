#pragma once

#include <cstdlib>
#include <ostream>
#include <string>

#include "tests/paths.h"
#include "tests/programs/run.h"

namespace mockdriver::programs {

/// One of Intel's adapters, as the variables that make SYCL choose it.
struct Adapter {
  std::string name;
  Variables variables;

  [[nodiscard]] Adapter with(const std::string& variable, const std::string& value) const {
    Adapter changed = *this;
    changed.variables[variable] = value;
    return changed;
  }

  /// `mockdriver run FLAGS -- COMMAND`, for a program that this build made.
  [[nodiscard]] Result run(const Words& flags, Words command) const {
    if (!command.front().starts_with('/')) command.front() = built(command.front());
    return programs::run(flags, command, variables);
  }

  friend std::ostream& operator<<(std::ostream& out, const Adapter& adapter) {
    return out << adapter.name;
  }
};

inline Adapter any_adapter(const std::string& name = "any") {
  const char* const inherited = std::getenv("LD_LIBRARY_PATH");
  const std::string first = inherited != nullptr ? std::string(inherited) + ':' : "";
  return {name, {{"LD_LIBRARY_PATH", first + MOCKDRIVER_SYCL_ROOT "/lib"}}};
}

inline Adapter level_zero(const std::string& name, const char* use_v2) {
  return any_adapter(name)
      .with("ONEAPI_DEVICE_SELECTOR", "level_zero:gpu")
      .with("SYCL_UR_USE_LEVEL_ZERO_V2", use_v2);
}

inline Adapter v1() { return level_zero("v1", "0"); }
inline Adapter v2() { return level_zero("v2", "1"); }
inline Adapter opencl() {
  return any_adapter("opencl").with("ONEAPI_DEVICE_SELECTOR", "opencl:gpu");
}

inline Adapter v1_with_regular_lists() {
  Adapter adapter = v1().with("UR_L0_USE_IMMEDIATE_COMMANDLISTS", "0");
  adapter.name = "v1_regular_lists";
  return adapter;
}

}  // namespace mockdriver::programs
