#include "mockdriver/ledger/snapshot.h"

#include <algorithm>
#include <cstring>

#include "mockdriver/ledger/finding_codec.h"
#include "mockdriver/ledger/layout.h"

namespace mockdriver::ledger {
namespace {

using Bytes = std::span<const std::byte>;

/// Takes a T off the front of `bytes`.
template <typename T>
T take(Bytes& bytes) {
  if (bytes.size() < sizeof(T)) throw CorruptLedger("a record is cut short");
  T value;
  std::memcpy(&value, bytes.data(), sizeof(T));
  bytes = bytes.subspan(sizeof(T));
  return value;
}

std::string as_text(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// The pieces of `text` that `end` ends.
std::vector<std::string> pieces_of(std::string_view text, char end) {
  std::vector<std::string> pieces;
  for (std::size_t at = 0; (at = text.find(end)) != text.npos; text.remove_prefix(at + 1)) {
    pieces.emplace_back(text.substr(0, at));
  }
  return pieces;
}

Finding read_finding(Bytes payload) {
  const auto head = take<layout::FindingHead>(payload);
  std::optional<Finding> finding = decode(as_text(payload));
  if (!finding || head.rule >= all_rules().size()) throw CorruptLedger("a finding is damaged");
  finding->rule = static_cast<Rule>(head.rule);
  finding->count = head.count;
  return *std::move(finding);
}

Stall read_stall(Bytes payload) {
  std::vector<std::string> parts = pieces_of(as_text(payload), '\0');
  parts.resize(2);
  return {pieces_of(parts[0], '\n'), pieces_of(parts[1], '\n')};
}

void read_record(Snapshot& snapshot, layout::Type type, RecordId id, Bytes payload) {
  using layout::Type;
  switch (type) {
    case Type::kText:
      snapshot.texts.push_back(as_text(payload));
      return;
    case Type::kStack:
      for (auto& frames = snapshot.stacks.emplace_back(); !payload.empty();) {
        frames.push_back(take<Frame>(payload));
      }
      return;
    case Type::kArgument:
      snapshot.argv.push_back(as_text(payload));
      return;
    case Type::kFatalError:
      snapshot.fatal_error = as_text(payload);
      return;
    case Type::kWaitGraph:
      snapshot.stall = read_stall(payload);
      return;
    case Type::kFinding:
      snapshot.findings.push_back(read_finding(payload));
      return;
    case Type::kCall:
      if (const auto call = take<CallRecord>(payload); call.count != 0) {
        snapshot.calls[snapshot.text(call.name)] += call.count;
      }
      return;
    case Type::kKind: {
      const auto kind = take<KindRecord>(payload);
      KindRecord& total = snapshot.objects[snapshot.text(kind.name)];
      total = {kind.name, total.created + kind.created, total.destroyed + kind.destroyed,
               total.peak + kind.peak};
      return;
    }
    case Type::kRule: {
      const auto rule = take<RuleRecord>(payload);
      snapshot.rules_fired[rule.index] += rule.fired;
      return;
    }
    case Type::kBoundary:
      snapshot.boundaries.emplace(id, take<BoundaryRecord>(payload));
      return;
    case Type::kSite:
      snapshot.sites.emplace(id, take<SiteRecord>(payload));
      return;
    case Type::kObject:
      if (const auto object = take<ObjectRecord>(payload); object.site != RecordId::kNone) {
        snapshot.live.emplace_hint(snapshot.live.end(), id, object);
      }
      return;
    case Type::kTrace:
      snapshot.trace.push_back(take<TraceRecord>(payload));
      return;
    case Type::kThread:
      snapshot.threads.push_back(take<ThreadRecord>(payload));
      return;
    case Type::kAncestor:
      snapshot.ancestors.push_back(pieces_of(as_text(payload), '\0'));
      return;
    case Type::kRealDriver:
      snapshot.real_drivers.push_back(as_text(payload));
      return;
    case Type::kTaken: {
      const auto count = take<std::uint64_t>(payload);
      snapshot.taken[as_text(payload)] += count;
      return;
    }
    case Type::kCensus:
      for (snapshot.census.clear(); !payload.empty();) {
        snapshot.census.push_back(take<CensusEntry>(payload));
      }
      return;
  }
  throw CorruptLedger("a record is of no known type");
}

}  // namespace

const std::string& Snapshot::text(TextId id) const {
  static const std::string none;
  const std::size_t index = static_cast<std::size_t>(id) - 1;
  return index < texts.size() ? texts[index] : none;
}

std::span<const Frame> Snapshot::stack(StackId id) const {
  const std::size_t index = static_cast<std::size_t>(id) - summary.first_stack;
  if (index >= stacks.size()) return {};
  return stacks[index];
}

Snapshot read(Bytes bytes) {
  Bytes rest = bytes;
  const auto header = take<layout::Header>(rest);
  if (header.magic != layout::kMagic) throw CorruptLedger("it is not a ledger of this version");
  if (header.used < sizeof header || header.used > bytes.size()) {
    throw CorruptLedger("it is shorter than its header says");
  }
  Snapshot snapshot{.summary = header.summary};
  for (rest = rest.first(header.used - sizeof header); !rest.empty();) {
    const auto prefix = take<layout::Prefix>(rest);
    if (layout::padded(prefix.size) > rest.size()) throw CorruptLedger("a record is cut short");
    const auto offset = static_cast<std::size_t>(rest.data() - bytes.data());
    read_record(snapshot, prefix.type, static_cast<RecordId>(offset / layout::kAlignment),
                rest.first(prefix.size));
    rest = rest.subspan(layout::padded(prefix.size));
  }
  // A reused record may name a site that came after the ledger stopped growing.
  std::erase_if(snapshot.live,
                [&](const auto& object) { return !snapshot.sites.contains(object.second.site); });
  return snapshot;
}

}  // namespace mockdriver::ledger
