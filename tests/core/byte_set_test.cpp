#include "mockdriver/core/byte_set.h"

#include <gmock/gmock.h>

#include <set>

#include "mockdriver/core/random.h"
#include "mockdriver/core/range_index.h"

namespace mockdriver::core {
namespace {

constexpr Address kLowest = 70'000;
constexpr std::size_t kBytes = 250'000;

std::vector<Access> drained(ByteSet& set) {
  std::vector<Access> accesses;
  set.drain(AccessMode::kRead, accesses);
  coalesce(accesses);
  return accesses;
}

std::vector<bool> bytes_of(const std::vector<Access>& accesses) {
  std::vector<bool> bytes(kLowest + kBytes);
  for (const Access& access : accesses) {
    access.for_each_stretch([&](Range part) {
      for (Address at = part.begin; at < part.end; ++at) bytes.at(at) = true;
    });
  }
  return bytes;
}

TEST(ByteSet, AgreesWithAPlainArrayAndHasOneFormForTheSameBytes) {
  Random random(7);
  for (int round = 0; round < 60; ++round) {
    std::array<ByteSet, 3> sets;
    for (ByteSet& set : sets) set.start_at(kLowest);
    std::vector<bool> expected(kLowest + kBytes);
    for (auto count = random.below(round % 2 == 0 ? 6 : 80); count > 0; --count) {
      const std::size_t size =
          random.chance(0.5) ? 4 : 1 + random.below(random.chance(0.1) ? 40'000 : 200);
      const Address first = kLowest + 4 * random.below(random.chance(0.5) ? 20 : 25'000);
      const std::size_t step = random.chance(0.5) ? 256 : 4 * random.below(500);
      const std::size_t rows = random.chance(0.5) ? 16 : 1 + random.below(50);
      sets[0].add_rows(first, size, step, rows);
      for (Address row = first, i = 0; i < rows; ++i, row += step) {
        sets[1 + random.below(2)].add({row, row + size});
        std::fill_n(expected.begin() + static_cast<std::ptrdiff_t>(row), size, true);
      }
    }
    for (const Access& access : drained(sets[2])) sets[1].add_all(access);
    const std::vector<Access> whole = drained(sets[0]);
    const std::vector<Access> joined = drained(sets[1]);
    ASSERT_EQ(bytes_of(whole), expected);
    ASSERT_EQ(bytes_of(joined), expected);
    ASSERT_TRUE(std::ranges::equal(whole, joined, {}, &Access::range, &Access::range));
  }
}

TEST(ByteSet, GivesOneMaskForEachWindowOfAStridedAccess) {
  ByteSet set;
  set.start_at(ByteMask::kBytes);
  set.add_rows(ByteMask::kBytes + 8, 4, 16, 3 * ByteMask::kBytes / 16);
  const std::vector<Access> accesses = drained(set);
  ASSERT_EQ(accesses.size(), 3);
  EXPECT_EQ(accesses[0].range, (Range{ByteMask::kBytes + 8, 2 * ByteMask::kBytes - 4}));
  EXPECT_EQ(accesses[0].first_in({ByteMask::kBytes + 12, ByteMask::kBytes + 24}), std::nullopt);
  EXPECT_EQ(accesses[0].first_in({ByteMask::kBytes + 12, ByteMask::kBytes + 25}),
            (Range{ByteMask::kBytes + 24, ByteMask::kBytes + 25}));
}

TEST(RangeIndex, FindsExactlyThoseThatOverlap) {
  Random random(3);
  const auto any_range = [&] {
    const Address begin = random.below(5000);
    return Range{begin, begin + 1 + random.below(std::size_t{1} << random.below(12))};
  };
  RangeIndex<int> index;
  std::map<int, std::pair<Range, RangeIndex<int>::Place>> all;
  for (int step = 0; step < 500; ++step) {
    const Range added = any_range();
    all.emplace(step, std::pair(added, index.insert(added, step)));
    if (const auto gone = all.extract(static_cast<int>(random.below(500))))
      index.erase(gone.mapped().second);
    const Range asked = any_range();
    std::set<int> expected;
    for (const auto& [value, item] : all) {
      if (item.first.overlaps(asked)) expected.insert(value);
    }
    std::set<int> found;
    index.for_each_overlapping(asked, [&](int value) { found.insert(value); });
    ASSERT_EQ(found, expected);
  }
}

}  // namespace
}  // namespace mockdriver::core
