#include "mockdriver/core/byte_set.h"

#include <bit>

namespace mockdriver::core {

ByteMask& ByteSet::new_window(std::size_t index) {
  if (index >= windows_.size()) windows_.resize(index + 1);
  windows_[index] = std::make_unique<ByteMask>();
  return *windows_[index];
}

void ByteSet::set_bits(Range range) {
  constexpr std::uint64_t kAll = ~std::uint64_t{0};
  while (range.begin < range.end) {
    const Address last = std::min(range.end - 1, range.begin | (ByteMask::kBytes - 1));
    std::uint64_t* word = &word_at(range.begin);
    std::uint64_t bits = kAll << (range.begin % 64);
    for (std::size_t more = last / 64 - range.begin / 64; more > 0; --more, bits = kAll)
      *word++ |= bits;
    *word |= bits & (kAll >> (63 - last % 64));
    range.begin = last + 1;
  }
}

void ByteSet::add_apart(Range range) {
  if (ranges_.size() == kMostStretches) return set_bits(range);
  if (range.size() != 0) ranges_.push_back(range);
}

void ByteSet::add_all(const Access& access) {
  if (!access.mask) return add(access.range);
  word_at(access.range.begin);
  windows_[access.range.begin / ByteMask::kBytes - first_window_]->add(*access.mask);
}

void ByteSet::add_rows(Address first, std::size_t size, std::uint64_t step, std::size_t count) {
  if (step <= size || count == 1) return add({first, first + (count - 1) * step + size});
  for (Rows& rows : open_) {
    if (rows.step != step || rows.count != count || first > rows.first + rows.size ||
        rows.first > first + size)
      continue;
    const Address end = std::max(rows.first + rows.size, first + size);
    rows.first = std::min(rows.first, first);
    rows.size = end - rows.first;
    return;
  }
  if (open_.size() == kMostOpenRows) {
    close(open_.front());
    open_.erase(open_.begin());
  }
  open_.push_back({first, size, step, count});
}

void ByteSet::close(Rows rows) {
  Address first = rows.first;
  std::size_t count = rows.count;
  const std::size_t size = rows.size;
  const std::uint64_t step = rows.step;
  if (step <= size) return add({first, first + (count - 1) * step + size});
  if (count < kMostStretches / 2) {
    for (; count > 0; --count, first += step) add({first, first + size});
  } else if (std::has_single_bit(size) && size <= 64 && ((first | step) & (size - 1)) == 0) {
    add_aligned(size, [&](const auto& visit) {
      for (; count > 0; --count, first += step) visit(first);
    });
  } else {
    for (; count > 0; --count, first += step) set_bits({first, first + size});
  }
}

void ByteSet::drain_window(std::size_t index, AccessMode mode, std::vector<Access>& into) {
  const ByteMask& mask = *windows_[index];
  const Address begin = (first_window_ + index) * ByteMask::kBytes;
  const Address end = begin + ByteMask::kBytes;
  const std::size_t first = into.size();
  for (auto part = first_stretch({begin, end}, &mask); part;
       part = first_stretch({part->end, end}, &mask)) {
    if (into.size() - first < kMostStretches) {
      into.push_back({*part, mode});
      continue;
    }
    std::size_t words = mask.words.size();
    while (mask.words[words - 1] == 0) --words;
    into.resize(first + 1);
    into.back().range.end =
        begin + 64 * words - static_cast<std::size_t>(std::countl_zero(mask.words[words - 1]));
    into.back().mask = std::move(windows_[index]);
    return;
  }
}

void ByteSet::drain(AccessMode mode, std::vector<Access>& into) {
  for (const Rows rows : open_) close(rows);
  open_.clear();
  for (const Range range : ranges_) {
    if (windows_.empty()) {
      into.push_back({range, mode});
    } else {
      set_bits(range);
    }
  }
  ranges_.clear();
  for (std::size_t index = 0; index < windows_.size(); ++index) {
    if (windows_[index]) drain_window(index, mode, into);
  }
  windows_.clear();
}

}  // namespace mockdriver::core
