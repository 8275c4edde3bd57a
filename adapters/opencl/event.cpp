#include "adapters/opencl/event.h"

#include "adapters/opencl/queue.h"

namespace mockdriver::adapters::opencl {

bool Event::is_complete() {
  const cl_int status = status_of(native_.get());
  if (status < CL_COMPLETE) throw command_failure(status);
  // A query is no flush: without one the command may stay queued for ever.
  if (status == CL_QUEUED && queue_) queue_->flush();
  return status == CL_COMPLETE;
}

void Event::wait() {
  cl_event event = native_.get();
  CL_CALL(clWaitForEvents, 1, &event);
  if (queue_) static_cast<Queue&>(*queue_).forget_if_newest(native_);
}

NativeHandle Event::native_handle() {
  if (queue_) queue_->flush();
  return native_handle_of(native_.get());
}

Profile Event::read_profile() {
  const auto time = [&](cl_profiling_info name) {
    return CL_QUERY(cl_ulong, clGetEventProfilingInfo, native_.get(), name);
  };
  return {.queued = time(CL_PROFILING_COMMAND_QUEUED),
          .started = time(CL_PROFILING_COMMAND_START),
          .ended = time(CL_PROFILING_COMMAND_END)};
}

}  // namespace mockdriver::adapters::opencl
