#include "mockdriver/api/foreign_memory.h"

namespace mockdriver::api {
namespace {

bool has_ended(const ForeignMemory::Region& region) {
  return region.is_variable() && region.program.expired();
}

}  // namespace

void ForeignMemory::add(Region region) {
  std::erase_if(regions_, [](const auto& entry) { return has_ended(entry.second); });
  region.range = {region.range.begin | kHidden, region.range.end | kHidden};
  regions_[region.range.begin] = region;
}

void ForeignMemory::add_variable(const kernel::Variable& variable,
                                 const std::shared_ptr<const kernel::Program>& program,
                                 Object& device) {
  if (!find(core::address_of(variable.address))) {
    add({core::Range::of(variable.address, variable.size), &device, program});
  }
}

std::optional<ForeignMemory::Region> ForeignMemory::find(core::Address address) const {
  const auto after = regions_.upper_bound(address | kHidden);
  if (after == regions_.begin()) return std::nullopt;
  Region region = std::prev(after)->second;
  region.range = {region.range.begin ^ kHidden, region.range.end ^ kHidden};
  if (!region.range.contains(address) || has_ended(region)) return std::nullopt;
  return region;
}

}  // namespace mockdriver::api
