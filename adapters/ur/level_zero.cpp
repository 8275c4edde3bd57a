#include "adapters/level_zero/platforms.h"
#include "adapters/ur/objects.h"

namespace mockdriver::adapters::ur {

Backend backend() { return Backend::kLevelZero; }

std::vector<std::shared_ptr<Platform>> find_platforms() { return level_zero::platforms(); }

}  // namespace mockdriver::adapters::ur
