#include "mockdriver/kernel/machine/batch.h"

#include <algorithm>

namespace mockdriver::kernel {
namespace {

// Enough to hide the cost of each instruction's dispatch, and few enough to stay in the cache.
constexpr std::size_t kBestLanes = 256;

std::size_t divide_up(std::size_t count, std::size_t by) {
  return count / by + (count % by != 0 ? 1 : 0);
}

Size3 local_id_of(std::size_t item, const Size3& size) {
  return {item % size[0], item / size[0] % size[1], item / size[0] / size[1]};
}

bool differs_between_items(BuiltIn which) {
  return which == BuiltIn::kGlobalLinearId || which == BuiltIn::kLocalLinearId ||
         which == BuiltIn::kSubGroupSize || which >= BuiltIn::kSubGroupId;
}

}  // namespace

std::uint32_t Batch::lanes_for_one_group(const Launch& launch) {
  std::size_t lanes = 1;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    lanes *= std::min(launch.local_size[axis], launch.global_size[axis]);
  }
  return static_cast<std::uint32_t>(lanes);
}

std::uint32_t Batch::lanes_for(const Launch& launch) {
  const std::size_t each = lanes_for_one_group(launch);
  std::size_t groups = 1;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    groups *= std::min(kBestLanes, divide_up(launch.global_size[axis], launch.local_size[axis]));
  }
  return static_cast<std::uint32_t>(each * std::clamp<std::size_t>(kBestLanes / each, 1, groups));
}

void Batch::begin(const Launch& launch, std::uint32_t sub_group_size, std::uint32_t max_groups) {
  launch_ = &launch;
  sub_group_size_ = sub_group_size;
  max_groups_ = max_groups;
  next_ = {};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    group_count_[axis] = divide_up(launch.global_size[axis], launch.local_size[axis]);
  }
  if (launch.only_group) next_ = local_id_of(*launch.only_group, group_count_);
}

bool Batch::advance() {
  groups_.clear();
  lanes_ = 0;
  while (groups_.size() < max_groups_ && next_[2] < group_count_[2]) {
    Group group{.id = next_, .first_lane = lanes_};
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const std::size_t full = launch_->local_size[axis];
      group.size[axis] = std::min(full, launch_->global_size[axis] - next_[axis] * full);
    }
    group.lanes = static_cast<std::uint32_t>(group.size[0] * group.size[1] * group.size[2]);
    lanes_ += group.lanes;
    groups_.push_back(group);
    for (std::size_t axis = 0; ++next_[axis] == group_count_[axis] && axis < 2; ++axis)
      next_[axis] = 0;
    if (launch_->only_group) next_[2] = group_count_[2];
  }
  return lanes_ > 0;
}

const Batch::Group& Batch::group_of(std::size_t lane) const {
  return *(std::ranges::upper_bound(groups_, lane, {}, &Group::first_lane) - 1);
}

Size3 Batch::global_id(std::size_t batch, std::size_t lane) const {
  Batch other;
  other.begin(*launch_, sub_group_size_, max_groups_);
  const std::size_t first = batch * max_groups_;
  other.next_ = local_id_of(first, group_count_);
  other.advance();
  return other.global_id(lane);
}

Size3 Batch::global_id(std::size_t lane) const {
  const Group& group = group_of(lane);
  Size3 id = local_id_of(lane - group.first_lane, group.size);
  for (std::uint32_t axis = 0; axis < 3; ++axis)
    id[axis] += group_value(group, BuiltIn::kGlobalId, axis);
  return id;
}

const std::uint32_t* Batch::local_ids(const Size3& size, std::uint32_t axis) {
  if (size != local_ids_size_) {
    local_ids_size_ = size;
    std::size_t lane = 0;
    for (std::uint32_t z = 0; z < size[2]; ++z) {
      for (std::uint32_t y = 0; y < size[1]; ++y) {
        for (std::uint32_t x = 0; x < size[0]; ++x, ++lane) {
          local_ids_[0][lane] = x;
          local_ids_[1][lane] = y;
          local_ids_[2][lane] = z;
        }
      }
    }
  }
  return local_ids_[axis].data();
}

void Batch::fill(BuiltIn which, std::uint32_t axis, std::uint64_t* lanes) {
  const LaneLoops& loops = lane_loops();
  for (const Group& group : groups_) {
    std::uint64_t* const to = lanes + group.first_lane;
    if (differs_between_items(which)) {
      for (std::uint32_t i = 0; i < group.lanes; ++i) to[i] = item_value(group, which, axis, i);
    } else if (which <= BuiltIn::kLocalId && axis < 3) {
      loops.ramp(to, group_value(group, which, axis), local_ids(group.size, axis), 1, group.lanes);
    } else {
      loops.fill[1](to, group_value(group, which, axis), group.lanes);
    }
  }
}

/// For an id, that of the group's first work-item.
std::uint64_t Batch::group_value(const Group& group, BuiltIn which, std::uint32_t axis) const {
  const Launch& launch = *launch_;
  const std::size_t full = launch.local_size[0] * launch.local_size[1] * launch.local_size[2];
  if (axis >= 3) return which >= BuiltIn::kGlobalSize && which <= BuiltIn::kGroupCount ? 1 : 0;
  // clang-format off
  switch (which) {
    case BuiltIn::kGlobalId: return launch.offset[axis] + group.id[axis] * launch.local_size[axis];
    case BuiltIn::kGroupId: return group.id[axis];
    case BuiltIn::kGlobalSize: return launch.global_size[axis];
    case BuiltIn::kLocalSize: return group.size[axis];
    case BuiltIn::kEnqueuedLocalSize: return launch.local_size[axis];
    case BuiltIn::kGroupCount: return group_count_[axis];
    case BuiltIn::kGlobalOffset: return launch.offset[axis];
    case BuiltIn::kDimensions: return launch.dimensions;
    case BuiltIn::kSubGroupMaxSize: return sub_group_size_;
    case BuiltIn::kSubGroupCount: return divide_up(group.lanes, sub_group_size_);
    case BuiltIn::kEnqueuedSubGroupCount: return divide_up(full, sub_group_size_);
    default: return 0;
  }
  // clang-format on
}

std::uint64_t Batch::item_value(const Group& group, BuiltIn which, std::uint32_t axis,
                                std::uint32_t item) const {
  const std::uint32_t own = item & (sub_group_size_ - 1);
  const std::uint32_t size = std::min(sub_group_size_, group.lanes - (item - own));
  const auto word_of = [&](std::uint64_t mask) {
    return axis < 2 ? ((mask & low_bits(size)) >> (32 * axis)) & UINT32_MAX : 0;
  };
  // clang-format off
  switch (which) {
    case BuiltIn::kLocalLinearId: return item;
    case BuiltIn::kSubGroupSize: return size;
    case BuiltIn::kSubGroupId: return item >> std::countr_zero(sub_group_size_);
    case BuiltIn::kSubGroupLocalId: return own;
    case BuiltIn::kEqualMask: return word_of(std::uint64_t{1} << own);
    case BuiltIn::kGreaterEqualMask: return word_of(~low_bits(own));
    case BuiltIn::kGreaterMask: return word_of(~low_bits(own + 1));
    case BuiltIn::kLessEqualMask: return word_of(low_bits(own + 1));
    case BuiltIn::kLessMask: return word_of(low_bits(own));
    default: break;
  }
  // clang-format on
  const Size3 local = local_id_of(item, group.size);
  std::uint64_t linear = 0;
  for (std::size_t i = 3; i-- > 0;) {
    linear = linear * launch_->global_size[i] + group.id[i] * launch_->local_size[i] + local[i];
  }
  return linear;
}

}  // namespace mockdriver::kernel
