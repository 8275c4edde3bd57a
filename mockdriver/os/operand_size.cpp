#include "mockdriver/os/operand_size.h"

namespace mockdriver::os {
namespace {

/// In the order in which the VEX and EVEX encodings number them.
enum class Prefix : std::uint8_t { kNone, k66, kF3, kF2 };

/// For an opcode that follows 0F, which with a VEX or EVEX prefix is implied.
std::size_t size_of_extended(std::uint8_t opcode, Prefix prefix, std::size_t vector, bool wide) {
  switch (opcode) {
    case 0x10:  // MOVUPS and its kin
    case 0x11:
    case 0x28:
    case 0x29:
    case 0x2b:
    case 0x58:  // ADDPS, MULPS, SUBPS, DIVPS and their kin
    case 0x59:
    case 0x5c:
    case 0x5e:
      return prefix == Prefix::kF3 ? 4 : prefix == Prefix::kF2 ? 8 : vector;
    case 0x2e:  // UCOMISS, COMISS
    case 0x2f:
      return prefix == Prefix::kNone ? 4 : 8;
    case 0x5a:  // CVTSS2SD
      return 4;
    case 0x6e:  // MOVD, MOVQ
    case 0x7e:
      return wide || prefix == Prefix::kF3 ? 8 : 4;
    case 0xd6:
      return 8;
    case 0x6f:  // MOVDQA, MOVDQU, MOVNTDQ, PADDQ, PADDD
    case 0x7f:
    case 0xe7:
    case 0xd4:
    case 0xfe:
      return prefix == Prefix::kNone ? 8 : vector;
    case 0xb7:  // MOVZX, MOVSX
    case 0xbf:
      return 2;
    default:
      return 1;
  }
}

/// `code` is at the prefix's first byte.
std::size_t size_of_vector_instruction(const std::uint8_t* code) {
  const auto prefix_in = [](std::uint8_t byte) { return static_cast<Prefix>(byte & 3U); };
  const auto length_in = [](std::uint8_t byte) { return (byte & 4U) != 0 ? 32U : 16U; };
  if (code[0] == 0xc5)
    return size_of_extended(code[2], prefix_in(code[1]), length_in(code[1]), false);
  const bool wide = (code[2] & 0x80U) != 0;
  if ((code[1] & 7U) != 1) return 1;
  if (code[0] == 0xc4)
    return size_of_extended(code[3], prefix_in(code[2]), length_in(code[2]), wide);
  const bool masks_or_broadcasts = (code[3] & 0x17U) != 0;
  if (masks_or_broadcasts) return 1;
  return size_of_extended(code[4], prefix_in(code[2]), 16U << ((code[3] >> 5U) & 3U), wide);
}

}  // namespace

MemoryOperand memory_operand_of(const std::uint8_t* code) {
  constexpr std::uint8_t kLock = 0xf0;
  Prefix prefix = Prefix::kNone;
  bool narrow = false;
  for (; *code == 0x66 || *code == 0xf2 || *code == 0xf3 || *code == kLock; ++code) {
    narrow = narrow || *code == 0x66;
    if (*code == 0x66 && prefix == Prefix::kNone) prefix = Prefix::k66;
    if (*code == 0xf2 || *code == 0xf3) prefix = *code == 0xf3 ? Prefix::kF3 : Prefix::kF2;
  }
  if (*code == 0xc4 || *code == 0xc5 || *code == 0x62) return {size_of_vector_instruction(code)};
  const bool has_rex = (*code & 0xf0U) == 0x40;
  const bool wide = has_rex && (*code & 8U) != 0;
  const std::uint8_t opcode = code[has_rex ? 1 : 0];
  if (opcode == 0x0f) return {size_of_extended(code[has_rex ? 2 : 1], prefix, 16, wide)};
  // Of each pair of opcodes below, the even one is for a byte.
  const std::size_t word = wide ? 8 : narrow ? 2 : 4;
  const std::size_t size = (opcode & 1U) != 0 ? word : 1;
  const unsigned pair = opcode & 0xfeU;
  if (pair == 0xa4 || pair == 0xaa) return {size, prefix == Prefix::kF3};  // MOVS, STOS
  if (opcode == 0x63) return {4};                                          // MOVSXD
  const bool is_arithmetic = opcode < 0x40 && (opcode & 7U) < 4;
  const bool is_move_or_test = (opcode >= 0x80 && opcode <= 0x8b) || pair == 0xc6 || pair == 0xf6;
  return {is_arithmetic || is_move_or_test ? size : 1};
}

}  // namespace mockdriver::os
