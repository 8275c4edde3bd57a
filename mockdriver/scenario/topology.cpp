#include "mockdriver/scenario/topology.h"

#include <fmt/core.h>

#include <cstdlib>

#include "mockdriver/scenario/spelling.h"

namespace mockdriver::scenario {
namespace {

constexpr const char* kHierarchyVariable = "ZE_FLAT_DEVICE_HIERARCHY";
constexpr const char* kMaskVariable = "ZE_AFFINITY_MASK";

template <typename Parse>
auto in_variable(const char* name, const Parse& parse) {
  try {
    return parse();
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", name, error.what()));
  }
}

/// `entry` is "DEVICE" or "CARD.TILE". As with Intel's driver, one that names nothing is skipped.
void enable(Topology& topology, const std::string& entry, std::uint64_t all_tiles) {
  const std::vector<std::string> parts = split(entry, '.');
  if (parts.empty()) throw InputError(fmt::format("{} names no device", cite(entry)));
  const std::uint64_t tiles = static_cast<std::uint64_t>(std::popcount(all_tiles));
  std::uint64_t card = parse_count(parts[0]);
  std::uint64_t chosen = all_tiles;
  if (topology.hierarchy != Hierarchy::kComposite) {
    if (parts.size() > 1) return;
    chosen = std::uint64_t{1} << (card % tiles);
    card /= tiles;
  } else if (parts.size() > 1) {
    const std::uint64_t tile = parse_count(parts[1]);
    if (tile >= tiles || parts.size() > 2) return;
    chosen = std::uint64_t{1} << tile;
  }
  if (card < topology.cards.size()) topology.cards[card].tiles |= chosen;
}

}  // namespace

std::vector<DevicePlace> DevicePlace::each_tile() const {
  std::vector<DevicePlace> places;
  for (std::uint64_t left = tiles; left != 0; left &= left - 1) {
    places.push_back({card, left & (~left + 1), tiles_of_card});
  }
  return places;
}

std::vector<DevicePlace> Topology::devices() const {
  if (hierarchy == Hierarchy::kComposite) return cards;
  std::vector<DevicePlace> places;
  for (const DevicePlace& card : cards) {
    for (const DevicePlace& tile : card.each_tile()) places.push_back(tile);
  }
  return places;
}

Topology topology_of(const Profile& profile, std::string_view hierarchy, std::string_view mask) {
  Topology topology{profile.hierarchy};
  if (!hierarchy.empty()) {
    topology.hierarchy = static_cast<Hierarchy>(in_variable(
        kHierarchyVariable, [&] { return choose("hierarchy", hierarchy, kHierarchyNames); }));
  }
  const std::uint32_t tiles = std::max(profile.sub_devices, 1U);
  const std::uint64_t all_tiles = UINT64_MAX >> (64 - tiles);
  const bool is_masked = !mask.empty() && mask != "default";
  for (std::uint32_t card = 0; card < profile.devices; ++card) {
    topology.cards.push_back({card, is_masked ? 0 : all_tiles, tiles});
  }
  for (const std::string& entry : split(is_masked ? mask : "", ',')) {
    in_variable(kMaskVariable, [&] { enable(topology, entry, all_tiles); });
  }
  std::erase_if(topology.cards, [](const DevicePlace& card) { return card.tiles == 0; });
  return topology;
}

Topology topology_from_environment(const Profile& profile) {
  const char* const hierarchy = std::getenv(kHierarchyVariable);
  const char* const mask = std::getenv(kMaskVariable);
  return topology_of(profile, hierarchy ? hierarchy : "", mask ? mask : "");
}

}  // namespace mockdriver::scenario
