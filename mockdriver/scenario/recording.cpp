#include "mockdriver/scenario/recording.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <span>

#include "mockdriver/scenario/toml.h"

namespace mockdriver::scenario {
namespace {

constexpr std::size_t kLongestGroup = 48;
constexpr int kDeepestGroup = 3;
constexpr std::size_t kCallsWidth = 98;
constexpr std::string_view kBlanks = " \t\r\n";

/// Takes the next word off `text`; empty at its end.
std::string_view take_word(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  const std::string_view word = text.substr(0, text.find_first_of(kBlanks));
  text.remove_prefix(word.size());
  return word;
}

std::size_t repeats_at_front(std::span<const std::string> words, std::size_t length) {
  std::size_t end = length;
  while (end < words.size() && words[end] == words[end - length]) ++end;
  return end / length;
}

std::string repeated(std::span<const std::string> group, std::size_t times) {
  if (group.size() == 1 && group[0].find('*') == std::string::npos) {
    return fmt::format("{}*{}", group[0], times);
  }
  std::string text = "(";
  for (const std::string& word : group) text += ' ' + word;
  return fmt::format("{} )*{}", text, times);
}

/// Folds each run of equal groups of up to `longest` words into one word.
std::vector<std::string> folded(std::span<const std::string> words, std::size_t longest) {
  std::vector<std::string> result;
  while (!words.empty()) {
    std::size_t length = 1;
    std::size_t times = repeats_at_front(words, 1);
    while (times == 1 && length < std::min(longest, words.size() / 2)) {
      times = repeats_at_front(words, ++length);
    }
    if (times == 1) length = 1;
    result.push_back(times == 1 ? words[0] : repeated(words.first(length), times));
    words = words.subspan(length * times);
  }
  return result;
}

RecordedCall parse_call(std::string_view word) {
  const std::size_t at = std::min(word.find('@'), word.size());
  RecordedCall call{std::string(word.substr(0, at))};
  const auto in_name = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  constexpr std::size_t kLongestName = 200;
  if (at == 0 || at > kLongestName || !std::ranges::all_of(call.name, in_name)) {
    throw InputError(fmt::format("{} is not a call's name", cite(word)));
  }
  if (at == word.size()) return call;
  const std::uint64_t thread = parse_count(word.substr(at + 1));
  if (thread == 0 || thread > UINT32_MAX) {
    throw InputError(fmt::format("{} names no thread: they count from 1", cite(word)));
  }
  call.thread = static_cast<std::uint32_t>(thread);
  return call;
}

/// Makes the calls from `first` on occur `times` in all.
void repeat_tail(std::vector<RecordedCall>& calls, std::size_t first, std::uint64_t times,
                 std::size_t most) {
  const std::size_t length = calls.size() - first;
  if (times == 0 || length == 0) throw InputError("a repetition must repeat something");
  if (first > most || times > (most - first) / length) {
    throw InputError(fmt::format("a replay file may list at most {} calls", kMostRecordedCalls));
  }
  for (std::size_t i = 0; i < length * (times - 1); ++i) {
    calls.push_back(RecordedCall(calls[first + i]));
  }
}

Recording::Process parse_process(const Value& table, std::size_t most_calls) {
  table.allow_keys({"program", "count", "calls"});
  Recording::Process process;
  if (const Value* program = table.find("program")) process.program = program->string();
  const Value& calls = table.require("calls");
  const std::string& text = calls.string();
  process.calls = calls.located([&] { return parse_calls(text, most_calls); });
  const Value* count = table.find("count");
  process.count = count ? count->count(process.calls.size()) : process.calls.size();
  return process;
}

}  // namespace

std::string calls_text(const std::vector<RecordedCall>& calls) {
  std::vector<std::string> words;
  words.reserve(calls.size());
  for (const RecordedCall& call : calls) {
    words.push_back(call.thread == 1 ? call.name : fmt::format("{}@{}", call.name, call.thread));
  }
  words = folded(words, 1);
  for (int depth = 0; depth < kDeepestGroup; ++depth) words = folded(words, kLongestGroup);

  std::string text;
  std::size_t column = 0;
  for (std::string_view group : words) {
    for (std::string_view word; !(word = take_word(group)).empty();) {
      const bool wraps = column + word.size() >= kCallsWidth;
      if (!text.empty()) text += wraps ? '\n' : ' ';
      text += word;
      column = (wraps ? 0 : column + 1) + word.size();
    }
  }
  return text;
}

std::vector<RecordedCall> parse_calls(std::string_view text, std::size_t most) {
  std::vector<RecordedCall> calls;
  std::vector<std::size_t> groups;
  for (std::string_view word; !(word = take_word(text)).empty();) {
    if (word == "(") {
      groups.push_back(calls.size());
      continue;
    }
    const std::size_t star = std::min(word.find('*'), word.size());
    std::size_t first = calls.size();
    if (word.substr(0, star) == ")") {
      if (groups.empty()) throw InputError("a ')' closes no group");
      first = groups.back();
      groups.pop_back();
    } else {
      calls.push_back(parse_call(word.substr(0, star)));
    }
    repeat_tail(calls, first, star == word.size() ? 1 : parse_count(word.substr(star + 1)), most);
  }
  if (!groups.empty()) throw InputError("a '(' is never closed");
  return calls;
}

Recording parse_recording(const Value& table) {
  table.allow_keys({"failures", "heap_leaks", "adapter", "timeout", "process"});
  Recording recording;
  if (const Value* failures = table.find("failures")) {
    for (const Value& failure : failures->elements()) recording.failures.push_back(failure.word());
  }
  if (const Value* heap_leaks = table.find("heap_leaks")) {
    recording.heap_leaks = heap_leaks->boolean();
  }
  if (const Value* adapter = table.find("adapter")) {
    recording.adapter = adapter->choice<Adapter>("adapter", kAdapterNames);
  }
  if (const Value* timeout = table.find("timeout")) {
    recording.timeout_seconds = timeout->number();
    if (!(timeout->number() > 0)) timeout->refuse("'timeout' must be above 0");
  }
  if (const Value* processes = table.find("process")) {
    std::size_t room = kMostRecordedCalls;
    for (const Value& process : processes->elements()) {
      room -= recording.processes.emplace_back(parse_process(process, room)).calls.size();
    }
  }
  return recording;
}

std::string to_toml(const Recording& recording) {
  std::string failures;
  for (const std::string& failure : recording.failures) {
    failures += (failures.empty() ? "" : ", ") + toml_string(failure);
  }
  std::string text = fmt::format("[replay]\nfailures = [{}]\n", failures);
  if (recording.heap_leaks) text += "heap_leaks = true\n";
  if (recording.adapter) text += fmt::format("adapter = \"{}\"\n", name_of(*recording.adapter));
  if (recording.timeout_seconds) text += fmt::format("timeout = {}\n", *recording.timeout_seconds);
  for (const Recording::Process& process : recording.processes) {
    text += fmt::format("\n[[replay.process]]\nprogram = {}\n", toml_string(process.program));
    if (process.count != process.calls.size()) text += fmt::format("count = {}\n", process.count);
    text += fmt::format("calls = '''\n{}\n'''\n", calls_text(process.calls));
  }
  return text;
}

}  // namespace mockdriver::scenario
