#include "mockdriver/report/merge.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "mockdriver/report/words.h"

namespace mockdriver::report {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kDeepestNesting = 32;
constexpr std::size_t kMostShardsNamed = 10;

Json parse(const std::string& text) {
  const Json report = Json::parse(text, [](int depth, Json::parse_event_t, const Json&) {
    if (depth > kDeepestNesting)
      throw std::runtime_error(fmt::format("it is nested more than {} deep", kDeepestNesting));
    return true;
  });
  if (report.at("format") != 1) throw std::runtime_error("its format is not 1");
  if (report.contains("parts")) throw std::runtime_error("it is merged already");
  return report;
}

class Merger {
 public:
  void add(const std::string& file, const Json& report) {
    Merged::Part part{file, report.at("verdict") == "pass"};
    Json entry = {{"file", file},
                  {"verdict", report.at("verdict")},
                  {"command", report.at("command")},
                  {"repeat", report.at("repeat")}};
    for (const char* const key : {"shard", "explore", "sweep"}) {
      if (report.contains(key)) entry[key] = report[key];
    }
    if (report.contains("shard")) part.name += add_shard(report);
    if (report.contains("explore")) runs_ += report["explore"].at("runs").get<std::uint64_t>();
    if (report.contains("sweep")) faults_ += report["sweep"].at("faults").get<std::uint64_t>();
    part.exit = report.at("exit");
    for (const Json& finding : report.at("findings")) {
      add_finding(finding);
      if (finding.value("fails", false))
        part.rules.insert(finding.value("rule", finding.at("kind")).get<std::string>());
      if (!finding.value("expected", false))
        ++(finding.at("severity") == "error" ? part.errors : part.warnings);
    }
    if (!part.passed) part.details = why_it_failed(report);
    parts_.push_back(std::move(entry));
    merged_.parts.push_back(std::move(part));
  }

  Merged finish() && {
    for (const auto& [search, shards] : searches_) check_shards(search, shards);
    const auto failed =
        static_cast<std::size_t>(std::ranges::count(merged_.parts, false, &Merged::Part::passed));
    merged_.summary =
        fmt::format("{} of {} failed", failed, counted(merged_.parts.size(), "report"));
    if (runs_ != 0) merged_.summary += "; " + counted(runs_, "run");
    if (faults_ != 0) merged_.summary += "; " + counted(faults_, "fault");
    const Json json = {{"format", 1},
                       {"verdict", failed == 0 && merged_.errors.empty() ? "pass" : "fail"},
                       {"runs", runs_},
                       {"faults", faults_},
                       {"findings", findings_},
                       {"errors", merged_.errors},
                       {"parts", parts_}};
    merged_.json = json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
    return std::move(merged_);
  }

 private:
  /// What was searched, and in how many shards.
  using Search = std::pair<std::string, std::uint64_t>;
  using Shards = std::map<std::uint64_t, std::size_t>;

  std::string add_shard(const Json& report) {
    const auto index = report["shard"].at("index").get<std::uint64_t>();
    const auto count = report["shard"].at("count").get<std::uint64_t>();
    if (index < 1 || index > count) throw std::runtime_error("its shard is not one of its count");
    // Machines may have the program in different folders.
    auto words = report.at("command").get<std::vector<std::string>>();
    for (std::string& word : words) word.erase(0, word.rfind('/') + 1);
    ++searches_[{fmt::format("the {} of {}", report.contains("sweep") ? "sweep" : "exploration",
                             shell_line(words)),
                 count}][index];
    return fmt::format(" (shard {}/{})", index, count);
  }

  void check_shards(const Search& search, const Shards& shards) {
    const auto& [name, count] = search;
    // A matrix of jobs repeats a whole search, so each shard must come equally often.
    const std::size_t most =
        std::ranges::max_element(shards, {}, &Shards::value_type::second)->second;
    std::size_t named = 0;
    for (std::uint64_t index = 1; index <= count && named < kMostShardsNamed; ++index) {
      if (shards.contains(index) && shards.at(index) == most) continue;
      merged_.errors.push_back(fmt::format("shard {}/{} of {} is missing", index, count, name));
      ++named;
    }
  }

  void add_finding(const Json& finding) {
    const auto [place, is_new] =
        finding_places_.try_emplace(finding.at("id").get<std::string>(), findings_.size());
    if (is_new) findings_.push_back(finding);
    if (finding.value("fails", false)) findings_[place->second]["fails"] = true;
  }

  static std::string why_it_failed(const Json& report) {
    std::string text;
    const auto add_line = [&](const std::string& line) {
      text += fmt::format("  {}\n", printable(first_line(line)));
    };
    for (const Json& finding : report.at("findings")) {
      if (!finding.value("fails", false)) continue;
      const std::string frame = finding.value("user_frame", "");
      add_line(fmt::format("{}{}[{}] {}", frame, frame.empty() ? "" : ": ",
                           finding.at("kind").get<std::string>(),
                           finding.at("message").get<std::string>()));
    }
    for (const Json& site :
         report.contains("sweep") ? report["sweep"].at("sites") : Json::array()) {
      for (const Json& failure : site.at("failures")) {
        if (failure.at("fails"))
          add_line(fmt::format("[{}] {}", failure.at("response").get<std::string>(),
                               failure.at("rule").get<std::string>()));
      }
    }
    for (const Json& error : report.at("errors")) add_line(error);
    for (const Json& unmet : report.at("unmet_expectations"))
      add_line("did not occur: " + unmet.get<std::string>());
    if (text.empty()) add_line(fmt::format("the exit status was {}", report.at("exit").get<int>()));
    if (const std::string repeat = report.at("repeat"); !repeat.empty())
      add_line("to repeat: " + repeat);
    return text;
  }

  Merged merged_;
  Json parts_ = Json::array();
  Json findings_ = Json::array();
  std::map<std::string, std::size_t> finding_places_;
  std::map<Search, Shards> searches_;
  std::uint64_t runs_ = 0;
  std::uint64_t faults_ = 0;
};

}  // namespace

bool Merged::has_failure() const { return !std::ranges::all_of(parts, &Part::passed); }

Merged merge_reports(std::span<const ReportFile> files) {
  Merger merger;
  for (const ReportFile& file : files) {
    try {
      merger.add(file.name, parse(file.text));
    } catch (const std::exception& error) {
      throw std::runtime_error(fmt::format("{} is not a report that can be merged: {}", file.name,
                                           printable(error.what())));
    }
  }
  return std::move(merger).finish();
}

std::string to_table(const Merged& merged, std::string_view heading, const TextStyle& style) {
  std::string text = fmt::format("{:9}verdict  errors  warnings  failed by\n", heading);
  for (const Merged::Part& part : merged.parts) {
    std::string cause = fmt::format("  {}", fmt::join(part.rules, ", "));
    if (part.rules.empty()) cause = part.passed ? "" : fmt::format("  status {}", part.exit);
    text += fmt::format("{:9}{:7}{:8}{:10}{}\n", part.name, part.passed ? "pass" : "fail",
                        part.errors, part.warnings, cause);
  }
  return text + verdict_text(!merged.has_failure(), merged.summary, style);
}

std::string to_text(const Merged& merged, const TextStyle& style) {
  std::string text;
  for (const Merged::Part& part : merged.parts) {
    if (!part.passed) text += fmt::format("{} failed:\n{}", printable(part.name), part.details);
  }
  for (const std::string& error : merged.errors)
    text += fmt::format("mockdriver: error: {}\n", printable(error));
  if (style.quiet && text.empty()) return text;
  return text + verdict_text(text.empty(), merged.summary, style);
}

}  // namespace mockdriver::report
