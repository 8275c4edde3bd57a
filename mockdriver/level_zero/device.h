#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "mockdriver/level_zero/validation.h"

namespace mockdriver::level_zero {

inline constexpr std::size_t kDevicePageSize = std::size_t{64} << 10U;

class Device : public api::Object {
 public:
  static constexpr api::Kind kKind = as_permanent(handle_kind("ze_device", "device"));

  /// `position` counts among the driver's devices, or among the sub-devices of `parent`.
  Device(const scenario::Profile& described_by, std::uint32_t position, Device* parent)
      : Object(kKind), profile(described_by), index(position), root(parent) {}

  /// Whether it is `other` or one of its sub-devices.
  [[nodiscard]] bool is_part_of(const Device& other) const {
    return this == &other || root == &other;
  }
  [[nodiscard]] std::uint64_t memory_size() const { return share_of(profile.global_memory); }
  [[nodiscard]] std::uint64_t max_allocation() const {
    return std::min(profile.max_allocation, memory_size());
  }
  [[nodiscard]] ze_device_uuid_t uuid() const;
  [[nodiscard]] ze_pci_address_ext_t pci_address() const;
  /// Fills the structure and those that are chained to it.
  void describe(ze_device_properties_t& properties) const;
  /// Throws if it has no such group.
  const scenario::QueueGroup& queue_group(std::uint32_t ordinal) const;

  /// A sub-device has an equal share of what its root has.
  template <typename T>
  [[nodiscard]] T share_of(T whole) const {
    return root ? std::max<T>(whole / profile.sub_devices, 1) : whole;
  }

  const scenario::Profile& profile;
  const std::uint32_t index;
  Device* const root;
  std::vector<Device*> sub_devices;
  std::uint64_t memory_used = 0;
  api::Object* memory_module = nullptr;  ///< Sysman's, made on first use.
};

std::size_t max_fill_pattern(const scenario::QueueGroup& group);

void return_devices(std::span<Device* const> devices, std::uint32_t* count,
                    ze_device_handle_t* handles);

}  // namespace mockdriver::level_zero
