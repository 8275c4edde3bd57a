// How claims begin and end, and which pages they protect.

#include "mockdriver/api/host_access/host_access.h"

#include <algorithm>
#include <cstring>

#include "mockdriver/api/memory.h"
#include "mockdriver/api/runtime_state.h"
#include "mockdriver/os/self.h"

namespace mockdriver::api {
namespace {

using Reasons = PageGuards::Reasons;

// How far the pointers in a kernel's data are followed before it has run.
constexpr std::size_t kMostFollowedAllocations = 64;
constexpr std::size_t kMostSearchedBytes = 1024;
/// Memory so close above our own frame may be the stack, where a fault could not be handled.
constexpr std::size_t kLargestStack = std::size_t{64} << 20U;

}  // namespace

HostAccess::HostAccess(Runtime::State& state) : state_(state), debugged_(os::is_debugged()) {}

void HostAccess::clear() {
  end_loans();
  guards_.clear();
  watch_.clear();
  claims_.clear();
  pending_claims_ = 0;
  mappings_.clear();
  last_unmaps_.clear();
  log_.clear();
  fresh_.clear();
  to_arm_.clear();
  observed_.clear();
}

void HostAccess::stop_watching() {
  for (auto& [id, claim] : claims_) disarm(claim);
  to_arm_.clear();
}

std::uint64_t HostAccess::now() const { return state_.engine.history().host_time(); }

bool HostAccess::is_own_memory(core::Address address) const {
  return state_.engine.memory().find_near(address) == nullptr;
}

bool HostAccess::is_in_hosts_reach(core::Address address) const {
  const core::Memory::Block* const block = state_.engine.memory().find(address);
  if (!block || !block->owner || guards_.at(address).is_out_of_reach()) return false;
  // The program maps and unmaps these pages itself.
  const auto* const allocation = dynamic_cast<const Allocation*>(block->owner);
  return !allocation || allocation->storage.place() != Storage::Place::kReserved;
}

void HostAccess::freed(core::Range block) {
  for (auto each = mappings_.lower_bound(block.begin);
       each != mappings_.end() && each->first < block.end;) {
    if (each->second.is_open)
      guards_.count(pages_around(each->second.range), &Reasons::mappings, -1);
    each = mappings_.erase(each);
  }
  last_unmaps_.erase(block.begin);
  fresh_.push_back(block);
}

void HostAccess::piece_cut(core::Range piece) {
  const auto& slab = static_cast<const Object&>(*state_.engine.memory().find(piece.begin)->owner);
  if (slab.footprint().host_visible) guards_.close(pages_around(piece), false);
}

void HostAccess::piece_freed(core::Range piece) {
  const auto is_in_use = [&](core::Address byte) {
    return std::ranges::any_of(state_.engine.memory().pieces_in(pages_around({byte, byte + 1})),
                               [](const auto& each) { return each.second.owner != nullptr; });
  };
  core::Range pages = pages_around(piece);
  if (is_in_use(piece.begin)) pages.begin += os::page_size();
  if (is_in_use(piece.end - 1)) pages.end -= os::page_size();
  if (pages.begin < pages.end) guards_.close(pages, true);
}

void HostAccess::set_accesses(Claim& claim, std::span<const core::Access> accesses) const {
  std::vector<core::Range> reads;
  std::vector<core::Range> writes;
  for (const core::Access& access : accesses) {
    const core::Address begin = access.range.begin;
    if (claim.is_mapping() || is_in_hosts_reach(begin) ||
        (claim.is_forecast && is_own_memory(begin))) {
      std::vector<core::Range>& list = core::is_write(access.mode) ? writes : reads;
      access.for_each_stretch([&](core::Range bytes) { list.push_back(bytes); });
    }
  }
  claim.reads = RangeList(std::move(reads));
  claim.writes = RangeList(std::move(writes));
}

RangeList HostAccess::reachable_from(std::vector<core::Range> roots) const {
  if (debugged_) return {};
  for (std::size_t next = 0; next < std::min(roots.size(), kMostFollowedAllocations); ++next) {
    const core::Range root = roots[next];
    const core::Address end = root.begin + std::min(root.size(), kMostSearchedBytes);
    for (core::Address at = root.begin, word = 0; at + sizeof word <= end; at += sizeof word) {
      std::memcpy(&word, reinterpret_cast<const void*>(at), sizeof word);
      const core::Memory::Block* const block = state_.engine.memory().find_given(word);
      if (block && block->owner && std::ranges::count(roots, block->range) == 0)
        roots.push_back(block->range);
    }
  }
  std::erase_if(roots, [&](core::Range range) { return !is_in_hosts_reach(range.begin); });
  return RangeList(std::move(roots));
}

void HostAccess::submitted(core::Command& command) {
  core::Forecast forecast = command.work()->forecast();
  if (forecast.accesses.empty() && forecast.reachable.empty()) return;
  Claim& claim = claims_[command.id()];
  claim = {
      .command = &command, .party = command.party(), .is_forecast = !forecast.accesses.empty()};
  set_accesses(claim, forecast.accesses);
  claim.reachable = reachable_from(std::move(forecast.reachable));
  ++pending_claims_;
  to_arm_.push_back(command.id());
  // A store that is noticed from now on came after this submission.
  look_for_stores(claim);
  if (command.kind() == core::CommandKind::kMap) {
    const core::Range range = forecast.accesses.front().range;
    mappings_.emplace(range.begin, Mapped{range, false, command.id()});
  }
  if (command.kind() == core::CommandKind::kUnmap) end_mapping(claim);
}

void HostAccess::begin_mapping(const Claim& claim) {
  for (auto [each, end] = mappings_.equal_range(claim.writes.begin()->begin); each != end; ++each) {
    if (each->second.map != claim.command->id()) continue;
    each->second.is_open = true;
    guards_.count(pages_around(each->second.range), &Reasons::mappings, 1);
  }
}

void HostAccess::end_mapping(const Claim& claim) {
  const core::Range range = *claim.writes.begin();
  const auto [first, end] = mappings_.equal_range(range.begin);
  const auto found =
      std::find_if(first, end, [&](const auto& each) { return each.second.range == range; });
  if (found == end) return;
  if (found->second.is_open) guards_.count(pages_around(range), &Reasons::mappings, -1);
  mappings_.erase(found);
  if (const core::Memory::Block* const block = state_.engine.memory().find(range.begin)) {
    last_unmaps_.insert_or_assign(block->range.begin, claim.party);
  }
}

void HostAccess::starting(const core::Command& command) {
  if (debugged_) lend_to_engine(kAllAddresses);
  const auto found = claims_.find(command.id());
  // Before the command overwrites the evidence.
  if (found != claims_.end()) look_for_stores(found->second);
}

void HostAccess::may_signal_host(const core::Command& command) {
  if (const auto found = claims_.find(command.id()); found != claims_.end())
    found->second.may_signal_host = true;
}

void HostAccess::completed(core::Command& command, std::span<const core::Access> accesses) {
  for (const core::Access& access : accesses) {
    if (!core::is_write(access.mode)) continue;
    for (const core::Range watched : watch_.overlapping(access.range)) {
      if (access.first_in(watched)) watch_.look(watched, now());
    }
  }
  auto found = claims_.find(command.id());
  if (found != claims_.end()) {
    --pending_claims_;
  } else if (!accesses.empty() && command.kind() == core::CommandKind::kTimestamp) {
    found = claims_.emplace(command.id(), Claim{&command, command.party()}).first;
  } else {
    return;
  }
  Claim& claim = found->second;
  claim.not_before = command.not_before();
  if (!claim.is_forecast) {
    claim.reachable = {};
    set_accesses(claim, accesses);
    to_arm_.push_back(command.id());
  }
  judge_log(claim);
  if (pending_claims_ == 0) log_.clear();
}

void HostAccess::observed(const core::Command& command) {
  if (claims_.contains(command.id())) observed_.push_back(command.id());
}

RangeList HostAccess::pages_to_guard(std::initializer_list<const RangeList*> lists,
                                     bool written) const {
  std::vector<core::Range> pages;
  for (const RangeList* list : lists) {
    for (core::Range range : *list) {
      if (const core::Memory::Block* const block = state_.engine.memory().find(range.begin)) {
        // Nobody uses what follows a block on its last page.
        if (range.end == block->range.end) range.end = pages_around(range).end;
        pages.push_back(debugged_ ? pages_within(range) : pages_around(range));
      } else if (written && !debugged_ &&
                 range.begin - core::address_of(__builtin_frame_address(0)) > kLargestStack) {
        pages.push_back(pages_within(range));
      }
    }
  }
  return RangeList(std::move(pages));
}

void HostAccess::guard(const Claim& claim, int by) {
  for (const core::Range pages : claim.unreadable) guards_.count(pages, &Reasons::writers, by);
  for (const core::Range pages : claim.unwritable) guards_.count(pages, &Reasons::readers, by);
}

/// A mapping's pages are closed already, or another mapping may use them.
void HostAccess::arm(Claim& claim) {
  if (claim.is_mapping()) return;
  disarm(claim);
  for (const RangeList* list : {&claim.reads, &claim.writes}) {
    for (const core::Range range : *list) {
      if (!is_own_memory(range.begin)) continue;
      watch_.add(range, now());
      claim.watched.push_back(range);
    }
  }
  claim.unreadable = pages_to_guard({&claim.writes, &claim.reachable}, true);
  claim.unwritable = pages_to_guard({&claim.reads}, false);
  guard(claim, 1);
}

void HostAccess::disarm(Claim& claim) {
  guard(claim, -1);
  claim.unreadable = claim.unwritable = {};
  for (const core::Range range : std::exchange(claim.watched, {})) watch_.remove(range);
}

void HostAccess::release_observed() {
  for (const std::uint64_t id : std::exchange(observed_, {})) {
    Claim& claim = claims_.at(id);
    if (!claim.command->complete()) --pending_claims_;
    if (claim.command->kind() == core::CommandKind::kMap) begin_mapping(claim);
    disarm(claim);
    claims_.erase(id);
    loans_are_over_ = true;
  }
}

void HostAccess::leaving() {
  std::vector<core::Range> watched;
  for (const std::uint64_t id : observed_) {
    const Claim& claim = claims_.at(id);
    watched.insert(watched.end(), claim.watched.begin(), claim.watched.end());
  }
  std::ranges::sort(watched, {},
                    [](core::Range range) { return std::pair(range.begin, range.end); });
  look_for_stores({watched.begin(), std::unique(watched.begin(), watched.end())});
  release_observed();

  for (const core::Range range : std::exchange(fresh_, {})) {
    const core::Memory::Block* const block = state_.engine.memory().find(range.begin);
    if (block &&
        !(block->owner && static_cast<const Object*>(block->owner)->footprint().host_visible)) {
      guards_.close(pages_around(block->padded), true);
    }
  }
  for (const std::uint64_t id : std::exchange(to_arm_, {})) {
    if (const auto found = claims_.find(id); found != claims_.end()) arm(found->second);
    loans_are_over_ = true;
  }
  if (loans_are_over_) end_loans();

  const std::uint64_t generation = guards_.generation();
  const std::uint64_t failures = guards_.failures();
  guards_.apply();
  if (guards_.generation() == generation) return;
  state_.journal.summary().pages_given_up += guards_.failures() - failures;
  os::page_faults::stay_in_front();
}

void HostAccess::lend(core::Range pages) {
  guards_.count(pages, &Reasons::loans, 1);
  loans_.push_back(pages);
}

void HostAccess::end_loans() {
  for (const core::Range pages : std::exchange(loans_, {}))
    guards_.count(pages, &Reasons::loans, -1);
  loans_are_over_ = false;
}

void HostAccess::lend_to_engine(core::Range range) {
  guards_.apply();
  for (const core::Range pages :
       guards_.protected_in(range == kAllAddresses ? range : pages_around(range)))
    lend(pages);
  loans_are_over_ = true;
  guards_.apply();
}

}  // namespace mockdriver::api
