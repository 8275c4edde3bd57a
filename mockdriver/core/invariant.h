#pragma once

#include <cstdio>
#include <cstdlib>

namespace mockdriver::core {

/// Checked in every build: a verdict from an engine that has lost its way is worse than none.
inline void invariant(bool holds, const char* statement) {
  if (holds) [[likely]] {
    return;
  }
  std::fprintf(stderr, "mockdriver: internal error: it should hold that %s\n", statement);
  std::abort();
}

}  // namespace mockdriver::core
