#include "mockdriver/search/states.h"

#include <unordered_map>
#include <utility>

#include "mockdriver/core/random.h"
#include "mockdriver/scenario/entry_table.h"

namespace mockdriver::search {
namespace {

using ledger::TraceRecord;
using scenario::Action;

/// Whether what it returns is all that it can tell of the device's progress.
bool is_blind(const std::string& call) {
  const scenario::EntryInfo& info = scenario::entry_info(call);
  return info.provides() || info.action == Action::kWait;
}

struct RunState {
  std::uint64_t seen = 0;
  // Sums over the commands that have completed since they could last be seen.
  std::uint64_t in_memory = 0;
  std::uint64_t on_device = 0;
  std::size_t calls = 0;

  void see(std::uint64_t& sum) {
    if (sum != 0) seen = core::mix(core::mix(seen, calls), std::exchange(sum, 0));
  }
  void see_all() {
    see(in_memory);
    see(on_device);
  }
  void complete(std::uint64_t command, std::uint16_t effects) {
    const bool is_ordered = (effects & TraceRecord::kDependsOnOrder) != 0;
    if (is_ordered) see_all();
    (effects != 0 ? in_memory : on_device) += core::mix(command, 1);
    if (is_ordered) see_all();
  }
  /// It leaves out the call, unless the host may be about to see something.
  [[nodiscard]] std::uint64_t key(bool in_wait) const {
    const std::uint64_t place = in_wait || in_memory != 0 ? 2 * calls + (in_wait ? 1 : 0) : 0;
    return core::mix(core::mix(seen, place), core::mix(in_memory, on_device));
  }
};

}  // namespace

void name_states(const ledger::Snapshot& snapshot, std::vector<History::Choice>& choices) {
  if (choices.empty()) return;
  std::unordered_map<std::uint64_t, std::uint16_t> effects;
  for (const TraceRecord& record : snapshot.trace) {
    if (record.type == TraceRecord::Type::kComplete) effects[record.id] = record.wait;
  }
  RunState state;
  std::vector<std::uint64_t> ready;
  auto choice = choices.begin();
  for (const TraceRecord& record : snapshot.trace) {
    if (record.type == TraceRecord::Type::kCall) ++state.calls;
    if (record.type == TraceRecord::Type::kOption) ready.push_back(record.id);
    if (record.type == TraceRecord::Type::kComplete) state.complete(record.id, record.wait);
    if (record.type == TraceRecord::Type::kReturn) {
      auto result = static_cast<std::uint64_t>(record.value);
      state.see(result);
      is_blind(snapshot.text(record.name)) ? state.see(state.in_memory) : state.see_all();
    }
    if (record.type != TraceRecord::Type::kChoice) continue;
    const bool in_wait = ready.size() == choice->options;
    if (!ready.empty()) choice->state = core::mix(state.key(in_wait), state.calls);
    if (!ready.empty() && !in_wait) choice->next.emplace_back();
    for (const std::uint64_t command : std::exchange(ready, {})) {
      RunState next = state;
      const auto known = effects.find(command);
      next.complete(command, known != effects.end() ? known->second
                                                    : std::uint16_t{TraceRecord::kDependsOnOrder});
      choice->next.push_back({next.key(in_wait), state.calls});
    }
    ++choice;
  }
}

}  // namespace mockdriver::search
