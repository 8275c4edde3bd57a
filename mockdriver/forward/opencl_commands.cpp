// What OpenCL's calls mean for the shadows and the mirrored commands.

#include <algorithm>
#include <memory>

#include "mockdriver/api/runtime.h"
#include "mockdriver/forward/commands.h"
#include "mockdriver/forward/host_wait.h"
#include "mockdriver/forward/objects.h"
#include "mockdriver/forward/opencl.h"
#include "mockdriver/forward/untraced.h"
#include "mockdriver/opencl/allocation.h"
#include "mockdriver/opencl/ordering.h"
#include "mockdriver/probe/devices.h"

namespace mockdriver::forward {
namespace {

using core::CommandKind;

constexpr const api::Kind& kClEvent = *kKindOf<cl_event>;
constexpr const api::Kind& kClKernel = *kKindOf<cl_kernel>;

class UserEventGate final : public Gate {
 public:
  explicit UserEventGate(cl_command_queue queue) {
    const cl_icd_dispatch& cl = real_opencl();
    cl_int code = CL_SUCCESS;
    event_ = cl.clCreateUserEvent(
        probe::info_value<cl_context>(cl.clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT), &code);
    if (!event_) api::unsupported(code, "delaying a command, since no user event could be made");
  }
  UserEventGate(const UserEventGate&) = delete;
  UserEventGate& operator=(const UserEventGate&) = delete;
  ~UserEventGate() override { real_opencl().clReleaseEvent(event_); }

  void open() override { real_opencl().clSetUserEventStatus(event_, CL_COMPLETE); }
  [[nodiscard]] cl_event event() const { return event_; }

 private:
  cl_event event_;
};

/// Adds a gate to the call's wait list, which `wait_list` then holds.
std::shared_ptr<Gate> add_gate(Crossing& crossing, cl_command_queue queue,
                               std::vector<cl_event>& wait_list) {
  const Outside outside(crossing.call.engine());
  const auto gate = std::make_shared<UserEventGate>(queue);
  const auto list = crossing.find(Role::kHandleList, &kClEvent);
  const cl_uint count = list ? crossing.argument<cl_uint>(*list - 1) : 0;
  const auto* const events = list ? crossing.argument<const cl_event*>(*list) : nullptr;
  // The real driver is about to refuse it.
  if ((count == 0) != (events == nullptr)) return gate;

  wait_list.assign(events, events + count);
  wait_list.push_back(gate->event());
  const CommandKind kind = crossing.info.command;
  const bool waits_for_all =
      kind == CommandKind::kMarker || kind == CommandKind::kBarrier || kind == CommandKind::kWait;
  if (!list || (count == 0 && waits_for_all && crossing.roles.size() <= 4)) {
    // With a wait list it would no longer wait for all earlier commands; this is one of those.
    real_opencl().clEnqueueMarkerWithWaitList(queue, 1, wait_list.data(), nullptr);
  } else {
    crossing.replace(*list - 1, count + 1);
    crossing.replace(*list, wait_list.data());
  }
  return gate;
}

/// Forwards a call that blocks until `commands` and the events in its list are complete.
bool forward_wait(Crossing& crossing, std::vector<core::CommandRef> commands) {
  const Shadow* user_event = nullptr;
  for (const Ref<Shadow>& event : crossing.listed) {
    commands.push_back(event->signaller);
    if (!event->signaller && !event->host_signalled) user_event = event.get();
  }
  const HostWait wait(commands, user_event);
  return crossing.forward();
}

/// Forwards a call that enqueues what `submit` mirrors, and returns whether it succeeded.
template <typename Submit>
bool enqueue_on(Crossing& crossing, Shadow* queue, const Submit& submit) {
  Call& call = crossing.call;
  if (!queue || !queue->stream) {
    UntracedWaits::instance().lose_track();
    crossing.forward();
    crossing.adopt(nullptr);
    return crossing.code() == CL_SUCCESS;
  }
  // Rules must see a command before the driver does. Without them the device need not wait for us.
  const bool early = !call.runtime().scenario().rules.empty();
  Mirror mirror(call, *queue);
  std::vector<cl_event> wait_list;
  std::shared_ptr<Gate> gate;
  if (early) submit(mirror);
  if (early && mirror.is_delayed()) {
    gate = add_gate(crossing, static_cast<cl_command_queue>(queue->real), wait_list);
    mirror.delay_behind(gate);
  }
  const bool blocking = crossing.info.has(scenario::EntryInfo::kMayBlock) &&
                        crossing.argument<cl_bool>(crossing.find(Role::kNumber).value());
  const bool succeeded =
      blocking ? forward_wait(crossing, queue->stream->queue->tails()) : crossing.forward();
  Shadow* const event = crossing.adopt(queue->owner());
  if (!succeeded) {
    mirror.withdraw();
    return false;
  }
  if (!early) submit(mirror);
  mirror.confirm();
  if (event) event->signaller = mirror.last();
  if (blocking) observe(call.engine(), {&mirror.last(), 1}, true);
  return true;
}

bool enqueue_one(Crossing& crossing) {
  return enqueue_on(crossing, crossing.shadow(0), [&](Mirror& mirror) {
    Step step = step_of(crossing, kClEvent, kClKernel);
    step.order =
        opencl::order_in_queue(crossing.info.command, !step.waits.empty() || step.waits_unseen);
    mirror.submit(step);
  });
}

void enqueue(Crossing& crossing) { enqueue_one(crossing); }

void enqueue_svm_free(Crossing& crossing) {
  std::vector<Ref<Shadow>> allocations;
  if (void** const pointers = crossing.argument<void**>(2)) {
    for (const void* pointer : std::span(pointers, crossing.argument<cl_uint>(1))) {
      Shadow* const found =
          Shadows::instance().resolve(crossing.call, pointer, opencl::Allocation::kSvm);
      if (found) allocations.emplace_back(found);
    }
  }
  // The program's own function may run, and call clSVMFree, before this call returns.
  const bool program_frees = crossing.argument<void*>(3) != nullptr;
  for (const Ref<Shadow>& allocation : allocations) allocation->freed_in_order = true;
  const bool succeeded = enqueue_one(crossing);
  for (const Ref<Shadow>& allocation : allocations) {
    allocation->freed_in_order = succeeded;
    if (succeeded && !program_frees) release_unchecked(crossing.call, *allocation);
  }
}

void create_queue(Crossing& crossing) {
  Shadow* const queue = create(crossing);
  if (!queue) return;
  cl_command_queue_properties properties = 0;
  {
    const Outside outside(crossing.call.engine());
    properties = probe::info_value<cl_command_queue_properties>(
        real_opencl().clGetCommandQueueInfo, static_cast<cl_command_queue>(queue->real),
        CL_QUEUE_PROPERTIES);
  }
  queue->stream = std::make_unique<Stream>();
  queue->stream->queue.emplace(crossing.call.engine(), queue->queue_name(),
                               (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0);
}

void create_command_buffer(Crossing& crossing) {
  Shadow* const queue = crossing.listed.empty() ? nullptr : crossing.listed.front().get();
  crossing.forward();
  if (Shadow* const buffer = crossing.adopt(queue)) {
    buffer->stream = std::make_unique<Stream>(Stream{.in_order = false});
  }
}

void record(Crossing& crossing) {
  const Shadow* const buffer = crossing.shadow(0);
  if (!crossing.forward() || !buffer || !buffer->stream) return;
  buffer->stream->recorded.push_back(step_of(crossing, kClEvent, kClKernel));
}

/// The new arguments are not followed, so the old ones can no longer be relied on.
void update_commands(Crossing& crossing) {
  const Shadow* const buffer = crossing.shadow(0);
  if (!crossing.forward() || !buffer || !buffer->stream) return;
  for (Step& step : buffer->stream->recorded) step.needs.clear();
}

void enqueue_command_buffer(Crossing& crossing) {
  Shadow* const buffer = crossing.shadow(2);
  if (buffer) check_recording(crossing.call, *buffer);
  const bool names_queue =
      !crossing.listed.empty() && &crossing.listed.front()->kind() == kKindOf<cl_command_queue>;
  Shadow* const recorded_for = buffer ? buffer->owner() : nullptr;
  enqueue_on(crossing, names_queue ? crossing.listed.front().get() : recorded_for,
             [&](Mirror& mirror) {
               Step start = batch_step(crossing.call, core::kBeforeLater);
               start.waits.assign(crossing.listed.begin() + names_queue, crossing.listed.end());
               start.waits_unseen = crossing.lists_unseen;
               mirror.submit(start);
               if (buffer) mirror.replay(*buffer);
               mirror.submit(batch_step(crossing.call, core::kAfterEarlier));
             });
}

void wait_for_events(Crossing& crossing) {
  std::vector<core::CommandRef> commands;
  commands.reserve(crossing.listed.size());
  for (const Ref<Shadow>& event : crossing.listed) commands.push_back(event->signaller);
  forward_wait(crossing, {});
  if (crossing.code() != CL_SUCCESS &&
      crossing.code() != CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST) {
    return;
  }
  if (crossing.lists_unseen) return observe_everything(crossing.call.engine());
  observe(crossing.call.engine(), commands, true);
}

void observe_event(core::Engine& engine, const Shadow* event) {
  if (event) {
    observe(engine, {&event->signaller, 1}, false);
  } else {
    observe_everything(engine);
  }
}

void get_info(Crossing& crossing) {
  const auto* const value = crossing.argument<void*>(3);
  if (!crossing.forward() || !value) return;
  switch (crossing.argument<cl_uint>(1)) {
    case CL_EVENT_COMMAND_EXECUTION_STATUS:
      if (*static_cast<const cl_int*>(value) > CL_COMPLETE) return;
      [[fallthrough]];
    case CL_PROFILING_COMMAND_END:
    case CL_PROFILING_COMMAND_COMPLETE:
      return observe_event(crossing.call.engine(), crossing.shadow(0));
    case CL_EVENT_COMMAND_QUEUE:
    case CL_MEM_ASSOCIATED_MEMOBJECT:
    case CL_IMAGE_BUFFER:
    case CL_QUEUE_DEVICE:
    case CL_QUEUE_DEVICE_DEFAULT:
      return Shadows::instance().mark_valid(*static_cast<void* const*>(value));
    default:
      return;
  }
}

/// Made and destroyed under the lock.
struct EventCallback {
  void (*function)(cl_event, cl_int, void*);
  void* data;
  Ref<Shadow> event;
};

void deliver(cl_event event, cl_int status, void* data) {
  auto* const callback = static_cast<EventCallback*>(data);
  {
    const api::Control control;
    if (status <= CL_COMPLETE) observe_event(control.runtime.engine(), callback->event.get());
    Shadows::instance().mark_valid(event);
  }
  callback->function(event, status, callback->data);
  const api::Control control;
  delete callback;
}

void set_event_callback(Crossing& crossing) {
  const auto function = crossing.argument<decltype(EventCallback::function)>(2);
  if (!function) return pass(crossing);
  auto* const callback =
      new EventCallback{function, crossing.argument<void*>(3), crossing.shadow(0)};
  crossing.replace(2, &deliver);
  crossing.replace(3, callback);
  if (!crossing.forward()) delete callback;
}

void ask_for_name(Crossing& crossing, Shadow& kernel) {
  std::string name;
  {
    const Outside outside(crossing.call.engine());
    name = probe::info_text(real_opencl().clGetKernelInfo, static_cast<cl_kernel>(kernel.real),
                            CL_KERNEL_FUNCTION_NAME);
  }
  name_kernel(kernel, name);
}

void create_cl_kernel(Crossing& crossing) {
  if (Shadow* const kernel = create(crossing)) name_kernel(*kernel, crossing.argument<char*>(1));
}

void clone_kernel(Crossing& crossing) {
  const Shadow* const source = crossing.shadow(0);
  crossing.forward();
  Shadow* const clone = crossing.adopt(source ? source->owner() : nullptr);
  if (!clone || !source) return;
  clone->function = source->function;
  clone->pointer_arguments = source->pointer_arguments;
}

/// The last arguments are the list that it fills and that list's length.
void create_several(Crossing& crossing) {
  const std::size_t last = crossing.roles.size() - 1;
  cl_uint own_count = 0;
  void** const list = crossing.argument<void**>(last - 1);
  if (list && !crossing.argument<cl_uint*>(last)) crossing.replace(last, &own_count);
  if (!crossing.forward() || !list) return;
  const api::Kind& kind = *crossing.roles[last - 1].kind;
  for (void* real : std::span(list, *crossing.argument<cl_uint*>(last))) {
    Shadow& made = Shadows::instance().add(crossing.call, kind, crossing.shadow(0), real);
    if (&kind == &kClKernel) ask_for_name(crossing, made);
  }
}

/// A context keeps its sub-device alive, and tells the program of it when asked.
void create_cl_context(Crossing& crossing) {
  crossing.forward();
  crossing.adopt(crossing.listed.empty() ? nullptr : crossing.listed.front().get());
  for (const Ref<Shadow>& device : crossing.listed) Shadows::instance().mark_valid(device->real);
}

void set_kernel_argument(Crossing& crossing) {
  if (!crossing.forward()) return;
  if (Shadow* kernel = crossing.shadow(0)) {
    kernel->pointer_arguments.erase(crossing.argument<cl_uint>(1));
  }
  use_argument_value(crossing);
}

void set_kernel_pointer(Crossing& crossing) {
  if (!crossing.forward() || !crossing.shadow(0)) return;
  crossing.shadow(0)->pointer_arguments[crossing.argument<cl_uint>(1)] =
      crossing.argument<void*>(2);
}

void allocate_in(Crossing& crossing, const api::Kind& kind, std::size_t size_at, bool visible) {
  crossing.forward();
  if (!crossing.returned()) return;
  Shadows::instance().add_allocation(crossing.call, kind, crossing.shadow(0), crossing.returned(),
                                     crossing.argument<std::size_t>(size_at), visible);
}

template <bool kHostVisible>
void allocate_usm(Crossing& crossing) {
  allocate_in(crossing, opencl::Allocation::kUsm, crossing.roles.size() - 3, kHostVisible);
}

template <const api::Kind& kKind, FreePolicy kPolicy = FreePolicy::kAtOnce>
void free_in(Crossing& crossing) {
  free_allocation(crossing, kKind, crossing.argument<void*>(1), kPolicy);
}

void create_buffer(Crossing& crossing) {
  Shadow* const buffer = create(crossing);
  if (buffer) buffer->size = crossing.argument<std::size_t>(crossing.roles.size() - 3);
}

void create_sub_buffer(Crossing& crossing) {
  Shadow* const buffer = create(crossing);
  if (!buffer || !buffer->owner()) return;
  const auto& region = *crossing.argument<const cl_buffer_region*>(3);
  buffer->origin = region.origin;
  buffer->size = region.size;
}

}  // namespace

Handler opencl_handler(const scenario::EntryInfo& info) {
  const Handler own = handler_named(
      info.name,
      {{"clCreateContext", create_cl_context},
       {"clCreateCommandQueue", create_queue},
       {"clCreateCommandQueueWithProperties", create_queue},
       {"clCreateCommandQueueWithPropertiesKHR", create_queue},
       {"clCreateCommandBufferKHR", create_command_buffer},
       {"clCreateBuffer", create_buffer},
       {"clCreateBufferWithProperties", create_buffer},
       {"clCreateSubBuffer", create_sub_buffer},
       {"clCreateKernel", create_cl_kernel},
       {"clCloneKernel", clone_kernel},
       {"clCreateKernelsInProgram", create_several},
       {"clCreateSubDevices", create_several},
       {"clCreateSubDevicesEXT", create_several},
       {"clSetKernelArg", set_kernel_argument},
       {"clSVMAlloc", [](Crossing& call) { allocate_in(call, opencl::Allocation::kSvm, 2, true); }},
       {"clDeviceMemAllocINTEL", allocate_usm<false>},
       {"clSVMFree", free_in<opencl::Allocation::kSvm>},
       {"clMemFreeINTEL", free_in<opencl::Allocation::kUsm>},
       {"clMemBlockingFreeINTEL", free_in<opencl::Allocation::kUsm, FreePolicy::kBlocking>},
       {"clEnqueueSVMFree", enqueue_svm_free},
       {"clFinish", finish_queue},
       {"clWaitForEvents", wait_for_events},
       {"clSetUserEventStatus", signal_from_host},
       {"clSetEventCallback", set_event_callback},
       {"clGetEventInfo", get_info},
       {"clGetEventProfilingInfo", get_info},
       {"clGetMemObjectInfo", get_info},
       {"clGetImageInfo", get_info},
       {"clGetCommandQueueInfo", get_info}});
  if (own) return own;
  switch (info.action) {
    case Action::kSetArgument:
      return set_kernel_pointer;
    case Action::kAllocate:
      return allocate_usm<true>;
    case Action::kSubmit:
      return enqueue;
    case Action::kRecord:
      return record;
    case Action::kExecute:
      return enqueue_command_buffer;
    case Action::kUpdate:
      return update_commands;
    default:
      return common_handler(info.action);
  }
}

}  // namespace mockdriver::forward
