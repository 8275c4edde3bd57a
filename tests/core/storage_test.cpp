#include <gmock/gmock.h>

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "mockdriver/core/failure.h"
#include "mockdriver/core/pool.h"
#include "mockdriver/core/random.h"
#include "mockdriver/core/small_vector.h"

namespace mockdriver::core {
namespace {

TEST(SmallVector, BehavesAsAVectorAndDestroysEachItemOnce) {
  using Item = std::shared_ptr<int>;
  const std::vector<Item> items = {std::make_shared<int>(0), std::make_shared<int>(1),
                                   std::make_shared<int>(2)};
  Random random(1);
  SmallVector<Item, 2> small;
  std::vector<Item> model;
  for (int step = 0; step < 5000; ++step) {
    const Item& item = items[random.below(items.size())];
    const auto is_item = [&](const Item& other) { return other == item; };
    switch (random.below(10)) {
      case 0:
        EXPECT_EQ(small.erase_if(is_item), std::erase_if(model, is_item));
        break;
      case 1:
        if (const auto found = std::ranges::find(model, item); found != model.end()) {
          model.erase(found);
          small.erase_first(item);
        }
        break;
      case 2: {
        SmallVector<Item, 2> moved = std::move(small);
        small = {item, item, item};
        small = std::move(moved);
        break;
      }
      case 3: {
        const SmallVector<Item, 2> copy = small;
        small = {item};
        small = copy;
        break;
      }
      case 4:
        if (model.empty()) break;
        // An item of its own, which growing would move.
        small.emplace_back(small.front());
        model.push_back(model.front());
        break;
      case 5:
        small.clear();
        model.clear();
        break;
      default:
        small.push_back(item);
        model.push_back(item);
    }
    ASSERT_TRUE(std::ranges::equal(small, model)) << "step " << step;
    ASSERT_EQ(item.use_count(), 1 + 2 * std::ranges::count(model, item)) << "step " << step;
  }
}

TEST(Pool, LiveBlocksOfAnySizeNeverOverlap) {
  struct Taken {
    char* bytes;
    std::string content;
  };
  Random random(2);
  std::vector<Taken> live;
  const auto give_back = [&](std::size_t index) {
    const Taken& taken = live[index];
    EXPECT_EQ(std::string(taken.bytes, taken.content.size()), taken.content);
    Pool::give_back(taken.bytes, taken.content.size());
    std::swap(live[index], live.back());
    live.pop_back();
  };
  for (int step = 0; step < 10'000; ++step) {
    if (!live.empty() && random.chance(0.4)) {
      give_back(random.below(live.size()));
      continue;
    }
    const std::string content(1 + random.below(600), static_cast<char>(step));
    auto* const bytes = static_cast<char*>(Pool::take(content.size()));
    ASSERT_EQ(reinterpret_cast<std::uintptr_t>(bytes) % 8, 0U);
    content.copy(bytes, content.size());
    live.push_back({bytes, content});
  }
  while (!live.empty()) give_back(0);
}

TEST(FailureLog, GivesEachWaitTheFirstFailureThatItCoversOnce) {
  FailureLog log;
  for (const int command : {7, 3, 4}) {
    log.add(static_cast<std::uint64_t>(command), {Failure::Cause::kCode, command});
  }
  EXPECT_FALSE(log.take(2));
  EXPECT_EQ(log.take(5).code, 3);
  EXPECT_FALSE(log.take(5));
  EXPECT_EQ(log.take(7).code, 7);
}

}  // namespace
}  // namespace mockdriver::core
