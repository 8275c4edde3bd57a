#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#define SPV_ENABLE_UTILITY_CODE
#include <spirv/unified1/spirv.hpp11>

namespace mockdriver::kernel {

using Id = std::uint32_t;
using spv::Op;

/// Instructions that the oldest supported headers lack.
enum class NewerOp : std::uint32_t {
  kTypeMatrix = 4456,
  kMatrixLoad = 4457,
  kMatrixStore = 4458,
  kMatrixMulAdd = 4459,
  kMatrixLength = 4460,
  kConvertFToBF16 = 6116,
  kConvertBF16ToF = 6117,
  kRoundFToTF32 = 6426,
  kMatrixCoordinates = 6440,
  kMatrixPrefetch = 6449,
  kHandleToImage = 6529,
  kHandleToSampledImage = 6531,
};

/// Each throws a BuildError.
[[noreturn]] void malformed(std::string_view what);
[[noreturn]] void unsupported(std::string_view what);
[[noreturn]] void past_limit(std::string_view what, std::uint64_t limit);
[[noreturn]] void link_failure(std::string_view what);

std::string op_name(Op op);

/// One SPIR-V instruction. Word 0 holds the opcode; reading past the end is a BuildError.
class Words {
 public:
  explicit Words(const std::uint32_t* first) : first_(first) {}

  [[nodiscard]] Op op() const { return static_cast<Op>(*first_ & spv::OpCodeMask); }
  [[nodiscard]] NewerOp newer_op() const { return static_cast<NewerOp>(op()); }
  [[nodiscard]] std::uint32_t size() const { return *first_ >> spv::WordCountShift; }
  std::uint32_t operator[](std::uint32_t index) const {
    if (index >= size()) reject("has too few operands");
    return first_[index];
  }
  template <class Enum>
  [[nodiscard]] Enum as(std::uint32_t index) const {
    return static_cast<Enum>((*this)[index]);
  }
  [[nodiscard]] std::span<const std::uint32_t> from(std::uint32_t index) const {
    if (index > size()) reject("has too few operands");
    return {first_ + index, first_ + size()};
  }
  [[nodiscard]] std::string_view text(std::uint32_t index) const;
  /// A number of one word, or of two when `wide`.
  [[nodiscard]] std::uint64_t number(std::uint32_t index, bool wide) const {
    return (*this)[index] | (wide ? std::uint64_t{(*this)[index + 1]} << 32 : 0);
  }
  /// Only valid inside a function, which always has its OpFunctionEnd.
  [[nodiscard]] Words next() const { return Words(first_ + size()); }

  [[noreturn]] void reject(std::string_view why) const;

 private:
  const std::uint32_t* first_;
};

}  // namespace mockdriver::kernel
