#pragma once

// The `host_access` check: the host's loads, stores and frees against the device's work.
//
// A command has a Claim on the bytes that it uses until the host observes it. The driver's pages
// under a claim are protected, as are those that only the device may reach, so an access faults.
// The fault gives the exact bytes. The page is then opened for that one instruction, which is
// stepped. In the program's own memory a StoreWatch notices stores, and only the pages that a
// command overwrites whole are protected.
//
// An access is judged against a command once that has run. Only then are a kernel's bytes known,
// and whether the command had waited for a signal that the host gave after the access. Until then
// the access is kept in a log. So the verdict does not depend on when the command ran.
//
// The engine uses the same addresses. When it faults, it borrows the pages until it gives up its
// lock. All of this runs under that lock, and protections change as it is given up.

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <span>
#include <vector>

#include "mockdriver/api/host_access/claim.h"
#include "mockdriver/api/host_access/page_guards.h"
#include "mockdriver/api/host_access/store_watch.h"
#include "mockdriver/api/runtime.h"
#include "mockdriver/os/page_faults.h"

namespace mockdriver::api {

class HostAccess {
 public:
  explicit HostAccess(Runtime::State& state);

  /// Opens every page and forgets every command.
  void clear();
  /// For the end of a run, when the program's own memory may be gone.
  void stop_watching();
  void recover_from_fork() { watch_.recover_from_fork(); }

  // What the engine does: host_access.cpp.

  void allocated(core::Range block) { fresh_.push_back(block); }
  void freed(core::Range block);
  void piece_cut(core::Range piece);
  void piece_freed(core::Range piece);
  void submitted(core::Command& command);
  void starting(const core::Command& command);
  void may_signal_host(const core::Command& command);
  void completed(core::Command& command, std::span<const core::Access> accesses);
  void observed(const core::Command& command);
  /// Ends the claims of observed commands, though the host may be running already.
  void release_observed();
  void leaving();
  /// Opens these bytes until the lock is given up.
  void lend_to_engine(core::Range range);

  // What the host does: host_touches.cpp.

  os::page_faults::Response engine_faulted(const os::page_faults::Fault& fault);
  os::page_faults::Response faulted(const os::page_faults::Fault& fault);
  void stepped();
  /// Needs no lock.
  [[nodiscard]] bool is_watched(core::Range range) const { return watch_.overlaps(range); }
  void freeing(core::Range range, ledger::StackId stack);
  void begin_system_call(core::Range buffer, bool stores, ledger::StackId stack);
  void end_system_call(core::Range buffer);

 private:
  /// Gives the access's stack, and is called only if that is needed.
  using Where = std::function<ledger::StackId()>;

  struct Mapped {
    core::Range range;
    bool is_open = false;  ///< Its map has been observed.
    std::uint64_t map = 0;
  };

  [[nodiscard]] std::uint64_t now() const;
  [[nodiscard]] bool is_own_memory(core::Address address) const;
  [[nodiscard]] bool is_in_hosts_reach(core::Address address) const;
  void set_accesses(Claim& claim, std::span<const core::Access> accesses) const;
  [[nodiscard]] RangeList reachable_from(std::vector<core::Range> roots) const;
  [[nodiscard]] RangeList pages_to_guard(std::initializer_list<const RangeList*> lists,
                                         bool written) const;
  void arm(Claim& claim);
  void disarm(Claim& claim);
  void guard(const Claim& claim, int by);
  void begin_mapping(const Claim& claim);
  void end_mapping(const Claim& claim);
  void lend(core::Range pages);
  void end_loans();

  /// Returns whether the access is wrong, or is nearly certain to turn out so.
  bool judge(HostTouch touch, const Where& where);
  bool judge_closed_memory(const HostTouch& touch);
  void judge_log(Claim& claim);
  void look_for_stores(const Claim& claim);
  void look_for_stores(std::span<const core::Range> watched);
  [[nodiscard]] bool is_mapped(core::Address address) const;
  [[nodiscard]] ledger::Finding finding_for(ledger::Rule rule, const HostTouch& touch,
                                            core::Address address) const;
  /// `claim` is complete, and conflicts with `touch`. Returns whether that is a finding.
  bool report(const HostTouch& touch, Claim& claim);
  void keep(const HostTouch& touch);
  os::page_faults::Response unless_stale();

  Runtime::State& state_;
  /// A debugger stops at every fault, so then there must be none that is not a finding.
  const bool debugged_;
  PageGuards guards_;
  StoreWatch watch_;

  std::map<std::uint64_t, Claim> claims_;  ///< By command.
  std::size_t pending_claims_ = 0;
  std::multimap<core::Address, Mapped> mappings_;
  std::map<core::Address, ledger::Party> last_unmaps_;  ///< By block.
  std::deque<HostTouch> log_;

  // What is left to do as the lock is given up.
  std::vector<core::Range> fresh_;
  std::vector<std::uint64_t> to_arm_;
  std::vector<std::uint64_t> observed_;
  std::vector<core::Range> loans_;
  bool loans_are_over_ = false;

  std::int64_t steps_taken_ = 0;
  std::uint64_t calls_at_last_step_ = 0;
  os::page_faults::Fault last_fault_;
  std::uint32_t repeats_of_fault_ = 0;
};

}  // namespace mockdriver::api
