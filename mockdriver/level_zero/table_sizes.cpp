#include "mockdriver/level_zero/table_sizes.h"

#include <algorithm>
#include <array>
#include <cstdint>

namespace mockdriver::level_zero {
namespace {

struct TableSize {
  std::uint8_t minor_version = 0;
  std::uint8_t slots = 0;
};

struct TableHistory {
  std::string_view getter;
  std::array<TableSize, 12> sizes;
};

// The headers do not say when a slot was added, so these are the tables that have grown up to
// specification 1.17, each with its smallest size among the loaders of a version.
// clang-format off
constexpr TableHistory kTableHistories[] = {
    {"zeGetGlobalProcAddrTable", {{{0, 1}, {11, 2}}}},
    {"zeGetDriverProcAddrTable", {{{0, 5}, {1, 6}, {6, 7}, {13, 8}, {14, 9}}}},
    {"zeGetDeviceProcAddrTable", {{{0, 14}, {1, 15}, {2, 17}, {3, 18}, {7, 19}, {12, 21}, {13, 22}, {14, 23}, {15, 24}, {16, 27}, {17, 28}}}},
    {"zeGetContextProcAddrTable", {{{0, 8}, {1, 9}}}},
    {"zeGetCommandQueueProcAddrTable", {{{0, 4}, {9, 6}, {17, 9}}}},
    {"zeGetCommandListProcAddrTable", {{{0, 26}, {3, 28}, {6, 29}, {9, 34}, {12, 36}, {14, 38}, {16, 41}, {17, 52}}}},
    {"zeGetCommandListExpProcAddrTable", {{{0, 6}, {11, 8}, {17, 9}}}},
    {"zeGetImageProcAddrTable", {{{0, 3}, {3, 4}, {5, 5}}}},
    {"zeGetImageExpProcAddrTable", {{{0, 2}, {9, 3}}}},
    {"zeGetMemProcAddrTable", {{{0, 9}, {3, 10}, {6, 11}, {9, 12}, {15, 13}}}},
    {"zeGetMemExpProcAddrTable", {{{0, 2}, {7, 4}}}},
    {"zeGetEventPoolProcAddrTable", {{{0, 5}, {6, 6}, {9, 8}}}},
    {"zeGetEventProcAddrTable", {{{0, 7}, {6, 8}, {9, 11}, {15, 16}, {17, 17}}}},
    {"zeGetModuleProcAddrTable", {{{0, 8}, {3, 9}}}},
    {"zeGetKernelExpProcAddrTable", {{{0, 1}, {2, 2}, {12, 3}, {14, 4}}}},
    {"zeGetPhysicalMemProcAddrTable", {{{0, 2}, {15, 3}}}},
    {"zetGetDeviceExpProcAddrTable", {{{0, 2}, {13, 4}}}},
    {"zetGetMetricExpProcAddrTable", {{{0, 2}, {12, 3}}}},
    {"zetGetMetricGroupExpProcAddrTable", {{{0, 1}, {6, 2}, {7, 4}, {9, 9}}}},
    {"zetGetDebugProcAddrTable", {{{0, 11}, {5, 12}}}},
    {"zesGetDeviceProcAddrTable", {{{0, 24}, {3, 25}, {4, 29}, {5, 36}, {7, 37}, {15, 38}}}},
    {"zesGetDeviceExpProcAddrTable", {{{0, 2}, {11, 3}}}},
    {"zesGetDriverProcAddrTable", {{{0, 1}, {1, 2}, {5, 3}, {8, 5}}}},
    {"zesGetPowerProcAddrTable", {{{0, 6}, {4, 8}, {16, 11}}}},
    {"zesGetEngineProcAddrTable", {{{0, 2}, {7, 3}}}},
    {"zesGetFirmwareProcAddrTable", {{{0, 2}, {8, 3}, {9, 4}}}},
    {"zesGetFabricPortProcAddrTable", {{{0, 6}, {7, 8}}}},
    {"zesGetRasExpProcAddrTable", {{{0, 2}, {16, 6}}}},
    {"zesGetVFManagementExpProcAddrTable", {{{0, 5}, {11, 6}, {12, 9}}}},
};
// clang-format on

}  // namespace

std::size_t slots_in_version(std::string_view getter, std::size_t slots, ze_api_version_t version) {
  if (version >= ZE_API_VERSION_CURRENT) return slots;
  for (const TableHistory& history : kTableHistories) {
    if (history.getter != getter) continue;
    std::size_t room = 0;
    for (const TableSize& size : history.sizes) {
      if (size.minor_version <= ZE_MINOR_VERSION(version)) {
        room = std::max<std::size_t>(room, size.slots);
      }
    }
    return std::min(room, slots);
  }
  return slots;
}

}  // namespace mockdriver::level_zero
