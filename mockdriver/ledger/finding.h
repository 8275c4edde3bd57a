#pragma once

// A finding is data: a rule, its fields and its parties. wording.h makes text of it, and
// identity_of() below says when two are the same. Nothing else may do either.

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "mockdriver/ledger/fields.h"
#include "mockdriver/ledger/rules.h"

namespace mockdriver::ledger {

/// An interned call stack of one process. Equal stacks have equal ids.
enum class StackId : std::uint32_t { kNone = 0 };

/// What happened at a party's stack.
enum class Part : std::uint8_t {
  kCalled,
  kWaited,
  kUsed,
  kCreated,
  kRetained,
  kEnded,
  kSubmitted,
  kAllocated,
  kFailed,   ///< An earlier call, whose failure the program did not heed.
  kBlocked,  ///< A thread in a deadlock.
  kCrashed,
  kStopped,   ///< Any other thread of a process that crashed or hung.
  kPending,   ///< A command of such a process.
  kAccessed,  ///< A load, store or free by the host.
  kNoticed,   ///< The call in which a store by the host came to light.
};
inline constexpr auto kPartNames = std::to_array<std::string_view>(
    {"called", "waited", "used", "created", "retained", "ended", "submitted", "allocated", "failed",
     "blocked", "crashed", "stopped", "pending", "accessed", "noticed"});

/// One object, command or thread that had a part in a finding, and where.
struct Party {
  Part part = Part::kCalled;
  StackId stack = StackId::kNone;
  Fields fields;
};

/// That a finding follows from others of its process.
struct Cause {
  std::vector<std::size_t> findings;  ///< Their indices. It is shown under the first.
  bool sole = false;                  ///< Nothing else is wrong: what excuses them all excuses it.
};

struct Finding {
  Rule rule = Rule::kBadArgument;
  std::string object;          ///< A kind of object, such as "ze_event"; may be empty.
  Fields fields;               ///< They hold no addresses, so that they are the same on every run.
  std::vector<Party> parties;  ///< The first is the finding's own stack.
  std::uint64_t count = 1;
  std::string call;  ///< The entry point that was running, if one was.
  /// Tells apart the tests of one rule that one call makes: the line of ours that made it.
  std::uint32_t check = 0;
  /// Findings with the same number, if not 0, go back to one failed call.
  std::uint32_t cascade = 0;
  std::string test;  ///< The test that was running, if its runner says.
  Cause cause;

  [[nodiscard]] FindingKind kind() const { return kind_of(rule); }
  [[nodiscard]] Severity severity() const { return severity_of(rule); }
  /// The first with this part; or an empty one.
  [[nodiscard]] Party party(Part part) const;
};

/// The rule's id, with the kinds of command filled in: "race/copy-after-fill".
std::string rule_id(const Finding& finding);

/// What stays the same when one fault happens again, with other objects or in another run. `places`
/// names each party's stack, in whatever way is valid among the findings that are compared.
std::string identity_of(const Finding& finding, const std::vector<std::string>& places);
/// Within one ledger.
std::string identity_of(const Finding& finding);

/// What cannot go on, a line for each waiter.
struct Stall {
  Texts waits;
  Texts held_by;  ///< The scenario rules that hold part of it back.
};

}  // namespace mockdriver::ledger
