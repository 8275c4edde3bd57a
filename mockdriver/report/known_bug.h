#pragma once

// The bugs of other people's runtimes that a program's author cannot fix.

#include <cstdint>
#include <string>
#include <vector>

#include "mockdriver/report/suppression.h"

namespace mockdriver::report {

/// One finding by which a known bug shows.
struct Sign {
  Suppression globs;
  /// If not empty: a rule failed this call first, within the same call of the user's to the
  /// runtime.
  std::string failed_call;
  std::uint64_t most = UINT64_MAX;  ///< Of the finding's count.
  bool follows = false;             ///< It counts only in a process that shows another sign too.
};

struct KnownEntry {
  KnownBug bug;
  std::vector<Sign> signs;
};

/// Labels those of one process's findings that are known, and makes the first of each bug and
/// kind the cause of the rest.
void label_known(const std::vector<KnownEntry>& entries, const ledger::Snapshot& snapshot,
                 std::vector<RawFinding>& findings);

}  // namespace mockdriver::report
