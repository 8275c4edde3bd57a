// What the mockdriver command runs to learn about real devices, and to try the mock:
//
//   mockdriver-probe list | check DEVICE | capture DEVICE | try level-zero|opencl|opencl-c

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <stdexcept>

#include "mockdriver/probe/capture.h"
#include "mockdriver/probe/trials.h"
#include "mockdriver/scenario/spelling.h"

namespace mockdriver::probe {
namespace {

class Machine {
 public:
  Machine() : level_zero_(level_zero_devices(&problems_)) {
    const os::Library loader("libOpenCL.so.1");
    if (!loader) {
      problems_ += fmt::format("  (cannot load {})\n", os::Library::last_error());
      return;
    }
    const auto find = [loader]<typename Function>(Function& function, const char* name) {
      function = loader.find<Function>(name);
      if (!function) throw std::runtime_error(fmt::format("the OpenCL loader lacks {}", name));
    };
    find(cl_.clGetPlatformIDs, "clGetPlatformIDs");
    find(cl_.clGetPlatformInfo, "clGetPlatformInfo");
    find(cl_.clGetDeviceIDs, "clGetDeviceIDs");
    find(cl_.clGetDeviceInfo, "clGetDeviceInfo");
    opencl_ = opencl_devices(cl_);
  }

  [[nodiscard]] std::string listing() const {
    std::string text;
    for (const RealDevices* devices : {&level_zero_, &opencl_}) {
      for (const RealDevice& device : *devices) {
        text += fmt::format("  {:<14}{} ({})\n", device.id, device.name, device.driver_name);
      }
    }
    return (text.empty() ? "  none\n" : text) + problems_;
  }

  /// The first device that --real would show, a GPU if there is one.
  [[nodiscard]] RealDevice find(const std::string& wanted) const {
    RealDevices found = chosen_of(level_zero_, wanted);
    for (RealDevice& device : chosen_of(opencl_, wanted)) found.push_back(std::move(device));
    if (found.empty()) {
      std::string text = fmt::format(
          "no real device {}. The real devices are:\n{}",
          wanted.empty() ? "was found" : "matches " + scenario::cite(wanted), listing());
      text.pop_back();
      throw std::runtime_error(text);
    }
    const auto gpu = std::ranges::find_if(found, &RealDevice::is_gpu);
    return gpu == found.end() ? found.front() : *gpu;
  }

  /// Through each API that has a device of its name.
  [[nodiscard]] std::string capture(const RealDevice& device) const {
    scenario::Profile profile{.images = false};
    profile.level_zero.enabled = profile.opencl.enabled = false;
    if (const RealDevices twins = twins_of(device, opencl_); !twins.empty()) {
      capture_opencl(cl_, twins.front(), profile);
      profile.devices = static_cast<std::uint32_t>(twins.size());
    }
    if (const RealDevices twins = twins_of(device, level_zero_); !twins.empty()) {
      capture_level_zero(twins.front(), profile);
      profile.devices = static_cast<std::uint32_t>(twins.size());
    }
    const std::string text = scenario::to_toml(profile);
    scenario::parse_profile(text, "the captured profile");
    return "# Written by 'mockdriver devices --capture'.\n" + text;
  }

 private:
  /// The devices of one driver that have the same name: `device`'s own driver, if it is among them.
  static RealDevices twins_of(const RealDevice& device, RealDevices devices) {
    std::erase_if(devices, [&](const RealDevice& other) { return other.name != device.name; });
    const bool same_api = std::ranges::count(devices, device.driver, &RealDevice::driver) != 0;
    std::erase_if(devices, [&](const RealDevice& other) {
      return same_api && other.driver != device.driver;
    });
    return chosen_of(std::move(devices), "");
  }

  std::string problems_;
  cl_icd_dispatch cl_{};
  RealDevices level_zero_;
  RealDevices opencl_;
};

std::string answer(const std::vector<std::string>& words) {
  if (words.size() == 2 && words[0] == "try") return try_the_mock(words[1]);
  const bool lists = words == std::vector<std::string>{"list"};
  if (!lists && (words.size() != 2 || (words[0] != "check" && words[0] != "capture"))) {
    throw std::runtime_error("this program is a part of 'mockdriver devices'");
  }
  const Machine machine;
  if (lists) return machine.listing();
  const RealDevice device = machine.find(words[1]);
  return words[0] == "capture" ? machine.capture(device) : "";
}

}  // namespace
}  // namespace mockdriver::probe

int main(int argc, char** argv) {
  try {
    std::fputs(mockdriver::probe::answer({argv + 1, argv + argc}).c_str(), stdout);
    return 0;
  } catch (const std::exception& error) {
    // Not to standard error, where drivers write what they like.
    std::fputs(error.what(), stdout);
    return 125;
  }
}
