#include "mockdriver/kernel/machine/byte_set.h"

#include <bit>
#include <tuple>

#include "mockdriver/kernel/sizes.h"

namespace mockdriver::kernel {

inline std::uint64_t& ByteSet::word(std::uint64_t index) {
  const std::uint64_t page = index / kPageWords;
  if (page >= pages_.size()) pages_.resize(page + 1);
  if (!pages_[page]) pages_[page] = std::make_unique<Page>();
  return (*pages_[page])[index % kPageWords];
}

void ByteSet::set_aside(core::Range range) {
  if (range.size() == 0) return;
  if (ranges_.size() < kMaxRanges) return ranges_.push_back(range);
  for (std::uint64_t at = range.begin; at < range.end;) {
    const std::uint64_t count = std::min(64 - at % 64, range.end - at);
    word(at / 64) |= low_bits(count) << (at % 64);
    at += count;
  }
}

void ByteSet::drain(core::Address base, core::AccessMode mode, std::vector<core::Access>& into) {
  const std::size_t first = into.size();
  const auto append = [&](std::uint64_t begin, std::uint64_t end) {
    if (into.size() > first && into.back().range.end == base + begin) {
      into.back().range.end = base + end;
    } else if (begin != end) {
      into.push_back({{base + begin, base + end}, mode});
    }
  };
  for (const core::Range range : ranges_) append(range.begin, range.end);
  for (std::uint64_t page = 0; page < pages_.size(); ++page) {
    if (!pages_[page]) continue;
    for (std::uint64_t i = 0; i < kPageWords; ++i) {
      const std::uint64_t at = (page * kPageWords + i) * 64;
      for (std::uint64_t bits = (*pages_[page])[i]; bits != 0;) {
        const auto begin = static_cast<std::uint64_t>(std::countr_zero(bits));
        const std::uint64_t end =
            begin + static_cast<std::uint64_t>(std::countr_one(bits >> begin));
        append(at + begin, at + end);
        bits &= ~low_bits(end);
      }
    }
  }
  append(latest_.begin, latest_.end);
  latest_ = {};
  ranges_.clear();
  pages_.clear();
}

void coalesce(std::vector<core::Access>& accesses) {
  if (accesses.size() < 2) return;
  std::ranges::sort(accesses, [](const core::Access& a, const core::Access& b) {
    return std::tie(a.mode, a.range.begin) < std::tie(b.mode, b.range.begin);
  });
  auto last = accesses.begin();
  for (auto next = last + 1; next != accesses.end(); ++next) {
    if (next->mode == last->mode && next->range.begin <= last->range.end) {
      last->range.end = std::max(last->range.end, next->range.end);
    } else {
      *++last = *next;
    }
  }
  accesses.erase(last + 1, accesses.end());
}

}  // namespace mockdriver::kernel
