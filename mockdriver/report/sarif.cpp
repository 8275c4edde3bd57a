#include "mockdriver/report/sarif.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>

#include "mockdriver/report/formats.h"
#include "mockdriver/report/raw_finding.h"
#include "mockdriver/report/words.h"

namespace mockdriver::report {
namespace {

using Json = nlohmann::ordered_json;

/// In a message, braces are placeholders and square brackets make links.
Json sarif_message(std::string_view text) {
  std::string escaped;
  for (const char c : printable(text)) {
    if (c == '{' || c == '}') escaped += c;
    if (c == '[' || c == ']') escaped += '\\';
    escaped += c;
  }
  return {{"text", escaped}};
}

std::string percent_encoded(std::string_view path) {
  std::string uri;
  for (const char c : path) {
    const auto byte = static_cast<unsigned char>(c);
    const bool plain =
        std::isalnum(byte) != 0 || std::string_view("/-._~").find(c) != std::string_view::npos;
    uri += plain ? std::string(1, c) : fmt::format("%{:02X}", byte);
  }
  return uri;
}

std::string log_of(Json runs) {
  const Json log = {{"$schema",
                     "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/"
                     "sarif-schema-2.1.0.json"},
                    {"version", "2.1.0"},
                    {"runs", std::move(runs)}};
  return log.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

class SarifRun {
 public:
  SarifRun(const Report& report, const SarifSettings& settings)
      : report_(report), settings_(settings) {}

  Json build() && {
    Json results = Json::array();
    for (const Finding& finding : report_.findings) results.push_back(result_of(finding));
    return {
        {"tool",
         {{"driver", {{"name", "mockdriver"}, {"version", settings_.version}, {"rules", rules_}}}}},
        {"originalUriBaseIds",
         {{"SRCROOT",
           {{"uri", "file://" +
                        percent_encoded((std::filesystem::path(settings_.root) / "").string())}}}}},
        {"invocations", Json::array({invocation()})},
        {"results", std::move(results)}};
  }

 private:
  [[nodiscard]] Json place(const std::string& file, int line) const {
    const auto path = std::filesystem::absolute(file).lexically_normal();
    const auto relative = path.lexically_relative(settings_.root);
    Json artifact = {{"uri", percent_encoded(relative.string())}, {"uriBaseId", "SRCROOT"}};
    if (relative.empty() || *relative.begin() == "..") {
      artifact = {{"uri", "file://" + percent_encoded(path.string())}};
    }
    return {{"artifactLocation", artifact}, {"region", {{"startLine", std::max(line, 1)}}}};
  }

  [[nodiscard]] Json location_of(const Frame& frame) const {
    Json location = {{"message", sarif_message(to_string(frame))}};
    if (!frame.file.empty()) {
      location["physicalLocation"] = place(frame.file, frame.line);
    } else if (!frame.address.module.empty()) {
      location["physicalLocation"] = place(frame.address.module, 1);
    }
    return location;
  }

  /// Code review drops a result that has no file.
  [[nodiscard]] Json location_of(const Finding& finding) const {
    const Frame* frame = user_frame_of(finding);
    if (frame && !frame->address.module.empty()) return location_of(*frame);
    const std::string rule = finding.location();
    if (const std::size_t colon = rule.rfind(':'); colon != std::string::npos && colon != 0) {
      return {{"physicalLocation",
               place(rule.substr(0, colon),
                     static_cast<int>(std::strtol(&rule[colon + 1], nullptr, 10)))}};
    }
    const bool named = !report_.command.empty() && !report_.command.front().empty();
    return {{"physicalLocation", place(named ? report_.command.front() : ".", 1)}};
  }

  std::size_t index_of_rule(const Finding& finding) {
    const auto [entry, is_new] = rule_indices_.try_emplace(finding.rule, rules_.size());
    if (is_new) {
      rules_.push_back({{"id", finding.rule},
                        {"shortDescription", {{"text", finding.rule}}},
                        {"help", sarif_message(settings_.explain(finding.rule))}});
    }
    return entry->second;
  }

  Json result_of(const Finding& finding) {
    std::string text = finding.message;
    for (const Finding& other : finding.folded) text += "\nWith the same cause: " + other.message;
    if (finding.known)
      text += fmt::format("\nKnown bug {}: {}", finding.known->id, finding.known->cause);
    if (!report_.repeat.empty()) text += "\nTo repeat this run: " + report_.repeat;
    Json result = {{"ruleId", finding.rule},
                   {"ruleIndex", index_of_rule(finding)},
                   {"level", finding.fails || finding.is_error() ? "error" : "warning"},
                   {"message", sarif_message(text)},
                   {"locations", Json::array({location_of(finding)})},
                   {"partialFingerprints", {{"mockdriverId/v1", finding.id}}},
                   {"occurrenceCount", std::max<std::uint64_t>(finding.facts.count, 1)}};
    for (const Party& party : finding.parties) add_party(party, result);
    if (finding.expected) {
      result["level"] = "note";
      result["suppressions"] = Json::array({{{"kind", "external"}, {"justification", "expected"}}});
    }
    return result;
  }

  void add_party(const Party& party, Json& result) const {
    if (party.stack.empty()) return;
    Json frames = Json::array();
    for (const Frame& frame : party.stack) frames.push_back({{"location", location_of(frame)}});
    const Json stack = {{"message", sarif_message(party.role)}, {"frames", std::move(frames)}};
    Json& stacks = result["stacks"];
    // The format allows no two that are equal.
    if (std::find(stacks.begin(), stacks.end(), stack) == stacks.end()) stacks.push_back(stack);
    const auto own = std::ranges::find_if(party.stack, is_users);
    if (own == party.stack.end()) return;
    Json related = location_of(*own);
    related["id"] = result["relatedLocations"].size() + 1;
    related["message"] = sarif_message(party.role);
    result["relatedLocations"].push_back(std::move(related));
  }

  /// What fails a run without being a finding.
  [[nodiscard]] Json invocation() const {
    Json notifications = Json::array();
    const auto notify = [&](const char* level, const std::string& text) {
      notifications.push_back({{"level", level}, {"message", sarif_message(text)}});
    };
    for (const std::string& error : report_.errors) notify("error", error);
    for (const std::string& unmet : report_.unmet_expectations) {
      notify("error", "the expected finding did not occur: " + unmet);
    }
    if (!report_.ending_text.empty()) {
      notify(report_.passed() ? "note" : "error", "the program " + report_.ending_text);
    }
    if (report_.sweep) {
      for (const SweepSite& site : report_.sweep->sites) {
        for (const SweepFailure& failure : site.failures) {
          if (failure.fails) notify("error", fmt::format("{}: {}", failure.response, failure.rule));
        }
      }
    }
    for (const std::string& note : report_.notes) notify("note", note);
    return {{"executionSuccessful", report_.errors.empty()},
            {"exitCode", report_.exit},
            {"commandLine", report_.repeat},
            {"toolExecutionNotifications", std::move(notifications)}};
  }

  const Report& report_;
  const SarifSettings& settings_;
  Json rules_ = Json::array();
  std::map<std::string, std::size_t> rule_indices_;
};

}  // namespace

std::string to_sarif(const Report& report, const SarifSettings& settings) {
  return log_of(Json::array({SarifRun(report, settings).build()}));
}

std::string joined_sarif(std::span<const ReportFile> logs) {
  Json runs = Json::array();
  for (const ReportFile& log : logs) {
    runs.push_back(Json::parse(log.text).at("runs").at(0));
    runs.back()["automationDetails"] = {{"id", fmt::format("mockdriver/{}/", log.name)}};
  }
  return log_of(std::move(runs));
}

}  // namespace mockdriver::report
