#pragma once

#include <any>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>

#include "mockdriver/ledger/finding.h"
#include "mockdriver/scenario/scenario.h"
#include "mockdriver/search/history.h"

namespace mockdriver::search {

/// One reason why a run failed.
struct Symptom {
  /// In the order in which they explain a failure.
  enum class Type : std::uint8_t { kFinding, kSignal, kTimeout, kExit };

  Type type = Type::kFinding;
  std::string name;  ///< As in Recording::failures.
  std::string key;   ///< Equal in two runs that failed the same way.
  ledger::FindingKind kind = ledger::FindingKind::kInvalidUsage;  ///< Of a finding.
  bool blames_rule = false;  ///< The program is stuck on a command that the search holds.
  bool expected = false;
};

/// One run of the program.
struct Trial {
  scenario::Scenario scenario;
  /// Without `unmatched_rule`: a search expects some of its rules to miss.
  std::vector<Symptom> symptoms;
  std::set<std::size_t> rules_fired;  ///< By index in `scenario.rules`.
  std::uint64_t output_hash = 0;      ///< Of its standard output.
  std::vector<History> processes;
  std::any evidence;  ///< Whatever the runner needs to present this run later.

  [[nodiscard]] bool shows(const std::string& key) const;
  [[nodiscard]] bool shows(Symptom::Type type) const;
  /// The symptom that explains the most, or null if there is none.
  [[nodiscard]] const Symptom* failure() const;
};

/// Thrown by a runner whose run was cut short from outside, and so says nothing.
struct Interrupted : std::runtime_error {
  Interrupted() : std::runtime_error("interrupted") {}
};

enum class Trace : std::uint8_t { kOff, kOn, kIfItFails };

/// Runs the program. Called from several threads at once, but the first call is made alone.
using Runner = std::function<Trial(const scenario::Scenario&, Trace)>;

/// This machine's part of a search that is spread over several.
struct Shard {
  std::size_t index = 0;  ///< From 0.
  std::size_t count = 1;

  [[nodiscard]] bool owns(std::size_t item) const { return item % count == index; }
  /// How many of the first `items` it owns.
  [[nodiscard]] std::size_t share_of(std::size_t items) const {
    return items / count + (items % count > index ? 1 : 0);
  }
};

/// "I/N", where I counts from 1. Throws scenario::InputError.
Shard parse_shard(std::string_view text);

}  // namespace mockdriver::search
