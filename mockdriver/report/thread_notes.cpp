#include "mockdriver/report/thread_notes.h"

namespace mockdriver::report {
namespace {

bool ran_freely(const ledger::Summary& summary) {
  return summary.several_callers != 0 && summary.took_turns == 0;
}

}  // namespace

bool repeats(const ledger::Summary& summary) {
  return summary.helper_steps == 0 && thread_notes(summary).empty();
}

// They hold no counts, which would differ from run to run.
std::vector<std::string> thread_notes(const ledger::Summary& summary) {
  std::vector<std::string> notes;
  const auto add = [&](bool applies, const char* cause, const char* advice = "") {
    if (applies) notes.push_back(std::string(cause) + ", so this run may not repeat" + advice);
  };
  add(ran_freely(summary), "several threads called the driver", "; with --threads turns it would");
  add(summary.stalled_callbacks != 0,
      "a callback blocked, and the thread that caused it went on meanwhile",
      "; with --threads turns it would");
  add(summary.threads_set_aside != 0,
      "a thread spun, computed for long or blocked in a system call, and others ran beside it");
  add(summary.unseen_threads != 0, "a thread took part whose start the driver did not see");
  add(summary.waited_for_outsider != 0,
      "a thread waited for something that it shares with another process");
  if (summary.refused_in_handler != 0) {
    notes.emplace_back(
        "a signal handler interrupted the driver and did not return, or called it again; what it "
        "released is not known, so leaks were not checked");
  }
  return notes;
}

}  // namespace mockdriver::report
