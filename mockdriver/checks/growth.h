#pragma once

// Finds objects that pile up during a run, even if all are freed at exit. All that the check
// decides is here; the registry and the engine only tell it what happens.
//
// The run is cut into epochs: one ends at the first boundary (a wait, a destruction) after some
// work (a creation, a command). A creation site starts a new round when it creates in a new epoch,
// and it rises when it starts one with more live objects than ever. The place of the boundary
// before the last rise stands for the program's loop: if the program kept passing that place
// without a rise, the site levelled off. An object is surplus if nothing used it in its site's last
// two rounds. A site that rose to the end, mostly by surplus, is a finding.
//
// A ring or a pool that is still filling looks just the same, so the finding is an error only if
// none of the doubts in ledger/doubts.h applies. Some are about single rises, which are then weak,
// and are noted as the program runs. The rest are about the whole run, and are found afterwards.

#include <cstdint>
#include <functional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "mockdriver/core/vocabulary.h"
#include "mockdriver/ledger/recorder.h"
#include "mockdriver/ledger/snapshot.h"

namespace mockdriver::checks {

/// A boundary that has certainly ended a round.
struct RoundEnd {
  std::uint64_t epoch = 0;
  ledger::RecordId boundary = ledger::RecordId::kNone;
  std::uint64_t crossings = 0;
};

/// Keeps the ledger's site records while the program runs. A `Where` gives the stack of the present
/// call, and is called only if that is needed. `idle` says that all work has been observed.
class GrowthTracker {
 public:
  struct Creation {
    core::ThreadNumber thread = core::ThreadNumber::kNone;
    std::uint64_t bytes = 0;
    bool host_visible = false;
  };

  explicit GrowthTracker(ledger::Recorder& recorder) : recorder_(recorder) {}

  std::function<void(const RoundEnd&)> on_round;  ///< May be empty.

  void recorded() { working_ = true; }
  void submitted() {
    working_ = true;
    ++backlog_rise_;
  }
  void completed() { --backlog_rise_; }

  /// A wait or a poll has succeeded.
  template <typename Where>
  void synchronized(bool blocking, bool idle, const Where& where) {
    if (!blocking && !idle) return;
    // While the device falls ever further behind, what piles up may only be waiting for it.
    const bool falling_behind = std::exchange(backlog_rise_, 0) > 0 && !idle;
    cross(blocking && !falling_behind ? Boundary::kCertain : Boundary::kPoll, where);
  }
  template <typename Where>
  void destroying(bool idle, const Where& where) {
    cross(idle ? Boundary::kCertain : Boundary::kDestructionWhileBusy, where);
  }
  /// From the first mark on, only marks end rounds.
  void mark();

  void created(ledger::SiteRecord& site, ledger::ObjectRecord& object, const Creation& creation);
  static void used(const ledger::SiteRecord& site, ledger::ObjectRecord& object) {
    object.last_used_round = site.round;
    object.polled = false;
  }
  void polled(ledger::ObjectRecord& object) const { object.polled = !marked_; }
  static void destroyed(ledger::SiteRecord& site, const ledger::ObjectRecord& object);

 private:
  /// How sure it is that a round has ended, least first.
  enum class Boundary : std::uint8_t { kPoll, kDestructionWhileBusy, kCertain };

  template <typename Where>
  void cross(Boundary boundary, const Where& where) {
    if (marked_) return;
    if (working_) {
      end_epoch(boundary, where());
    } else if (boundary > certainty_) {
      certainty_ = boundary;
    }
  }
  void end_epoch(Boundary boundary, ledger::StackId stack);
  void start_round(ledger::SiteRecord& site, const Creation& creation);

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

std::uint64_t rise_of(const ledger::SiteRecord& site);
/// Whether the program's loop went on without a rise.
bool levelled_off(const ledger::Snapshot& snapshot, const ledger::SiteRecord& site);
/// Whether no frame of the site's stack is the program's own.
bool is_on_library_thread(const ledger::Snapshot& snapshot, const ledger::SiteRecord& site);
/// Whether the rise was only a short prelude to the run, as a set-up loop is.
bool rose_only_early(const ledger::Snapshot& snapshot, const ledger::SiteRecord& site);

std::vector<ledger::Finding> growth_of(const ledger::Snapshot& snapshot);

}  // namespace mockdriver::checks
