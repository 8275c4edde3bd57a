#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "mockdriver/ledger/finding.h"
#include "mockdriver/ledger/records.h"
#include "mockdriver/os/heap_log.h"

namespace mockdriver::ledger {

/// The variable that names the folder where each process leaves one file with this extension.
inline constexpr const char* kDirectoryVariable = os::heap_log::kDirectoryVariable;
/// Names a folder that any user can write to, for a process that has given up root.
inline constexpr const char* kOpenDirectoryVariable = "MOCKDRIVER_OPEN_LEDGER_DIR";
/// A test runner can set this to the name of the test that a process runs.
inline constexpr const char* kTestVariable = "MOCKDRIVER_TEST";
inline constexpr const char* kFileExtension = ".ledger";

/// A return address, as the module's own symbols and debug information count addresses.
struct Frame {
  TextId module = TextId::kNone;  ///< Its absolute path; none for generated code.
  std::uint64_t offset = 0;
};

/// Everything that one process recorded.
struct Snapshot {
  Summary summary;
  std::vector<std::string> argv;
  std::string fatal_error;  ///< Why the driver could not start, such as a bad scenario.
  Stall stall;              ///< What was stuck when the process last could not go on.
  std::vector<std::vector<std::string>> ancestors;  ///< Their arguments; the parent's first.
  std::vector<std::string> real_drivers;            ///< The libraries that --real called.
  std::vector<ThreadRecord> threads;
  std::map<std::string, std::uint64_t> calls;
  std::map<std::string, KindRecord> objects;
  std::map<std::uint64_t, std::uint64_t> rules_fired;  ///< By the rule's index.
  std::vector<Finding> findings;  ///< Those made while it ran; checks::findings_of adds the rest.
  /// By identity: how many times a test has taken a finding as expected.
  std::map<std::string, std::uint64_t> taken;
  std::vector<CensusEntry> census;
  std::map<RecordId, SiteRecord> sites;
  std::map<RecordId, BoundaryRecord> boundaries;
  std::map<RecordId, ObjectRecord> live;
  std::vector<TraceRecord> trace;
  std::vector<std::string> texts;
  std::vector<std::vector<Frame>> stacks;

  /// Empty for an id that the ledger does not hold.
  [[nodiscard]] const std::string& text(TextId id) const;
  /// Innermost first, starting at the caller of the driver. Empty for an unknown id.
  [[nodiscard]] std::span<const Frame> stack(StackId id) const;
};

struct CorruptLedger : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Reads the bytes of a ledger, which may be those of a process that was killed at any point.
Snapshot read(std::span<const std::byte> bytes);

}  // namespace mockdriver::ledger
