#include "mockdriver/forward/mirrored_work.h"

#include "mockdriver/api/work.h"

namespace mockdriver::forward {

MirroredWork::MirroredWork(Call& call, core::CommandKind of_kind, std::string_view function)
    : Work(of_kind, api::recording_stack(call)), function_(function) {}

MirroredWork::MirroredWork(const Crossing& crossing, std::string_view function)
    : MirroredWork(crossing.call, crossing.info.command, function) {
  target_ = bytes_at(crossing, crossing.info.transfer.target);
  source_ = bytes_at(crossing, crossing.info.transfer.source);
}

std::optional<MirroredWork::Bytes> MirroredWork::bytes_at(const Crossing& crossing,
                                                          scenario::Transfer::Side side) {
  if (side.memory == 0) return std::nullopt;
  const auto size = crossing.argument<std::size_t>(crossing.info.transfer.size);
  const auto* const address = crossing.argument<void*>(side.memory);
  const bool is_buffer = side.offset != 0;
  Shadow* const memory =
      is_buffer ? crossing.shadow(side.memory) : Shadows::instance().allocation_at(address);
  if (!memory) {
    return is_buffer || !address ? std::nullopt
                                 : std::optional(Bytes{core::Range::of(address, size)});
  }
  const std::size_t offset = is_buffer ? crossing.argument<std::size_t>(side.offset)
                                       : core::address_of(address) - core::address_of(memory->real);
  const core::Range whole = memory->bytes();
  if (offset > whole.size() || size > whole.size() - offset) return std::nullopt;
  return Bytes{{whole.begin + offset, whole.begin + offset + size}, memory};
}

void MirroredWork::perform(core::Execution& execution) {
  if (source_) execution.read(source_->range);
  if (target_) execution.write(target_->range);
}

}  // namespace mockdriver::forward
