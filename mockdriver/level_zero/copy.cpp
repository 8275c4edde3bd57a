// The commands that copy, fill or move memory.

#include <fmt/core.h>

#include <bit>

#include "mockdriver/api/box.h"
#include "mockdriver/api/features.h"
#include "mockdriver/api/memory.h"
#include "mockdriver/api/work.h"
#include "mockdriver/level_zero/command_list.h"

namespace mockdriver::level_zero {
namespace {

constexpr ze_result_t kBadRange = ZE_RESULT_ERROR_INVALID_ARGUMENT;

/// Intel's driver lets a copy leave its allocation. Here it is reported, and nothing is copied.
template <typename Make>
Ref<core::Work> copy_if_inside(Call& call, const Make& make) {
  try {
    return make();
  } catch (api::Error& error) {
    if (!error.finding || error.finding->rule != ledger::Rule::kCommandRange) throw;
    call.report(std::move(*error.finding));
    return api::no_work(call, core::CommandKind::kCopy);
  }
}

/// Intel's driver makes the program's own memory reachable for copies alone.
void require_reachable(Call& call, const void* pointer) {
  api::require(api::is_in_devices_reach(call, pointer), kBadRange,
               "ptr is neither in an allocation nor imported");
}

ze_result_t append_copy(Call& call, ze_command_list_handle_t handle, void* target,
                        const void* source, std::size_t size, const EventHandles& events,
                        bool crosses_contexts) {
  CommandList& list = CommandList::to_append_to(call, handle);
  require_pointer(target, "dstptr");
  require_pointer(source, "srcptr");
  Ref<core::Work> work =
      copy_if_inside(call, [&] { return api::copy_work(call, target, source, size, kBadRange); });
  // Intel's driver does not check. A copy onto itself comes out right in any order.
  if (target != source && core::Range::of(target, size).overlaps(core::Range::of(source, size))) {
    call.report(api::misuse(ledger::Rule::kOverlap, "the source and the target overlap"));
  }
  if (!crosses_contexts) return list.append(call, std::move(work), events);
  return list.append(call, {.work = std::move(work),
                            .waits = list.waits(call, events),
                            .signal = list.signal(call, events.signal),
                            .crosses_contexts = true});
}

ze_result_t zeCommandListAppendMemoryCopy(Call& call, ze_command_list_handle_t list, void* target,
                                          const void* source, std::size_t size,
                                          ze_event_handle_t signal, std::uint32_t wait_count,
                                          ze_event_handle_t* waits) {
  return append_copy(call, list, target, source, size, {signal, wait_count, waits}, false);
}

ze_result_t zeCommandListAppendMemoryCopyFromContext(Call& call, ze_command_list_handle_t list,
                                                     void* target, ze_context_handle_t context,
                                                     const void* source, std::size_t size,
                                                     ze_event_handle_t signal,
                                                     std::uint32_t wait_count,
                                                     ze_event_handle_t* waits) {
  call.get<Context>(context);
  return append_copy(call, list, target, source, size, {signal, wait_count, waits}, true);
}

/// A depth of 0 means two dimensions.
api::Extent extent_of(const ze_copy_region_t& region) {
  return {region.width, region.height, std::max(region.depth, 1U)};
}

api::Region region_of(const void* base, const ze_copy_region_t& region, std::uint32_t pitch,
                      std::uint32_t slice_pitch) {
  return {base,
          {region.originX, region.originY, region.originZ},
          pitch,
          region.depth == 0 ? 0 : slice_pitch};
}

ze_result_t zeCommandListAppendMemoryCopyRegion(
    Call& call, ze_command_list_handle_t handle, void* target,
    const ze_copy_region_t* target_region, std::uint32_t target_pitch,
    std::uint32_t target_slice_pitch, const void* source, const ze_copy_region_t* source_region,
    std::uint32_t source_pitch, std::uint32_t source_slice_pitch, ze_event_handle_t signal,
    std::uint32_t wait_count, ze_event_handle_t* waits) {
  CommandList& list = CommandList::to_append_to(call, handle);
  require_pointer(target, "dstptr");
  require_pointer(target_region, "dstRegion");
  require_pointer(source, "srcptr");
  require_pointer(source_region, "srcRegion");
  const api::Extent extent = extent_of(*source_region);
  if (extent != extent_of(*target_region))
    tolerate(call, "the two regions differ in width, height or depth");
  const api::Region to = region_of(target, *target_region, target_pitch, target_slice_pitch);
  const api::Region from = region_of(source, *source_region, source_pitch, source_slice_pitch);
  Ref<core::Work> work =
      copy_if_inside(call, [&] { return api::copy_work(call, to, from, extent, kBadRange); });
  if (api::Box{to, extent}.overlaps({from, extent})) {
    call.report(api::misuse(ledger::Rule::kOverlap, "the two regions overlap"));
  }
  return list.append(call, std::move(work), {signal, wait_count, waits});
}

/// A profile that is not strict takes patterns up to this size on any queue group.
constexpr std::size_t kUsualFillPattern = 4;

ze_result_t zeCommandListAppendMemoryFill(Call& call, ze_command_list_handle_t handle, void* target,
                                          const void* pattern, std::size_t pattern_size,
                                          std::size_t size, ze_event_handle_t signal,
                                          std::uint32_t wait_count, ze_event_handle_t* waits) {
  CommandList& list = CommandList::to_append_to(call, handle);
  require_pointer(target, "ptr");
  require_pointer(pattern, "pattern");
  if (!std::has_single_bit(pattern_size)) {
    api::invalid(
        ZE_RESULT_ERROR_INVALID_SIZE,
        fmt::format("the pattern has {} bytes, which is not a power of two", pattern_size));
  }
  if (const std::size_t limit = max_fill_pattern(list.queue_group()); pattern_size > limit) {
    if (pattern_size > kUsualFillPattern || call.profile().strict) {
      api::invalid(ZE_RESULT_ERROR_INVALID_SIZE,
                   fmt::format("the pattern has {} bytes, and its queue group takes up to {}",
                               pattern_size, limit));
    }
    api::note_beyond_device(
        call, fmt::format("a fill pattern of {} bytes on a copy engine", pattern_size));
  }
  require_reachable(call, target);
  if (size % pattern_size != 0) tolerate(call, "the size is not a multiple of the pattern's");
  // Nothing else bounds the pattern, so the range is checked before it is read.
  api::check_range(call, target, size, kBadRange);
  const std::span bytes(static_cast<const std::byte*>(pattern),
                        std::clamp<std::size_t>(size, 1, pattern_size));
  return list.append(call, api::fill_work(call, target, size, bytes, kBadRange),
                     {signal, wait_count, waits});
}

ze_result_t append_hint(Call& call, ze_command_list_handle_t handle, const void* pointer,
                        std::size_t size, bool must_be_reachable) {
  CommandList& list = CommandList::to_append_to(call, handle);
  require_pointer(pointer, "ptr");
  if (must_be_reachable) require_reachable(call, pointer);
  api::check_range(call, pointer, size, kBadRange);
  return list.append(call, api::no_work(call, core::CommandKind::kMigrate));
}

ze_result_t zeCommandListAppendMemoryPrefetch(Call& call, ze_command_list_handle_t list,
                                              const void* pointer, std::size_t size) {
  return append_hint(call, list, pointer, size, true);
}

ze_result_t zeCommandListAppendMemAdvise(Call& call, ze_command_list_handle_t list,
                                         ze_device_handle_t device, const void* pointer,
                                         std::size_t size, ze_memory_advice_t advice) {
  call.get<Device>(device);
  const auto value = static_cast<std::uint32_t>(advice);
  if (value > ZE_MEMORY_ADVICE_CLEAR_SYSTEM_MEMORY_PREFERRED_LOCATION) {
    tolerate(call, fmt::format("the advice is {:#x}, which is no ze_memory_advice_t", value));
  }
  return append_hint(call, list, pointer, size, false);
}

ze_result_t zeCommandListAppendMemoryCopyWithParameters(Call& call, ze_command_list_handle_t list,
                                                        void* target, const void* source,
                                                        std::size_t size, const void* next,
                                                        ze_event_handle_t signal,
                                                        std::uint32_t wait_count,
                                                        ze_event_handle_t* waits) {
  call.get<CommandList>(list);
  require_no_parameters(next);
  return zeCommandListAppendMemoryCopy(call, list, target, source, size, signal, wait_count, waits);
}

ze_result_t zeCommandListAppendMemoryFillWithParameters(Call& call, ze_command_list_handle_t list,
                                                        void* target, const void* pattern,
                                                        std::size_t pattern_size, std::size_t size,
                                                        const void* next, ze_event_handle_t signal,
                                                        std::uint32_t wait_count,
                                                        ze_event_handle_t* waits) {
  call.get<CommandList>(list);
  require_no_parameters(next);
  return zeCommandListAppendMemoryFill(call, list, target, pattern, pattern_size, size, signal,
                                       wait_count, waits);
}

}  // namespace

void bind_copy(Bindings& bindings) {
  bindings.add({
      MOCKDRIVER_ZE_ENTRY(zeCommandListAppendMemoryCopy),
      MOCKDRIVER_ZE_ENTRY(zeCommandListAppendMemoryCopyFromContext),
      MOCKDRIVER_ZE_ENTRY(zeCommandListAppendMemoryCopyRegion),
      MOCKDRIVER_ZE_ENTRY(zeCommandListAppendMemoryFill),
      MOCKDRIVER_ZE_ENTRY(zeCommandListAppendMemoryPrefetch),
      MOCKDRIVER_ZE_ENTRY(zeCommandListAppendMemAdvise),
      MOCKDRIVER_ZE_ENTRY(zeCommandListAppendMemoryCopyWithParameters),
      MOCKDRIVER_ZE_ENTRY(zeCommandListAppendMemoryFillWithParameters),
  });
}

}  // namespace mockdriver::level_zero
