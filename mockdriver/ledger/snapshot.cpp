#include "mockdriver/ledger/snapshot.h"

#include <algorithm>
#include <cstring>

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

Finding read_finding(const Snapshot& snapshot, Bytes payload) {
  const auto head = take<layout::FindingHead>(payload);
  if (head.kind >= kFindingKindNames.size() || head.severity > 1) {
    throw CorruptLedger("a finding is of no known kind");
  }
  Finding finding{.kind = static_cast<FindingKind>(head.kind),
                  .severity = static_cast<Severity>(head.severity),
                  .object = snapshot.text(head.object),
                  .message = snapshot.text(head.message),
                  .count = head.count,
                  .call = snapshot.text(head.call)};
  while (!payload.empty()) {
    const auto party = take<layout::StoredParty>(payload);
    finding.parties.push_back({snapshot.text(party.role), party.stack});
  }
  return finding;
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
      snapshot.wait_graph =
          as_text({payload.begin(), std::find(payload.begin(), payload.end(), std::byte{0})});
      return;
    case Type::kFinding:
      snapshot.findings.push_back(read_finding(snapshot, payload));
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
