#pragma once

// Finds objects that pile up during a run, even if all are freed at exit.
//
// The run is cut into epochs: one ends at the first boundary (a wait, a destruction) after some
// work (a creation, a command). A creation site starts a new round when it creates in a new epoch,
// and it rises when it starts one with more live objects than ever. The place of the boundary
// before the last rise stands for the program's loop: if the program kept passing that place
// without a rise, the site levelled off. An object is surplus if nothing used it in its site's last
// two rounds. A runtime that has polled an event answers its user's later waits by itself, so such
// an event may be wanted still, and is weak evidence.

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "mockdriver/core/vocabulary.h"
#include "mockdriver/ledger/recorder.h"
#include "mockdriver/ledger/snapshot.h"

namespace mockdriver::checks {

/// Keeps the ledger's site records while the program runs.
class GrowthTracker {
 public:
  /// How sure it is that a round has ended, least first.
  enum class Boundary : std::uint8_t {
    kPoll,
    kDestructionWhileBusy,  ///< Commands were still unobserved.
    kCertain,
  };

  explicit GrowthTracker(ledger::Recorder& recorder) : recorder_(recorder) {}

  void work() { working_ = true; }
  void submitted() {
    work();
    ++backlog_rise_;
  }
  void completed() { --backlog_rise_; }
  /// What a wait or poll that succeeded says of the round. `idle`: all work has been observed.
  std::optional<Boundary> synchronized(bool blocking, bool idle);
  /// `where` gives the boundary's stack, and is called only if it is needed.
  template <typename Where>
  void boundary(Boundary boundary, const Where& where) {
    if (marked_) return;
    if (working_) {
      end_epoch(boundary, where());
    } else if (boundary > certainty_) {
      certainty_ = boundary;
    }
  }
  /// From the first mark on, only marks end rounds.
  void mark();

  void created(ledger::SiteRecord& site, ledger::ObjectRecord& object, bool weak_kind,
               core::ThreadNumber creator);
  static void used(const ledger::SiteRecord& site, ledger::ObjectRecord& object) {
    object.last_used_round = site.round;
    object.polled = false;
  }
  void polled(ledger::ObjectRecord& object) const { object.polled = !marked_; }
  static void destroyed(ledger::SiteRecord& site, const ledger::ObjectRecord& object);

 private:
  void end_epoch(Boundary boundary, ledger::StackId stack);
  void start_round(ledger::SiteRecord& site, bool weak_kind);

  ledger::Recorder& recorder_;
  std::unordered_map<ledger::StackId, ledger::BoundaryRecord*> boundaries_;
  ledger::BoundaryRecord* boundary_ = nullptr;
  ledger::StackId boundary_stack_ = ledger::StackId::kNone;
  Boundary certainty_ = Boundary::kCertain;
  std::uint64_t epoch_ = 1;
  /// Commands submitted less commands completed, since the host last waited.
  std::int64_t backlog_rise_ = 0;
  bool working_ = false;
  bool marked_ = false;
};

std::vector<ledger::Finding> growth_of(const ledger::Snapshot& snapshot);

}  // namespace mockdriver::checks
