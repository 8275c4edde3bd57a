// Which real driver the program gets, and which of its devices. A driver reads its settings when it
// is first initialised, so we leave that to the program unless there are several to choose from.

#include <algorithm>

#include "mockdriver/forward/crossing.h"
#include "mockdriver/forward/level_zero.h"
#include "mockdriver/probe/devices.h"
#include "mockdriver/scenario/real.h"

namespace mockdriver::forward {
namespace {

const probe::RealDevices& chosen_devices() {
  static const auto* const devices = new probe::RealDevices(
      probe::chosen_of(probe::level_zero_devices(), scenario::real_device().value_or("")));
  return *devices;
}

const probe::RealDevices& chosen_devices(const Crossing& crossing) {
  const Outside outside(crossing.call.engine());
  return chosen_devices();
}

bool wants_all() {
  const std::string wanted = scenario::real_device().value_or("");
  return wanted.empty() || wanted == "level_zero";
}

bool program_was_refused = false;

void initialise(Crossing& crossing) {
  if (crossing.forward() && !wants_all() && chosen_devices(crossing).empty()) {
    crossing.answer(ZE_RESULT_ERROR_UNINITIALIZED);
  }
  static bool ever_succeeded = false;
  ever_succeeded |= crossing.code() == ZE_RESULT_SUCCESS;
  program_was_refused = !ever_succeeded;
}

/// Where we have initialised the driver, it would answer even a program whose zeInit failed.
void get_drivers(Crossing& crossing) {
  auto* const count = crossing.argument<std::uint32_t*>(0);
  if (!program_was_refused || !count) {
    crossing.forward();
    return;
  }
  *count = 0;
  crossing.answer(ZE_RESULT_SUCCESS);
}

void get_devices(Crossing& crossing) {
  auto* const count = crossing.argument<std::uint32_t*>(1);
  if (wants_all() || !count || !crossing.argument<void*>(0)) {
    crossing.forward();
    return;
  }
  auto* const places = crossing.argument<void**>(2);
  const std::uint32_t room = *count;
  *count = 0;
  for (const probe::RealDevice& device : chosen_devices(crossing)) {
    if (device.driver != crossing.argument<void*>(0) || (room != 0 && *count == room)) continue;
    if (places && room != 0) places[*count] = device.handle;
    ++*count;
  }
  crossing.answer(ZE_RESULT_SUCCESS);
}

RealLevelZero ask_for_tables_of(os::Library library) {
  RealLevelZero real{
      probe::table_of<ze_command_list_dditable_t>(library, "zeGetCommandListProcAddrTable"),
      probe::table_of<ze_event_pool_dditable_t>(library, "zeGetEventPoolProcAddrTable"),
      probe::table_of<ze_event_dditable_t>(library, "zeGetEventProcAddrTable"),
      probe::table_of<ze_kernel_dditable_t>(library, "zeGetKernelProcAddrTable"),
      probe::table_of<ze_mem_dditable_t>(library, "zeGetMemProcAddrTable")};
  const auto drivers = probe::table_of<ze_driver_dditable_t>(library, "zeGetDriverProcAddrTable");
  void* address = nullptr;
  for (ze_driver_handle_t driver : probe::items_of(drivers.pfnGet, ze_driver_handle_t{})) {
    drivers.pfnGetExtensionFunctionAddress(driver, "zexKernelGetArgumentSize", &address);
  }
  real.get_argument_size = reinterpret_cast<decltype(real.get_argument_size)>(address);
  return real;
}

}  // namespace

os::Library real_library() {
  static const os::Library library = []() -> os::Library {
    if (scenario::real_device().value_or("").starts_with("opencl")) return {};
    const std::vector<probe::LevelZeroLibrary> libraries = probe::level_zero_libraries();
    if (libraries.size() == 1) return libraries.front().handle;
    return chosen_devices().empty() ? os::Library() : chosen_devices().front().library;
  }();
  return library;
}

const RealLevelZero& real_level_zero() {
  static const RealLevelZero real = ask_for_tables_of(real_library());
  return real;
}

Handler level_zero_device_handler(const scenario::EntryInfo& info) {
  return handler_named(info.name, {{"zeInit", initialise},
                                   {"zeInitDrivers", initialise},
                                   {"zeDriverGet", get_drivers},
                                   {"zeDeviceGet", get_devices}});
}

}  // namespace mockdriver::forward
