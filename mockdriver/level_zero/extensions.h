#pragma once

// The driver advertises the extensions that it implements and that the profile lists too.

#include <level_zero/ze_api.h>

#include <string_view>
#include <vector>

#include "mockdriver/scenario/profile.h"

namespace mockdriver::level_zero {

/// `extension` is one that the driver implements.
bool advertises(const scenario::Profile& profile, std::string_view extension);

std::vector<ze_driver_extension_properties_t> advertised_extensions(
    const scenario::Profile& profile);

}  // namespace mockdriver::level_zero
