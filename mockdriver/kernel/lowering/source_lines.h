#pragma once

#include "mockdriver/kernel/lowering/linker.h"

namespace mockdriver::kernel {

/// Follows a function's debug instructions, to know which source line the next one comes from.
class SourceLines {
 public:
  SourceLines(const Unit& unit, Library& library) : unit_(unit), library_(library) {}

  /// Takes note of any instruction, and returns the index in Library::lines that now applies.
  std::uint32_t follow(Words words);
  /// Debug instructions hold to the end of their block.
  void end_block();

 private:
  [[nodiscard]] bool read(Words words);
  [[nodiscard]] SourceLine users_line() const;
  [[nodiscard]] std::string_view set_of(Words words) const;
  [[nodiscard]] std::uint32_t number_in(Words words, std::uint32_t index) const;
  [[nodiscard]] std::string_view file_of(Id source_or_scope) const;

  const Unit& unit_;
  Library& library_;
  SourceLine line_;
  Id inlined_at_ = 0;
  std::uint32_t index_ = 0;
  std::map<std::pair<std::string_view, std::uint32_t>, std::uint32_t> indexes_;
};

}  // namespace mockdriver::kernel
