#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "mockdriver/report/formats.h"
#include "mockdriver/report/raw_finding.h"

namespace mockdriver::report {
namespace {

using Json = nlohmann::ordered_json;

std::string hash_text(std::uint64_t hash) { return fmt::format("{:016x}", hash); }

Json stack_json(const Stack& stack) {
  Json frames = Json::array();
  for (const Frame& frame : stack) frames.push_back(to_string(frame));
  return frames;
}

Json process_json(const ProcessSummary& process) {
  Json json = {{"argv", process.argv},
               {"exit", process.exit ? Json(*process.exit) : Json()},
               {"schedule_hash", hash_text(process.schedule_hash)},
               {"virtual_time_ns", process.virtual_time}};
  if (!process.wait_graph.empty()) json["wait_graph"] = process.wait_graph;
  for (const StoryLine& line : process.story) {
    json["story"].push_back({{"text", describe(line.change)},
                             {"from", line.change.from},
                             {"to", line.change.to},
                             {"departs", line.change.departs},
                             {"skipped_before", line.skipped_before},
                             {"stack", stack_json(line.stack)}});
  }
  if (!process.running_kernel.empty()) {
    json["running_kernel"] = {{"name", process.running_kernel},
                              {"stack", stack_json(process.running_kernel_stack)}};
  }
  return json;
}

Json fields_json(const ledger::Fields& fields) {
  Json json = Json::object();
  for (const ledger::Entry& entry : fields.entries()) {
    std::visit([&](const auto& value) { json[entry.name] = value; }, entry.value);
  }
  return json;
}

Json finding_json(const Finding& finding) {
  const ledger::Finding& facts = finding.facts;
  Json json = {{"id", finding.id},       {"kind", ledger::name_of(finding.kind())},
               {"rule", finding.rule},   {"severity", finding.is_error() ? "error" : "warning"},
               {"object", facts.object}, {"count", facts.count}};
  if (finding.kind() == ledger::FindingKind::kHeapLeak) {
    json["bytes"] = finding.bytes();
    json["indirect"] = finding.indirect();
  }
  json["message"] = finding.message;
  if (!facts.call.empty()) json["call"] = facts.call;
  if (!finding.location().empty()) json["location"] = finding.location();
  json["fields"] = fields_json(facts.fields);
  if (const Frame* frame = user_frame_of(finding)) json["user_frame"] = to_string(*frame);
  json["stack"] = stack_json(finding.stack());
  json["parties"] = Json::array();
  for (std::size_t i = 0; i < finding.parties.size(); ++i) {
    const ledger::Party& party = facts.parties.at(i);
    json["parties"].push_back(
        {{"role", finding.parties[i].role},
         {"part", ledger::kPartNames.at(static_cast<std::size_t>(party.part))},
         {"fields", fields_json(party.fields)},
         {"stack", stack_json(finding.parties[i].stack)}});
  }
  json["processes"] = finding.processes;
  json["tests"] = finding.tests;
  if (const std::optional<KnownBug>& bug = finding.known) {
    json["known"] = {{"id", bug->id},
                     {"cause", bug->cause},
                     {"versions", bug->versions},
                     {"reproducer", bug->reproducer}};
  }
  json["expected"] = finding.expected;
  json["fails"] = finding.fails;
  json["folded"] = Json::array();
  for (const Finding& other : finding.folded) json["folded"].push_back(finding_json(other));
  return json;
}

Json suppressions_json(const Report& report) {
  Json entries = Json::array();
  for (const SuppressionUse& use : report.suppressions) {
    if (use.builtin && use.findings == 0) continue;
    entries.push_back({{"location", use.builtin ? "built in" : use.location},
                       {"entry", use.text},
                       {"findings", use.findings}});
  }
  return entries;
}

Json explore_json(const ExploreSummary& explore) {
  return {{"runs", explore.runs},
          {"shrink_runs", explore.shrink_runs},
          {"orders", explore.orders},
          {"every_order", explore.every_order},
          {"out_of_time", explore.out_of_time},
          {"scenario", explore.scenario},
          {"saved", explore.saved}};
}

Json sweep_json(const SweepSummary& sweep) {
  Json sites = Json::array();
  for (const SweepSite& site : sweep.sites) {
    Json failures = Json::array();
    for (const SweepFailure& failure : site.failures) {
      failures.push_back({{"response", failure.response},
                          {"faults", failure.faults},
                          {"rule", failure.rule},
                          {"details", failure.details},
                          {"findings", failure.findings},
                          {"repeat", failure.repeat},
                          {"fails", failure.fails}});
    }
    sites.push_back({{"call", site.call},
                     {"calls", site.calls},
                     {"stack", stack_json(site.stack)},
                     {"responses", site.responses},
                     {"failures", std::move(failures)}});
  }
  return {{"faults", sweep.faults},
          {"untried", sweep.untried},
          {"responses", sweep.responses},
          {"saved", sweep.saved},
          {"sites", std::move(sites)}};
}

}  // namespace

std::string to_json(const Report& report) {
  constexpr std::array<std::string_view, 5> kEndings = {"exit", "signal", "timeout", "interrupt",
                                                        "not_started"};
  Json json = {{"format", 1},
               {"verdict", report.passed() ? "pass" : "fail"},
               {"exit", report.exit},
               {"program_exit", report.program_exit},
               {"ending", kEndings.at(static_cast<std::size_t>(report.ending))},
               {"command", report.command},
               {"repeat", report.repeat},
               {"seed", report.seed},
               {"schedule_hash", hash_text(report.schedule_hash)},
               {"virtual_time_ns", report.virtual_time},
               {"helper_steps", report.helper_steps},
               {"threads", core::name_of(report.threads)},
               {"thread_switches", report.thread_switches},
               {"repeats", report.repeats},
               {"checks_off", report.checks_off.names()},
               {"skipped_kernels", report.skipped_kernels},
               {"processes", Json::array()},
               {"calls", report.calls},
               {"objects", Json::object()},
               {"findings", Json::array()},
               {"suppressed", report.suppressed},
               {"suppressions", suppressions_json(report)},
               {"unmet_expectations", report.unmet_expectations},
               {"errors", report.errors},
               {"notes", report.notes}};
  for (const ProcessSummary& process : report.processes) {
    json["processes"].push_back(process_json(process));
  }
  for (const auto& [name, counts] : report.objects) {
    json["objects"][name] = {
        {"created", counts.created}, {"destroyed", counts.destroyed}, {"peak", counts.peak}};
  }
  for (const Finding& finding : report.findings) json["findings"].push_back(finding_json(finding));
  if (report.shard)
    json["shard"] = {{"index", report.shard->index}, {"count", report.shard->count}};
  if (report.explore) json["explore"] = explore_json(*report.explore);
  if (report.sweep) json["sweep"] = sweep_json(*report.sweep);
  if (report.replay) {
    json["replay"] = {{"reproduced", report.replay->reproduced},
                      {"departure", report.replay->departure}};
  }
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace mockdriver::report
