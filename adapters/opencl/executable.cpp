#include "adapters/opencl/executable.h"

#include <algorithm>
#include <array>

#include "adapters/opencl/program.h"

namespace mockdriver::adapters::opencl {
namespace {

// The extension has no command that touches the host's memory or USM. Rectangles and images
// are rare enough to be replayed too.
bool can_be_recorded(const Node& node) {
  return std::visit(
      Overloaded{
          [](const Copy& copy) { return copy.to.is_buffer() && copy.from.is_buffer(); },
          [](const Fill& fill) { return fill.to.is_buffer(); },
          [](const Launch&) { return true; },
          [](Marker) { return true; },
          [](const auto&) { return false; },
      },
      node.command);
}

// Records one node.
class NodeRecorder {
 public:
  NodeRecorder(const CommandBufferExtension& extension, cl_command_buffer_khr buffer,
               const std::vector<cl_sync_point_khr>& waits)
      : extension_(extension), buffer_(buffer), waits_(waits) {}

  cl_sync_point_khr operator()(Marker) const {
    return call("clCommandBarrierWithWaitListKHR", extension_.clCommandBarrierWithWaitListKHR,
                extension_.all_take_properties);
  }

  cl_sync_point_khr operator()(const Copy& copy) const {
    return call("clCommandCopyBufferKHR", extension_.clCommandCopyBufferKHR,
                extension_.all_take_properties, buffer_at(copy.from), buffer_at(copy.to),
                copy.from.offset(), copy.to.offset(), copy.size);
  }

  cl_sync_point_khr operator()(const Fill& fill) const {
    return call("clCommandFillBufferKHR", extension_.clCommandFillBufferKHR,
                extension_.all_take_properties, buffer_at(fill.to),
                static_cast<const void*>(fill.pattern.data()), fill.pattern.size(),
                fill.to.offset(), fill.size);
  }

  cl_sync_point_khr operator()(const Launch& launch) const {
    Kernel& kernel = Kernel::of(launch);
    const auto bound = kernel.bind(launch.arguments);
    const Range& range = launch.range;
    return call("clCommandNDRangeKernelKHR", extension_.clCommandNDRangeKernelKHR,
                /*takes_properties=*/true, kernel.native(), range.dimensions, range.offset.data(),
                range.global.data(), group_size_of(range));
  }

  template <typename Other>
  cl_sync_point_khr operator()(const Other&) const {
    throw Error(ErrorKind::kUnsupported, "the command cannot be recorded");
  }

 private:
  // The function's type is made from the arguments, so theirs must be exact.
  template <typename... Arguments>
  cl_sync_point_khr call(const char* name, void* function, bool takes_properties,
                         Arguments... arguments) const {
    cl_sync_point_khr point = 0;
    const auto invoke = [&](auto... middle) {
      using Function =
          cl_int (*)(cl_command_buffer_khr, cl_command_queue, decltype(middle)..., cl_uint,
                     const cl_sync_point_khr*, cl_sync_point_khr*, cl_mutable_command_khr*);
      return reinterpret_cast<Function>(function)(
          buffer_, nullptr, middle..., static_cast<cl_uint>(waits_.size()),
          waits_.empty() ? nullptr : waits_.data(), &point, nullptr);
    };
    const cl_properties* const no_properties = nullptr;
    check(takes_properties ? invoke(no_properties, arguments...) : invoke(arguments...), name);
    return point;
  }

  const CommandBufferExtension& extension_;
  cl_command_buffer_khr buffer_;
  const std::vector<cl_sync_point_khr>& waits_;
};

}  // namespace

Executable::Executable(Context& context, std::shared_ptr<const Graph> graph)
    : adapters::Executable(context.shared_from_this(), std::move(graph)) {
  const auto& available = context.cl_device().extensions().command_buffers;
  const Graph& nodes = this->graph();
  if (!available || !context.options().native_command_buffers || nodes.empty() ||
      !std::all_of(nodes.begin(), nodes.end(), can_be_recorded)) {
    return;
  }
  extension_ = &*available;
  queue_ = context.create_native_queue(extension_->queue_properties);
  record();
}

void Executable::record() {
  const CommandBufferExtension& khr = *extension_;
  cl_command_queue queue = queue_.get();
  const std::array<cl_properties, 3> flags{CL_COMMAND_BUFFER_FLAGS_KHR, khr.buffer_flags, 0};
  buffer_ = {CL_CREATE(khr.clCreateCommandBufferKHR, 1U, &queue,
                       khr.buffer_flags != 0 ? flags.data() : nullptr),
             khr.clReleaseCommandBufferKHR};

  std::vector<cl_sync_point_khr> points;
  std::vector<cl_sync_point_khr> waits;
  points.reserve(graph().size());
  for (const Node& node : graph()) {
    waits.clear();
    for (const SyncPoint point : node.after) waits.push_back(points[index_of(point)]);
    points.push_back(
        std::visit(NodeRecorder{khr, buffer_.get(), waits}, as_recorded(node.command)));
  }
  CL_CALL(khr.clFinalizeCommandBufferKHR, buffer_.get());
}

Command Executable::as_recorded(Command command) {
  auto* launch = std::get_if<Launch>(&command);
  if (launch && extension_->launches_need_own_kernels) {
    launch->kernel = own_kernels_.emplace_back(Kernel::of(*launch).duplicate());
  }
  return command;
}

EventHandle Executable::start(cl_event after) {
  const CommandBufferExtension& khr = *extension_;
  cl_event run = nullptr;
  CL_CALL(khr.clEnqueueCommandBufferKHR, 0, nullptr, buffer_.get(), 1, &after, &run);
  return EventHandle{run};
}

void Executable::flush() { CL_CALL(clFlush, queue_.get()); }

void Executable::finish() { CL_CALL(clFinish, queue_.get()); }

}  // namespace mockdriver::adapters::opencl
