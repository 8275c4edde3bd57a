#include "mockdriver/checks/leak.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <string>

#include "mockdriver/ledger/modules.h"

namespace mockdriver::checks {
namespace {

using ledger::ObjectRecord;
using ledger::RecordId;
using ledger::Rule;
namespace field = ledger::field;

class Leaks {
 public:
  explicit Leaks(const ledger::Snapshot& snapshot) : snapshot_(snapshot) {
    find_leaked();
    for (const ledger::CensusEntry& entry : snapshot.census) {
      const auto found = leaked_.find(entry.object);
      if (found == leaked_.end()) continue;
      found->second.census = entry;
      if (leaked_.contains(entry.owner)) found->second.owners.push_back(entry.owner);
    }
    for (auto& [id, leaked] : leaked_) {
      by_site_[record(id).site].push_back(id);
      sort_by_age(leaked.children);
      leaked.census.reachable = leaked.census.reachable || is_in_reachable_pool(id);
    }
    for (auto& [site, objects] : by_site_) sort_by_age(objects);
  }

  void add_to(std::vector<ledger::Finding>& findings) const {
    std::map<RecordId, std::size_t> index_of_site;
    std::size_t index = findings.size();
    for (const auto& [site, objects] : by_site_) index_of_site[site] = index++;
    std::map<Rule, std::size_t> first_of_rule;
    for (const auto& [site, objects] : by_site_) {
      ledger::Finding& finding = findings.emplace_back(finding_for(site, objects));
      const bool all_reachable =
          finding.rule == Rule::kReachable || finding.rule == Rule::kUnprovenLeak;
      const Holders holders = holders_of(site, objects, all_reachable);
      const auto is_lost = [&](RecordId holder) {
        return std::ranges::any_of(by_site_.at(holder),
                                   [&](RecordId id) { return !leaked_.at(id).census.reachable; });
      };
      if (all_reachable && std::ranges::none_of(holders.sites, is_lost)) {
        // That the program does not clean up at exit is one piece of news.
        const auto [first, is_first] = first_of_rule.try_emplace(finding.rule, findings.size() - 1);
        if (!is_first) finding.cause = {{first->second}};
        continue;
      }
      for (const RecordId holder : holders.sites) {
        finding.cause.findings.push_back(index_of_site.at(holder));
      }
      finding.cause.sole = holders.sole;
    }
  }

 private:
  struct Leaked {
    std::vector<RecordId> children;  ///< The leaked ones, which keep it alive.
    std::vector<RecordId> owners;
    ledger::CensusEntry census;
  };
  struct Holders {
    std::set<RecordId> sites;
    bool sole = true;
  };

  [[nodiscard]] const ObjectRecord& record(RecordId id) const { return snapshot_.live.at(id); }

  void find_leaked() {
    std::set<RecordId> linked;
    for (const auto& [id, object] : snapshot_.live) {
      if (object.references == 0) continue;
      leaked_.try_emplace(id);
      for (RecordId child = id; linked.insert(child).second;) {
        const RecordId parent = record(child).parent;
        if (!snapshot_.live.contains(parent)) break;
        leaked_[parent].children.push_back(child);
        child = parent;
      }
    }
  }

  [[nodiscard]] bool is_in_reachable_pool(RecordId id) const {
    return leaked_.at(id).census.parent_reachable &&
           is_by_pool(snapshot_, snapshot_.sites.at(record(id).site).stack);
  }

  void sort_by_age(std::vector<RecordId>& objects) const {
    std::ranges::sort(objects, {},
                      [&](RecordId id) { return std::pair(record(id).site, record(id).serial); });
  }

  [[nodiscard]] ledger::Texts first_names(const std::vector<RecordId>& objects) const {
    constexpr std::size_t kNamed = 3;
    ledger::Texts names;
    for (const RecordId id : std::span(objects).first(std::min(objects.size(), kNamed))) {
      names.push_back(fmt::format(
          "{}#{}", snapshot_.text(snapshot_.sites.at(record(id).site).label), record(id).serial));
    }
    return names;
  }

  [[nodiscard]] Rule rule_for(RecordId id) const {
    const ledger::CensusEntry& census = leaked_.at(id).census;
    if (census.unproven) return Rule::kUnprovenLeak;
    if (census.reachable) return Rule::kReachable;
    if (record(id).references == 0) return Rule::kHeld;
    return census.in_cycle ? Rule::kLostCycle : Rule::kLost;
  }

  [[nodiscard]] ledger::Finding finding_for(RecordId site_id,
                                            const std::vector<RecordId>& objects) const {
    const ledger::SiteRecord& site = snapshot_.sites.at(site_id);
    ledger::Finding finding{.rule = Rule::kReachable,
                            .object = snapshot_.text(site.kind),
                            .fields = {field::kObjects(first_names(objects))},
                            .parties = {{ledger::Part::kCreated, site.stack}},
                            .count = objects.size()};
    ledger::Number reachable = 0;
    for (const RecordId id : objects) {
      // The rules are in the order of gravity.
      finding.rule = std::min(finding.rule, rule_for(id));
      reachable += rule_for(id) == Rule::kReachable ? 1U : 0U;
    }
    finding.fields.set(field::kReachable(reachable));
    if (site.reference_counted == 0) return finding;

    const ObjectRecord& first = record(objects.front());
    finding.fields.set(field::kReferences(first.references));
    finding.fields.set(field::kRetains(first.retains));
    if (const std::vector<RecordId>& children = leaked_.at(objects.front()).children;
        !children.empty()) {
      finding.fields.set(field::kChildren(first_names(children)));
      finding.fields.set(field::kChildCount(children.size()));
    }
    for (const ledger::StackId stack : first.retained_at) {
      if (first.references != 0 && stack != ledger::StackId::kNone) {
        finding.parties.push_back({ledger::Part::kRetained, stack});
      }
    }
    return finding;
  }

  [[nodiscard]] bool is_ancestor(RecordId ancestor, RecordId of) const {
    while (of != ancestor && snapshot_.live.contains(of)) of = record(of).parent;
    return of == ancestor;
  }

  /// None if any of the site's objects is leaked in its own right.
  [[nodiscard]] Holders holders_of(RecordId site, const std::vector<RecordId>& objects,
                                   bool all_reachable) const {
    Holders holders;
    for (const RecordId id : objects) {
      const Leaked& leaked = leaked_.at(id);
      if (leaked.census.reachable != all_reachable) continue;
      const bool owned = !leaked.owners.empty() && record(id).references != 0;
      const std::vector<RecordId>& theirs = owned ? leaked.owners : leaked.children;
      if (theirs.empty()) return {};
      for (const RecordId holder : theirs) {
        if (record(holder).site == site) return {};
        holders.sites.insert(record(holder).site);
        // A stale pointer in lost memory can mislead, so the two must be related in the API too.
        const bool same_cycle = leaked.census.in_cycle && leaked_.at(holder).census.in_cycle;
        const bool certain =
            owned ? leaked.census.accounted_for && (same_cycle || is_ancestor(id, holder))
                  : record(id).references == 0;
        holders.sole = holders.sole && certain;
      }
    }
    return holders;
  }

  const ledger::Snapshot& snapshot_;
  std::map<RecordId, Leaked> leaked_;
  std::map<RecordId, std::vector<RecordId>> by_site_;
};

}  // namespace

bool is_by_pool(const ledger::Snapshot& snapshot, ledger::StackId stack) {
  return std::ranges::any_of(snapshot.stack(stack), [&](const ledger::Frame& frame) {
    return ledger::is_memory_pool(snapshot.text(frame.module));
  });
}

void add_leaks(const ledger::Snapshot& snapshot, std::vector<ledger::Finding>& findings) {
  Leaks(snapshot).add_to(findings);
}

}  // namespace mockdriver::checks
