#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "mockdriver/report/outcome.h"

namespace mockdriver::report {

struct HeapCheck {
  std::vector<LostBlocks>
      lost;             ///< The direct first, then the largest; and none of the driver's own.
  std::string failure;  ///< Why there was no check; or empty.
  bool forked = false;
};

/// Reads a file in the form that os/heap_log.h describes.
HeapCheck parse_heap_log(std::string_view text);

/// Tells what a real driver has allocated for itself, under --real, from what its callers have.
class RealDriverHeap {
 public:
  explicit RealDriverHeap(const ledger::Snapshot& snapshot);

  [[nodiscard]] bool holds(const LostBlocks& lost) const;

 private:
  [[nodiscard]] bool is_real_driver(const std::string& module) const;

  std::vector<std::string> real_drivers_;
  std::set<std::string> callers_;  ///< The modules that are on the way into the driver.
};

}  // namespace mockdriver::report
