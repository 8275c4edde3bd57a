#include "mockdriver/api/polled_flags.h"

#include "mockdriver/api/runtime_state.h"

namespace mockdriver::api {

bool PolledFlags::covers(core::Range bytes, Runtime::State& state) const {
  bool is_declared = false;
  declared_.for_each(bytes,
                     [&](core::Range, bool is_flag) { is_declared = is_declared || is_flag; });
  if (is_declared || !state.scenario.polled_flags || bytes.size() > kLargest) return is_declared;
  const core::Memory::Block* const block = state.engine.memory().find(bytes.begin);
  return block && block->owner &&
         static_cast<const Object*>(block->owner)->footprint().host_visible;
}

}  // namespace mockdriver::api
