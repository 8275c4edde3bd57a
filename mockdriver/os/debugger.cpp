#include "mockdriver/os/debugger.h"

#include <sys/prctl.h>

#include <csignal>

#include "mockdriver/os/self.h"
#include "mockdriver/os/threads.h"

namespace mockdriver::os {

void allow_debugger(std::int32_t pid) { prctl(PR_SET_PTRACER, static_cast<unsigned long>(pid)); }

void stop_in_debugger() {
  for (Parker parker; !is_debugged();) parker.sleep(parker.ticket(), std::chrono::milliseconds(10));
  static_cast<void>(std::raise(SIGTRAP));
}

}  // namespace mockdriver::os
