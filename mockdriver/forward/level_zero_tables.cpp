// The library as the loader's one Level Zero driver, in front of the real one.

#include <level_zero/zer_ddi.h>
#include <level_zero/zes_ddi.h>
#include <level_zero/zet_ddi.h>

#include <algorithm>
#include <string_view>

#include "mockdriver/api/runtime.h"
#include "mockdriver/forward/crossing.h"
#include "mockdriver/forward/level_zero.h"
#include "mockdriver/level_zero/dispatch.h"
#include "mockdriver/probe/devices.h"
#include "mockdriver/scenario/real.h"

namespace mockdriver::forward {
namespace {

const probe::RealDevices& chosen_devices() {
  static const auto* const devices = new probe::RealDevices(
      probe::chosen_of(probe::level_zero_devices(), scenario::real_device().value_or("")));
  return *devices;
}

void get_devices(Crossing& crossing) {
  auto* const count = crossing.argument<std::uint32_t*>(1);
  if (!count || !crossing.argument<void*>(0)) {
    crossing.forward();
    return;
  }
  auto* const places = crossing.argument<void**>(2);
  const std::uint32_t room = *count;
  *count = 0;
  for (const probe::RealDevice& device : chosen_devices()) {
    if (device.driver != crossing.argument<void*>(0) || (room != 0 && *count == room)) continue;
    if (places && room != 0) places[*count] = device.handle;
    ++*count;
  }
  crossing.answer(ZE_RESULT_SUCCESS);
}

void get_function_address(Crossing& crossing);

Handler table_handler(const char* name) {
  const auto own = first_match<Handler>(
      name,
      {{"zeDeviceGet", get_devices}, {"zeDriverGetExtensionFunctionAddress", get_function_address}},
      nullptr);
  return own ? own : level_zero_handler(name);
}

#define MOCKDRIVER_ZE_ROUTE(name) \
  constinit Route to_##name{{#name, level_zero::Api::kDialect}, table_handler};
#define MOCKDRIVER_ZE_SLOT(name, type, member) MOCKDRIVER_ZE_ROUTE(name)
#include "level_zero/tables.inc"
MOCKDRIVER_ZE_ROUTE(zexCounterBasedEventCreate)
MOCKDRIVER_ZE_ROUTE(zexCounterBasedEventCreate2)
#undef MOCKDRIVER_ZE_ROUTE

struct TableSlot {
  std::string_view getter;  ///< Set on a row that starts a table, and on no other.
  Forwarder forwarder;
};

// Intel's own functions that make events. No header declares them.
using CreateCounterEvent = ze_result_t (*)(ze_context_handle_t, ze_device_handle_t, std::uint64_t*,
                                           std::uint64_t*, std::uint64_t, const ze_event_desc_t*,
                                           ze_event_handle_t*);
using CreateCounterEvent2 = ze_result_t (*)(ze_context_handle_t, ze_device_handle_t, const void*,
                                            ze_event_handle_t*);

std::span<const TableSlot> table_slots() {
  static const TableSlot slots[] = {
      {"", MOCKDRIVER_FORWARDER(to_zexCounterBasedEventCreate, CreateCounterEvent)},
      {"", MOCKDRIVER_FORWARDER(to_zexCounterBasedEventCreate2, CreateCounterEvent2)},
#define MOCKDRIVER_ZE_TABLE(getter, type) {#getter, {}},
#define MOCKDRIVER_ZE_SLOT(name, type, member) {"", MOCKDRIVER_FORWARDER(to_##name, type)},
#include "level_zero/tables.inc"
  };
  return slots;
}

void get_function_address(Crossing& crossing) {
  if (!crossing.forward()) return;
  const auto* const name = crossing.argument<const char*>(1);
  void*& address = *crossing.argument<void**>(2);
  for (const auto& [getter, forwarder] : table_slots()) {
    if (!forwarder.route || std::string_view(forwarder.route->entry.name) != name) continue;
    address =
        reinterpret_cast<void*>(forwarder.standing_for(reinterpret_cast<AnyFunction>(address)));
    return;
  }
  if (address && matches_any(name, {"*Create*", "*Open*"})) {
    Shadows::instance().expect_unseen_objects();
  }
}

/// A driver that is newer than our headers fills slots that we know nothing of. Programs reach
/// those directly, and in the table of events some of them make objects.
void note_unknown_slots(std::string_view getter, ze_api_version_t version, std::size_t known) {
  if (getter != "zeGetEventProcAddrTable" || version <= ZE_API_VERSION_CURRENT) return;
  probe::RoomyTable slots{};
  probe::get_table(chosen_devices().front().library, "zeGetEventProcAddrTable", version, &slots);
  if (std::any_of(slots.begin() + known, slots.end(), [](AnyFunction slot) { return slot; })) {
    const api::Control control;
    Shadows::instance().expect_unseen_objects();
  }
}

/// Has the real driver fill `table`, and puts a forwarder in each slot that it filled.
std::optional<ze_result_t> fill_with_forwarders(const char* getter, ze_api_version_t version,
                                                void* table, std::size_t slots) {
  if (!scenario::real_device()) return std::nullopt;
  if (chosen_devices().empty()) return ZE_RESULT_ERROR_UNINITIALIZED;
  const ze_result_t result =
      probe::get_table(chosen_devices().front().library, getter, version, table);
  if (result != ZE_RESULT_SUCCESS) return result;

  auto row = std::ranges::find(table_slots(), getter, &TableSlot::getter);
  for (AnyFunction& slot : std::span(static_cast<AnyFunction*>(table), slots)) {
    const Forwarder& forwarder = (++row)->forwarder;
    // A loader asks again with a table that we have filled, and a driver may leave a slot as it is.
    if (slot != forwarder.function) slot = forwarder.standing_for(slot);
  }
  note_unknown_slots(getter, version, slots);
  return ZE_RESULT_SUCCESS;
}

[[gnu::constructor]] void ask_for_tables() { level_zero::offer_tables_to(fill_with_forwarders); }

}  // namespace

const RealLevelZero& real_level_zero() {
  void* const library = chosen_devices().front().library;
  static const RealLevelZero real{
      probe::table_of<ze_command_list_dditable_t>(library, "zeGetCommandListProcAddrTable"),
      probe::table_of<ze_event_pool_dditable_t>(library, "zeGetEventPoolProcAddrTable"),
      probe::table_of<ze_event_dditable_t>(library, "zeGetEventProcAddrTable")};
  return real;
}

}  // namespace mockdriver::forward
