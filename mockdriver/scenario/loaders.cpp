#include "mockdriver/scenario/loaders.h"

#include <cstdlib>
#include <string_view>
#include <utility>

#include "mockdriver/os/files.h"
#include "mockdriver/scenario/real.h"
#include "mockdriver/scenario/spelling.h"

namespace mockdriver::scenario {
namespace {

/// The list in `variable`, less any copy of the library `ours`.
std::string others_in(const char* variable, char separator, std::string_view ours) {
  const char* const value = std::getenv(variable);
  const std::string name = os::file_name(ours);
  std::string others;
  for (const std::string& path : split(value ? value : "", separator)) {
    if (os::file_name(path) == name) continue;
    if (!others.empty()) others += separator;
    others += path;
  }
  return others;
}

os::Environment mock_environment(const std::string& library) {
  // ocl-icd takes a library in OCL_ICD_VENDORS. The Khronos loader takes it for a folder, finds no
  // drivers there, and loads OCL_ICD_FILENAMES.
  return {{kRealVariable, std::nullopt},
          {"ZE_ENABLE_ALT_DRIVERS", library},
          {"ZE_ENABLE_NULL_DRIVER", std::nullopt},
          {"OCL_ICD_VENDORS", library},
          {"OCL_ICD_FILENAMES", library}};
}

os::Environment real_environment(const std::string& library, const std::string& device) {
  const std::string layers = others_in("OPENCL_LAYERS", ':', library);
  os::Environment changes = {
      {kRealVariable, device.empty() ? "1" : device},
      {"OPENCL_LAYERS", layers.empty() ? library : layers + ':' + library},
      {"ZE_ENABLE_ALT_DRIVERS", library},
      {"ZE_ENABLE_NULL_DRIVER", std::nullopt},
      // Or the loader could follow a table that the real driver's handles point to, and pass us by.
      {"ZE_ENABLE_LOADER_DRIVER_DDI_PATH", "0"}};
  if (std::string theirs = others_in("ZE_ENABLE_ALT_DRIVERS", ',', library); !theirs.empty()) {
    changes[kRealLevelZeroVariable] = std::move(theirs);
  }
  for (const char* variable : {"OCL_ICD_VENDORS", "OCL_ICD_FILENAMES"}) {
    const std::string theirs = others_in(variable, ':', library);
    changes[variable] = theirs.empty() ? std::nullopt : std::optional(theirs);
  }
  return changes;
}

}  // namespace

os::Environment loader_environment(const std::string& library,
                                   const std::optional<std::string>& real) {
  return real ? real_environment(library, *real) : mock_environment(library);
}

}  // namespace mockdriver::scenario
