#pragma once

#include <map>
#include <memory>
#include <optional>

#include "mockdriver/api/mapped_region.h"
#include "mockdriver/core/range_index.h"

namespace mockdriver::opencl {

/// A region that the host has mapped.
struct Mapping {
  api::Box box;
  bool writes = false;
  std::shared_ptr<api::MappedRegion> region;  ///< Null for SVM, which may be fine-grained.
  api::Box in_host = box;                     ///< Where the program sees it.
};

/// Those of one object that the program has not unmapped.
class Mappings {
 public:
  [[nodiscard]] std::size_t size() const { return by_pointer_.size(); }

  void add(const Mapping& mapping) {
    const auto place = by_span_.insert(mapping.box.span(), mapping);
    by_pointer_.emplace(mapping.in_host.row(0).begin, place);
  }
  /// Removes the latest that gave the program `pointer`.
  std::optional<Mapping> take(const void* pointer) {
    auto latest = by_pointer_.upper_bound(core::address_of(pointer));
    if (latest == by_pointer_.begin()) return std::nullopt;
    --latest;
    if (latest->first != core::address_of(pointer)) return std::nullopt;
    Mapping mapping = latest->second.value();
    by_span_.erase(latest->second);
    by_pointer_.erase(latest);
    return mapping;
  }
  template <typename Visit>
  void for_each_overlapping(core::Range range, const Visit& visit) const {
    by_span_.for_each_overlapping(range, visit);
  }

 private:
  core::RangeIndex<Mapping> by_span_;
  std::multimap<core::Address, core::RangeIndex<Mapping>::Place> by_pointer_;
};

}  // namespace mockdriver::opencl
