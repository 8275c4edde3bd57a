// Intel's extension that puts the program's own memory within the device's reach.

#include "mockdriver/api/foreign_memory.h"
#include "mockdriver/api/runtime.h"
#include "mockdriver/level_zero/driver.h"

namespace mockdriver::level_zero {
namespace {

std::optional<api::ForeignMemory::Region> import_at(Call& call, core::Address address) {
  const auto region = call.runtime().foreign_memory().find(address);
  return region && !region->is_variable() ? region : std::nullopt;
}

ze_result_t zexDriverImportExternalPointer(Call& call, ze_driver_handle_t driver, void* pointer,
                                           std::size_t size) {
  call.get<Driver>(driver);
  api::require(pointer && size != 0, ZE_RESULT_ERROR_INVALID_ARGUMENT, "ptr is null, or size is 0");
  const core::Range range = core::Range::of(pointer, size);
  const auto first = import_at(call, range.begin);
  const auto last = import_at(call, range.end - 1);
  if (first && first->range.contains(range)) return ZE_RESULT_SUCCESS;
  if (first || last) {
    const ze_result_t one_end =
        first ? ZE_RESULT_ERROR_HANDLE_OBJECT_IN_USE : ZE_RESULT_ERROR_INVALID_SIZE;
    api::invalid(ledger::Rule::kOverlap,
                 first && last ? ZE_RESULT_ERROR_OVERLAPPING_REGIONS : one_end,
                 "a part of the range is imported already");
  }
  call.runtime().foreign_memory().add_imported(range);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zexDriverReleaseImportedPointer(Call& call, ze_driver_handle_t driver, void* pointer) {
  call.get<Driver>(driver);
  const auto region = import_at(call, core::address_of(pointer));
  api::require(region.has_value(), ZE_RESULT_ERROR_INVALID_ARGUMENT, "ptr is not imported");
  call.runtime().foreign_memory().remove(*region);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zexDriverGetHostPointerBaseAddress(Call& call, ze_driver_handle_t driver, void* pointer,
                                               void** base) {
  call.get<Driver>(driver);
  const auto region = import_at(call, core::address_of(pointer));
  if (!region) api::answer(ZE_RESULT_ERROR_INVALID_ARGUMENT);
  if (base) *base = reinterpret_cast<void*>(region->range.begin);
  return ZE_RESULT_SUCCESS;
}

}  // namespace

void bind_imported_pointers(Bindings& bindings) {
  bindings.add({
      MOCKDRIVER_ZE_VENDOR_ENTRY(zexDriverImportExternalPointer),
      MOCKDRIVER_ZE_VENDOR_ENTRY(zexDriverReleaseImportedPointer),
      MOCKDRIVER_ZE_VENDOR_ENTRY(zexDriverGetHostPointerBaseAddress),
  });
}

}  // namespace mockdriver::level_zero
