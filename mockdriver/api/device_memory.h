#pragma once

#include <cstdint>
#include <vector>

#include "mockdriver/scenario/topology.h"

namespace mockdriver::api {

/// How much of each tile's memory is in use. What lies on several tiles is spread evenly.
class DeviceMemory {
 public:
  explicit DeviceMemory(const scenario::Profile& profile);

  [[nodiscard]] bool has_room(const scenario::DevicePlace& device, std::uint64_t bytes) const;
  [[nodiscard]] std::uint64_t used(const scenario::DevicePlace& device) const;
  void take(const scenario::DevicePlace& device, std::uint64_t bytes);
  void give_back(const scenario::DevicePlace& device, std::uint64_t bytes);

 private:
  std::uint64_t size_of_card_;
  std::vector<std::uint64_t> used_;  ///< By card, then by tile.
};

}  // namespace mockdriver::api
