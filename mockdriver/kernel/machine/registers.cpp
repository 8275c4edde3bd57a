#include "mockdriver/kernel/machine/registers.h"

#include "mockdriver/kernel/lanes/lane_function.h"

namespace mockdriver::kernel {
namespace {

template <class T>
[[gnu::always_inline]] inline void write_rows(std::byte* lanes, const Shape& shape,
                                              const Layout& layout) {
  const std::size_t length = shape.row_length(layout);
  const auto step = static_cast<T>(shape.step[0]);
  for_each_row(shape, layout,
               [&](std::uint32_t lane, std::uint64_t first) __attribute__((always_inline)) {
                 T* const row = reinterpret_cast<T*>(lanes) + lane;
                 auto value = static_cast<T>(first);
                 for (std::size_t i = 0; i < length; ++i, value += step) row[i] = value;
               });
}

}  // namespace

bool Registers::prepare(const Executable& executable, std::uint32_t width, bool uses_shapes) {
  // The padding keeps registers from falling on the same cache sets.
  const std::size_t padding = width >= 128 ? 64 : 0;
  slot_bytes_ = width == 1 ? 8 : round_up(width, kChunkLanes) * 4 + padding;
  const bool grew = lanes_.reserve((executable.slot_count + 1) * slot_bytes_);
  if (!grew && executable_ == executable.serial && width_ == width && uses_shapes_ == uses_shapes)
    return false;
  executable_ = executable.serial;
  width_ = width;
  uses_shapes_ = uses_shapes;
  first_saved_slot_ = executable.first_saved_slot;
  states_.assign(executable.slot_count, {});
  // It stands for the operands that an instruction lacks.
  states_[0].form = Form::kUniform;
  return true;
}

std::uint64_t Registers::value(Operand operand, std::size_t lane) const {
  if (form(operand) != Form::kLanes) {
    return shape(operand).at(static_cast<std::uint32_t>(lane), layout_) &
           low_bits(8 * operand.lane_bytes());
  }
  return operand.wide() ? reinterpret_cast<const std::uint64_t*>(lanes(operand))[lane]
                        : reinterpret_cast<const std::uint32_t*>(lanes(operand))[lane];
}

void Registers::write(Operand operand, const Shape& shape, Run span) const {
  static const std::array kWriteRows = {Built<write_rows<std::uint32_t>>::best(),
                                        Built<write_rows<std::uint64_t>>::best()};
  if (!shape.is_uniform()) return kWriteRows[operand.wide()](lanes(operand), shape, layout_);
  lane_loops().fill[operand.wide()](lanes(operand) + span.begin * operand.lane_bytes(), shape.base,
                                    std::min(span.end, width_) - span.begin);
}

}  // namespace mockdriver::kernel
