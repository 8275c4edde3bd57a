#include "adapters/level_zero/append.h"

#include "adapters/level_zero/program.h"

namespace mockdriver::adapters::level_zero {

void append_command(ze_command_list_handle_t list, const Command& command, const Links& links) {
  std::visit(Overloaded{
                 [&](Marker) {
                   ZE_CALL(zeCommandListAppendBarrier, list, links.signal, links.wait_count(),
                           links.wait_array());
                 },
                 [&](const Copy& copy) {
                   ZE_CALL(zeCommandListAppendMemoryCopy, list, copy.to.address(),
                           copy.from.address(), copy.size, links.signal, links.wait_count(),
                           links.wait_array());
                 },
                 [&](const Fill& fill) {
                   ZE_CALL(zeCommandListAppendMemoryFill, list, fill.to.address(),
                           fill.pattern.data(), fill.pattern.size(), fill.size, links.signal,
                           links.wait_count(), links.wait_array());
                 },
                 [&](const Launch& launch) {
                   static_cast<Kernel&>(*launch.kernel).append_launch(list, launch, links);
                 },
             },
             command);
}

}  // namespace mockdriver::adapters::level_zero
