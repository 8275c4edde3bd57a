#pragma once

#include <list>
#include <optional>
#include <string>

#include "mockdriver/api/box.h"

namespace mockdriver::api {

/// Part of a memory object that belongs to the host, from when its map runs until its unmap does.
class MappedRegion {
 public:
  using List = std::list<MappedRegion*>;

  MappedRegion(Call& call, const Object& of, const Box& bytes, bool for_writing);
  MappedRegion(const MappedRegion&) = delete;
  MappedRegion& operator=(const MappedRegion&) = delete;
  ~MappedRegion() { close(); }

  /// On an out-of-order queue the unmap may have run first.
  void open() {
    if (!closed_ && !place_) place_ = list_.insert(list_.end(), this);
  }
  void close() {
    if (place_) list_.erase(*place_);
    place_.reset();
    closed_ = true;
  }

  const std::string owner;
  const Box box;
  const bool writes;

 private:
  List& list_;
  std::optional<List::iterator> place_;
  bool closed_ = false;
};

}  // namespace mockdriver::api
