#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "mockdriver/report/outcome.h"

namespace mockdriver::report {

struct HeapCheck {
  std::vector<LostBlocks> lost;  ///< The largest first, and none of the driver's own.
  std::string failure;           ///< Why there was no check; or empty.
  bool forked = false;
};

/// Reads a file in the form that os/heap_log.h describes.
HeapCheck parse_heap_log(std::string_view text);

}  // namespace mockdriver::report
