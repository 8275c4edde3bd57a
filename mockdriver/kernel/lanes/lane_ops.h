#pragma once

#include "mockdriver/kernel/lanes/lane_function.h"

namespace mockdriver::kernel {

/// The common operations. Each has a 32-bit and a 64-bit form, chosen by its first operand.
enum class LaneOp : std::uint8_t {
  kCopy,
  kAdd,
  kSub,
  kMul,
  kUDiv,
  kSDiv,
  kURem,
  kSRem,
  kSMod,
  kAnd,
  kOr,
  kXor,
  kShiftLeft,
  kShiftRight,
  kShiftRightSigned,
  kEqual,
  kNotEqual,
  kULess,
  kULessEqual,
  kSLess,
  kSLessEqual,
  kUMin,
  kUMax,
  kSMin,
  kSMax,
  kSelect,       ///< c ? a : b
  kSignExtend,   ///< From `immediate` bits to the whole lane.
  kResize,       ///< To the other lane width, unsigned.
  kWidenSigned,  ///< To 64 bits.
  kIndex,        ///< The address b, plus a * immediate.
  kIndexShift,   ///< The address b, plus a << immediate.
  kFAdd,
  kFSub,
  kFMul,
  kFDiv,
  kFma,
  kSqrt,
  kFMin,
  kFMax,
  kFloor,
  kCeil,
  kTrunc,
  kRint,
  kFEqual,
  kFLess,
  kFLessEqual,
  kFLessOrGreater,
  kFUnordered,
  kFResize,  ///< Float to double, or back.
  kSToFloat,
  kUToFloat,
  kSToDouble,
  kUToDouble,
  kFToS32,  ///< These four truncate and saturate.
  kFToU32,
  kFToS64,
  kFToU64,
};

LaneFunction lane_function(LaneOp op, bool wide);
/// Its part for kUDiv to kSMod.
LaneFunction division_function(LaneOp op, bool wide);

}  // namespace mockdriver::kernel
