#include "mockdriver/checks/leak.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <string>

namespace mockdriver::checks {
namespace {

using ledger::ObjectRecord;
using ledger::RecordId;
using ledger::Snapshot;

/// For each leaked object, the leaked children that keep it alive.
using Holders = std::map<RecordId, std::vector<RecordId>>;

Holders find_leaked(const Snapshot& snapshot) {
  Holders leaked;
  std::set<RecordId> linked;
  for (const auto& [id, object] : snapshot.live) {
    if (object.references == 0) continue;
    leaked.try_emplace(id);
    for (RecordId child = id; linked.insert(child).second;) {
      const RecordId parent = snapshot.live.at(child).parent;
      if (!snapshot.live.contains(parent)) break;
      leaked[parent].push_back(child);
      child = parent;
    }
  }
  return leaked;
}

void sort_by_age(const Snapshot& snapshot, std::vector<RecordId>& objects) {
  std::sort(objects.begin(), objects.end(), [&](RecordId a, RecordId b) {
    const ObjectRecord& first = snapshot.live.at(a);
    const ObjectRecord& second = snapshot.live.at(b);
    return std::pair(first.site, first.serial) < std::pair(second.site, second.serial);
  });
}

/// "event#1, event#2, event#3 and 5 more".
std::string list_names(const Snapshot& snapshot, const std::vector<RecordId>& objects) {
  constexpr std::size_t kShown = 3;
  std::string names;
  for (std::size_t i = 0; i < std::min(objects.size(), kShown); ++i) {
    const ObjectRecord& object = snapshot.live.at(objects[i]);
    if (i != 0) names += i + 1 == objects.size() ? " and " : ", ";
    names +=
        fmt::format("{}#{}", snapshot.text(snapshot.sites.at(object.site).label), object.serial);
  }
  if (objects.size() > kShown) names += fmt::format(" and {} more", objects.size() - kShown);
  return names;
}

std::string describe_holders(const Snapshot& snapshot, const ObjectRecord& object,
                             std::vector<RecordId> children) {
  std::string text;
  if (object.references != 0) {
    text = fmt::format("the program ({} of the {} references that it took)", object.references,
                       std::uint64_t{object.retains} + 1);
    if (object.retains == 0) text = "the program (the reference from its creation)";
  }
  if (children.empty()) return text;
  sort_by_age(snapshot, children);
  return text + (text.empty() ? "" : " and by ") + list_names(snapshot, children);
}

}  // namespace

std::vector<ledger::Finding> leaks_of(const Snapshot& snapshot) {
  const Holders leaked = find_leaked(snapshot);
  std::map<RecordId, std::vector<RecordId>> by_site;
  for (const auto& [id, holders] : leaked) by_site[snapshot.live.at(id).site].push_back(id);

  std::vector<ledger::Finding> findings;
  for (auto& [site_id, objects] : by_site) {
    const ledger::SiteRecord& site = snapshot.sites.at(site_id);
    sort_by_age(snapshot, objects);
    const bool one = objects.size() == 1;
    ledger::Finding& finding = findings.emplace_back(ledger::Finding{
        .kind = ledger::FindingKind::kLeak,
        .object = snapshot.text(site.kind),
        .message =
            fmt::format("{} {} alive at exit", list_names(snapshot, objects), one ? "is" : "are"),
        .parties = {{"created", site.stack}},
        .count = objects.size()});
    if (site.reference_counted == 0) continue;

    const ObjectRecord& first = snapshot.live.at(objects.front());
    finding.message += fmt::format("{} held by {}", one ? "," : "; the first is",
                                   describe_holders(snapshot, first, leaked.at(objects.front())));
    for (const ledger::StackId stack : first.retained_at) {
      if (first.references != 0 && stack != ledger::StackId::kNone) {
        finding.parties.push_back({"retained", stack});
      }
    }
  }
  return findings;
}

}  // namespace mockdriver::checks
