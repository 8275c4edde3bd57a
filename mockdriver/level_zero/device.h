#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "mockdriver/api/device_limits.h"
#include "mockdriver/api/memory.h"
#include "mockdriver/level_zero/validation.h"

namespace mockdriver::level_zero {

inline constexpr std::size_t kDevicePageSize = std::size_t{64} << 10U;

class Device : public api::Object {
 public:
  static constexpr api::Kind kKind = as_permanent(handle_kind("ze_device", "device"));

  /// `of_card` is null for a card. `seen_root` is the same, or null if the program cannot tell.
  Device(const scenario::Profile& described_by, const scenario::DevicePlace& where, Device* of_card,
         Device* seen_root)
      : Object(kKind), profile(described_by), place(where), card(of_card), root(seen_root) {}

  /// Whether it is `other` or one of its sub-devices.
  [[nodiscard]] bool is_part_of(const Device& other) const {
    return this == &other || card == &other;
  }
  [[nodiscard]] std::uint64_t memory_size() const { return place.share_of(profile.global_memory); }
  [[nodiscard]] std::uint64_t max_allocation() const { return api::max_allocation(profile, place); }
  [[nodiscard]] api::Storage::Homes home() const { return {&place, 1}; }
  [[nodiscard]] ze_device_uuid_t uuid() const;
  [[nodiscard]] ze_pci_address_ext_t pci_address() const;
  /// Fills the structure and those that are chained to it.
  void describe(ze_device_properties_t& properties) const;
  /// Throws if it has no such group.
  const scenario::QueueGroup& queue_group(std::uint32_t ordinal) const;

  const scenario::Profile& profile;
  const scenario::DevicePlace place;
  Device* const card;
  Device* const root;
  std::vector<Device*> sub_devices;
  api::Object* memory_module = nullptr;  ///< Sysman's, made on first use.
};

std::size_t max_fill_pattern(const scenario::QueueGroup& group);

void return_devices(std::span<Device* const> devices, std::uint32_t* count,
                    ze_device_handle_t* handles);

}  // namespace mockdriver::level_zero
