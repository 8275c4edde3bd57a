#pragma once

#include <optional>
#include <vector>

#include "mockdriver/kernel/lanes/lanes.h"
#include "mockdriver/kernel/launch.h"
#include "mockdriver/kernel/machine/shape.h"

namespace mockdriver::kernel {

/// Walks a launch's work-groups in order, a few at a time, giving each work-item a lane.
class Batch {
 public:
  /// The most lanes that a batch of several work-groups takes. A light kernel does little for each,
  /// and takes more.
  static std::uint32_t lanes_for(const Launch& launch, bool is_light);
  static std::uint32_t lanes_for_one_group(const Launch& launch);

  void begin(const Launch& launch, std::uint32_t sub_group_size, std::uint32_t max_groups);
  /// Moves on to the next groups. False when there are none left.
  bool advance();
  /// Makes that batch the next, counting from 0.
  void seek(std::size_t batch);
  /// The most that size_t holds, if the launch has more.
  [[nodiscard]] std::size_t count() const;

  [[nodiscard]] std::uint32_t lanes() const { return lanes_; }
  [[nodiscard]] std::uint32_t sub_group_size() const { return sub_group_size_; }
  [[nodiscard]] Size3 global_id(std::size_t lane) const;
  /// In any batch of the launch, counting from 0.
  [[nodiscard]] Size3 global_id(std::size_t batch, std::size_t lane) const;
  [[nodiscard]] std::uint32_t first_lane_of_group(std::size_t lane) const {
    return group_of(lane).first_lane;
  }
  [[nodiscard]] const Layout& layout() const { return layout_; }
  /// Empty if it takes fill().
  [[nodiscard]] std::optional<Shape> shape_of(BuiltIn which, std::uint32_t axis) const;
  void fill(BuiltIn which, std::uint32_t axis, std::uint64_t* lanes);

 private:
  struct Group {
    Size3 id = {};
    Size3 size = {};
    std::uint32_t first_lane = 0;
    std::uint32_t lanes = 0;
  };

  /// A step along each axis of a group, and from one group to the next.
  using Steps = std::array<std::uint64_t, 4>;

  [[nodiscard]] Group next_group() const;
  void skip_groups(std::size_t count);
  void lay_out_row();
  [[nodiscard]] Group group_of(std::size_t lane) const;
  /// By lane, for a group of this size.
  const std::uint32_t* local_ids(const Size3& size, std::uint32_t axis);
  [[nodiscard]] std::uint64_t group_value(const Group& group, BuiltIn which,
                                          std::uint32_t axis) const;
  [[nodiscard]] std::uint64_t item_value(const Group& group, BuiltIn which, std::uint32_t axis,
                                         std::uint32_t item) const;

  const Launch* launch_ = nullptr;
  std::uint32_t sub_group_size_ = 0;
  std::uint32_t max_groups_ = 0;
  Size3 group_count_ = {};
  Size3 next_ = {};
  /// If they are alike and lie in a row along x, only the first is here.
  std::vector<Group> groups_;
  std::uint32_t groups_in_row_ = 0;  ///< Or else 0.
  Layout layout_ = {};
  /// Which of Steps each axis of the layout is. Ids have no shape if they need a fourth.
  std::array<std::uint8_t, 4> axes_ = {};
  std::uint32_t axis_count_ = 0;
  std::uint32_t lanes_ = 0;
  Size3 local_ids_size_ = {};
  std::array<std::array<std::uint32_t, kMaxLanes>, 3> local_ids_ = {};
};

}  // namespace mockdriver::kernel
