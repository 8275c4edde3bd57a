#pragma once

// What every device reports and enforces, whatever its profile.

#include <level_zero/ze_api.h>

#include <cstdint>

namespace mockdriver::level_zero {

inline constexpr std::uint32_t kMemoryBusWidth = 64;

inline constexpr std::uint32_t kMaxBufferImageWidth = 1U << 27U;

/// The executor runs groups one after another, so none can wait for a later one.
inline constexpr std::uint32_t kMaxCooperativeGroups = 1;

/// What a mutable command list can change.
inline constexpr ze_mutable_command_exp_flags_t kMutations =
    ZE_MUTABLE_COMMAND_EXP_FLAG_KERNEL_ARGUMENTS | ZE_MUTABLE_COMMAND_EXP_FLAG_GROUP_COUNT |
    ZE_MUTABLE_COMMAND_EXP_FLAG_GROUP_SIZE | ZE_MUTABLE_COMMAND_EXP_FLAG_GLOBAL_OFFSET |
    ZE_MUTABLE_COMMAND_EXP_FLAG_SIGNAL_EVENT | ZE_MUTABLE_COMMAND_EXP_FLAG_WAIT_EVENTS |
    ZE_MUTABLE_COMMAND_EXP_FLAG_KERNEL_INSTRUCTION;

}  // namespace mockdriver::level_zero
