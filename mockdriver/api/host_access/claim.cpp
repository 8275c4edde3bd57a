#include "mockdriver/api/host_access/claim.h"

#include <algorithm>

namespace mockdriver::api {

RangeList::RangeList(std::vector<core::Range> ranges) {
  std::ranges::sort(ranges, {}, &core::Range::begin);
  for (const core::Range range : ranges) {
    if (range.size() == 0) continue;
    if (ranges_.empty() || ranges_.back().end < range.begin) ranges_.push_back(range);
    ranges_.back().end = std::max(ranges_.back().end, range.end);
  }
}

const core::Range* RangeList::find(core::Range range) const {
  const auto found = std::ranges::upper_bound(ranges_, range.begin, {}, &core::Range::end);
  return found != ranges_.end() && found->overlaps(range) ? &*found : nullptr;
}

}  // namespace mockdriver::api
