// The library as the loader's one Level Zero driver, in front of the real one.

#include <level_zero/zer_ddi.h>
#include <level_zero/zes_ddi.h>
#include <level_zero/zet_ddi.h>

#include <algorithm>
#include <string_view>

#include "mockdriver/api/runtime.h"
#include "mockdriver/forward/crossing.h"
#include "mockdriver/forward/level_zero.h"
#include "mockdriver/forward/level_zero_newer.h"
#include "mockdriver/forward/unknown.h"
#include "mockdriver/level_zero/dispatch.h"
#include "mockdriver/probe/devices.h"
#include "mockdriver/scenario/real.h"

namespace mockdriver::forward {
namespace {

void get_function_address(Crossing& crossing);

Handler table_handler(const scenario::EntryInfo& info) {
  if (info.name == "zeDriverGetExtensionFunctionAddress") return get_function_address;
  const Handler own = level_zero_device_handler(info);
  return own ? own : level_zero_handler(info);
}

// Intel's own functions, which no header declares: name and parameters. A graph is not followed.
// clang-format off
#define MOCKDRIVER_INTEL_FUNCTIONS(X) \
  X(zeCommandListAppendGraphExp, ze_command_list_handle_t, ze_executable_graph_handle_t, void*, ze_event_handle_t, std::uint32_t, ze_event_handle_t*) \
  X(zeCommandListBeginCaptureIntoGraphExp, ze_command_list_handle_t, ze_graph_handle_t, void*) \
  X(zeCommandListBeginGraphCaptureExp, ze_command_list_handle_t, void*) \
  X(zeCommandListEndGraphCaptureExp, ze_command_list_handle_t, ze_graph_handle_t*, void*) \
  X(zeCommandListInstantiateGraphExp, ze_graph_handle_t, ze_executable_graph_handle_t*, void*) \
  X(zeCommandListIsGraphCaptureEnabledExp, ze_command_list_handle_t) \
  X(zeExecutableGraphDestroyExp, ze_executable_graph_handle_t) \
  X(zeGraphCreateExp, ze_context_handle_t, ze_graph_handle_t*, void*) \
  X(zeGraphDestroyExp, ze_graph_handle_t) \
  X(zeGraphIsEmptyExp, ze_graph_handle_t) \
  X(zeIntelGetDriverVersionString, ze_driver_handle_t, char*, std::size_t*) \
  X(zexCounterBasedEventCreate, ze_context_handle_t, ze_device_handle_t, std::uint64_t*, std::uint64_t*, std::uint64_t, const ze_event_desc_t*, ze_event_handle_t*) \
  X(zexCounterBasedEventCreate2, ze_context_handle_t, ze_device_handle_t, const void*, ze_event_handle_t*) \
  X(zexDriverGetHostPointerBaseAddress, ze_driver_handle_t, void*, void**) \
  X(zexDriverImportExternalPointer, ze_driver_handle_t, void*, std::size_t) \
  X(zexDriverReleaseImportedPointer, ze_driver_handle_t, void*) \
  X(zexEventGetDeviceAddress, ze_event_handle_t, std::uint64_t*, std::uint64_t*) \
  X(zexKernelGetBaseAddress, ze_kernel_handle_t, std::uint64_t*)
// clang-format on

#define MOCKDRIVER_ZE_ROUTE(name, ...) \
  constinit Route to_##name{{#name, level_zero::Api::kDialect}, table_handler};
#define MOCKDRIVER_ZE_SLOT(name, type, member) MOCKDRIVER_ZE_ROUTE(name)
#include "level_zero/tables.inc"
MOCKDRIVER_INTEL_FUNCTIONS(MOCKDRIVER_ZE_ROUTE)
#undef MOCKDRIVER_ZE_ROUTE

struct TableSlot {
  std::string_view getter;  ///< Set on a row that starts a table, and on no other.
  Forwarder forwarder;
};

std::span<const TableSlot> table_slots() {
  static const TableSlot slots[] = {
#define MOCKDRIVER_INTEL_SLOT(name, ...) \
  {"", MOCKDRIVER_FORWARDER(to_##name, ze_result_t (*)(__VA_ARGS__))},
      MOCKDRIVER_INTEL_FUNCTIONS(MOCKDRIVER_INTEL_SLOT)
#undef MOCKDRIVER_INTEL_SLOT
#define MOCKDRIVER_ZE_TABLE(getter, type) {#getter, {}},
#define MOCKDRIVER_ZE_SLOT(name, type, member) {"", MOCKDRIVER_FORWARDER(to_##name, type)},
#include "level_zero/tables.inc"
  };
  return slots;
}

void get_function_address(Crossing& crossing) {
  if (!crossing.forward()) return;
  const std::string_view name = crossing.argument<const char*>(1);
  void*& address = *crossing.argument<void**>(2);
  const auto real = reinterpret_cast<AnyFunction>(address);
  if (!real) return;
  const auto known = std::ranges::find_if(table_slots(), [&](const TableSlot& slot) {
    return slot.forwarder.route && slot.forwarder.route->entry.name == name;
  });
  address =
      reinterpret_cast<void*>(known != table_slots().end() ? known->forwarder.standing_for(real)
                                                           : stand_in_for(std::string(name), real));
}

/// Has the real driver fill `table`, and puts a forwarder in each slot that it filled.
std::optional<ze_result_t> fill_with_forwarders(const char* getter, ze_api_version_t version,
                                                void* table, std::size_t slots) {
  if (!scenario::real_device()) return std::nullopt;
  if (!real_library()) return ZE_RESULT_ERROR_UNINITIALIZED;
  const ze_result_t result = probe::get_table(real_library(), getter, version, table);
  if (result != ZE_RESULT_SUCCESS) return result;

  auto row = std::ranges::find(table_slots(), getter, &TableSlot::getter);
  for (AnyFunction& slot : std::span(static_cast<AnyFunction*>(table), slots)) {
    const Forwarder& forwarder = (++row)->forwarder;
    // A loader asks again with a table that we have filled, and a driver may leave a slot as it is.
    if (slot != forwarder.function) slot = forwarder.standing_for(slot);
  }
  if (version > ZE_API_VERSION_CURRENT) {
    pass_newer_slots(getter, version, static_cast<AnyFunction*>(table), slots);
    offer_newer_tables();
  }
  return ZE_RESULT_SUCCESS;
}

[[gnu::constructor]] void ask_for_tables() { level_zero::offer_tables_to(fill_with_forwarders); }

}  // namespace

}  // namespace mockdriver::forward
