#include "mockdriver/api/host_access/store_watch.h"

#include <mutex>
#include <shared_mutex>
#include <string_view>

namespace mockdriver::api {
namespace {

std::size_t hash_of_bytes(core::Range range) {
  return std::hash<std::string_view>()({reinterpret_cast<const char*>(range.begin), range.size()});
}

}  // namespace

void StoreWatch::add(core::Range range, std::uint64_t now) {
  const Key key{range.begin, range.end};
  if (!watches_.contains(key)) {
    const Watch watch{hash_of_bytes(range), now};
    const std::lock_guard lock(lock_);
    watches_.emplace(key, watch);
    longest_ = std::max(longest_, range.size());
  }
  ++watches_.at(key).users;
}

void StoreWatch::remove(core::Range range) {
  const Key key{range.begin, range.end};
  if (--watches_.at(key).users != 0) return;
  const std::lock_guard lock(lock_);
  watches_.erase(key);
  if (watches_.empty()) longest_ = 0;
}

void StoreWatch::clear() {
  const std::lock_guard lock(lock_);
  watches_.clear();
  longest_ = 0;
}

std::optional<std::uint64_t> StoreWatch::look(core::Range range, std::uint64_t now) {
  Watch& watch = watches_.at({range.begin, range.end});
  const std::size_t hash = hash_of_bytes(range);
  const std::uint64_t before = std::exchange(watch.time, now);
  return std::exchange(watch.hash, hash) != hash ? std::optional(before) : std::nullopt;
}

template <typename Visit>
bool StoreWatch::any_overlapping(core::Range range, const Visit& visit) const {
  for (auto each = watches_.lower_bound({range.begin - std::min(range.begin, longest_), 0});
       each != watches_.end() && each->first.first < range.end; ++each) {
    const core::Range watched{each->first.first, each->first.second};
    if (watched.overlaps(range) && visit(watched)) return true;
  }
  return false;
}

std::vector<core::Range> StoreWatch::overlapping(core::Range range) const {
  std::vector<core::Range> found;
  any_overlapping(range, [&](core::Range watched) {
    found.push_back(watched);
    return false;
  });
  return found;
}

bool StoreWatch::overlaps(core::Range range) const {
  const std::shared_lock lock(lock_);
  return any_overlapping(range, [](core::Range) { return true; });
}

}  // namespace mockdriver::api
