#pragma once

// Describes a real device as a profile.

#include "mockdriver/probe/devices.h"
#include "mockdriver/scenario/profile.h"

namespace mockdriver::probe {

/// Each fills in the hardware as its API sees it, and that API's own table.
void capture_opencl(const cl_icd_dispatch& cl, const RealDevice& device,
                    scenario::Profile& profile);
void capture_level_zero(const RealDevice& device, scenario::Profile& profile);

}  // namespace mockdriver::probe
