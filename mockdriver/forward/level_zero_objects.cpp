// What Level Zero's calls mean for the shadows of events, kernels and memory.

#include <array>

#include "mockdriver/forward/level_zero.h"
#include "mockdriver/forward/objects.h"
#include "mockdriver/level_zero/validation.h"
#include "mockdriver/os/process_memory.h"

namespace mockdriver::forward {
namespace {

void create_event_pool(Crossing& crossing) {
  Shadow* const pool = create(crossing);
  if (!pool) return;
  const auto& desc = *crossing.argument<const ze_event_pool_desc_t*>(1);
  pool->traits = {
      .counter_based =
          level_zero::find_in_chain<const ze_event_pool_counter_based_exp_desc_t>(
              desc.pNext, ZE_STRUCTURE_TYPE_COUNTER_BASED_EVENT_POOL_EXP_DESC) != nullptr,
      .follows_work = (desc.flags & (ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP |
                                     ZE_EVENT_POOL_FLAG_KERNEL_MAPPED_TIMESTAMP)) != 0};
}

void create_event(Crossing& crossing) {
  Shadow* const event = create(crossing);
  if (!event) return;
  if (event->owner()) event->traits = event->owner()->traits;
  event->traits.follows_work |= crossing.argument<const ze_event_desc_t*>(1)->signal != 0;
}

void make_counter_event(Crossing& crossing, bool outside_counter) {
  if (Shadow* const event = create(crossing)) {
    event->traits = {.counter_based = true, .outside_counter = outside_counter};
  }
}

void create_counter_event(Crossing& crossing) {
  // Most that may be chained to it give the counter's address.
  const auto* const desc = crossing.argument<const ze_event_counter_based_desc_t*>(2);
  make_counter_event(crossing, desc && desc->pNext);
}

void create_counter_event_at(Crossing& crossing) {
  make_counter_event(crossing, crossing.argument<void*>(2) || crossing.argument<void*>(3));
}

void open_counter_event(Crossing& crossing) { make_counter_event(crossing, true); }

void create_ze_kernel(Crossing& crossing) {
  Shadow* const kernel = create(crossing);
  if (kernel) name_kernel(*kernel, crossing.argument<const ze_kernel_desc_t*>(1)->pKernelName);
}

void set_argument_value(Crossing& crossing) {
  Shadow* const kernel = crossing.shadow(0);
  if (!crossing.forward() || !kernel) return;
  kernel->pointer_arguments[crossing.argument<std::uint32_t>(1)] = use_argument_value(crossing);
}

/// Which of a kernel's arguments may be pointers. Only Intel's driver tells their sizes.
std::vector<std::uint32_t> pointer_sized_arguments(ze_kernel_handle_t kernel) {
  const RealLevelZero& real = real_level_zero();
  ze_kernel_properties_t properties{.stype = ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES};
  real.kernel.pfnGetProperties(kernel, &properties);
  std::vector<std::uint32_t> indices;
  for (std::uint32_t index = 0; index < properties.numKernelArgs; ++index) {
    std::uint32_t size = sizeof(void*);
    if (real.get_argument_size) real.get_argument_size(kernel, index, &size);
    if (size == sizeof(void*)) indices.push_back(index);
  }
  return indices;
}

template <std::size_t kSizeAt, bool kHostVisible>
void allocate_memory(Crossing& crossing) {
  if (!crossing.forward()) return;
  Shadows::instance().add_allocation(crossing.call, kZeMemory, crossing.shadow(0),
                                     *crossing.argument<void**>(crossing.roles.size() - 1),
                                     crossing.argument<std::size_t>(kSizeAt), kHostVisible);
}

void open_memory(Crossing& crossing) {
  if (!crossing.forward()) return;
  void* const address = *crossing.argument<void**>(4);
  // A driver may give the same address for each opening of a handle.
  if (Shadow* const opened = Shadows::instance().allocation_at(address)) {
    return crossing.call.retain(*opened);
  }
  void* base = address;
  std::size_t size = 0;
  {
    const Outside outside(crossing.call.engine());
    real_level_zero().memory.pfnGetAddressRange(crossing.argument<ze_context_handle_t>(0), address,
                                                &base, &size);
  }
  Shadows::instance().add_allocation(crossing.call, kZeMemory, crossing.shadow(0), address,
                                     core::Range::of(base, size).end - core::address_of(address),
                                     true);
}

void free_memory(Crossing& crossing) {
  free_allocation(crossing, kZeMemory, crossing.argument<void*>(1));
}

void free_with_policy(Crossing& crossing) {
  const auto* const desc = crossing.argument<const ze_memory_free_ext_desc_t*>(1);
  FreePolicy policy = FreePolicy::kDeferred;
  if (desc && desc->freePolicy == 0) policy = FreePolicy::kAtOnce;
  if (desc && desc->freePolicy == ZE_DRIVER_MEMORY_FREE_POLICY_EXT_FLAG_BLOCKING_FREE) {
    policy = FreePolicy::kBlocking;
  }
  free_allocation(crossing, kZeMemory, crossing.argument<void*>(2), policy);
}

}  // namespace

void take_arguments(const Crossing& crossing, void* const* values) {
  Shadow* const kernel = crossing.shadow(*kKindOf<ze_kernel_handle_t>);
  if (!kernel || !values) return;
  if (!kernel->pointer_sized) {
    std::vector<std::uint32_t> indices;
    {
      const Outside outside(crossing.call.engine());
      indices = pointer_sized_arguments(static_cast<ze_kernel_handle_t>(kernel->real));
    }
    kernel->pointer_sized = std::move(indices);
  }
  for (const std::uint32_t index : *kernel->pointer_sized) {
    // A smaller value may lie at the very end of its page.
    std::array<std::uintptr_t, 1> word{};
    os::read_words(core::address_of(values[index]), word);
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    const auto* const pointer = reinterpret_cast<const void*>(word.front());
    if (Shadow* const object = Shadows::instance().peek(pointer)) object->mark_used();
    kernel->pointer_arguments[index] = pointer;
  }
}

Handler level_zero_object_handler(const scenario::EntryInfo& info) {
  const Handler own =
      handler_named(info.name, {{"zeEventPoolCreate", create_event_pool},
                                {"zeEventCreate", create_event},
                                {"zeEventCounterBasedCreate", create_counter_event},
                                {"zeEventCounterBasedOpenIpcHandle", open_counter_event},
                                {"zexCounterBasedEventCreate", create_counter_event_at},
                                {"zexCounterBasedEventCreate2", create_counter_event},
                                {"zeKernelCreate", create_ze_kernel},
                                {"zeKernelSetArgumentValue", set_argument_value},
                                {"zeMemAllocDevice", allocate_memory<2, false>},
                                {"zeMemAllocHost", allocate_memory<2, true>},
                                {"zeMemAllocShared", allocate_memory<3, true>},
                                {"zeMemOpenIpcHandle", open_memory},
                                {"zeMemCloseIpcHandle", free_memory},
                                {"zeMemFree", free_memory},
                                {"zeMemFreeExt", free_with_policy}});
  return own ? own : common_handler(info.action);
}

}  // namespace mockdriver::forward
