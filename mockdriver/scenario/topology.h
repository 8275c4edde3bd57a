#pragma once

// Which of a profile's cards and tiles a program sees, and as what. Like Intel's driver, both APIs
// follow ZE_FLAT_DEVICE_HIERARCHY and ZE_AFFINITY_MASK.

#include <algorithm>
#include <bit>
#include <cstdint>
#include <string_view>
#include <vector>

#include "mockdriver/scenario/profile.h"

namespace mockdriver::scenario {

/// Some of one card's tiles. A card with no sub-devices is one tile.
struct DevicePlace {
  [[nodiscard]] std::uint32_t tile_count() const {
    return static_cast<std::uint32_t>(std::popcount(tiles));
  }
  [[nodiscard]] std::uint32_t first_tile() const {
    return static_cast<std::uint32_t>(std::countr_zero(tiles));
  }
  [[nodiscard]] bool is_whole_card() const { return tile_count() == tiles_of_card; }
  /// Its part of what the card has.
  template <typename T>
  [[nodiscard]] T share_of(T whole) const {
    return is_whole_card() ? whole : std::max<T>(whole / tiles_of_card, 1) * tile_count();
  }
  [[nodiscard]] std::vector<DevicePlace> each_tile() const;

  std::uint32_t card = 0;
  std::uint64_t tiles = 1;  ///< A bit for each.
  std::uint32_t tiles_of_card = 1;
};

struct Topology {
  /// The devices that an API lists.
  [[nodiscard]] std::vector<DevicePlace> devices() const;

  Hierarchy hierarchy = Hierarchy::kComposite;
  std::vector<DevicePlace> cards;  ///< With the tiles that the mask leaves.
};

/// The two texts are the variables' values, and may be empty. Throws InputError.
Topology topology_of(const Profile& profile, std::string_view hierarchy, std::string_view mask);
Topology topology_from_environment(const Profile& profile);

}  // namespace mockdriver::scenario
