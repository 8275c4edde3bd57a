#pragma once

// What every device reports and enforces, whatever its profile.

#include <level_zero/ze_api.h>

#include <cstdint>

namespace mockdriver::level_zero {

/// The specification that the driver implements, even if it is built on later headers.
inline constexpr ze_api_version_t kApiVersion = ZE_API_VERSION_1_17;

inline constexpr std::uint32_t kMemoryBusWidth = 64;

/// What a mutable command list can change.
inline constexpr ze_mutable_command_exp_flags_t kMutations =
    ZE_MUTABLE_COMMAND_EXP_FLAG_KERNEL_ARGUMENTS | ZE_MUTABLE_COMMAND_EXP_FLAG_GROUP_COUNT |
    ZE_MUTABLE_COMMAND_EXP_FLAG_GROUP_SIZE | ZE_MUTABLE_COMMAND_EXP_FLAG_GLOBAL_OFFSET |
    ZE_MUTABLE_COMMAND_EXP_FLAG_SIGNAL_EVENT | ZE_MUTABLE_COMMAND_EXP_FLAG_WAIT_EVENTS |
    ZE_MUTABLE_COMMAND_EXP_FLAG_KERNEL_INSTRUCTION;

}  // namespace mockdriver::level_zero
