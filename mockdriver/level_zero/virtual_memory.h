#pragma once

#include <cstddef>
#include <map>

#include "mockdriver/api/memory.h"
#include "mockdriver/level_zero/context.h"

namespace mockdriver::level_zero {

/// A range of addresses, whose pages the program maps to physical memory.
class Reservation : public api::Allocation {
 public:
  static constexpr api::Kind kKind = handle_kind("ze_virtual_mem", "virtual_mem");

  struct Page {
    Device* device = nullptr;  ///< Null for the host's memory.
    ze_memory_access_attribute_t access = ZE_MEMORY_ACCESS_ATTRIBUTE_NONE;
  };

  Reservation(Call& call, Context& context, std::size_t size)
      : Allocation(call, kKind, context, nullptr, size, kDevicePageSize,
                   api::Storage::Place::kReserved, {}, ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY) {}

  /// Null where nothing is mapped.
  [[nodiscard]] const Page* page_at(const void* pointer) const;

  std::map<core::Address, Page> mapped;  ///< By each page's first address.
};

}  // namespace mockdriver::level_zero
