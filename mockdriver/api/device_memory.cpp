#include "mockdriver/api/device_memory.h"

#include <algorithm>

#include "mockdriver/core/vocabulary.h"

namespace mockdriver::api {
namespace {

using scenario::DevicePlace;

std::size_t number_of(const DevicePlace& tile) {
  return std::size_t{tile.card} * tile.tiles_of_card + tile.first_tile();
}

}  // namespace

DeviceMemory::DeviceMemory(const scenario::Profile& profile)
    : size_of_card_(profile.global_memory),
      used_(std::size_t{profile.devices} * std::max(profile.sub_devices, 1U)) {}

bool DeviceMemory::has_room(const DevicePlace& device, std::uint64_t bytes) const {
  return std::ranges::all_of(device.each_tile(), [&](const DevicePlace& tile) {
    return core::saturating_add(used_[number_of(tile)], bytes / device.tile_count()) <=
           tile.share_of(size_of_card_);
  });
}

std::uint64_t DeviceMemory::used(const DevicePlace& device) const {
  std::uint64_t total = 0;
  for (const DevicePlace& tile : device.each_tile()) total += used_[number_of(tile)];
  return total;
}

void DeviceMemory::take(const DevicePlace& device, std::uint64_t bytes) {
  for (const DevicePlace& tile : device.each_tile())
    used_[number_of(tile)] += bytes / device.tile_count();
}

void DeviceMemory::give_back(const DevicePlace& device, std::uint64_t bytes) {
  for (const DevicePlace& tile : device.each_tile())
    used_[number_of(tile)] -= bytes / device.tile_count();
}

}  // namespace mockdriver::api
