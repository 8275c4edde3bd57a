#include "mockdriver/api/host_access/page_guards.h"

#include "mockdriver/os/pages.h"

namespace mockdriver::api {
namespace {

os::Protection protection_for(const PageGuards::Reasons& reasons) {
  if (reasons.forbids(false)) return os::Protection::kNone;
  return reasons.forbids(true) ? os::Protection::kReadOnly : os::Protection::kOpen;
}

core::Address page_of(core::Address address) { return address / os::page_size() * os::page_size(); }

}  // namespace

core::Range pages_around(core::Range range) {
  return {page_of(range.begin), page_of(range.end + os::page_size() - 1)};
}

core::Range pages_within(core::Range range) {
  const core::Address begin = page_of(range.begin + os::page_size() - 1);
  return {begin, std::max(begin, page_of(range.end))};
}

// A page that we never protected is left alone, since it may not be ours to open.
template <typename Change>
void PageGuards::change(core::Range pages, const Change& change) {
  reasons_.for_each(pages, [&](core::Range part, const Reasons& before) {
    Reasons after = before;
    change(after);
    if (protection_for(after) != protection_for(before)) changed_.push_back(part);
  });
  reasons_.update(pages, change);
}

void PageGuards::close(core::Range pages, bool closed) {
  change(pages, [&](Reasons& reasons) { reasons.closed = closed; });
}

void PageGuards::count(core::Range pages, int Reasons::* reason, int by) {
  change(pages, [&](Reasons& reasons) { reasons.*reason += by; });
}

void PageGuards::apply() {
  for (const core::Range pages : changed_) {
    ++generation_;
    reasons_.for_each(pages, [&](core::Range part, const Reasons& reasons) {
      const os::Protection protection = protection_for(reasons);
      if (!os::protect(part.begin, part.size(), protection) && !reasons.closed) ++failures_;
    });
  }
  changed_.clear();
}

void PageGuards::clear() {
  change(kAllAddresses, [](Reasons& reasons) { reasons = {.loans = reasons.loans}; });
  apply();
}

std::vector<core::Range> PageGuards::protected_in(core::Range pages) const {
  std::vector<core::Range> found;
  reasons_.for_each(pages, [&](core::Range part, const Reasons& reasons) {
    if (reasons.forbids(true)) found.push_back(part);
  });
  return found;
}

}  // namespace mockdriver::api
