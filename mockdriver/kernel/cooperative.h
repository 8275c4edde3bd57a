#pragma once

#include <list>

#include <memory>
#include "mockdriver/kernel/launch.h"

namespace mockdriver::kernel {

/// Each takes registers of its own for as long as the launch runs.
inline constexpr std::uint32_t kMaxCooperativeGroups = 64;

/// An Invocation whose work-groups take turns, so that one can poll for what a later one writes.
/// Races are looked for in none of them.
class CooperativeInvocation {
 public:
  CooperativeInvocation(const Kernel& kernel, const Launch& launch,
                        const core::AddressSpace& memory);

  /// As Invocation's.
  bool run_slice(Outcome& outcome);

 private:
  struct Group {
    Group(const Kernel& kernel, Launch own, const core::AddressSpace& memory)
        : launch(std::move(own)), invocation(kernel, launch, memory) {}

    Launch launch;
    Invocation invocation;
  };

  std::unique_ptr<GridBarrier> grid_ = std::make_unique<GridBarrier>();
  std::list<Group> running_;
  Outcome so_far_;
};

}  // namespace mockdriver::kernel
