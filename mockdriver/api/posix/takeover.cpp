#include "mockdriver/api/posix/takeover.h"

#include "mockdriver/api/posix/operation.h"
#include "mockdriver/os/self.h"

namespace mockdriver::api::posix {

std::optional<std::string_view> take_over(Runtime::State& state) {
  if (state.host.takes_turns()) return std::nullopt;
  if (os::under_thread_sanitizer()) {
    return "ThreadSanitizer needs to see the program's synchronisation itself";
  }
  const os::TurnsLink* const link = os::turns_link();
  if (!link) {
    return "libmockdriver_turns.so is neither linked to the program nor preloaded; something may "
           "have changed LD_PRELOAD";
  }
  takeover = {&state, &link->real};
  static os::ThreadFunctions hooks = link->real;
  add_threads(hooks);
  add_locks(hooks);
  add_waits(hooks);
  add_clocks(hooks);
  state.host.start_turns();
  link->install(&hooks);
  return std::nullopt;
}

}  // namespace mockdriver::api::posix

/// For the preloaded library.
extern "C" [[gnu::visibility("default")]] void mockdriver_start_engine() {
  mockdriver::api::Runtime::instance();
}
