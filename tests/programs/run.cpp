#include "tests/programs/run.h"

#include <algorithm>
#include <iterator>
#include <nlohmann/json.hpp>
#include <ostream>
#include <set>
#include <sstream>
#include <stdexcept>

#include "mockdriver/os/child.h"
#include "mockdriver/os/files.h"
#include "tests/paths.h"

namespace mockdriver::programs {
namespace {

using Json = nlohmann::json;

std::string process_name(const Json& process) {
  std::string name;
  for (const std::string& word : process["argv"].get<Words>()) {
    name += name.empty() ? os::file_name(word) : ' ' + word;
  }
  return name;
}

Found found_of(const Json& json, const Words& processes) {
  Found found{.kind = json["kind"],
              .object = json["object"],
              .message = json["message"],
              .is_error = json["severity"] == "error",
              .count = json["count"],
              .bytes = json.value("bytes", std::uint64_t{0}),
              .indirect = json.value("indirect", false),
              .rule = json["rule"],
              .known = json.contains("known") ? json["known"]["id"] : ""};
  for (const Json& other : json["folded"]) {
    found.folded.push_back(other["kind"].get<std::string>() + ' ' +
                           other["object"].get<std::string>());
  }
  std::ranges::sort(found.folded);
  for (const Json& party : json["parties"]) {
    for (const Json& frame : party["stack"]) found.frames += frame.get<std::string>() + '\n';
  }
  for (const Json& index : json["processes"]) found.processes.push_back(processes.at(index));
  return found;
}

void read_report(Result& result) {
  const Json report = Json::parse(result.json);
  for (const Json& process : report["processes"]) result.processes.push_back(process_name(process));
  for (const Json& found : report["findings"]) {
    result.findings.push_back(found_of(found, result.processes));
  }
  result.calls = report["calls"];
  for (const auto& [kind, counts] : report["objects"].items()) result.peak[kind] = counts["peak"];
}

}  // namespace

Words Result::errors() const {
  std::set<std::string> names;
  for (const Found& found : findings) {
    if (found.is_error) names.insert(found.kind + (found.object.empty() ? "" : " ") + found.object);
  }
  return {names.begin(), names.end()};
}

std::vector<Found> Result::of_kind(const std::string& kind) const {
  std::vector<Found> chosen = findings;
  std::erase_if(chosen, [&](const Found& found) { return found.kind != kind; });
  return chosen;
}

std::ostream& operator<<(std::ostream& out, const Found& found) {
  return out << found.kind << ": " << found.message;
}

std::string built(const std::string& program) { return MOCKDRIVER_BINARY_DIR "/bin/" + program; }

std::string scenario(const std::string& name) {
  return MOCKDRIVER_SOURCE_DIR "/fixtures/scenarios/" + name + ".toml";
}

Result run(const Words& flags, const Words& command, const Variables& variables) {
  const os::TemporaryFolder folder;
  os::ChildRequest request{
      .argv = {built("mockdriver"), "run", "--timeout", "120", "--report", folder / "report"},
      .environment = {variables.begin(), variables.end()},
      .stdout_path = folder / "out",
      .stderr_path = folder / "err"};
  request.argv.insert(request.argv.end(), flags.begin(), flags.end());
  request.argv.emplace_back("--");
  request.argv.insert(request.argv.end(), command.begin(), command.end());

  const os::ChildResult child = os::run_child(request);
  Result result{
      .exit = child.code + (child.ending == os::ChildResult::Ending::kSignalled ? 128 : 0),
      .out = os::read_file(request.stdout_path),
      .err = os::read_file(request.stderr_path),
      .json = os::try_read_file(folder / "report").value_or("")};
  if (result.json.empty()) throw std::runtime_error("mockdriver wrote no report:\n" + result.err);
  read_report(result);
  return result;
}

Words modes_of(const std::string& program, const Variables& variables) {
  const std::string usage = run({}, {built(program)}, variables).err;
  std::istringstream line(usage.substr(0, usage.find('\n')).substr(usage.find("one of:") + 7));
  return {std::istream_iterator<std::string>(line), {}};
}

std::vector<Words> flags_of_every_policy() {
  return {{"--timing", "instant"},
          {"--timing", "lazy"},
          {"--timing", "timed"},
          {"--timing", "random", "--seed", "1"},
          {"--timing", "random", "--seed", "2"}};
}

std::vector<Words> flags_of_every_policy_and_check() {
  std::vector<Words> flags = flags_of_every_policy();
  flags.push_back({"--timing", "lazy", "--checks", "all"});
  flags.push_back({"--timing", "instant", "--checks", "all"});
  return flags;
}

}  // namespace mockdriver::programs
