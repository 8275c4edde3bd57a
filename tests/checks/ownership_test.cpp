#include "mockdriver/checks/ownership.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>
#include <memory>
#include <thread>

#include "mockdriver/os/heap_map.h"

namespace mockdriver::checks {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::UnorderedElementsAre;
using Address = std::uintptr_t;

constexpr Address kGlobals = 0x1000;
constexpr Address kDriverGlobals = 0x2000;
constexpr Address kQueue = 0x100;
constexpr Address kEvent = 0x200;
constexpr Address kContext = 0x300;
constexpr Address kMemory = 0x3000;
enum Index : std::size_t { kQueueIndex, kEventIndex, kContextIndex, kMemoryIndex };

constexpr Address block(Address number) { return 0x10000 + 0x100 * number; }

/// Memory in which a test says what each block holds.
class Holders : public ::testing::Test, public HostMemory {
 protected:
  Holders() {
    for (Address number = 0; number < 8; ++number)
      heap_.push_back({block(number), block(number) + 64});
  }

  [[nodiscard]] std::span<const os::Span> heap_blocks() const override { return heap_; }
  [[nodiscard]] std::optional<os::Span> block_at(Address address) const override {
    const os::Span* const found = os::span_at(heap_, address);
    return found ? std::optional(*found) : std::nullopt;
  }
  void for_each_word(os::Span span, const std::function<void(Address)>& visit) override {
    for (const Address word : words[span.begin]) visit(word);
  }

  std::vector<Ownership> found() { return ownership_of(census, *this); }

  std::map<Address, std::vector<Address>> words;
  Census census{.objects = {{{kQueue, kQueue + 1}, false, 1, kContextIndex},
                            {{kEvent, kEvent + 1}, false, 1, kQueueIndex},
                            {{kContext, kContext + 1}},
                            {{kMemory, kMemory + 64}, true}},
                .program_roots = {{kGlobals, kGlobals + 64}},
                .driver_roots = {{kDriverGlobals, kDriverGlobals + 64}}};

 private:
  std::vector<os::Span> heap_;
};

TEST_F(Holders, AGlobalReachesThroughBlocksDeviceMemoryAndParents) {
  words = {{kGlobals, {block(0) + 16}}, {block(0), {kMemory + 8}}, {kMemory, {kQueue}}};
  const std::vector<Ownership> result = found();
  EXPECT_TRUE(result[kMemoryIndex].reachable);
  EXPECT_TRUE(result[kQueueIndex].reachable);
  EXPECT_TRUE(result[kContextIndex].reachable);
  EXPECT_FALSE(result[kEventIndex].reachable);
  EXPECT_THAT(result[kEventIndex].owners, IsEmpty());
}

TEST_F(Holders, TheDriversOwnMemoryHoldsNothing) {
  words = {{kGlobals, {block(0)}},
           {block(0), {kQueue}},
           {kDriverGlobals, {block(1)}},
           {block(1), {kMemory}}};
  census.driver_addresses = {block(0)};
  for (const Ownership& object : found()) {
    EXPECT_FALSE(object.reachable);
    EXPECT_THAT(object.owners, IsEmpty());
  }
}

TEST_F(Holders, WhatMayLieInAnUnknownBlockIsUnproven) {
  words = {{kGlobals, {kContext}}};
  census.blocks_are_known = false;
  const std::vector<Ownership> result = found();
  EXPECT_TRUE(result[kQueueIndex].reachable && result[kQueueIndex].unproven);
  EXPECT_TRUE(result[kContextIndex].reachable && !result[kContextIndex].unproven);
}

class ACycle : public Holders {
 protected:
  ACycle() {
    words = {{block(0), {kQueue, block(1), block(2)}},
             {block(1), {kEvent, block(0)}},
             {block(2), {kContext}}};
  }
};

TEST_F(ACycle, OwnsWhatHangsFromIt) {
  const std::vector<Ownership> result = found();
  EXPECT_TRUE(result[kQueueIndex].in_cycle);
  EXPECT_TRUE(result[kEventIndex].in_cycle);
  EXPECT_FALSE(result[kContextIndex].in_cycle);
  EXPECT_THAT(result[kContextIndex].owners, ElementsAre(kQueueIndex));
}

TEST_F(ACycle, IsNotToBlameIfALostBlockHoldsIt) {
  words[block(3)] = {block(0)};
  EXPECT_FALSE(found()[kQueueIndex].in_cycle);
}

TEST_F(ACycle, IsNotToBlameIfTheProgramsOwnCycleHoldsIt) {
  words[block(3)] = {block(4), block(0)};
  words[block(4)] = {block(3)};
  EXPECT_FALSE(found()[kQueueIndex].in_cycle);
}

TEST_F(ACycle, IsToBlameDespiteAPointerFromAnotherCycleOfWrappers) {
  words[block(3)] = {block(4), block(0), kMemory};
  words[block(4)] = {block(3)};
  EXPECT_TRUE(found()[kQueueIndex].in_cycle);
}

TEST_F(ACycle, IsNotToBlameForAReferenceTooMany) {
  census.objects[kQueueIndex].references = 2;
  EXPECT_FALSE(found()[kQueueIndex].in_cycle);
}

TEST_F(ACycle, SharesWhatIsAlsoLostElsewhere) {
  words[block(3)] = {block(2)};
  EXPECT_THAT(found()[kContextIndex].owners, UnorderedElementsAre(kQueueIndex, kContextIndex));
}

Address address_of(const std::unique_ptr<char[]>& pointer) {
  return reinterpret_cast<Address>(pointer.get());
}

TEST(HeapMap, KnowsTheLiveBlocksOfEveryThreadAndSize) {
#ifdef __SANITIZE_THREAD__
  GTEST_SKIP() << "ThreadSanitizer's heap is not known";
#endif
  std::vector<std::unique_ptr<char[]>> live;
  std::vector<Address> freed;
  live.reserve(64);
  freed.reserve(64);
  const auto allocate = [&] {
    for (const std::size_t size : {40U, 700U, 5000U, 1U << 25U})
      live.push_back(std::make_unique_for_overwrite<char[]>(size));
  };
  allocate();
  std::thread([&] {
    allocate();
    // Here, where making the map does not take them again. They fill the thread's cache, and more.
    std::array<std::unique_ptr<char[]>, 20> blocks;
    for (auto& each : blocks) freed.push_back(address_of(each = std::make_unique<char[]>(40)));
  }).join();
  const os::HeapMap map;
  for (const auto& each : live) {
    EXPECT_EQ(map.block_at(address_of(each) + 8).value_or(os::Span()).begin, address_of(each));
  }
  for (const Address address : freed) EXPECT_FALSE(map.block_at(address));
}

}  // namespace
}  // namespace mockdriver::checks
