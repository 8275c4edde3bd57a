// Values that nobody wrote, and accesses that are not aligned.

#include <random>

#include "mockdriver/kernel/checks/undefined_memory.h"
#include "tests/kernel/support.h"

namespace mockdriver::kernel {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using Use = UndefinedUse::Kind;

/// With and without optimisation. `fresh` has not been written, and `data` holds zeros.
class Unwritten : public KernelTest, public ::testing::WithParamInterface<const char*> {
 protected:
  Outcome outcome_of(const std::string& body) {
    use_test_cache();
    const Source source{
        .text =
            "typedef struct { char c; int i; } Padded;\n"
            "kernel void k(global int* data, global int* fresh) { int id = get_global_id(0);\n" +
            body + "}",
        .options = std::string("-cl-std=CL3.0 ") + GetParam(),
        .with_lines = true};
    std::ranges::fill(data_, 0);
    const Pointer fresh = share(fresh_);
    memory_.add(allocations_.back());
    const Launch one{.global_size = {64, 1, 1},
                     .local_size = {64, 1, 1},
                     .arguments = {share(data_), fresh},
                     .undefined = &memory_};
    return run(*Program::link(compile(source).module)->find_kernel("k"), one, *this);
  }

  std::vector<Use> uses_in(const std::string& body) {
    const Outcome outcome = outcome_of(body);
    EXPECT_FALSE(outcome.fault);
    std::vector<Use> uses(outcome.undefined_uses.size());
    std::ranges::transform(outcome.undefined_uses, uses.begin(), &UndefinedUse::kind);
    return uses;
  }

  UndefinedMemory memory_{1};
  std::vector<int> data_ = std::vector<int>(1024);
  std::vector<int> fresh_ = std::vector<int>(1024);
};
INSTANTIATE_TEST_SUITE_P(Kernel, Unwritten, ::testing::Values("", "-cl-opt-disable"),
                         [](const auto& each) { return *each.param ? "Plain" : "Optimised"; });

TEST_P(Unwritten, AUseNamesItsWorkItemItsLineAndTheByte) {
  const Outcome outcome = outcome_of(
      "if (id != 5) fresh[id] = 1;\nbarrier(CLK_GLOBAL_MEM_FENCE);\ndata[id] = fresh[63 - id] * "
      "3;");
  ASSERT_EQ(outcome.undefined_uses.size(), 1U);
  const UndefinedUse& use = outcome.undefined_uses.front();
  EXPECT_THAT(use.work_item, ElementsAre(58, 0, 0));
  EXPECT_EQ(use.source, "program.cl:5");
  EXPECT_EQ(use.place.value_or(MemoryPlace()).memory, "argument 1 ('fresh')");
  EXPECT_EQ(use.address, core::address_of(&fresh_[5]));
}

TEST_P(Unwritten, MattersInABranchAnAddressOrAResult) {
  EXPECT_THAT(uses_in("if (fresh[id] > 0) data[id] = 1;"), ElementsAre(Use::kBranch));
  EXPECT_THAT(uses_in("data[id] = data[64 + (fresh[id] & 7)];"), ElementsAre(Use::kAddress));
  EXPECT_THAT(uses_in("data[id] = fresh[id] + 1;"), ElementsAre(Use::kResult));
  EXPECT_THAT(uses_in("atomic_inc(fresh);"), ElementsAre(Use::kResult));
}

TEST_P(Unwritten, MayBeCopiedOrMaskedOrComputedWithInVain) {
  for (const char* body : {
           "data[id] = fresh[id];",
           "((global int4*)data)[id] = ((global int4*)fresh)[id].wzyx;",
           "Padded p; p.c = 1; p.i = id; ((global Padded*)data)[id] = p;",
           "((global char*)fresh)[4 * id] = 1; if (((volatile global int*)fresh)[id] & 1) *data=1;",
           "int sum = fresh[id] + 1; data[id] = data[64 + id] ? sum : 0;",
           "data[id] = fresh[id] * data[64 + id];",
           "if ((fresh[id] > 0) & (data[64 + id] > 0)) data[id] = 1;",
           "atomic_xchg(&fresh[id], 0); atomic_inc(&fresh[id]);",
       }) {
    EXPECT_THAT(uses_in(body), IsEmpty()) << body;
  }
}

TEST_P(Unwritten, IsFoundInLocalAndPrivateMemoryAndInAVariable) {
  for (const char* body : {
           "local int t[64]; if (id < 64 - BUG) t[id] = 1; barrier(CLK_LOCAL_MEM_FENCE); data[id] "
           "= t[63 - id] + 1;",
           "int a[8]; for (int i = BUG + data[64]; i < 8; ++i) a[i] = i; data[id] = a[id % 8] * 2 "
           "+ 1;",
           "int sum; if (!BUG) sum = 0; for (int i = 0; i <= id; ++i) sum += data[64 + i]; "
           "data[id] = sum;",
           "local int t[64]; t[id] = BUG ? fresh[id] + 1 : 1; barrier(CLK_LOCAL_MEM_FENCE); "
           "data[id] = t[63 - id];",
           "local int t[64]; event_t e = async_work_group_copy(t, BUG ? fresh : data + 64, 64, 0); "
           "wait_group_events(1, &e); data[id] = t[id] - 1;",
           "data[id] = work_group_reduce_add(BUG && id == 9 ? fresh[0] : 1);",
       }) {
    EXPECT_THAT(uses_in(std::string("const int BUG = 1; ") + body), ElementsAre(Use::kResult))
        << body;
    EXPECT_THAT(uses_in(std::string("const int BUG = 0; ") + body), IsEmpty()) << body;
  }
}

TEST_P(Unwritten, AMisalignedScalarIsToldFromAMisalignedVector) {
  const auto misalignment = [&](const std::string& body) { return outcome_of(body).misalignment; };
  const auto scalar = misalignment("data[id] = *(global int*)((global char*)fresh + 2 * id);");
  ASSERT_TRUE(scalar);
  EXPECT_THAT(scalar.value().work_item, ElementsAre(1, 0, 0));
  EXPECT_TRUE(scalar.value().of_scalar);
  EXPECT_FALSE(
      misalignment("((global int4*)data)[id] = *(global int4*)(fresh + id);").value().of_scalar);
  EXPECT_FALSE(misalignment("vstore4(vload4(0, fresh + id), id, data);"));
  EXPECT_FALSE(
      misalignment("typedef struct __attribute__((packed)) { char c; int i; } P; data[id] = "
                   "((global P*)fresh)[id].i;"));
}

TEST(UndefinedBytes, AgreeWithAPlainModel) {
  constexpr std::size_t kSize = 300;
  std::vector<std::uint32_t> words(kSize / 4);
  const core::Address base = core::address_of(words.data());
  UndefinedMemory memory(1);
  memory.add({base, base + kSize});
  std::vector<bool> undefined(kSize, true);
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    const std::size_t size = 1 + random() % 8;
    const std::size_t at = random() % (kSize / 2 - size);
    const std::size_t to = kSize / 2 + random() % (kSize / 2 - size);
    const ByteMask mask = random() % 256;
    memory.set({base + at, base + at + size}, mask);
    memory.copy(base + to, {base + at, base + at + size});
    for (std::size_t i = 0; i < size; ++i)
      undefined[at + i] = undefined[to + i] = ((mask >> i) & 1) != 0;
    const std::size_t probe = random() % (kSize - 8);
    ByteMask expected = 0;
    for (std::size_t i = 0; i < 8; ++i) expected |= undefined[probe + i] ? 1U << i : 0;
    ASSERT_EQ(memory.undefined({base + probe, base + probe + 8}), expected);
  }
}

}  // namespace
}  // namespace mockdriver::kernel
