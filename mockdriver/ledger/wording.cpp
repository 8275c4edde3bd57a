#include "mockdriver/ledger/wording.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "mockdriver/ledger/doubts.h"
#include "mockdriver/ledger/names.h"

namespace mockdriver::ledger {
namespace {

std::string joined(const Texts& items, std::string_view separator) {
  return fmt::format("{}", fmt::join(items, separator));
}

std::string with_lines(std::string first, const Texts& lines) {
  for (const Text& line : lines) first += '\n' + line;
  return first;
}

/// "event#1, event#2, event#3 and 5 more".
std::string names_of(Texts names, Number total) {
  if (total > names.size()) names.push_back(fmt::format("{} more", total - names.size()));
  if (names.size() < 2) return joined(names, "");
  return joined({names.begin(), names.end() - 1}, ", ") + " and " + names.back();
}

std::string amount(Number count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string blocks_in(const Fields& fields) {
  return amount(fields[field::kBytes], "byte") + " in " + amount(fields[field::kBlocks], "block");
}

std::string thread_in(const Fields& fields) {
  return fields.has(field::kThread) ? fmt::format("thread {}", fields[field::kThread])
                                    : "a thread that made no driver call";
}

std::string holders_text(const Fields& fields) {
  Texts holders;
  if (const Number references = fields[field::kReferences]; references != 0) {
    holders.push_back(fields[field::kRetains] == 0
                          ? "the program (the reference from its creation)"
                          : fmt::format("the program ({} of the {} references that it took)",
                                        references, fields[field::kRetains] + 1));
  }
  if (fields.has(field::kChildren)) {
    holders.push_back(names_of(fields[field::kChildren], fields[field::kChildCount]));
  }
  return joined(holders, " and by ");
}

std::string leak_text(const Finding& finding) {
  const Fields& fields = finding.fields;
  const bool one = finding.count == 1;
  std::string text = fmt::format(
      "{} {} alive at exit", names_of(fields[field::kObjects], finding.count), one ? "is" : "are");
  if (fields.has(field::kReferences)) {
    text += fmt::format("{} held by {}", one ? "," : "; the first is", holders_text(fields));
  }
  if (finding.rule == Rule::kReachable) {
    return text + fmt::format("; the program can still reach {}", one ? "it" : "them");
  }
  if (finding.rule == Rule::kUnprovenLeak) {
    return text +
           "\nthe program's allocator is unknown, so its blocks were not searched for the handle";
  }
  if (finding.rule == Rule::kLostCycle) {
    return text + "\nthe only host memory that points to it is lost, in a reference cycle";
  }
  if (fields[field::kReachable] == 0) return text;
  return text + fmt::format("\nthe program can still reach {} of them", fields[field::kReachable]);
}

/// What speaks against a finding of growth, on lines of their own.
std::string doubts_text(const Finding& finding) {
  Texts doubts;
  for (const Text& name : finding.fields[field::kDoubts]) {
    const auto* const doubt = std::ranges::find(kDoubts, name, &DoubtInfo::name);
    if (doubt != kDoubts.end()) doubts.emplace_back(doubt->text);
  }
  if (doubts.empty()) return {};
  return fmt::format(
      "\nthis may be no bug: {}\nto be certain, run more rounds, {}", joined(doubts, "; "),
      finding.rule == Rule::kDoubtfulGrowth
          ? "and mark them with mockdriver_mark_round()"
          : fmt::format(
                "or mark them with mockdriver_mark_round(); --fail-on {} fails on this as it is",
                name_of(finding.kind())));
}

std::string growth_text(const Finding& finding) {
  const Fields& fields = finding.fields;
  const Number rounds = fields[field::kRounds];
  // The rise is measured from the start of the second round to that of the last.
  const double rate = static_cast<double>(fields[field::kRise]) / static_cast<double>(rounds - 2);
  return fmt::format(
      "live {} objects from one site rose by {:.6g} a round for {} rounds, to {}; {} were never "
      "used again{}",
      finding.object, std::round(10 * rate) / 10, rounds, finding.count, fields[field::kSurplus],
      doubts_text(finding));
}

std::string heap_growth_text(const Finding& finding) {
  const Fields& fields = finding.fields;
  return fmt::format("live host memory from one site rose by {} in {} rounds, to {}{}",
                     amount(fields[field::kRise], "byte"), fields[field::kRounds],
                     blocks_in(fields), doubts_text(finding));
}

std::string heap_text(const Finding& finding) {
  std::string text = blocks_in(finding.fields) + " of host memory lost";
  switch (finding.rule) {
    case Rule::kHeapIndirect:
      return text + " along with the lost blocks that point to them";
    case Rule::kHeapCycle:
      return text + ", all indirect: the sign of a reference cycle";
    case Rule::kHeapOfRealDriver:
      return text + " inside the real driver";
    default:
      return text;
  }
}

std::string use_text(const Finding& finding) {
  const Fields ended = finding.party(Part::kEnded).fields;
  std::string use = "used";
  if (finding.rule == Rule::kEndedTwice) use = finding.fields[field::kEnded] + " again";
  if (finding.rule == Rule::kUsedByCommand) {
    use += " by " + command_in(finding.party(Part::kUsed).fields);
  }
  return fmt::format("{} is {} after it was {}", ended[field::kObject], use, ended[field::kEnded]);
}

std::string in_flight_text(const Finding& finding) {
  const Fields ended = finding.party(Part::kEnded).fields;
  const std::string command = command_in(finding.party(Part::kSubmitted).fields);
  if (finding.rule == Rule::kNeverWaited) {
    return fmt::format("{} is never waited for, and still needs {} when that is {}", command,
                       ended[field::kObject], ended[field::kEnded]);
  }
  return fmt::format("{} is {} while {} needs it, and the host has not seen that complete",
                     ended[field::kObject], ended[field::kEnded], command);
}

std::string race_text(const Finding& finding) {
  const Fields& fields = finding.fields;
  const Fields second = finding.party(Part::kSubmitted).fields;
  const Fields first = finding.parties.size() > 1 ? finding.parties[1].fields : Fields();
  const Number offset = fields[field::kOffset];
  const std::string bytes =
      fields.has(field::kObject)
          ? fmt::format("bytes {} to {} of {}", offset, offset + fields[field::kBytes] - 1,
                        fields[field::kObject])
          : fmt::format("{} bytes of host memory", fields[field::kBytes]);
  std::string conclusion = "and nothing orders the two";
  if (finding.rule == Rule::kAtomicFlag) {
    conclusion += ", unless it is the atomic flag that one sets and the other reads";
  } else if (finding.rule == Rule::kOrderedByLuck) {
    conclusion = fmt::format(
        "and only luck orders the two: {} waited for the first, but no lock, join or other call "
        "passed that on to the thread that submitted the second. If an atomic does, this is no bug",
        thread_in(fields));
  }
  return fmt::format("{} {} {}, which {} {}, {}", command_in(second), second[field::kAccess], bytes,
                     command_in(first), first[field::kAccess], conclusion);
}

std::string deadlock_text(const Finding& finding) {
  const char* first = "this wait can never end";
  if (finding.rule == Rule::kAwaitsFlush) first = "this wait ends only if another thread flushes";
  if (finding.rule == Rule::kAllThreadsWait) first = "every thread waits, and nothing can wake one";
  if (finding.rule == Rule::kThreadCycle) {
    first = finding.parties.size() == 1 ? "a thread waits for itself"
                                        : "these threads wait for each other";
  }
  Texts lines = finding.fields[field::kWaits];
  if (finding.fields.has(field::kFlushed)) {
    lines.emplace_back("the driver flushed the queue, so that the run could go on");
  }
  return with_lines(first, lines);
}

std::string ending_text(const Finding& finding) {
  const Fields& fields = finding.fields;
  Texts lines;
  for (const Party& party : finding.parties) {
    if (!party.fields.has(field::kLastCalls)) continue;
    lines.push_back(fmt::format("the last driver calls of {}: {}", thread_in(party.fields),
                                joined(party.fields[field::kLastCalls], ", ")));
  }
  Texts pending;
  for (const Party& party : finding.parties) {
    if (party.part == Part::kPending) pending.push_back(command_in(party.fields));
  }
  if (fields.has(field::kPending)) {
    lines.push_back(fields[field::kPending] == 0
                        ? "no work was pending"
                        : "pending: " + names_of(pending, fields[field::kPending]));
  }
  if (fields.has(field::kReason)) lines.push_back("there are no stacks: " + fields[field::kReason]);
  return with_lines(finding.rule == Rule::kTimeout
                        ? "the process was still running at the timeout"
                        : "the process died of " + fields[field::kSignal],
                    lines);
}

/// A call that was refused, or a fault in a kernel.
std::string reason_text(const Finding& finding) {
  const Fields& fields = finding.fields;
  const Fields command = finding.party(Part::kSubmitted).fields;
  if (finding.rule == Rule::kUnflushedPoll) {
    return fmt::format("polling for {}, whose queue was not flushed, need never end",
                       command_in(command));
  }
  if (!command.has(field::kKernel)) return fields[field::kReason];
  const std::string item =
      fields.has(field::kWorkItem) ? fmt::format(", work-item ({})", fields[field::kWorkItem]) : "";
  return fmt::format("kernel '{}'{}: {}", readable_kernel_name(command[field::kKernel]), item,
                     fields[field::kReason]);
}

std::string at_source(const Text& source) { return source.empty() ? "" : " at " + source; }

std::string kernel_in(const Finding& finding) {
  const Text name = finding.party(Part::kSubmitted).fields[field::kKernel];
  return fmt::format("kernel '{}', work-item ({})", readable_kernel_name(name),
                     finding.fields[field::kWorkItem]);
}

std::string kernel_race_text(const Finding& finding) {
  const Fields& fields = finding.fields;
  const char* conclusion = "and no barrier or atomic orders the two";
  if (finding.rule == Rule::kAtomicScope) {
    conclusion = "and the scope of one of the two leaves out the other work-item";
  }
  std::string text =
      fmt::format("{}{} {} offset {} of {}, which work-item ({}){} {}, {}", kernel_in(finding),
                  at_source(fields[field::kSource]), fields[field::kAccess], fields[field::kOffset],
                  fields[field::kMemory], fields[field::kOtherWorkItem],
                  at_source(fields[field::kOtherSource]), fields[field::kOtherAccess], conclusion);
  switch (finding.rule) {
    case Rule::kSameValue:
      return text + "\nboth write the same value";
    case Rule::kSpeculativeRead:
      return text +
             "\nif the source reads only under a condition, this may be the compiler's doing";
    case Rule::kReadBeforeExchange:
      return text +
             "\nif the read is only the first guess of a compare-and-exchange, it does no harm";
    default:
      return text;
  }
}

std::string divergence_text(const Finding& finding) {
  const Fields& fields = finding.fields;
  return fmt::format("{} waits for its work-group{}, but work-item ({}) {}", kernel_in(finding),
                     at_source(fields[field::kSource]), fields[field::kOtherWorkItem],
                     finding.rule == Rule::kBarrierNotReached
                         ? "has ended"
                         : "waits at another barrier" + at_source(fields[field::kOtherSource]));
}

std::string uninitialized_text(const Finding& finding) {
  const Fields& fields = finding.fields;
  const char* use = "stores a result that depends on";
  if (finding.rule == Rule::kUndefinedBranch) use = "branches on";
  if (finding.rule == Rule::kUndefinedAddress) use = "uses an address that depends on";
  const std::string offset =
      fields.has(field::kOffset) ? fmt::format("offset {} of ", fields[field::kOffset]) : "";
  const std::string copy = fields.has(field::kObject)
                               ? "\nthe bytes were copied there from " + fields[field::kObject]
                               : "";
  return fmt::format("{}{} {} a value that nobody wrote, from {}{}{}", kernel_in(finding),
                     at_source(fields[field::kSource]), use, offset, fields[field::kMemory], copy);
}

std::string host_access_text(const Finding& finding) {
  const Fields& fields = finding.fields;
  const std::string memory =
      fields.has(field::kObject)
          ? fmt::format("offset {} of {}", fields[field::kOffset], fields[field::kObject])
          : "its own memory";
  const std::string deed = fmt::format("the host {} {}", fields[field::kAccess], memory);
  const std::string command = command_in(finding.party(Part::kSubmitted).fields);
  if (finding.rule == Rule::kDeviceMemory) return deed + ", which only the device can reach";
  if (finding.rule == Rule::kFreedMemory) return deed + " after that was freed";
  if (finding.rule == Rule::kAfterUnmap) return fmt::format("{} after {}", deed, command);
  std::string text = fmt::format("{}, which {} {}, and has not seen that complete", deed, command,
                                 fields[field::kOtherAccess]);
  if (finding.parties.front().part == Part::kNoticed) {
    text += "\nthe store came after the submission, and before the call in which it was noticed";
  }
  if (finding.rule == Rule::kHandshake) {
    text +=
        "\nthe kernel may signal the host through memory; if that orders the two, this is no bug";
  }
  if (fields.has(field::kBytes))
    text += "\nif the host polls a flag here, say so with --polled-flags";
  return text;
}

std::string unsupported_text(const Finding& finding) {
  const Fields& fields = finding.fields;
  if (finding.rule == Rule::kInternalError) {
    return "the driver itself failed: " + fields[field::kReason];
  }
  if (finding.rule == Rule::kBeyondDevice) {
    return "this uses " + fields[field::kFeature] + ", which works here but not on the real device";
  }
  if (finding.rule == Rule::kNotFollowed) {
    return fields[field::kFeature] + " was passed on unchecked, since mockdriver does not know it";
  }
  if (fields.has(field::kReason)) return fields[field::kReason];
  return fields[field::kFeature].empty() ? "not implemented"
                                         : fields[field::kFeature] + " is not implemented";
}

std::string text_of(const Finding& finding) {
  switch (finding.kind()) {
    case FindingKind::kLeak:
      return leak_text(finding);
    case FindingKind::kGrowth:
      return growth_text(finding);
    case FindingKind::kHeapLeak:
      return heap_text(finding);
    case FindingKind::kUseAfterDestroy:
      return use_text(finding);
    case FindingKind::kDestroyInFlight:
      return in_flight_text(finding);
    case FindingKind::kRace:
      return race_text(finding);
    case FindingKind::kDeadlock:
      return deadlock_text(finding);
    case FindingKind::kOutOfBounds:
    case FindingKind::kInvalidUsage:
      return reason_text(finding);
    case FindingKind::kUnmatchedRule:
      return "this rule never fired: " + finding.fields[field::kScenarioRule];
    case FindingKind::kUnsupported:
      return unsupported_text(finding);
    case FindingKind::kDriverUnused:
      return "no process called the driver, so nothing was checked";
    case FindingKind::kCrash:
    case FindingKind::kHang:
      return ending_text(finding);
    case FindingKind::kKernelRace:
      return kernel_race_text(finding);
    case FindingKind::kDivergentBarrier:
      return divergence_text(finding);
    case FindingKind::kHostAccess:
      return host_access_text(finding);
    case FindingKind::kUninitialized:
      return uninitialized_text(finding);
    case FindingKind::kHeapGrowth:
      return heap_growth_text(finding);
  }
  return {};
}

}  // namespace

std::string message_of(const Finding& finding) {
  // These are about something else than the call in which they came to light.
  const bool names_call = !finding.call.empty() && finding.rule != Rule::kUsedByCommand &&
                          finding.rule != Rule::kNeverWaited && finding.rule != Rule::kNeverFired;
  return (names_call ? finding.call + ": " : "") + text_of(finding);
}

std::string role_of(const Party& party) {
  const Fields& fields = party.fields;
  std::string part(kPartNames.at(static_cast<std::size_t>(party.part)));
  const std::string subject =
      fields.has(field::kCommand) ? command_in(fields) : fields[field::kObject];
  switch (party.part) {
    case Part::kEnded:
      return fmt::format("{} was {}", subject, fields[field::kEnded]);
    case Part::kCreated:
    case Part::kSubmitted:
      return subject.empty() ? part : fmt::format("{} was {}", subject, part);
    case Part::kPending:
      return subject + " was submitted";
    case Part::kAllocated:
      return fields.has(field::kBytes) ? blocks_in(fields) + " allocated" : part;
    case Part::kFailed:
      return fields[field::kCall] + " had failed";
    case Part::kBlocked:
      return thread_in(fields) + " waits";
    case Part::kCrashed:
      return thread_in(fields) + " crashed";
    case Part::kStopped:
      return thread_in(fields) + " was";
    default:
      return part;
  }
}

std::string command_in(const Fields& fields) {
  std::string text = fields[field::kCommand];
  if (fields.has(field::kKernel)) {
    text += fmt::format(" '{}'", readable_kernel_name(fields[field::kKernel]));
  }
  return fields.has(field::kQueue) ? text + " on " + fields[field::kQueue] : text;
}

}  // namespace mockdriver::ledger
