#pragma once

#include <memory>
#include <vector>

#include "adapters/common/context.h"

namespace mockdriver::adapters::level_zero {

// One platform for each driver that the Level Zero loader finds.
std::vector<std::shared_ptr<adapters::Platform>> platforms();

}  // namespace mockdriver::adapters::level_zero
