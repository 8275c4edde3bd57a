#pragma once

#include <optional>
#include <string>

#include "mockdriver/api/box.h"
#include "mockdriver/core/range_index.h"

namespace mockdriver::api {

/// Part of a memory object that belongs to the host, from when its map runs until its unmap does.
class MappedRegion {
 public:
  using List = core::RangeIndex<MappedRegion*>;

  MappedRegion(Call& call, const Object& of, const Box& bytes, bool for_writing);
  MappedRegion(const MappedRegion&) = delete;
  MappedRegion& operator=(const MappedRegion&) = delete;
  ~MappedRegion() { close(); }

  /// On an out-of-order queue the unmap may have run first.
  void open() {
    if (!closed_ && !place_) place_ = list_.insert(box.span(), this);
  }
  void close() {
    if (place_) list_.erase(*place_);
    place_.reset();
    closed_ = true;
  }

  const std::string owner;
  const Box box;
  const bool writes;
  const std::uint64_t serial;  ///< It rises from map to map.

 private:
  List& list_;
  std::optional<List::Place> place_;
  bool closed_ = false;
};

}  // namespace mockdriver::api
