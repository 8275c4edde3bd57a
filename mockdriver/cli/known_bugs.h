#pragma once

#include <vector>

#include "mockdriver/report/known_bug.h"

namespace mockdriver::cli {

/// Those of known_bugs.toml.
const std::vector<report::KnownEntry>& known_bugs();

}  // namespace mockdriver::cli
