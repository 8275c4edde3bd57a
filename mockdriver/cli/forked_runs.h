#pragma once

// Runs that are copies of a program which has already started; see api/forks.h.
//
// A copy cannot show everything that its start-up left outside the process, such as a folder that
// the first copy removes. So a server is used only once two of its copies have run just as a fresh
// process did, and whoever asks for a run must make any that fails again, afresh.

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "mockdriver/cli/job.h"

namespace mockdriver::cli {

/// Safe on many threads at once. It keeps a server for each.
class ForkedRuns {
 public:
  /// `first` has run afresh, with a timeout, and gave `outcome`. Its first `own_rules` are the
  /// user's.
  ForkedRuns(Job first, const report::Outcome& outcome, std::size_t own_rules);
  ~ForkedRuns();

  /// Empty if `job`, which differs from the first only in its scenario and trace, must run afresh.
  std::optional<report::Outcome> run(const Job& job);
  /// No more runs are forked. `reason` follows "it".
  void give_up(std::string reason);
  /// Empty unless it has given up.
  [[nodiscard]] std::string obstacle() const;

 private:
  class Server;

  std::unique_ptr<Server> take_server();
  /// Empty if the server can make no more runs.
  std::optional<report::Outcome> run_on(const Server& server, const Job& job);

  const Job first_;
  const std::string fingerprint_;
  const std::size_t own_rules_;
  mutable std::mutex mutex_;
  std::vector<std::unique_ptr<Server>> idle_;
  std::string obstacle_;
};

}  // namespace mockdriver::cli
