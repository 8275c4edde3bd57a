#include "mockdriver/kernel/machine/snapshot.h"

#include <cstring>
#include <map>

namespace mockdriver::kernel {

void Snapshot::keep(core::Address page) {
  constexpr std::size_t kMostBytes = 64 << 20;
  if (bytes() == kMostBytes) throw SpeculationFailed();
  if (used_ == copies_.size())
    copies_.push_back({.bytes = std::make_unique<std::array<std::byte, kPageBytes>>()});
  Copy& copy = copies_[used_++];
  copy.page = page;
  std::memcpy(copy.bytes->data(), reinterpret_cast<const void*>(page), kPageBytes);
  copy.ticket = tickets_->fetch_add(1);
}

void Snapshot::restore(std::span<const Writer> writers) {
  std::multimap<std::uint64_t, std::pair<const Copy*, const core::Access*>, std::greater<>>
      latest_first;
  for (const Writer& writer : writers) {
    std::multimap<core::Address, const Copy*> by_page;
    for (const Copy& copy : std::span(writer.snapshot->copies_).first(writer.snapshot->used_))
      by_page.emplace(copy.page, &copy);
    for (const core::Access& access : writer.accesses) {
      if (!core::is_write(access.mode)) continue;
      for (auto each = by_page.lower_bound(access.range.begin / kPageBytes * kPageBytes);
           each != by_page.end() && each->first < access.range.end; ++each) {
        latest_first.emplace(each->second->ticket, std::pair(each->second, &access));
      }
    }
  }
  for (const auto& [ticket, job] : latest_first) {
    const auto [copy, access] = job;
    const core::Address end = copy->page + kPageBytes;
    for (auto part = access->first_in({copy->page, end}); part;
         part = access->first_in({part->end, end})) {
      std::memcpy(reinterpret_cast<void*>(part->begin), &(*copy->bytes)[part->begin - copy->page],
                  part->size());
    }
  }
}

}  // namespace mockdriver::kernel
