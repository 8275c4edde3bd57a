#pragma once

#include "mockdriver/scenario/scenario.h"
#include "mockdriver/scenario/toml.h"

namespace mockdriver::scenario {

/// The keys of a scenario that are not tables, and so must come before its first rule.
inline constexpr std::array<std::string_view, 12> kSettingKeys = {
    "format",        "device",           "timing",   "seed",
    "choices",       "threads",          "switches", "device_clock",
    "wall_timeouts", "flush_when_stuck", "checks",   "polled_flags"};

/// Reads one [[rule]] table. Refuses keys that make no sense together.
Rule parse_rule(const Value& table);

/// The entry points that `glob` names. Throws InputError, with the nearest spelling, if none.
std::vector<std::string_view> calls_matching(const std::string& glob);

}  // namespace mockdriver::scenario
