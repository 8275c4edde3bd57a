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

std::uint32_t Batch::lanes_for(const Launch& launch, bool is_light) {
  const std::size_t best = is_light ? kMaxLanes : kBestLanes;
  const std::size_t each = lanes_for_one_group(launch);
  std::size_t groups = 1;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    groups *= std::min(best, divide_up(launch.global_size[axis], launch.local_size[axis]));
  }
  return static_cast<std::uint32_t>(each * std::clamp<std::size_t>(best / each, 1, groups));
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

std::size_t Batch::count() const {
  std::size_t groups = 1;
  for (const std::size_t each : group_count_) {
    if (__builtin_mul_overflow(groups, each, &groups)) return SIZE_MAX;
  }
  return divide_up(groups, max_groups_);
}

void Batch::seek(std::size_t batch) { next_ = local_id_of(batch * max_groups_, group_count_); }

Batch::Group Batch::next_group() const {
  Group group{.id = next_, .first_lane = lanes_};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const std::size_t full = launch_->local_size[axis];
    group.size[axis] = std::min(full, launch_->global_size[axis] - next_[axis] * full);
  }
  group.lanes = static_cast<std::uint32_t>(group.size[0] * group.size[1] * group.size[2]);
  return group;
}

/// No further than the end of the row.
void Batch::skip_groups(std::size_t count) {
  next_[0] += count;
  for (std::size_t axis = 0; axis < 2 && next_[axis] == group_count_[axis]; ++axis) {
    next_[axis] = 0;
    ++next_[axis + 1];
  }
  if (launch_->only_group) next_[2] = group_count_[2];
}

bool Batch::advance() {
  groups_.clear();
  lanes_ = 0;
  if (next_[2] >= group_count_[2]) return false;
  const std::size_t most = launch_->only_group ? 1 : max_groups_;
  if (most == 1 || (next_[0] + most) * launch_->local_size[0] <= launch_->global_size[0]) {
    groups_in_row_ = static_cast<std::uint32_t>(most);
    lanes_ = groups_.emplace_back(next_group()).lanes * groups_in_row_;
    skip_groups(most);
    lay_out_row();
    return true;
  }
  for (; groups_.size() < most && next_[2] < group_count_[2]; skip_groups(1)) {
    lanes_ += groups_.emplace_back(next_group()).lanes;
  }
  groups_in_row_ = 0;
  layout_ = {lanes_, 1, 1};
  return true;
}

void Batch::lay_out_row() {
  const Size3& size = groups_[0].size;
  const Steps extents = {size[0], size[1], size[2], groups_in_row_};
  axis_count_ = 0;
  for (std::uint8_t axis = 0; axis < 4; ++axis) {
    if (extents[axis] > 1) axes_[axis_count_++] = axis;
  }
  layout_ = {axis_count_ > 3 ? lanes_ : 1, 1, 1};
  for (std::uint32_t i = 0; axis_count_ <= 3 && i < axis_count_; ++i) {
    layout_[i] = static_cast<std::uint32_t>(extents[axes_[i]]);
  }
}

std::optional<Shape> Batch::shape_of(BuiltIn which, std::uint32_t axis) const {
  const Group& group = groups_[0];
  const bool is_linear_id = which == BuiltIn::kGlobalLinearId || which == BuiltIn::kLocalLinearId;
  if (differs_between_items(which) && !is_linear_id) return std::nullopt;
  const bool is_fixed = which == BuiltIn::kGlobalSize ||
                        (which >= BuiltIn::kEnqueuedLocalSize && which <= BuiltIn::kGlobalOffset);
  if (is_fixed) return Shape{group_value(group, which, axis)};
  if (groups_in_row_ == 0 || axis_count_ > 3) return std::nullopt;

  const Size3& global = launch_->global_size;
  Steps steps = {};
  if (which <= BuiltIn::kLocalId && axis < 3) steps[axis] = 1;
  if (which == BuiltIn::kGlobalId && axis == 0) steps[3] = group.size[0];
  if (which == BuiltIn::kGroupId && axis == 0) steps[3] = 1;
  if (which == BuiltIn::kGlobalLinearId)
    steps = {1, global[0], global[0] * global[1], group.size[0]};
  if (which == BuiltIn::kLocalLinearId)
    steps = {1, group.size[0], group.size[0] * group.size[1], 0};
  Shape shape{is_linear_id ? item_value(group, which, axis, 0) : group_value(group, which, axis)};
  for (std::uint32_t i = 0; i < axis_count_; ++i) shape.step[i] = steps[axes_[i]];
  return shape;
}

Batch::Group Batch::group_of(std::size_t lane) const {
  if (groups_in_row_ == 0)
    return *(std::ranges::upper_bound(groups_, lane, {}, &Group::first_lane) - 1);
  Group group = groups_[0];
  const std::uint32_t index = static_cast<std::uint32_t>(lane) / group.lanes;
  group.id[0] += index;
  group.first_lane = index * group.lanes;
  return group;
}

Size3 Batch::global_id(std::size_t batch, std::size_t lane) const {
  Batch other;
  other.begin(*launch_, sub_group_size_, max_groups_);
  other.seek(batch);
  other.advance();
  return other.global_id(lane);
}

Size3 Batch::global_id(std::size_t lane) const {
  const Group group = group_of(lane);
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
  for (std::uint32_t lane = 0; lane < lanes_;) {
    const Group group = group_of(lane);
    lane += group.lanes;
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
