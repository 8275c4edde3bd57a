#include "mockdriver/scenario/rule_parser.h"

#include <fmt/core.h>

#include <algorithm>

#include "mockdriver/os/glob.h"
#include "mockdriver/scenario/catalog.h"

namespace mockdriver::scenario {
namespace {

using Subject = Rule::Subject;

constexpr unsigned bit(Subject subject) { return 1U << static_cast<unsigned>(subject); }
constexpr unsigned kAnySubject = ~0U;
constexpr unsigned kCounted = ~bit(Subject::kMemory);
constexpr unsigned kCallOrCommand = bit(Subject::kCall) | bit(Subject::kCommand);

/// In the order of Rule::Subject.
constexpr std::array<std::string_view, 5> kSubjectKeys = {"call", "command", "memory_budget",
                                                          "fail_build", "callback"};

struct RuleKey {
  std::string_view name;
  unsigned subjects;  ///< Those that it may go with.
};
constexpr std::array<RuleKey, 13> kRuleKeys = {{{"process", kAnySubject},
                                                {"location", kAnySubject},
                                                {"nth", kCounted},
                                                {"from", kCounted},
                                                {"probability", kCounted},
                                                {"fail", kCallOrCommand},
                                                {"lose_device", kCallOrCommand},
                                                {"name", bit(Subject::kCommand)},
                                                {"takes", bit(Subject::kCommand)},
                                                {"hold_until", bit(Subject::kCommand)},
                                                {"hang", bit(Subject::kCommand)},
                                                {"skip", bit(Subject::kCommand)},
                                                {"not_ready_once", bit(Subject::kCommand)}}};

/// The key, unless it is absent or false.
const Value* in_force(const Value& table, std::string_view key) {
  const Value* value = table.find(key);
  return value && value->is(Value::Type::kBoolean) && !value->boolean() ? nullptr : value;
}

bool flag(const Value& table, std::string_view key) {
  const Value* value = table.find(key);
  return value && value->boolean();
}

void exclude(const Value& table, std::string_view key,
             std::initializer_list<std::string_view> others, std::string_view why) {
  if (!in_force(table, key)) return;
  for (const std::string_view other : others) {
    if (const Value* value = in_force(table, other)) {
      value->refuse(fmt::format("'{}' cannot go with '{}': {}", other, key, why));
    }
  }
}

Subject subject_of(const Value& table) {
  std::vector<std::string_view> keys(kSubjectKeys.begin(), kSubjectKeys.end());
  for (const RuleKey& key : kRuleKeys) keys.push_back(key.name);
  for (const Value& member : table.members()) {
    if (std::ranges::count(kSettingKeys, member.key()) != 0) {
      member.refuse(fmt::format("'{}' must come before the first [[rule]]", member.key()));
    }
  }
  table.allow_keys(keys);

  const Value* found = nullptr;
  for (const Value& member : table.members()) {
    if (std::ranges::find(kSubjectKeys, member.key()) == kSubjectKeys.end()) continue;
    if (found) {
      member.refuse(fmt::format("'{}' cannot go with '{}': give each its own [[rule]]",
                                member.key(), found->key()));
    }
    found = &member;
  }
  if (!found) {
    table.refuse("a rule needs one of call, command, memory_budget, fail_build and callback");
  }
  const auto subject = static_cast<Subject>(choose("key", found->key(), kSubjectKeys));
  for (const RuleKey& key : kRuleKeys) {
    if (const Value* value = table.find(key.name); value && (key.subjects & bit(subject)) == 0) {
      value->refuse(fmt::format("'{}' does not apply to a '{}' rule", key.name, found->key()));
    }
  }
  return subject;
}

Occurrence occurrence_of(const Value& table) {
  exclude(table, "nth", {"from", "probability"}, "'nth' picks exactly one match");
  Occurrence occurrence;
  if (const Value* nth = table.find("nth")) occurrence.nth = nth->count(1);
  if (const Value* from = table.find("from")) occurrence.from = from->count(1);
  if (const Value* probability = table.find("probability")) {
    const double value = probability->number();
    if (!(value > 0 && value <= 1)) probability->refuse("'probability' must be above 0, up to 1");
    occurrence.probability = value;
  }
  return occurrence;
}

std::string call_glob(const Value& value) {
  std::string glob = value.word();
  for (const std::string_view call : known_calls()) {
    if (call.size() == glob.size() && same_name(call, glob)) return std::string(call);
  }
  value.located([&] { return calls_matching(glob); });
  return glob;
}

std::int32_t failure_of(const Value& value) {
  if (!value.is(Value::Type::kString)) {
    value.refuse("'fail' must be an error's name, such as \"CL_OUT_OF_RESOURCES\"");
  }
  const std::string name = value.word();
  if (same_name(name, "ZE_RESULT_SUCCESS") || same_name(name, "CL_SUCCESS")) {
    value.refuse(fmt::format("{} is not an error", cite(name)));
  }
  if (const auto code = error_code(name)) return *code;
  value.refuse(unknown("error code", name, known_errors()));
}

Release release_of(const Value& table) {
  table.allow_keys({"call", "command", "nth"});
  exclude(table, "call", {"command"}, "one thing ends the hold");
  Release release;
  if (const Value* call = table.find("call")) {
    release.call = call_glob(*call);
  } else if (const Value* command = table.find("command")) {
    release.command = command->choice<core::CommandKind>("command", core::kCommandKindNames);
  } else {
    table.refuse("'hold_until' needs a call or a command");
  }
  if (const Value* nth = table.find("nth")) release.nth = nth->count(1);
  return release;
}

void read_failure(const Value& table, Rule& rule) {
  exclude(table, "lose_device", {"fail"}, "a lost device decides the error itself");
  rule.lose_device = flag(table, "lose_device");
  if (const Value* fail = table.find("fail")) rule.fail = failure_of(*fail);
}

void read_call_rule(const Value& table, Rule& rule) {
  rule.call = call_glob(table.require("call"));
  read_failure(table, rule);
  if (rule.lose_device) return;
  if (!rule.fail) table.refuse("this rule does nothing: add 'fail' or 'lose_device'");
  const Api api = api_of_error(*rule.fail);
  for (const std::string_view call : calls_matching(rule.call)) {
    if (api_of(call) == api) continue;
    table.require("fail").refuse(fmt::format("{} cannot return {}, which belongs to the other API",
                                             call, error_name(api, *rule.fail)));
  }
}

void read_command_rule(const Value& table, Rule& rule) {
  if (const Value& command = table.require("command"); command.word() != "*") {
    rule.command = command.choice<core::CommandKind>("command", core::kCommandKindNames);
    if (rule.command == core::CommandKind::kHost) {
      command.refuse("the program completes a 'host' command itself, so no rule can act on one");
    }
  }
  for (const std::string_view key : {"name", "skip"}) {
    const Value* value = in_force(table, key);
    if (value && rule.command && rule.command != core::CommandKind::kKernel) {
      value->refuse(fmt::format("'{}' applies only to kernels", key));
    }
  }
  exclude(table, "hang", {"takes", "hold_until", "fail", "lose_device", "skip", "not_ready_once"},
          "a command that hangs never completes");
  read_failure(table, rule);
  if (rule.fail == error_code("ZE_RESULT_NOT_READY")) {
    table.require("fail").refuse("a command cannot end as not ready; see 'not_ready_once'");
  }
  if (const Value* name = table.find("name")) rule.name = name->word();
  if (const Value* takes = table.find("takes")) rule.takes = takes->duration();
  if (const Value* hold = table.find("hold_until")) rule.hold_until = release_of(*hold);
  rule.hang = flag(table, "hang");
  rule.skip = flag(table, "skip");
  rule.not_ready_once = flag(table, "not_ready_once");
  if (!(rule.fail || rule.lose_device || rule.takes || rule.hold_until || rule.hang || rule.skip ||
        rule.not_ready_once)) {
    table.refuse(
        "this rule does nothing: add takes, hold_until, hang, fail, lose_device, skip or "
        "not_ready_once");
  }
}

void read_callback_rule(const Value& callback, Rule& rule) {
  callback.allow_keys({"delay", "thread"});
  if (callback.members().empty()) callback.refuse("'callback' needs a delay or a thread");
  if (const Value* delay = callback.find("delay")) rule.callback_delay = delay->duration();
  if (const Value* thread = callback.find("thread")) {
    rule.callback_thread = thread->choice<CallbackThread>("thread", kCallbackThreadNames);
  }
}

}  // namespace

std::vector<std::string_view> calls_matching(const std::string& glob) {
  const Names known = known_calls();
  if (const auto exact = std::ranges::equal_range(known, std::string_view(glob)); !exact.empty()) {
    return {exact.front()};
  }
  std::vector<std::string_view> calls;
  for (const std::string_view call : known) {
    if (os::glob_matches(glob, std::string(call))) calls.push_back(call);
  }
  if (calls.empty()) throw InputError(unknown("call", glob, known));
  return calls;
}

Rule parse_rule(const Value& table) {
  Rule rule;
  rule.subject = subject_of(table);
  const Value* location = table.find("location");
  rule.location = location ? location->string() : table.location();
  if (const Value* process = table.find("process")) rule.process = process->word();
  rule.occurrence = occurrence_of(table);
  switch (rule.subject) {
    case Subject::kCall:
      read_call_rule(table, rule);
      break;
    case Subject::kCommand:
      read_command_rule(table, rule);
      break;
    case Subject::kMemory:
      rule.memory_budget = table.require("memory_budget").size();
      break;
    case Subject::kBuild:
      rule.build_log = table.require("fail_build").string();
      break;
    case Subject::kCallback:
      read_callback_rule(table.require("callback"), rule);
      break;
  }
  return rule;
}

}  // namespace mockdriver::scenario
