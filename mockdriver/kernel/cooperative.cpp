#include "mockdriver/kernel/cooperative.h"

#include <algorithm>
#include <utility>

namespace mockdriver::kernel {
namespace {

void add_outcome(Outcome& all, Outcome part) {
  all.accesses.insert(all.accesses.end(), part.accesses.begin(), part.accesses.end());
  all.undefined_uses.insert(all.undefined_uses.end(), part.undefined_uses.begin(),
                            part.undefined_uses.end());
  all.printed += part.printed;
  all.work += part.work;
  all.may_signal_host = all.may_signal_host || part.may_signal_host;
  if (!all.fault) all.fault = std::move(part.fault);
  if (all.failed_assert.empty()) all.failed_assert = std::move(part.failed_assert);
  if (!all.misalignment) all.misalignment = std::move(part.misalignment);
  std::ranges::copy(part.image_handles, std::back_inserter(all.image_handles));
  if (!all.divergence) all.divergence = std::move(part.divergence);
}

}  // namespace

CooperativeInvocation::CooperativeInvocation(const Kernel& kernel, const Launch& launch,
                                             const core::AddressSpace& memory) {
  std::size_t groups = 1;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    groups *= launch.global_size[axis] / launch.local_size[axis];
  }
  grid_->groups = groups;
  for (std::size_t group = 0; group < groups; ++group) {
    Launch own = launch;
    own.only_group = group;
    own.grid = grid_.get();
    own.finds_races = false;
    running_.emplace_back(kernel, std::move(own), memory);
  }
}

bool CooperativeInvocation::run_slice(Outcome& outcome) {
  // A slice lasts for as long as barriers open.
  for (std::uint64_t seen = UINT64_MAX;
       !so_far_.fault && std::exchange(seen, grid_->arrivals) != grid_->arrivals;) {
    running_.remove_if([&](Group& group) {
      Outcome own;
      if (!group.invocation.run_slice(own)) return false;
      add_outcome(so_far_, std::move(own));
      return true;
    });
  }
  // The others might wait for ever for a group that has stopped.
  if (!running_.empty() && !so_far_.fault) return false;
  outcome = std::move(so_far_);
  core::coalesce(outcome.accesses);
  return true;
}

}  // namespace mockdriver::kernel
