#include "mockdriver/search/sweep.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "mockdriver/os/glob.h"
#include "mockdriver/scenario/catalog.h"
#include "mockdriver/scenario/entry_table.h"

namespace mockdriver::search {
namespace {

using ledger::FindingKind;

bool loses_device(std::int32_t error) {
  return error == scenario::error_code("ZE_RESULT_ERROR_DEVICE_LOST");
}

/// Chooses the faults from the calls of the fault-free run.
class Planner {
 public:
  Planner(const SweepOptions& options, std::vector<Site>& sites)
      : options_(options), sites_(sites) {}

  std::vector<Fault> plan(const std::vector<History>& processes) {
    for (std::size_t i = 0; i < processes.size(); ++i) note_calls(processes, i);
    std::vector<Fault> faults;
    std::vector<std::uint64_t> seen(sites_.size());
    // Processes that no glob tells apart would get the same rule twice.
    std::set<std::tuple<std::string, std::string, std::uint64_t>> taken;
    std::size_t number = 0;
    for (Fault& call : calls_) {
      const std::uint64_t position = ++seen[call.site];
      const bool at_an_end = position == 1 || position == sites_[call.site].count;
      if (!options_.all && !at_an_end) continue;
      if (!taken.emplace(call.process, call.call, call.nth).second) continue;
      for (const std::int32_t error : errors_for(call)) {
        call.error = error;
        const auto& spared = ruled_out_[{call.process, call.call, error}];
        call.can_last = spared.upper_bound(call.nth) == spared.end();
        if (options_.shard.owns(number++)) faults.push_back(call);
      }
    }
    return faults;
  }

 private:
  void note_calls(const std::vector<History>& processes, std::size_t process) {
    const History& history = processes[process];
    const std::string glob = process_glob(processes, process);
    for (const History::Call& call : history.calls) {
      if (call.ruled_out != 0) ruled_out_[{glob, call.name, call.ruled_out}].insert(call.nth);
      if (errors_of(call.name).empty() || call.nth != options_.nth.value_or(call.nth)) continue;
      std::vector<std::uint64_t> frames = history.sites.at(call.site);
      frames.resize(std::min(frames.size(), options_.site_depth));
      const auto [site, is_new] = site_index_.try_emplace({call.name, frames}, sites_.size());
      if (is_new) sites_.push_back({call.name, process, call.stack});
      ++sites_[site->second].count;
      calls_.push_back({site->second, call.name, glob, call.nth});
    }
  }

  [[nodiscard]] bool selected(const std::string& call) const {
    if (options_.calls.empty()) return !destroys_or_waits(call);
    return std::ranges::any_of(
        options_.calls, [&](const std::string& glob) { return os::glob_matches(glob, call); });
  }

  const std::vector<std::int32_t>& errors_of(const std::string& call) {
    const auto [entry, is_new] = errors_.try_emplace(call);
    if (is_new && selected(call)) {
      entry->second = scenario::runtime_errors(call);
      std::erase_if(entry->second, [&](std::int32_t error) {
        return options_.real && (loses_device(error) || scenario::is_failed_build(call, error) ||
                                 error == scenario::error_code("CL_MAP_FAILURE"));
      });
    }
    return entry->second;
  }

  std::vector<std::int32_t> errors_for(const Fault& call) {
    std::vector<std::int32_t> errors = errors_of(call.call);
    std::erase_if(errors, [&](std::int32_t error) {
      return ruled_out_[{call.process, call.call, error}].contains(call.nth);
    });
    if (!options_.every_error && !errors.empty()) errors.resize(1);
    return errors;
  }

  const SweepOptions& options_;
  std::vector<Site>& sites_;
  std::map<std::pair<std::string, std::vector<std::uint64_t>>, std::size_t> site_index_;
  std::map<std::string, std::vector<std::int32_t>> errors_;
  /// By process, entry point and error: the calls that cannot have it.
  std::map<std::tuple<std::string, std::string, std::int32_t>, std::set<std::uint64_t>> ruled_out_;
  std::vector<Fault> calls_;
};

bool is_growth(const Symptom& symptom) {
  return symptom.kind == FindingKind::kGrowth || symptom.kind == FindingKind::kHeapGrowth;
}

Response response_to(const Symptom& symptom) {
  if (symptom.type == Symptom::Type::kSignal) return Response::kCrashed;
  if (symptom.type == Symptom::Type::kTimeout) return Response::kHung;
  if (symptom.type == Symptom::Type::kExit) return Response::kHandled;
  if (symptom.kind == FindingKind::kCrash) return Response::kCrashed;
  if (symptom.kind == FindingKind::kDeadlock) return Response::kHung;
  const bool leak = symptom.kind == FindingKind::kLeak || symptom.kind == FindingKind::kHeapLeak ||
                    is_growth(symptom);
  return leak ? Response::kLeaked : Response::kMisused;
}

FaultResult judge_fault(const Sweep& sweep, const Fault& fault, Trial& trial) {
  FaultResult result{.fault = fault};
  // A program that gives up never gets to use what it collected, and its caches never level off.
  const bool gave_up = trial.shows(Symptom::Type::kExit) || trial.shows(Symptom::Type::kSignal);
  for (const Symptom& symptom : trial.symptoms) {
    if (sweep.fault_free.shows(symptom.key)) continue;
    if (gave_up && is_growth(symptom)) continue;
    result.response = std::max(result.response, response_to(symptom));
    result.symptoms.push_back(symptom);
  }
  if (!is_failure(result.response)) {
    if (!trial.rules_fired.contains(sweep.fault_free.scenario.rules.size())) {
      result.response = Response::kNotReached;
    } else if (sweep.output_repeats && trial.output_hash != sweep.fault_free.output_hash &&
               !trial.shows(Symptom::Type::kExit)) {
      result.response = Response::kSwallowed;
    }
  }
  if (is_failure(result.response)) result.evidence = std::move(trial.evidence);
  return result;
}

/// If not, failing it from then on would be the same run again.
bool called_again(const Fault& fault, const Trial& trial) {
  return std::ranges::any_of(trial.processes, [&](const History& process) {
    const auto count = process.call_counts.find(fault.call);
    const bool aimed_at = fault.process.empty() ||
                          os::glob_matches(fault.process, process.program) ||
                          os::glob_matches(fault.process, process.command_line);
    return aimed_at && count != process.call_counts.end() && count->second > fault.nth;
  });
}

std::vector<FaultResult> try_fault(Workers& workers, const Sweep& sweep, Fault fault) {
  std::vector<FaultResult> results;
  for (const bool lasting : {false, true}) {
    fault.lasting = lasting;
    Trial trial = workers.run(inject(sweep.fault_free.scenario, fault), Trace::kOff);
    results.push_back(judge_fault(sweep, fault, trial));
    if (loses_device(fault.error) || !fault.can_last || !called_again(fault, trial)) break;
  }
  return results;
}

}  // namespace

bool destroys_or_waits(std::string_view call) {
  const scenario::EntryInfo& entry = scenario::entry_info(call);
  return entry.ends_object() || entry.action == scenario::Action::kWait ||
         entry.command == core::CommandKind::kFree;
}

scenario::Scenario inject(scenario::Scenario base, const Fault& fault) {
  scenario::Rule rule{.process = fault.process, .call = fault.call};
  (fault.lasting ? rule.occurrence.from : rule.occurrence.nth) = fault.nth;
  // A program that is told so may destroy what is in flight, so the device must really be lost.
  if (loses_device(fault.error)) {
    rule.lose_device = true;
  } else {
    rule.fail = fault.error;
  }
  base.rules.push_back(std::move(rule));
  return base;
}

Sweep sweep(Workers& workers, const scenario::Scenario& base, const SweepOptions& options) {
  Sweep sweep{.fault_free = workers.run(base, Trace::kOn)};
  const Trial& fault_free = sweep.fault_free;
  sweep.abandoned =
      fault_free.shows(Symptom::Type::kSignal) || fault_free.shows(Symptom::Type::kTimeout);
  if (sweep.abandoned) return sweep;
  const std::vector<Fault> faults = Planner(options, sweep.sites).plan(fault_free.processes);
  sweep.planned = faults.size();
  if (faults.empty()) return sweep;
  const auto same_output = [&] {
    try {
      return workers.run(base, Trace::kOff).output_hash == fault_free.output_hash;
    } catch (const Interrupted&) {
      return true;  // What is known so far is still worth a report.
    }
  };
  sweep.output_repeats = same_output();

  std::vector<std::vector<FaultResult>> results(faults.size());
  sweep.tried = workers.for_each("faults", faults.size(), [&](std::size_t i) {
    results[i] = try_fault(workers, sweep, faults[i]);
    return true;
  });
  for (auto& both : results) std::ranges::move(both, std::back_inserter(sweep.results));

  // Output with a coarse clock in it repeats at first, and changes while the sweep goes on.
  const auto swallowed = [](const FaultResult& result) {
    return result.response == Response::kSwallowed;
  };
  if (std::ranges::any_of(sweep.results, swallowed) && !workers.out_of_time() && !same_output()) {
    sweep.output_repeats = false;
    for (FaultResult& result : sweep.results) {
      if (swallowed(result)) result.response = Response::kHandled;
    }
  }
  return sweep;
}

}  // namespace mockdriver::search
