// The table getters, which are all that the loader looks up in the library.

#include "mockdriver/level_zero/dispatch.h"

#include <level_zero/ze_ddi.h>
#include <level_zero/zer_ddi.h>
#include <level_zero/zes_ddi.h>
#include <level_zero/zet_ddi.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <span>

#include "mockdriver/level_zero/entry.h"
#include "mockdriver/level_zero/table_sizes.h"

namespace mockdriver::level_zero {
namespace {

enum SlotNumber : std::size_t {
#define MOCKDRIVER_ZE_SLOT(name, type, member) k_##name,
#include "level_zero/tables.inc"
  kSlotCount
};

constinit api::Entry slot_entries[] = {
#define MOCKDRIVER_ZE_SLOT(name, type, member) {#name, Api::kDialect},
#include "level_zero/tables.inc"
};

api::Code refuse(SlotNumber slot, const void* frame) noexcept {
  Call call(slot_entries[slot], frame);
  api::Code error = call.begin();
  if (!error.is_error()) {
    try {
      api::unsupported(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE);
    } catch (...) {
      error = call.fail();
    }
  }
  call.set_result(error.value());
  return error;
}

/// Fills the slot of an entry point that is not implemented.
template <SlotNumber kSlot, typename R, typename... Args>
R refusal(Args... /*arguments*/) {
  return Api::failed<R>(refuse(kSlot, __builtin_dwarf_cfa()));
}

/// Holds no heap memory, so that it outlives every static destructor and is no leak.
class Implementations final : public Bindings {
 public:
  Implementations() {
    for (const auto bind : {bind_command_list,
                            bind_command_queue,
                            bind_context,
                            bind_copy,
                            bind_device,
                            bind_driver,
                            bind_event,
                            bind_event_pool,
                            bind_fence,
                            bind_graph,
                            bind_image,
                            bind_image_copy,
                            bind_imported_pointers,
                            bind_ipc_memory,
                            bind_kernel,
                            bind_launch,
                            bind_memory,
                            bind_module,
                            bind_mutable_commands,
                            bind_sampler,
                            bind_semaphore,
                            bind_synchronization,
                            bind_sysman,
                            bind_virtual_memory}) {
      bind(*this);
    }
    std::ranges::sort(all(), {}, name_of);
  }

  void add(std::initializer_list<Binding> bindings) override {
    for (const Binding& binding : bindings) bindings_.at(count_++) = binding;
  }

  AnyFunction find(std::string_view name) {
    const auto found = std::ranges::lower_bound(all(), name, {}, name_of);
    return found != all().end() && found->name == name ? found->function : nullptr;
  }

 private:
  static std::string_view name_of(const Binding& binding) { return binding.name; }
  std::span<Binding> all() { return {bindings_.data(), count_}; }

  std::array<Binding, kSlotCount> bindings_{};
  std::size_t count_ = 0;
};

constinit TableFiller other_filler = nullptr;

ze_result_t fill_table(const char* getter, ze_api_version_t version, void* table,
                       std::span<const Binding> refusals) {
  if (!table) return ZE_RESULT_ERROR_INVALID_NULL_POINTER;
  // Loaders ask for minor versions newer than the headers', and leave the rest of a table null.
  if (ZE_MAJOR_VERSION(version) != 1) return ZE_RESULT_ERROR_UNSUPPORTED_VERSION;
  const std::size_t slots = slots_in_version(getter, refusals.size(), version);
  if (other_filler) {
    if (const auto result = other_filler(getter, version, table, slots)) return *result;
  }
  auto* slot = static_cast<std::byte*>(table);
  for (const Binding& each : refusals.first(slots)) {
    AnyFunction function = find_implementation(each.name);
    if (!function) function = each.function;
    std::memcpy(slot, &function, sizeof function);
    slot += sizeof function;
  }
  return ZE_RESULT_SUCCESS;
}

}  // namespace

void offer_tables_to(TableFiller filler) { other_filler = filler; }

AnyFunction find_implementation(std::string_view name) {
  static Implementations implementations;
  return implementations.find(name);
}

std::int32_t& last_error() {
  static thread_local std::int32_t error = ZE_RESULT_SUCCESS;
  return error;
}

}  // namespace mockdriver::level_zero

#define MOCKDRIVER_ZE_TABLE(getter, type)                                          \
  ZE_DLLEXPORT ze_result_t ZE_APICALL getter(ze_api_version_t version,             \
                                             std::add_pointer_t<type> pDdiTable) { \
    using namespace mockdriver::level_zero;                                        \
    const Binding refusals[] = {
#define MOCKDRIVER_ZE_SLOT(name, type, member) \
  {#name, reinterpret_cast<AnyFunction>(static_cast<type>(&refusal<k_##name>))},
#define MOCKDRIVER_ZE_TABLE_END(getter, type)                               \
  }                                                                         \
  ;                                                                         \
  static_assert(std::size(refusals) * sizeof(AnyFunction) == sizeof(type)); \
  return fill_table(#getter, version, pDdiTable, refusals);                 \
  }
#include "level_zero/tables.inc"
