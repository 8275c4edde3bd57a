#pragma once

#include <fnmatch.h>

#include <string>

namespace mockdriver::os {

/// Shell patterns (`*`, `?`, `[...]`) against the whole of `text`; `*` matches `/` too.
inline bool glob_matches(const std::string& pattern, const std::string& text) {
  return fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

}  // namespace mockdriver::os
