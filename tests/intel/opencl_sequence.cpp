// Random OpenCL calls. Each breaks at most one rule, since the specification does not say which of
// two errors a driver returns. Commands stay within their buffers, and copies do not overlap: the
// questions show that Intel's driver checks neither.

#include "tests/intel/opencl_rig.h"
#include "tests/intel/sequence.h"

namespace mockdriver::intel_test {
namespace {

class OpenClSequence : public Sequence {
 public:
  using Sequence::Sequence;

  void run() {
    add_buffer();
    for (int i = 0; i < kCalls; ++i) {
      (this->*one_of({&Self::add_buffer, &Self::add_sub_buffer, &Self::transfer, &Self::transfer,
                      &Self::copy, &Self::fill, &Self::map, &Self::unmap, &Self::launch,
                      &Self::mark, &Self::count_references}))();
    }
    while (!mappings_.empty()) unmap();
    note("flush", clFlush(cl::queue()));
    for (cl_event event : events_) note("release event", clReleaseEvent(event));
    for (const Buffer& buffer : buffers_) note("release buffer", clReleaseMemObject(buffer.handle));
  }

 private:
  using Self = OpenClSequence;

  struct Buffer {
    std::string name;
    cl_mem handle;
    std::size_t size;
    cl_mem_flags flags;
    cl_mem whole;
    std::size_t origin = 0;
    bool is_part = false;
  };
  struct Part {
    std::size_t offset;
    std::size_t size;
  };

  /// Past the end at times, unless the call is wrong already.
  Part part_of(const Buffer& buffer, bool may_be_wrong) {
    const std::size_t offset = below(buffer.size / 128) * 128;
    return {offset, may_be_wrong && one_in(6) ? buffer.size + 128 : 128};
  }

  /// Forwards an enqueue, with or without events.
  template <typename Enqueue, typename... Args>
  void submit(const std::string& call, Enqueue enqueue, Args... args) {
    const bool waits = !events_.empty() && one_in(3);
    cl_event awaited = waits ? one_of(events_) : nullptr;
    cl_event event = nullptr;
    note(call, enqueue(cl::queue(), args..., waits ? 1U : 0U, waits ? &awaited : nullptr,
                       one_in(3) ? &event : nullptr));
    if (event) events_.push_back(event);
  }

  void add_buffer() {
    const cl_mem_flags kernel =
        one_of<cl_mem_flags>({0, CL_MEM_READ_WRITE, CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY});
    const cl_mem_flags host = one_of<cl_mem_flags>(
        {0, 0, 0, CL_MEM_HOST_READ_ONLY, CL_MEM_HOST_WRITE_ONLY, CL_MEM_HOST_NO_ACCESS});
    const cl_mem_flags flags = kernel | host | (one_in(4) ? CL_MEM_ALLOC_HOST_PTR : 0);
    const std::size_t size = one_of({256UL, 1024UL, cl::kBytes});
    cl_int code = CL_SUCCESS;
    cl_mem handle = clCreateBuffer(cl::context(), flags, size, nullptr, &code);
    const std::string name = fmt::format("buffer{}({}, {:#x})", buffers_.size(), size, flags);
    if (note("create " + name, code)) buffers_.push_back({name, handle, size, flags, handle});
  }

  void add_sub_buffer() {
    const Buffer whole = one_of(buffers_);
    const cl_mem_flags flags =
        whole.is_part ? 0
                      : one_of<cl_mem_flags>(
                            {0, 0, CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY, CL_MEM_HOST_NO_ACCESS});
    const auto [offset, size] = part_of(whole, !whole.is_part && flags == 0);
    const cl_buffer_region region{offset, size};
    cl_int code = CL_SUCCESS;
    cl_mem handle =
        clCreateSubBuffer(whole.handle, flags, CL_BUFFER_CREATE_TYPE_REGION, &region, &code);
    const std::string name =
        fmt::format("part{}({}+{}, {:#x}) of {}", buffers_.size(), offset, size, flags, whole.name);
    if (note("create " + name, code))
      buffers_.push_back({name, handle, size, flags | whole.flags, whole.handle, offset, true});
  }

  void transfer() {
    const Buffer& buffer = one_of(buffers_);
    const auto [offset, size] = part_of(buffer, false);
    const std::string what = fmt::format(" {}+{} of {}", offset, size, buffer.name);
    if (one_in(2)) {
      submit("read" + what, clEnqueueReadBuffer, buffer.handle, cl_bool{CL_FALSE}, offset, size,
             cl::own_memory());
    } else {
      submit("write" + what, clEnqueueWriteBuffer, buffer.handle, cl_bool{CL_FALSE}, offset, size,
             cl::own_memory());
    }
  }

  void copy() {
    const Buffer& source = one_of(buffers_);
    const Buffer& target = one_of(buffers_);
    const auto [from, size] = part_of(source, false);
    const std::size_t to = part_of(target, false).offset;
    if (source.whole == target.whole && source.origin + from == target.origin + to) return;
    submit(fmt::format("copy {}+{} of {} to {} of {}", from, size, source.name, to, target.name),
           clEnqueueCopyBuffer, source.handle, target.handle, from, to, size);
  }

  void fill() {
    const Buffer& buffer = one_of(buffers_);
    const auto [offset, size] = part_of(buffer, false);
    const std::size_t pattern = one_of({1UL, 3UL, 4UL, 64UL, 128UL});
    submit(fmt::format("fill {}+{} of {} by {}", offset, size, buffer.name, pattern),
           clEnqueueFillBuffer, buffer.handle, cl::own_memory(), pattern, offset, size);
  }

  void map() {
    const Buffer& buffer = one_of(buffers_);
    const auto [offset, size] = part_of(buffer, false);
    const cl_map_flags flags =
        one_of<cl_map_flags>({CL_MAP_READ, CL_MAP_WRITE, CL_MAP_READ | CL_MAP_WRITE});
    cl_int code = CL_SUCCESS;
    void* const pointer = clEnqueueMapBuffer(cl::queue(), buffer.handle, CL_FALSE, flags, offset,
                                             size, 0, nullptr, nullptr, &code);
    if (note(fmt::format("map {}+{} of {} for {}", offset, size, buffer.name, flags), code)) {
      mappings_.emplace_back(buffer.handle, pointer);
    }
  }

  void unmap() {
    if (mappings_.empty()) return;
    submit("unmap", clEnqueueUnmapMemObject, mappings_.back().first, mappings_.back().second);
    mappings_.pop_back();
  }

  void launch() {
    static cl_kernel kernel = cl::kernel();
    const Buffer& buffer = one_of(buffers_);
    const int factor = 2;
    note("set " + buffer.name, clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer.handle));
    note("set factor", clSetKernelArg(kernel, 1, sizeof factor, &factor));
    const std::size_t global = one_of({0UL, 8UL, 30UL, 32UL});
    const std::size_t local = one_of({1UL, 4UL, 8UL});
    submit(fmt::format("launch {} by {}", global, local), clEnqueueNDRangeKernel, kernel, 1U,
           nullptr, &global, one_in(3) ? nullptr : &local);
  }

  void mark() {
    if (one_in(2)) return submit("marker", clEnqueueMarkerWithWaitList);
    submit("barrier", clEnqueueBarrierWithWaitList);
  }

  void count_references() {
    const Buffer& buffer = one_of(buffers_);
    cl_mem_flags flags = 0;
    clGetMemObjectInfo(buffer.handle, CL_MEM_FLAGS, sizeof flags, &flags, nullptr);
    note(fmt::format("retain {}, with flags {:#x}", buffer.name, flags),
         clRetainMemObject(buffer.handle));
    note("release", clReleaseMemObject(buffer.handle));
  }

  std::vector<Buffer> buffers_;
  std::vector<cl_event> events_;
  std::vector<std::pair<cl_mem, void*>> mappings_;
};

}  // namespace

Answer opencl_sequence(std::uint64_t seed) {
  OpenClSequence sequence(seed);
  sequence.run();
  return sequence.answer();
}

}  // namespace mockdriver::intel_test
