#include "mockdriver/core/access.h"

#include <bit>
#include <tuple>

namespace mockdriver::core {

bool ByteMask::is_within(const ByteMask& other) const {
  std::uint64_t outside = 0;
  for (std::size_t i = 0; i < words.size(); ++i) outside |= words[i] & ~other.words[i];
  return outside == 0;
}

void ByteMask::add(const ByteMask& other) {
  for (std::size_t i = 0; i < words.size(); ++i) words[i] |= other.words[i];
}

std::optional<Range> first_stretch(Range range, const ByteMask* mask, const ByteMask* other) {
  if (range.begin >= range.end) return std::nullopt;
  if (!mask && !other) return range;
  const auto& a = (mask ? mask : other)->words;
  const auto& b = (other ? other : mask)->words;
  const Address window = range.begin / ByteMask::kBytes * ByteMask::kBytes;
  const std::size_t limit = range.end - window;
  // The first offset from `from` on whose bit differs from those of `unlike`.
  const auto find = [&](std::size_t from, std::uint64_t unlike) {
    std::size_t word = from / 64;
    std::uint64_t bits = ((a[word] & b[word]) ^ unlike) & (~std::uint64_t{0} << (from % 64));
    while (bits == 0 && ++word * 64 < limit) bits = (a[word] & b[word]) ^ unlike;
    return std::min(limit, word * 64 + static_cast<std::size_t>(std::countr_zero(bits)));
  };
  const std::size_t begin = find(range.begin - window, 0);
  if (begin == limit) return std::nullopt;
  return Range{window + begin, window + find(begin, ~std::uint64_t{0})};
}

void coalesce(std::vector<Access>& accesses) {
  if (accesses.size() < 2) return;
  std::ranges::sort(accesses, {}, [](const Access& access) {
    return std::tuple(access.mode, access.range.begin, access.range.end);
  });
  auto last = accesses.begin();
  for (auto next = last + 1; next != accesses.end(); ++next) {
    if (next->mode == last->mode && next->range.begin <= last->range.end && !next->mask &&
        !last->mask) {
      last->range.end = std::max(last->range.end, next->range.end);
    } else if (++last != next) {
      *last = std::move(*next);
    }
  }
  accesses.erase(last + 1, accesses.end());
}

}  // namespace mockdriver::core
