#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "mockdriver/search/workers.h"

namespace mockdriver::search {

struct SweepOptions {
  std::vector<std::string> calls;    ///< Globs. With none: all but those that destroy or wait.
  bool all = false;                  ///< Every call, not only the first and last of each site.
  std::optional<std::uint64_t> nth;  ///< Only this call of each entry point.
  bool every_error = false;  ///< Every error that a call may return, not only the likeliest.
  /// A real device cannot be lost, fail a build with a log, or tell which buffers it can always
  /// map. Its calls get their next likeliest error.
  bool real = false;
  std::size_t site_depth = SIZE_MAX;  ///< How many frames tell two sites apart.
  Shard shard;
};

/// One entry point, as called from one stack.
struct Site {
  std::string call;
  std::size_t process = 0;  ///< The first of the fault-free run's that has it.
  ledger::StackId stack = ledger::StackId::kNone;
  std::uint64_t count = 0;
};

struct Fault {
  std::size_t site = 0;
  std::string call;
  std::string process;  ///< A rule's glob.
  std::uint64_t nth = 0;
  std::int32_t error = 0;
  bool lasting = false;  ///< From then on, rather than once.
  bool can_last = true;  ///< The later calls could all have this error too.
};

/// What the program made of a fault. Worst last.
enum class Response : std::uint8_t {
  kNotReached,  ///< This time the program did not make the call.
  kHandled,
  kSwallowed,  ///< It exited with 0, but printed something else.
  kLeaked,
  kMisused,  ///< Any other finding.
  kHung,
  kCrashed,
};
inline constexpr std::array<std::string_view, 7> kResponseNames = {
    "not_reached", "handled", "swallowed", "leaked", "misused", "hung", "crashed"};

inline std::string_view name_of(Response response) {
  return kResponseNames.at(static_cast<std::size_t>(response));
}
inline bool is_failure(Response response) { return response > Response::kHandled; }

struct FaultResult {
  Fault fault;
  Response response = Response::kHandled;
  std::vector<Symptom> symptoms;  ///< Those that the fault-free run did not have.
  std::any evidence;              ///< Only of a failure.
};

struct Sweep {
  Trial fault_free;
  bool abandoned = false;      ///< That run crashed or timed out, so nothing was injected.
  bool output_repeats = true;  ///< If not, swallowed failures cannot be told.
  std::vector<Site> sites;
  std::vector<FaultResult> results;  ///< In the order of the program's calls.
  std::size_t planned = 0;           ///< Faults of this shard, not counting lasting ones.
  std::size_t tried = 0;
};

/// Whether a call is failed only when it is asked for by name.
bool destroys_or_waits(std::string_view call);

/// `base`, with rules after its own that inject `fault`.
scenario::Scenario inject(scenario::Scenario base, const Fault& fault);

Sweep sweep(Workers& workers, const scenario::Scenario& base, const SweepOptions& options);

}  // namespace mockdriver::search
