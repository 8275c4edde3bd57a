#include "mockdriver/search/detours.h"

#include <algorithm>
#include <set>
#include <span>
#include <utility>

namespace mockdriver::search {
namespace {

using Turn = History::Turn;

constexpr std::uint64_t kAlternatingPoints = 16;
constexpr std::size_t kMostAlternatingThreads = 4;

/// A thread is stopped to most effect just before it takes a lock or waits, and to least where it
/// has just done something, since the next point is much the same.
std::size_t rank_of(const Turn& turn) {
  const auto has = [&](const char* part) { return turn.function.find(part) != std::string::npos; };
  if (turn.ends_call || has("unlock") || has("_create") || has("_once") || has("_join")) return 2;
  return has("lock") || has("_wait") ? 0 : 1;
}

/// The first time that each thread could have run.
Switches eager_order(const History& plain) {
  Switches switches;
  std::set<core::ThreadNumber> started = {core::ThreadNumber{1}};
  for (const Turn& turn : plain.turns) {
    if (started.insert(turn.change.to).second && !turn.was_made) switches.push_back(turn.change);
  }
  return switches;
}

/// From where each thread could first have run, as a ring with the one that started it.
Switches alternating_order(const History& plain) {
  Switches switches;
  const Switches starts = eager_order(plain);
  for (const core::Switch& start :
       std::span(starts).first(std::min(starts.size(), kMostAlternatingThreads))) {
    for (std::uint64_t i = 0; i < kAlternatingPoints; ++i) {
      switches.push_back({start.from, start.point + i, 0, start.to});
      switches.push_back({start.to, 1 + i, 0, start.from});
    }
  }
  return switches;
}

}  // namespace

Detours::Detours(const History& plain, Shard shard) : shard_(shard) {
  if (const Switches eager = eager_order(plain); !eager.empty())
    openings_ = {alternating_order(plain), eager};
  learn(plain);
}

void Detours::learn(const History& run) {
  // Where threads have switched that often, one more switch is no likelier than a seed's.
  if (run.departures.size() > kAlternatingPoints / 4) return;
  runs_.push_back(run.departures);
  std::size_t departures = 0;
  for (const Turn& turn : run.turns) {
    const bool is_new = known_pairs_.insert(turn.sites + (turn.ends_call ? 1 : 0)).second;
    if (turn.was_made) {
      if (departures < run.departures.size() && turn.change == run.departures[departures])
        ++departures;
    } else if (is_new && shard_.owns(turn.sites)) {
      waiting_.emplace(rank_of(turn), Detour{runs_.size() - 1, departures, turn.change});
    }
  }
}

std::vector<Switches> Detours::take(std::size_t count) {
  if (!openings_.empty()) return std::exchange(openings_, {});
  std::vector<Switches> taken;
  for (; taken.size() < count && !waiting_.empty(); waiting_.erase(waiting_.begin())) {
    const Detour& detour = waiting_.begin()->second;
    Switches& switches = taken.emplace_back(runs_[detour.run]);
    switches.resize(detour.departures);
    switches.push_back(detour.change);
  }
  return taken;
}

}  // namespace mockdriver::search
