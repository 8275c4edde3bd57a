#include "mockdriver/opencl/enqueue.h"

#include "mockdriver/api/memory.h"
#include "mockdriver/api/work.h"
#include "mockdriver/opencl/ordering.h"

namespace mockdriver::opencl {

Operation barrier(Call& call, bool has_wait_list) {
  return {.type = CL_COMMAND_BARRIER,
          .work = api::no_work(call, core::CommandKind::kBarrier),
          .order = order_in_queue(core::CommandKind::kBarrier, has_wait_list)};
}

Enqueue::Enqueue(Call& call, Queue& target, cl_uint wait_count, const cl_event* wait_list,
                 cl_event* event)
    : queue(&target), context(queue->context), call_(call), event_(event) {
  for (cl_event handle :
       optional_list(wait_list, wait_count, CL_INVALID_EVENT_WAIT_LIST, "event_wait_list")) {
    if (handle == nullptr) {
      api::invalid(ledger::Rule::kNullHandle, CL_INVALID_EVENT_WAIT_LIST,
                   "event_wait_list holds a null event");
    }
    inputs_.push_back(context.member<Event>(call, handle, CL_INVALID_EVENT_WAIT_LIST).command);
  }
}

core::CommandRef Enqueue::start(Operation operation) {
  if (!operation.work->needs.empty()) api::check_context_of_memory(call_, *operation.work, context);
  operation.keeps.emplace_back(queue);
  return queue->commands().submit({.work = std::move(operation.work),
                                   .inputs = std::move(inputs_),
                                   .keeps = std::move(operation.keeps),
                                   .flushed = false},
                                  operation.order);
}

cl_int Enqueue::finish(cl_command_type type, const core::CommandRef& first,
                       const core::CommandRef& last) {
  if (event_) *event_ = call_.create<Event>(*queue, type, first, last).handle<cl_event>();
  return CL_SUCCESS;
}

cl_int Enqueue::submit(Operation operation, cl_bool blocking) {
  const cl_command_type type = operation.type;
  const core::CommandRef command = start(std::move(operation));
  if (blocking) {
    queue->commands().flush();
    check_wait(call_, call_.engine().wait(command));
    if (command->failure()) api::answer(failure_status(command->failure()));
  }
  return finish(type, command, command);
}

}  // namespace mockdriver::opencl
