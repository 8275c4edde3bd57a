#pragma once

// The reasons why growth may be no bug. checks/growth.h explains how each comes about.

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace mockdriver::ledger {

enum class Doubt : std::uint8_t {
  // With any of these, it is `growth/doubtful`.
  kFewRounds,
  kEarlyRise,
  kUnclearRounds,
  kPolledEvents,
  kSharedByThreads,
  kUseUnseen,
  kCachedKind,
  // With only these, `growth/unproven`.
  kSmallSurplus,
  kRoundsDiffer,
  kLibraryThread,
  kOwnContainer,  ///< Only of `heap_growth`.
};

struct DoubtInfo {
  std::string_view name;
  std::string_view text;
};

inline constexpr auto kDoubts = std::to_array<DoubtInfo>({
    {"few-rounds", "there were few rounds"},
    {"early-rise", "a longer run with no rise followed"},
    {"unclear-rounds", "the rounds ended while the device was still busy"},
    {"polled-events", "a runtime that has polled an event may answer later waits by itself"},
    {"shared-by-threads", "the rounds of several threads overlap"},
    {"use-unseen", "the host may use this memory unseen"},
    {"cached-kind", "such objects are cached on purpose"},
    {"small-surplus", "a pool or ring of this size is common"},
    {"rounds-differ", "too few of the rounds repeat an earlier one"},
    {"library-thread", "a library's own thread may be working off a backlog"},
    {"own-container", "the program may be collecting its results"},
});

class Doubts {
 public:
  void add(Doubt doubt, bool applies = true) { bits_ |= applies ? bit_of(doubt) : 0U; }
  void add(Doubts others) { bits_ |= others.bits_; }
  [[nodiscard]] bool has(Doubt doubt) const { return (bits_ & bit_of(doubt)) != 0; }
  [[nodiscard]] std::vector<std::string> names() const {
    std::vector<std::string> names;
    for (std::size_t i = 0; i < kDoubts.size(); ++i) {
      if (has(static_cast<Doubt>(i))) names.emplace_back(kDoubts.at(i).name);
    }
    return names;
  }
  [[nodiscard]] bool any() const { return bits_ != 0; }

 private:
  static std::uint32_t bit_of(Doubt doubt) { return 1U << static_cast<unsigned>(doubt); }

  std::uint32_t bits_ = 0;
};

}  // namespace mockdriver::ledger
