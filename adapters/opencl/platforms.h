#pragma once

#include <memory>
#include <vector>

#include "adapters/common/context.h"

namespace mockdriver::adapters::opencl {

// The platforms that the OpenCL loader finds.
std::vector<std::shared_ptr<adapters::Platform>> platforms();

}  // namespace mockdriver::adapters::opencl
