// Races and divergent barriers between the work-items of one launch.

#include <set>

#include "tests/kernel/support.h"

namespace mockdriver::kernel {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

/// With and without optimisation.
class WorkItems : public KernelTest, public ::testing::WithParamInterface<const char*> {
 protected:
  /// `body` starts at line 3, and runs in two groups of 64. `helpers` is line 1.
  Outcome outcome_of(const std::string& body, const std::string& helpers = "") {
    use_test_cache();
    const Source source{.text = helpers +
                                "\nkernel void k(global int* data) { int id = get_global_id(0), "
                                "item = get_local_id(0);\n" +
                                body + "}",
                        .options = std::string("-cl-std=CL3.0 ") + GetParam(),
                        .with_lines = true};
    std::ranges::fill(data_, 0);
    const Launch one{.global_size = {128, 1, 1},
                     .local_size = {64, 1, 1},
                     .arguments = {share(data_)},
                     .finds_races = true};
    return run(*Program::link(compile(source).module)->find_kernel("k"), one, *this);
  }

  std::set<RaceKind> races_in(const std::string& body) {
    const Outcome outcome = outcome_of(body);
    EXPECT_FALSE(outcome.fault || outcome.divergence);
    std::set<RaceKind> kinds;
    for (const Race& race : outcome.races) kinds.insert(race.kind);
    return kinds;
  }

  std::vector<int> data_ = std::vector<int>(1024);
};
INSTANTIATE_TEST_SUITE_P(Kernel, WorkItems, ::testing::Values("", "-cl-opt-disable"),
                         [](const auto& each) { return *each.param ? "Plain" : "Optimised"; });

TEST_P(WorkItems, ARaceNamesBothWithTheirLinesAndTheByte) {
  const Outcome outcome =
      outcome_of("if (id == 3) data[5] = 1;\nif (id == 70) data[0] = data[id - 65 + data[1]];");
  ASSERT_EQ(outcome.races.size(), 1U);
  const Race& race = outcome.races.front();
  EXPECT_EQ(race.kind, RaceKind::kReadWrite);
  EXPECT_THAT(race.earlier.work_item, ElementsAre(3, 0, 0));
  EXPECT_THAT(race.later.work_item, ElementsAre(70, 0, 0));
  EXPECT_EQ(race.earlier.source, "program.cl:3");
  EXPECT_EQ(race.later.source, "program.cl:4");
  EXPECT_EQ(race.place.memory, "argument 0 ('data')");
  EXPECT_EQ(race.place.offset, 20U);
}

TEST_P(WorkItems, ARaceNamesAWorkItemOfAnEarlierGroup) {
  const Outcome outcome = outcome_of("barrier(CLK_GLOBAL_MEM_FENCE); if (item == 9) data[0] = id;");
  ASSERT_EQ(outcome.races.size(), 1U);
  EXPECT_THAT(outcome.races.front().earlier.work_item, ElementsAre(9, 0, 0));
  EXPECT_THAT(outcome.races.front().later.work_item, ElementsAre(73, 0, 0));
}

TEST_P(WorkItems, NeighbouringBytesAreApart) {
  EXPECT_THAT(races_in("data[64 + id] = 1; ((global char*)data)[id] += 1;"), IsEmpty());
  EXPECT_THAT(
      races_in("if (id == 0) data[9] = 1;\n if (id == 1) ((global char*)data)[38 + data[0]] = 2;"),
      ElementsAre(RaceKind::kWriteWrite));
}

TEST_P(WorkItems, WritesOfOneValueAreToldApart) {
  EXPECT_THAT(races_in("data[0] = 7;"), ElementsAre(RaceKind::kSameValue));
  EXPECT_THAT(races_in("data[0] = id;"), ElementsAre(RaceKind::kWriteWrite));
}

TEST_P(WorkItems, AWriteConflictsWithAnyOfManyReaders) {
  for (const std::string writer : {"0", "1", "63"}) {
    EXPECT_THAT(
        races_in("if (id < 64) data[1 + id] = data[0]; sub_group_barrier(CLK_GLOBAL_MEM_FENCE);"
                 "if (id == " +
                 writer + ") data[0] = 1;"),
        ElementsAre(RaceKind::kReadWrite));
  }
}

TEST_P(WorkItems, ASubGroupsBarrierOrdersOnlyItself) {
  const std::string start =
      "local int tile[64]; tile[item] = id; sub_group_barrier(CLK_LOCAL_MEM_FENCE);";
  EXPECT_THAT(races_in(start + "data[id] = tile[item ^ 15];"), IsEmpty());
  EXPECT_THAT(races_in(start + "data[id] = tile[item ^ 16];"), ElementsAre(RaceKind::kReadWrite));
}

TEST_P(WorkItems, EachGroupHasItsOwnLocalMemory) {
  EXPECT_THAT(races_in("local int tile[64]; tile[id < 64 ? item : 63 - item] = id;"
                       "barrier(CLK_LOCAL_MEM_FENCE); data[id] = tile[item ^ 1];"),
              IsEmpty());
}

TEST_P(WorkItems, CopiesOfStructsAndOfTheWholeGroupAreAccesses) {
  EXPECT_THAT(races_in("typedef struct { int x[40]; } Big; global Big* all = (global Big*)data;"
                       "if (id < 2) all[id + 1] = all[id];"),
              ElementsAre(RaceKind::kReadWrite));
  const std::string copy =
      "local int tile[64]; event_t done = async_work_group_copy(tile, data + 512, 64, 0);";
  EXPECT_THAT(races_in(copy + "wait_group_events(1, &done); data[id] = tile[item];"), IsEmpty());
  EXPECT_THAT(races_in(copy + "data[id] = tile[item]; wait_group_events(1, &done);"),
              ElementsAre(RaceKind::kReadWrite));
}

TEST_P(WorkItems, ALockOrdersWhatItGuards) {
  const auto locked = [](const std::string& fence) {
    return "for (bool done = false; !done;) if (atomic_cmpxchg(data, 0, 1) == 0) {" + fence +
           "++*(volatile global int*)(data + 1);" + fence + "atomic_xchg(data, 0); done = true; }";
  };
  EXPECT_THAT(races_in(locked("mem_fence(CLK_GLOBAL_MEM_FENCE);")), IsEmpty());
  EXPECT_EQ(data_[1], 128);
  EXPECT_THAT(races_in(locked("")), ElementsAre(RaceKind::kWriteWrite, RaceKind::kReadWrite));
}

TEST_P(WorkItems, OneCanReleaseForItsGroupOnlyAfterABarrier) {
  const auto last_group_reads = [](const std::string& before) {
    return "local int is_last; data[1 + id] = id;" + before +
           "if (item == 0) is_last = atomic_fetch_add_explicit((global atomic_int*)data, 1,"
           "memory_order_acq_rel, memory_scope_device);"
           "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);"
           "if (is_last) data[512 + item] = data[1 + item];";
  };
  EXPECT_THAT(races_in(last_group_reads("barrier(CLK_GLOBAL_MEM_FENCE);")), IsEmpty());
  EXPECT_THAT(races_in(last_group_reads("")), ElementsAre(RaceKind::kReadWrite));
}

TEST_P(WorkItems, AnyBarrierPassesOnWhatOneOfTheGroupHasReleased) {
  const auto last_group_reads = [](const std::string& order) {
    return "local int is_last; if (item == 0) { data[1 + id / 64] = id;"
           "is_last = atomic_fetch_add_explicit((global atomic_int*)data, 1, memory_order_" +
           order +
           ", memory_scope_device); } barrier(CLK_LOCAL_MEM_FENCE);"
           "if (is_last) data[512 + item] = data[1 + item % 2];";
  };
  EXPECT_THAT(races_in(last_group_reads("acq_rel")), IsEmpty());
  EXPECT_THAT(races_in(last_group_reads("relaxed")), ElementsAre(RaceKind::kReadWrite));
}

TEST_P(WorkItems, AGroupAcquiresNothingOfAnothersByReleasing) {
  const auto reads = [](const std::string& index) {
    return "for (int i = 0; i < 2; ++i) { barrier(CLK_GLOBAL_MEM_FENCE);"
           "atomic_inc(data + (id ^ i)); }"
           "barrier(CLK_GLOBAL_MEM_FENCE); data[512 + id] = data[" +
           index + "];";
  };
  EXPECT_THAT(races_in(reads("item")), ElementsAre(RaceKind::kReadWrite));
  EXPECT_THAT(races_in(reads("id ^ 1")), IsEmpty());
}

TEST_P(WorkItems, APageThatIsWrittenAtManyTimesKeepsEachWriter) {
  const auto second_group_reads = [](const std::string& read) {
    return "for (int i = 0; i < 200; ++i) { if (id == i % 64) data[i] = i;"
           "barrier(CLK_GLOBAL_MEM_FENCE); }\nif (id == 64) data[999] = " +
           read + ";";
  };
  for (const std::string read : {"data[5]", "data[197]", "((global char*)data)[277]"}) {
    const Outcome outcome = outcome_of(second_group_reads(read));
    ASSERT_EQ(outcome.races.size(), 1U) << read;
    EXPECT_THAT(outcome.races.front().earlier.work_item, ElementsAre(5, 0, 0)) << read;
  }
  EXPECT_THAT(races_in(second_group_reads("data[200]")), IsEmpty());
}

TEST_P(WorkItems, APlainReadOfACounterIsARaceButAFirstGuessIsToldApart) {
  EXPECT_THAT(races_in("atomic_inc(data); data[1 + id] = data[0];"),
              ElementsAre(RaceKind::kReadWrite));
  EXPECT_THAT(races_in("int old; do old = *(volatile global int*)data;"
                       "while (atomic_cmpxchg(data, old, old + 1) != old);"),
              ElementsAre(RaceKind::kReadBeforeExchange));
}

TEST_P(WorkItems, AReadThatTheCompilerMayHaveMovedIsNoCertainRace) {
  const std::string start =
      "local int total; if (item == 0) atomic_xchg(&total, id); mem_fence(CLK_LOCAL_MEM_FENCE);";
  EXPECT_THAT(races_in(start + "data[id] = item == 0 ? total : 5;"),
              ::testing::IsSubsetOf({RaceKind::kSpeculativeRead}));
  EXPECT_THAT(races_in(start + "data[id] = total;"), ElementsAre(RaceKind::kReadWrite));
}

TEST_P(WorkItems, AnOverrunIsNotAlsoARace) {
  const Outcome outcome = outcome_of("data[2000 + id] = id;");
  EXPECT_TRUE(outcome.fault);
  EXPECT_THAT(outcome.races, IsEmpty());
}

TEST_P(WorkItems, ABarrierThatSomeNeverReachNamesOneOfEach) {
  const Divergence found = outcome_of("if (id >= 100) return;\nbarrier(CLK_LOCAL_MEM_FENCE);")
                               .divergence.value_or(Divergence());
  EXPECT_THAT(found.work_item, ElementsAre(64, 0, 0));
  EXPECT_THAT(found.other_work_item, ElementsAre(100, 0, 0));
  EXPECT_EQ(found.source, "program.cl:4");
  EXPECT_FALSE(found.other_barrier);
  EXPECT_FALSE(outcome_of("if (id >= 64) return; barrier(CLK_LOCAL_MEM_FENCE);").divergence);
  EXPECT_TRUE(outcome_of("if (item) data[id] = work_group_reduce_add(1);").divergence);
}

TEST_P(WorkItems, OneBarrierThroughTwoCallsIsTwo) {
  const std::string helper =
      "__attribute__((noinline)) void meet() { barrier(CLK_LOCAL_MEM_FENCE); }";
  const auto split_by = [&](const std::string& condition) {
    return outcome_of("if (" + condition +
                          ") { atomic_inc(data); meet(); atomic_dec(data); }"
                          "else { atomic_or(data + 1, 1); meet(); atomic_and(data + 1, 1); }",
                      helper)
        .divergence;
  };
  EXPECT_EQ(split_by("item < 32").value_or(Divergence()).other_barrier, "program.cl:1");
  EXPECT_FALSE(split_by("id < 64"));
}

}  // namespace
}  // namespace mockdriver::kernel
