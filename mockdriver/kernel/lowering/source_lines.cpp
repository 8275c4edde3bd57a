#include "mockdriver/kernel/lowering/source_lines.h"

#include "mockdriver/kernel/error.h"
#include "mockdriver/kernel/sizes.h"
#include "mockdriver/kernel/spirv/unit.h"

namespace mockdriver::kernel {
namespace {

/// The instructions that all sets of debug information share. Their operands start at word 5.
enum class Debug : std::uint8_t {
  kFunction = 20,
  kLexicalBlock = 21,
  kDiscriminator = 22,
  kScope = 23,
  kNoScope = 24,
  kInlinedAt = 25,
  kSource = 35,
  kLine = 103,
  kNoLine = 104,
};

bool is(Words words, Debug which) {
  return words.op() == Op::OpExtInst && words[4] == static_cast<std::uint32_t>(which);
}

SourceLine line_in(std::string_view file, std::uint32_t line) {
  const auto has = [&](std::string_view part) { return file.find(part) != std::string_view::npos; };
  return {file, line, has("/include/sycl/") || has("/include/CL/") || has("/include/c++/")};
}

}  // namespace

std::uint32_t SourceLines::follow(Words words) {
  SourceLine line;
  try {
    if (!read(words)) return index_;
    line = users_line();
  } catch (const BuildError&) {
    // Damaged debug information is no reason to refuse a module.
    return index_ = 0;
  }
  if (line.line == 0) return index_ = 0;
  const auto [found, is_new] = indexes_.try_emplace({line.file, line.line}, library_.lines.size());
  if (is_new) library_.lines.push_back(line);
  return index_ = found->second;
}

void SourceLines::end_block() {
  line_ = {};
  inlined_at_ = index_ = 0;
}

bool SourceLines::read(Words words) {
  const bool is_debug =
      words.op() == Op::OpExtInst && set_of(words).find("DebugInfo") != std::string_view::npos;
  if (words.op() == Op::OpLine) {
    line_ = line_in(file_of(words[1]), words[2]);
  } else if (words.op() == Op::OpNoLine || (is_debug && is(words, Debug::kNoLine))) {
    line_ = {};
  } else if (is_debug && is(words, Debug::kLine)) {
    line_ = line_in(file_of(words[5]), number_in(words, 6));
  } else if (is_debug && (is(words, Debug::kScope) || is(words, Debug::kNoScope))) {
    inlined_at_ = words.size() > 6 ? words[6] : 0;
  } else {
    return false;
  }
  return true;
}

/// Out of SYCL's headers, through the calls that were inlined.
SourceLine SourceLines::users_line() const {
  SourceLine line = line_;
  Id at = inlined_at_;
  for (std::uint32_t depth = 0; line.in_header && at != 0 && depth < kMaxNesting; ++depth) {
    const Words call = unit_.definition(at);
    if (!is(call, Debug::kInlinedAt)) break;
    // One set puts a column between the line and the scope.
    const std::uint32_t scope = set_of(call).ends_with(".200") ? 7 : 6;
    line = line_in(file_of(call[scope]), number_in(call, 5));
    at = call.size() > scope + 1 ? call[scope + 1] : 0;
  }
  return line;
}

std::string_view SourceLines::set_of(Words words) const {
  return unit_.definition(words[3]).text(2);
}

std::uint32_t SourceLines::number_in(Words words, std::uint32_t index) const {
  return set_of(words).starts_with("NonSemantic.") ? unit_.definition(words[index])[3]
                                                   : words[index];
}

std::string_view SourceLines::file_of(Id source_or_scope) const {
  Words words = unit_.definition(source_or_scope);
  if (is(words, Debug::kFunction)) {
    words = unit_.definition(words[7]);
  } else if (is(words, Debug::kLexicalBlock) || is(words, Debug::kDiscriminator)) {
    words = unit_.definition(words[5]);
  }
  if (is(words, Debug::kSource)) words = unit_.definition(words[5]);
  return words.op() == Op::OpString ? words.text(2) : std::string_view();
}

}  // namespace mockdriver::kernel
