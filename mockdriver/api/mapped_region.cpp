#include "mockdriver/api/mapped_region.h"

#include "mockdriver/api/runtime_state.h"

namespace mockdriver::api {

MappedRegion::MappedRegion(Call& call, const Object& of, const Box& bytes, bool for_writing)
    : owner(of.name()),
      box(bytes),
      writes(for_writing),
      serial(call.engine().history().last_command()),
      list_(call.runtime().state().mapped_regions) {}

}  // namespace mockdriver::api
