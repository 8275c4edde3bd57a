#include "mockdriver/report/stack.h"

#include <fmt/core.h>

#include <algorithm>
#include <initializer_list>

#include "mockdriver/os/files.h"
#include "mockdriver/os/glob.h"
#include "mockdriver/os/symbols.h"

namespace mockdriver::report {
namespace {

bool is_one_of(const std::string& module, std::initializer_list<std::string_view> prefixes) {
  const std::string name = os::file_name(module);
  return std::ranges::any_of(prefixes, [&](std::string_view p) { return name.starts_with(p); });
}

bool is_loader(const std::string& module) {
  return is_one_of(
      module, {"libze_loader.", "libze_validation_layer.", "libze_tracing_layer.", "libOpenCL."});
}

/// Drops the frames that start a process or a thread.
void trim_start_up(Stack& stack) {
  const auto main = std::ranges::find(stack, "main", &Frame::function);
  if (main != stack.end()) stack.erase(main + 1, stack.end());
  const bool through_libc =
      stack.size() > 2 && is_language_runtime(stack.rbegin()[1].address.module);
  if (main == stack.end() && through_libc &&
      (stack.back().function == "_start" || stack.back().function.empty())) {
    stack.pop_back();
  }
  while (stack.size() > 1 && is_language_runtime(stack.back().address.module)) stack.pop_back();
}

/// How much of `text`, which follows the word "operator", is that operator's name.
std::size_t operator_length(std::string_view text) {
  if (text.starts_with("()")) return 2;
  if (text.starts_with(' ')) return std::min(text.find('('), text.size());
  return std::min(text.find_first_not_of("<>=!+-*/%&|^~,[]"), text.size());
}

bool is_word_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
}

}  // namespace

bool is_driver(const std::string& module) { return is_one_of(module, {"libmockdriver.so"}); }

bool is_language_runtime(const std::string& module) {
  return is_one_of(module, {"libc.so", "libc-", "libstdc++.", "libc++.", "libc++abi.", "libgcc_s.",
                            "libpthread", "libdl.", "ld-linux", "liblsan.", "libasan.",
                            "libclang_rt.", "libmockdriver_heap.", "libmockdriver_turns."});
}

RawStack raw_stack(const ledger::Snapshot& snapshot, ledger::StackId id) {
  RawStack stack;
  for (const ledger::Frame& frame : snapshot.stack(id)) {
    const std::string& module = snapshot.text(frame.module);
    stack.push_back({module, module.empty() ? 0 : frame.offset});
  }
  return stack;
}

Stack symbolise(const RawStack& stack) {
  Stack frames;
  for (const RawFrame& raw : stack) {
    if (is_driver(raw.module) || is_loader(raw.module)) continue;
    for (const os::Symbol& symbol : os::symbols_at(raw.module, raw.offset)) {
      frames.push_back({symbol.function, symbol.file, symbol.line, raw});
    }
  }
  trim_start_up(frames);
  return frames;
}

std::string to_string(const Frame& frame) {
  if (frame.address.module.empty()) return "(generated code)";
  const std::string module = os::file_name(frame.address.module);
  if (frame.function.empty()) return fmt::format("{}+{:#x}", module, frame.address.offset);
  if (frame.file.empty()) return fmt::format("{} in {}", frame.function, module);
  return fmt::format("{} at {}:{}", frame.function, frame.file, frame.line);
}

std::string short_name(std::string_view function) {
  constexpr std::string_view kOperator = "operator";
  constexpr std::string_view kAnonymous = "(anonymous namespace)::";
  std::string name;
  int depth = 0;
  for (std::size_t i = 0; i < function.size(); ++i) {
    const std::string_view rest = function.substr(i);
    const char c = rest.front();
    const bool starts_word = i == 0 || !is_word_character(function[i - 1]);
    if (starts_word && rest.starts_with(kOperator)) {
      const std::size_t length = kOperator.size() + operator_length(rest.substr(kOperator.size()));
      if (depth == 0) name += rest.substr(0, length);
      i += length - 1;
    } else if (rest.starts_with(kAnonymous)) {
      i += kAnonymous.size() - 1;
    } else if (c == '<' || c == '(' || c == '[') {
      ++depth;
    } else if ((c == '>' && i > 0 && function[i - 1] != '-') || c == ')' || c == ']') {
      depth = std::max(depth - 1, 0);
    } else if (depth == 0 && c == ' ') {
      // After the parameters come qualifiers; before the name, its return type.
      const std::size_t end = std::min(rest.find_first_not_of("constvlaie&", 1), rest.size());
      const std::string_view word = rest.substr(1, end - 1);
      const bool is_qualifier = word == "const" || word == "volatile" || word.ends_with('&');
      if (is_qualifier) {
        i += word.size();
      } else if (!rest.starts_with(" [") && !rest.starts_with(" <")) {
        name.clear();
      }
    } else if (depth == 0) {
      name += c;
    }
  }
  return name.empty() ? std::string(function) : name;
}

bool is_library_plumbing(const Frame& frame) {
  const std::string name = short_name(frame.function);
  return name.starts_with("std::") || name.starts_with("__gnu_cxx::") ||
         name.starts_with("operator new") || name.starts_with("__gthread_") ||
         frame.file.find("/include/c++/") != std::string::npos ||
         is_language_runtime(frame.address.module);
}

bool matches(const std::string& glob, const Frame& frame) {
  if (os::glob_matches(glob, to_string(frame))) return true;
  if (frame.function.empty()) return false;
  const std::string name = short_name(frame.function);
  return os::glob_matches(glob, frame.function) || os::glob_matches(glob, name) ||
         os::glob_matches("*::" + glob, name);
}

}  // namespace mockdriver::report
