#include "mockdriver/opencl/event.h"

#include <fmt/core.h>

#include <algorithm>

#include "mockdriver/opencl/handlers.h"

namespace mockdriver::opencl {
namespace {

using State = core::Command::State;

/// A query is a poll: it lets time pass, and observes the completion that it reports.
cl_int poll_status(Call& call, Event& event) {
  const Ref<Event> held = &event;
  const core::Command& command = *event.command;
  if (call.engine().poll(event.command)) {
    return command.failure() ? failure_status(command.failure()) : CL_COMPLETE;
  }
  if (!event.queue) return CL_SUBMITTED;
  switch (event.first->state()) {
    case State::kQueued:
      return CL_QUEUED;
    case State::kSubmitted:
      return CL_SUBMITTED;
    default:
      return CL_RUNNING;
  }
}

State state_for_callback(cl_int status) {
  switch (status) {
    case CL_SUBMITTED:
      return State::kSubmitted;
    case CL_RUNNING:
      return State::kRunning;
    case CL_COMPLETE:
      return State::kComplete;
    default:
      api::invalid(CL_INVALID_VALUE, "the status is not CL_SUBMITTED, CL_RUNNING or CL_COMPLETE");
  }
}

std::optional<core::Nanoseconds> profiled_time(const Event& event, cl_profiling_info name) {
  switch (name) {
    case CL_PROFILING_COMMAND_QUEUED:
      return event.first->times().queued;
    case CL_PROFILING_COMMAND_SUBMIT:
      return event.first->times().submitted;
    case CL_PROFILING_COMMAND_START:
      return event.first->times().started;
    case CL_PROFILING_COMMAND_END:
    case CL_PROFILING_COMMAND_COMPLETE:
      return event.command->times().ended;
    default:
      return std::nullopt;
  }
}

}  // namespace

cl_int failure_status(core::Failure failure) {
  using Cause = core::Failure::Cause;
  if (failure.cause == Cause::kDependency) return CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
  // A rule may give a Level Zero code, which here would not read as a failure.
  return failure.cause == Cause::kCode && failure.code < 0 ? failure.code : CL_OUT_OF_RESOURCES;
}

void check_wait(Call& call, core::WaitResult result) {
  if (result != core::WaitResult::kDone || call.engine().device_lost())
    api::answer(CL_OUT_OF_RESOURCES);
}

cl_event clCreateUserEvent(Call& call, cl_context context, cl_int* /*errcode_ret*/) {
  Event& event = call.create<Event>(call.get<Context>(context));
  event.command = call.engine().host_command(call.stack(), event.queue_name());
  return event.handle<cl_event>();
}

cl_int clSetUserEventStatus(Call& call, cl_event handle, cl_int status) {
  Event& event = call.get<Event>(handle);
  if (event.queue) api::invalid(CL_INVALID_EVENT, event.name() + " is not a user event");
  require(status <= CL_COMPLETE, CL_INVALID_VALUE,
          "the status is neither CL_COMPLETE nor negative");
  if (event.command->complete()) {
    // Breaking a deadlock ends the event too, and what follows from that is not reported again.
    if (event.command->failure().cause == core::Failure::Cause::kDevice) return CL_OUT_OF_RESOURCES;
    api::invalid(CL_INVALID_OPERATION,
                 fmt::format("the status of {} is already set", event.name()));
  }
  call.engine().complete_host_command(
      *event.command,
      status == CL_COMPLETE ? core::Failure{} : core::Failure{core::Failure::Cause::kCode, status});
  return CL_SUCCESS;
}

cl_int clWaitForEvents(Call& call, cl_uint count, const cl_event* handles) {
  const auto list = required_list(handles, count, "event_list");
  const Context& context = call.get<Event>(list.front()).context;
  std::vector<core::CommandRef> commands;
  commands.reserve(count);
  for (cl_event handle : list) {
    Event& event = context.member<Event>(call, handle);
    commands.push_back(event.command);
    if (event.queue && event.command->state() == State::kQueued) event.queue->commands().flush();
  }
  check_wait(call, call.engine().wait(commands));
  const bool failed = std::any_of(commands.begin(), commands.end(), [](const auto& command) {
    return static_cast<bool>(command->failure());
  });
  return failed ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : CL_SUCCESS;
}

cl_int clGetEventInfo(Call& call, cl_event handle, cl_event_info name, size_t size, void* value,
                      size_t* size_ret) {
  Event& event = call.get<Event>(handle);
  const Reply reply(size, value, size_ret);
  switch (name) {
    case CL_EVENT_COMMAND_EXECUTION_STATUS:
      // Asking for the size alone tells the program nothing.
      return reply.as<cl_int>(reply.reserve(sizeof(cl_int)) ? poll_status(call, event) : 0);
    case CL_EVENT_COMMAND_QUEUE:
      return reply.handle(event.queue);
    case CL_EVENT_CONTEXT:
      return reply.handle(&event.context);
    case CL_EVENT_COMMAND_TYPE:
      return reply.as<cl_command_type>(event.type);
    case CL_EVENT_REFERENCE_COUNT:
      return reply.as<cl_uint>(event.references());
    default:
      return Reply::kUnknownQuery;
  }
}

cl_int clGetEventProfilingInfo(Call& call, cl_event handle, cl_profiling_info name, size_t size,
                               void* value, size_t* size_ret) {
  const Ref<Event> event = &call.get<Event>(handle);
  if (!event->profiled || poll_status(call, *event) != CL_COMPLETE) {
    return CL_PROFILING_INFO_NOT_AVAILABLE;
  }
  const std::optional<core::Nanoseconds> time = profiled_time(*event, name);
  if (!time) return Reply::kUnknownQuery;
  return Reply(size, value, size_ret).as<cl_ulong>(device_time(call.profile(), *time));
}

cl_int clSetEventCallback(Call& call, cl_event handle, cl_int status,
                          void (*notify)(cl_event, cl_int, void*), void* user_data) {
  const Ref<Event> event = &call.get<Event>(handle);
  require(notify != nullptr, CL_INVALID_VALUE, "pfn_notify is null");
  const State state = state_for_callback(status);
  core::Command& command = event->queue && status != CL_COMPLETE ? *event->first : *event->command;
  core::Engine& engine = call.engine();
  engine.when(command, state, [&engine, event, status, notify, user_data] {
    core::Failure failure;
    cl_event lent = nullptr;
    {
      const core::Engine::Lock lock(engine);
      failure = event->command->failure();
      lent = event->lend<cl_event>();
    }
    notify(lent, failure ? failure_status(failure) : status, user_data);
  });
  return CL_SUCCESS;
}

cl_int clRetainEvent(Call& call, cl_event handle) { return retain<Event>(call, handle); }

cl_int clReleaseEvent(Call& call, cl_event handle) { return release<Event>(call, handle); }

}  // namespace mockdriver::opencl
