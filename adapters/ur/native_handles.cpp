// The driver's own handles, both ways.

#include <algorithm>

#include "adapters/ur/entry_points.h"
#include "adapters/ur/objects.h"

namespace mockdriver::adapters::ur {
namespace {

void give(NativeHandle handle, ur_native_handle_t* out) {
  *non_null(out) = static_cast<ur_native_handle_t>(handle);
}

template <typename Properties>
Foreign foreign(ur_native_handle_t handle, const Properties* properties) {
  refuse_unless(handle != 0, UR_RESULT_ERROR_INVALID_NULL_HANDLE);
  return {NativeHandle{handle}, properties && properties->isNativeHandleOwned};
}

void give_platform(ur_platform_handle_t platform, ur_native_handle_t* out) {
  give(use(platform).device.device->platform()->native_handle(), out);
}

void give_device(ur_device_handle_t device, ur_native_handle_t* out) {
  give(use(device).device->native_handle(), out);
}

void give_context(ur_context_handle_t context, ur_native_handle_t* out) {
  give(use(context).context->native_handle(), out);
}

// On Level Zero the description's data is a flag for an immediate list.
void give_queue(ur_queue_handle_t queue, ur_queue_native_desc_t* description,
                ur_native_handle_t* out) {
  const NativeQueue native = use(queue).queue->native_queue();
  if (description && description->pNativeData)
    *static_cast<std::int32_t*>(description->pNativeData) = native.is_immediate_list ? 1 : 0;
  give(native.handle, out);
}

void give_event(ur_event_handle_t event, ur_native_handle_t* out) {
  std::shared_ptr<Event> own = use(event).event();
  if (!own) {  // The queue has taken it back, so any complete event can stand for it.
    own = event->context->context->create_queue()->enqueue(Marker{});
    own->wait();
  }
  const std::lock_guard lock{event->mutex};
  if (!event->kept) event->kept = std::move(own);
  give(event->kept->native_handle(), out);
}

void give_memory(ur_mem_handle_t memory, ur_device_handle_t, ur_native_handle_t* out) {
  give(use(memory).image ? memory->image->native_handle() : memory->memory->native_handle(), out);
}

void give_program(ur_program_handle_t program, ur_native_handle_t* out) {
  give(use(program).built()->native_handle(), out);
}

void give_kernel(ur_kernel_handle_t kernel, ur_native_handle_t* out) {
  give(use(kernel).kernel->native_handle(), out);
}

template <typename Matches>
ur_platform_handle_t_& find_platform(ur_adapter_handle_t adapter, const Matches& matches) {
  auto& platforms = platforms_of(adapter);
  const auto found = std::ranges::find_if(
      platforms, [&](const ur_platform_handle_t_& each) { return matches(*each.device.device); });
  refuse_unless(found != platforms.end(), UR_RESULT_ERROR_INVALID_VALUE);
  return *found;
}

// A driver with several devices is several platforms here, of which this is the first.
void adopt_platform(ur_native_handle_t native, ur_adapter_handle_t adapter,
                    const ur_platform_native_properties_t*, ur_platform_handle_t* out) {
  *non_null(out) = &find_platform(adapter, [&](const Device& device) {
    return device.platform()->native_handle() == NativeHandle{native};
  });
}

void adopt_device(ur_native_handle_t native, ur_adapter_handle_t adapter,
                  const ur_device_native_properties_t*, ur_device_handle_t* out) {
  *non_null(out) = &find_platform(adapter, [&](const Device& device) {
                      return device.native_handle() == NativeHandle{native};
                    }).device;
}

void adopt_context(ur_native_handle_t native, ur_adapter_handle_t adapter, std::uint32_t count,
                   const ur_device_handle_t* devices,
                   const ur_context_native_properties_t* properties, ur_context_handle_t* out) {
  refuse_unless(count <= 1, UR_RESULT_ERROR_UNSUPPORTED_FEATURE);
  const Foreign given = foreign(native, properties);
  auto context = std::make_unique<ur_context_handle_t_>();
  context->device =
      count == 1 ? *non_null(devices) : &find_platform(adapter, [&](const Device& device) {
                                           return device.is_in(given);
                                         }).device;
  context->context = use(context->device).device->adopt_context(given, options_from_environment());
  hand_over(context, out);
}

void adopt_queue(ur_native_handle_t native, ur_context_handle_t context, ur_device_handle_t,
                 const ur_queue_native_properties_t* properties, ur_queue_handle_t* out) {
  auto queue = std::make_unique<ur_queue_handle_t_>(context);
  bool is_immediate_list = false;
  for (const auto* link =
           static_cast<const ur_base_desc_t*>(properties ? properties->pNext : nullptr);
       link; link = static_cast<const ur_base_desc_t*>(link->pNext)) {
    if (link->stype == UR_STRUCTURE_TYPE_QUEUE_PROPERTIES) {
      queue->flags = reinterpret_cast<const ur_queue_properties_t*>(link)->flags;
    } else if (link->stype == UR_STRUCTURE_TYPE_QUEUE_NATIVE_DESC) {
      const void* flag = reinterpret_cast<const ur_queue_native_desc_t*>(link)->pNativeData;
      is_immediate_list = flag && *static_cast<const std::int32_t*>(flag) == 1;
    }
  }
  queue->queue = context->context->adopt_queue(foreign(native, properties), is_immediate_list,
                                               options_of(queue->flags));
  const auto [order, profiling] = queue->queue->options();
  if (order == Order::kOutOfOrder) queue->flags |= UR_QUEUE_FLAG_OUT_OF_ORDER_EXEC_MODE_ENABLE;
  if (profiling) queue->flags |= UR_QUEUE_FLAG_PROFILING_ENABLE;
  hand_over(queue, out);
}

void adopt_event(ur_native_handle_t native, ur_context_handle_t context,
                 const ur_event_native_properties_t* properties, ur_event_handle_t* out) {
  auto event = std::make_unique<ur_event_handle_t_>(
      context, use(context).context->adopt_event(foreign(native, properties)));
  hand_over(event, out);
}

void adopt_buffer(ur_native_handle_t native, ur_context_handle_t context,
                  const ur_mem_native_properties_t* properties, ur_mem_handle_t* out) {
  auto buffer = std::make_unique<ur_mem_handle_t_>(context);
  buffer->memory = context->context->adopt_buffer(foreign(native, properties));
  hand_over(buffer, out);
}

void adopt_image(ur_native_handle_t native, ur_context_handle_t context,
                 const ur_image_format_t* format, const ur_image_desc_t* description,
                 const ur_mem_native_properties_t* properties, ur_mem_handle_t* out) {
  auto image = std::make_unique<ur_mem_handle_t_>(context);
  image->image_format = *non_null(format);
  image->image = context->context->adopt_image(foreign(native, properties),
                                               image_shape(*format, *non_null(description)));
  hand_over(image, out);
}

void adopt_program(ur_native_handle_t native, ur_context_handle_t context,
                   const ur_program_native_properties_t* properties, ur_program_handle_t* out) {
  auto program = std::make_unique<ur_program_handle_t_>(context);
  program->program = context->context->adopt_program(foreign(native, properties));
  hand_over(program, out);
}

void adopt_kernel(ur_native_handle_t native, ur_context_handle_t context,
                  ur_program_handle_t program, const ur_kernel_native_properties_t* properties,
                  ur_kernel_handle_t* out) {
  non_null(out);
  auto adopted = use(context).context->adopt_kernel(foreign(native, properties),
                                                    program ? program->built() : nullptr);
  Owned<ur_program_handle_t, release<ur_program_handle_t_>> found;
  if (!program) {
    found.reset(new ur_program_handle_t_(context));
    found->program = adopted->program();
  }
  *out = new ur_kernel_handle_t_(program ? program : found.get(), std::move(adopted));
}

}  // namespace

void provide_native_handle_entry_points() {
  PROVIDE(urPlatformGetNativeHandle, give_platform);
  PROVIDE(urDeviceGetNativeHandle, give_device);
  PROVIDE(urContextGetNativeHandle, give_context);
  PROVIDE(urQueueGetNativeHandle, give_queue);
  PROVIDE(urEventGetNativeHandle, give_event);
  PROVIDE(urMemGetNativeHandle, give_memory);
  PROVIDE(urProgramGetNativeHandle, give_program);
  PROVIDE(urKernelGetNativeHandle, give_kernel);
  PROVIDE(urPlatformCreateWithNativeHandle, adopt_platform);
  PROVIDE(urDeviceCreateWithNativeHandle, adopt_device);
  PROVIDE(urContextCreateWithNativeHandle, adopt_context);
  PROVIDE(urQueueCreateWithNativeHandle, adopt_queue);
  PROVIDE(urEventCreateWithNativeHandle, adopt_event);
  PROVIDE(urMemBufferCreateWithNativeHandle, adopt_buffer);
  PROVIDE(urMemImageCreateWithNativeHandle, adopt_image);
  PROVIDE(urProgramCreateWithNativeHandle, adopt_program);
  PROVIDE(urKernelCreateWithNativeHandle, adopt_kernel);
}

}  // namespace mockdriver::adapters::ur
