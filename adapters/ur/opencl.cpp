#include "adapters/opencl/platforms.h"
#include "adapters/ur/objects.h"

namespace mockdriver::adapters::ur {

Backend backend() { return Backend::kOpenCl; }

std::vector<std::shared_ptr<Platform>> find_platforms() { return opencl::platforms(); }

}  // namespace mockdriver::adapters::ur
