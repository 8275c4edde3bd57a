#include <gmock/gmock.h>
#include <sys/resource.h>

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <set>

#include "mockdriver/checks/findings.h"
#include "mockdriver/core/random.h"
#include "mockdriver/ledger/names.h"
#include "mockdriver/ledger/recorder.h"
#include "mockdriver/ledger/wording.h"

namespace mockdriver::ledger {
namespace {

using ::testing::EndsWith;
using ::testing::SizeIs;

[[gnu::noinline]] StackId capture(Recorder& recorder) {
  return recorder.stack(__builtin_dwarf_cfa());
}

[[gnu::noinline]] StackId capture_below(Recorder& recorder, int depth) {
  return depth == 0 ? capture(recorder) : capture_below(recorder, depth - 1);
}

TEST(Stacks, DifferOnlyWhereACallerDoes) {
  Recorder recorder("");
  std::set<StackId> left;
  std::set<StackId> right;
  // From the second pass on these come from the cache, at the same depth of the stack.
  for (int pass = 0; pass < 3; ++pass) {
    left.insert(capture_below(recorder, 5));
    right.insert(capture_below(recorder, 5));
  }
  EXPECT_THAT(left, SizeIs(1));
  EXPECT_THAT(right, SizeIs(1));
  EXPECT_NE(left, right);
}

TEST(Stacks, StartAtTheCallerAndAreCutAtTheLimit) {
  Recorder recorder("");
  const StackId id = capture_below(recorder, 100);
  const Snapshot snapshot = read(recorder.bytes());
  ASSERT_THAT(snapshot.stack(id), SizeIs(Recorder::kMaxFrames));
  EXPECT_THAT(snapshot.text(snapshot.stack(id).front().module), EndsWith("/ledger_test"));
}

TEST(Stacks, OfAnEarlierLedgerNameNothingInTheNext) {
  Recorder first("");
  const StackId old = capture(first);
  Recorder second("", first.next_stack());
  const StackId fresh = capture(second);
  const Snapshot snapshot = read(second.bytes());
  EXPECT_TRUE(snapshot.stack(old).empty());
  EXPECT_FALSE(snapshot.stack(fresh).empty());
}

TEST(Recorder, DoesNotGrowWhenObjectsAndFindingsRepeat) {
  Recorder recorder("");
  std::size_t size = 0;
  for (int i = 0; i < 1000; ++i) {
    recorder.remove(recorder.add(ObjectRecord{}));
    recorder.report({.fields = {field::kReason("event#" + std::to_string(i) + " is wrong")}});
    if (i == 0) size = recorder.bytes().size();
  }
  EXPECT_EQ(recorder.bytes().size(), size);
  const Snapshot snapshot = read(recorder.bytes());
  ASSERT_THAT(snapshot.findings, SizeIs(1));
  EXPECT_EQ(snapshot.findings[0].count, 1000U);
  EXPECT_EQ(message_of(snapshot.findings[0]), "event#0 is wrong");
}

TEST(Identity, IsTheRuleTheCheckAndThePlaceButNoText) {
  const auto identity = [](Rule rule, std::uint32_t check, std::uint32_t stack,
                           const char* reason) {
    return identity_of({.rule = rule,
                        .fields = {field::kReason(reason)},
                        .parties = {{Part::kCalled, StackId{stack}}},
                        .check = check});
  };
  const std::string first = identity(Rule::kBadArgument, 1, 1, "a");
  EXPECT_EQ(identity(Rule::kBadArgument, 1, 1, "b"), first);
  EXPECT_NE(identity(Rule::kNullHandle, 1, 1, "a"), first);
  EXPECT_NE(identity(Rule::kBadArgument, 2, 1, "a"), first);
  EXPECT_NE(identity(Rule::kBadArgument, 1, 2, "a"), first);
}

TEST(Identity, OfARaceIsTheSameInEitherOrder) {
  const Party fill{Part::kSubmitted, StackId{1}, {field::kCommandKind("fill")}};
  const Party copy{Part::kSubmitted, StackId{2}, {field::kCommandKind("copy")}};
  const Finding race{.rule = Rule::kRace, .parties = {copy, fill}};
  EXPECT_EQ(rule_id(race), "race/copy-after-fill");
  EXPECT_EQ(identity_of(race), identity_of({.rule = Rule::kRace, .parties = {fill, copy}}));
}

TEST(KernelNames, OfSyclAreReadable) {
  EXPECT_EQ(readable_kernel_name("scale"), "scale");
  EXPECT_EQ(readable_kernel_name("_ZTSnonsense"), "_ZTSnonsense");
  EXPECT_EQ(readable_kernel_name("_ZTSZ4mainE5Scale"), "main::Scale");
  EXPECT_EQ(readable_kernel_name("_ZTSZZ4mainENKUlRN4sycl3_V17handlerEE_clES2_EUlvE0_"),
            "main::{lambda#1}::{lambda#2}");
  EXPECT_EQ(readable_kernel_name("_ZTSN4sycl3_V16detail18RoundedRangeKernelINS0_"
                                 "4itemILi1ELb1EEELi1EZ4mainEUlNS0_2idILi1EEEE_EE"),
            "main::{lambda#1}");
}

class LedgerFile : public ::testing::Test {
 protected:
  LedgerFile() { EXPECT_NE(mkdtemp(folder.data()), nullptr); }
  ~LedgerFile() override { std::filesystem::remove_all(folder); }

  [[nodiscard]] Snapshot read_file() const {
    std::ifstream file(std::filesystem::directory_iterator(folder)->path(), std::ios::binary);
    const std::string bytes(std::istreambuf_iterator<char>(file), {});
    return read(std::as_bytes(std::span(bytes)));
  }

  std::string folder = ::testing::TempDir() + "ledger-XXXXXX";
};

TEST_F(LedgerFile, IsCurrentWithoutBeingClosed) {
  Recorder recorder(folder);
  CallRecord& calls = recorder.add(CallRecord{.name = recorder.intern("zeInit")});
  for (int i = 0; i < 20'000; ++i) recorder.add(RuleRecord{.index = 3, .fired = 1});
  calls.count = 7;
  const Snapshot snapshot = read_file();
  EXPECT_EQ(snapshot.calls.at("zeInit"), 7U);
  EXPECT_EQ(snapshot.rules_fired.at(3), 20'000U);
  EXPECT_EQ(snapshot.summary.incomplete, 0U);
}

TEST_F(LedgerFile, SaysSoWhenItCannotGrow) {
  Recorder recorder(folder);
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  const rlimit small{100'000, limit.rlim_max};
  setrlimit(RLIMIT_FSIZE, &small);
  for (int i = 0; i < 20'000; ++i) recorder.add(RuleRecord{});
  setrlimit(RLIMIT_FSIZE, &limit);
  EXPECT_EQ(read_file().summary.incomplete, std::uint32_t{EFBIG});
}

TEST_F(LedgerFile, NeedsItsFolder) {
  EXPECT_THROW(Recorder(folder + "/missing"), std::system_error);
}

TEST(Reader, ReadsOrRefusesEveryDamagedLedger) {
  Recorder recorder("");
  recorder.summary().exited = 1;
  const RecordId boundary = recorder.id_of(&recorder.add(BoundaryRecord{9}));
  const RecordId site = recorder.id_of(&recorder.add(SiteRecord{.kind = recorder.intern("cl_mem"),
                                                                .stack = capture(recorder),
                                                                .reference_counted = 1,
                                                                .round = 9,
                                                                .rises = 8,
                                                                .boundary = boundary,
                                                                .boundary_crossings = 9,
                                                                .round_of_last_rise = 9}));
  RecordId parent = RecordId::kNone;
  for (int i = 0; i < 4; ++i) {
    parent = recorder.id_of(&recorder.add(ObjectRecord{site, parent, 1, 1}));
  }
  recorder.report({.fields = {field::kReason("wrong"), field::kWaits({"a", "b"})},
                   .parties = {{Part::kCalled, capture(recorder), {field::kThread(1)}}}});
  ASSERT_THAT(checks::findings_of(read(recorder.bytes())), SizeIs(3));

  int refused = 0;
  core::Random random(1);
  constexpr int kTries = 5000;
  for (int i = 0; i < kTries; ++i) {
    std::vector<std::byte> bytes(recorder.bytes().begin(), recorder.bytes().end());
    for (int n = 0; n < 3; ++n) bytes[random.below(bytes.size())] = std::byte(random.next());
    if (random.chance(0.1)) bytes.resize(random.below(bytes.size()));
    try {
      checks::findings_of(read(bytes));
    } catch (const CorruptLedger&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 0);
  EXPECT_LT(refused, kTries);
}

}  // namespace
}  // namespace mockdriver::ledger
