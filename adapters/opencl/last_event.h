#pragma once

#include "adapters/opencl/event.h"

namespace mockdriver::adapters::opencl {

// OpenCL cannot be asked whether a queue is empty. An in-order queue is, once its last command has
// ended.
class LastEvent {
 public:
  void remember(const EventPtr& event);
  bool has_ended() const { return !native_ || status_of(native_.get()) <= CL_COMPLETE; }

 private:
  SharedEvent native_;
};

}  // namespace mockdriver::adapters::opencl
