#include "mockdriver/kernel/spirv/spirv.h"

#include <fmt/core.h>

#include "mockdriver/kernel/error.h"

namespace mockdriver::kernel {

void malformed(std::string_view what) {
  throw BuildError(BuildFailure::kMalformed, fmt::format("error: malformed module: {}", what));
}

void unsupported(std::string_view what) {
  throw BuildError(BuildFailure::kUnsupported,
                   fmt::format("error: mockdriver does not support {}", what));
}

void past_limit(std::string_view what, std::uint64_t limit) {
  throw BuildError(BuildFailure::kMalformed,
                   fmt::format("error: {} is past mockdriver's limit of {}", what, limit));
}

void link_failure(std::string_view what) {
  throw BuildError(BuildFailure::kLink, fmt::format("error: {}", what));
}

std::string op_name(Op op) {
  struct Name {
    std::uint32_t opcode;
    const char* text;
  };
  static constexpr Name kNames[] = {
#include "mockdriver/kernel/op_names.inc"
  };
  const auto opcode = static_cast<std::uint32_t>(op);
  for (const Name& name : kNames) {
    if (name.opcode == opcode) return name.text;
  }
  return fmt::format("opcode {}", opcode);
}

std::string_view Words::text(std::uint32_t index) const {
  const auto words = from(index);
  const std::string_view bytes(reinterpret_cast<const char*>(words.data()), words.size_bytes());
  const std::size_t end = bytes.find('\0');
  if (end == std::string_view::npos) reject("has a string with no end");
  return bytes.substr(0, end);
}

void Words::reject(std::string_view why) const {
  malformed(fmt::format("{} {}", op_name(op()), why));
}

}  // namespace mockdriver::kernel
