// OpenCL's memory, commands, programs and kernels.

#include <algorithm>
#include <array>

#include "tests/intel/opencl_rig.h"

namespace mockdriver::intel_test {
namespace {

using cl::code_of;
using cl::enqueue;

constexpr cl_mem_flags kForceHostMemory = 1U << 20U;
constexpr cl_mem_flags kUnrestrictedSize = 1U << 23U;

cl_int create_buffer(cl_mem_flags flags, std::size_t size, void* host = nullptr) {
  return code_of(clCreateBuffer, cl::context(), flags, size, host);
}

cl_int create_sub_buffer(cl_mem of, cl_mem_flags flags, cl_buffer_region region) {
  return code_of(clCreateSubBuffer, of, flags, cl_buffer_create_type{CL_BUFFER_CREATE_TYPE_REGION},
                 &region);
}

std::size_t largest_buffer() {
  cl_ulong size = 0;
  clGetDeviceInfo(cl::device(), CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof size, &size, nullptr);
  return size;
}

void add_buffers(Questions& questions) {
  questions.legal("cl buffer past the limit",
                  [] { return create_buffer(0, largest_buffer() + 1); });
  questions.legal("cl buffer of unrestricted size",
                  [] { return create_buffer(kUnrestrictedSize, 64); });
  questions.legal("cl buffer forced into host memory",
                  [] { return create_buffer(kForceHostMemory, 64); });
  questions.mistake("cl buffer of 0 bytes", [] { return create_buffer(0, 0); });
  questions.mistake("cl buffer with an unknown flag", [] { return create_buffer(1UL << 40U, 64); });
  questions.mistake("cl buffer both read-only and write-only",
                    [] { return create_buffer(CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 64); });
  questions.mistake("cl buffer that lacks its host pointer",
                    [] { return create_buffer(CL_MEM_USE_HOST_PTR, 64); });
  questions.mistake("cl buffer with a needless host pointer",
                    [] { return create_buffer(0, 64, cl::own_memory()); });
  questions.mistake("cl sub-buffer past the end",
                    [] { return create_sub_buffer(cl::buffer(), 0, {0, 8192}); });
  questions.mistake("cl sub-buffer of 0 bytes",
                    [] { return create_sub_buffer(cl::buffer(), 0, {0, 0}); });
  questions.mistake("cl sub-buffer at offset 1",
                    [] { return create_sub_buffer(cl::buffer(), 0, {1, 64}); });
  questions.mistake("cl sub-buffer at offset 64",
                    [] { return create_sub_buffer(cl::buffer(), 0, {64, 64}); });
  questions.mistake("cl sub-buffer with wider access", [] {
    return create_sub_buffer(cl::buffer(CL_MEM_READ_ONLY), CL_MEM_READ_WRITE, {0, 64});
  });
}

cl_int read(cl_mem buffer, std::size_t offset, std::size_t size, void* target = cl::own_memory()) {
  return enqueue(clEnqueueReadBuffer, buffer, cl_bool{CL_FALSE}, offset, size, target);
}

cl_int fill_buffer(std::size_t pattern, std::size_t offset, std::size_t size) {
  return enqueue(clEnqueueFillBuffer, cl::buffer(), cl::own_memory(), pattern, offset, size);
}

cl_int map(cl_mem buffer, cl_map_flags flags, std::size_t offset, std::size_t size) {
  return code_of(clEnqueueMapBuffer, cl::queue(), buffer, cl_bool{CL_FALSE}, flags, offset, size,
                 0U, nullptr, nullptr);
}

void add_buffer_commands(Questions& questions) {
  questions.legal("cl read", [] { return read(cl::buffer(), 0, 64); });
  questions.legal("cl read 0 bytes", [] { return read(cl::buffer(), 0, 0); });
  questions.mistake("cl read past the end", [] { return read(cl::buffer(), 4090, 64); });
  questions.mistake("cl read into null", [] { return read(cl::buffer(), 0, 64, nullptr); });
  questions.mistake("cl read a null buffer", [] { return read(nullptr, 0, 64); });
  questions.mistake("cl read what the host may not",
                    [] { return read(cl::buffer(CL_MEM_HOST_NO_ACCESS), 0, 64); });
  questions.mistake("cl read another context's buffer",
                    [] { return read(cl::buffer(0, cl::new_context()), 0, 64); });
  questions.mistake("cl copy onto a part of itself", [] {
    cl_mem both = cl::buffer();
    return enqueue(clEnqueueCopyBuffer, both, both, 0U, 8U, 64U);
  });
  questions.mistake("cl copy past the end", [] {
    return enqueue(clEnqueueCopyBuffer, cl::buffer(), cl::buffer(), 0U, 4090U, 64U);
  });
  questions.legal("cl fill with a pattern of 128", [] { return fill_buffer(128, 0, 256); });
  questions.mistake("cl fill with a pattern of 3", [] { return fill_buffer(3, 0, 300); });
  questions.mistake("cl fill with a pattern of 256", [] { return fill_buffer(256, 0, 256); });
  questions.mistake("cl fill at an odd offset", [] { return fill_buffer(4, 2, 64); });
  questions.mistake("cl fill with a remainder", [] { return fill_buffer(4, 0, 10); });
  questions.mistake("cl fill past the end", [] { return fill_buffer(4, 4092, 64); });
  questions.legal("cl map", [] { return map(cl::buffer(), CL_MAP_READ, 0, 64); });
  questions.mistake("cl map past the end", [] { return map(cl::buffer(), CL_MAP_READ, 4090, 64); });
  questions.mistake("cl map 0 bytes", [] { return map(cl::buffer(), CL_MAP_READ, 0, 0); });
  questions.mistake("cl map twice for writing", [] {
    cl_mem buffer = cl::buffer();
    return Answer{map(buffer, CL_MAP_WRITE, 0, 64), map(buffer, CL_MAP_WRITE, 0, 64)};
  });
  questions.mistake("cl unmap what is not mapped", [] {
    return enqueue(clEnqueueUnmapMemObject, cl::buffer(), cl::own_memory());
  });
}

cl_int allocate_usm(std::size_t size, cl_uint alignment, cl_device_id device = cl::device()) {
  return code_of(CL_EXTENSION(clDeviceMemAllocINTEL), cl::context(), device, nullptr, size,
                 alignment);
}

void add_pointers(Questions& questions) {
  questions.legal("cl USM aligned to 4096", [] { return allocate_usm(64, 4096); });
  questions.legal("cl USM past the limit", [] { return allocate_usm(largest_buffer() + 1, 0); });
  questions.mistake("cl USM aligned to 3", [] { return allocate_usm(64, 3); });
  questions.mistake("cl USM of 0 bytes", [] { return allocate_usm(0, 0); });
  questions.mistake("cl USM on no device", [] { return allocate_usm(64, 0, nullptr); });
  const auto free = [](void* pointer) {
    return CL_EXTENSION(clMemFreeINTEL)(cl::context(), pointer);
  };
  questions.legal("cl USM free null", [=] { return free(nullptr); });
  questions.mistake("cl USM free the program's memory", [=] { return free(cl::own_memory()); });
  questions.legal("cl USM type of the program's memory", [] {
    cl_uint type = 0;
    return Answer{
        CL_EXTENSION(clGetMemAllocInfoINTEL)(cl::context(), cl::own_memory(),
                                             CL_MEM_ALLOC_TYPE_INTEL, sizeof type, &type, nullptr),
        type};
  });
  const auto copy = [](void* target, const void* source, std::size_t size) {
    return enqueue(CL_EXTENSION(clEnqueueMemcpyINTEL), cl_bool{CL_FALSE}, target, source, size);
  };
  questions.legal("cl USM copy 0 bytes",
                  [=] { return copy(cl::device_memory(), cl::own_memory(), 0); });
  questions.mistake("cl USM copy from null", [=] { return copy(cl::device_memory(), nullptr, 8); });
  questions.mistake("cl USM copy onto a part of itself", [=] {
    char* const both = cl::device_memory();
    return copy(both, both + 4, 64);
  });
  questions.mistake("cl USM fill the program's memory", [] {
    return enqueue(CL_EXTENSION(clEnqueueMemFillINTEL), cl::own_memory(), "abc", 4U, 64U);
  });
  for (const cl_mem_advice_intel advice : {0U, 9U}) {
    questions.legal(fmt::format("cl USM advice {}", advice), [=] {
      return enqueue(CL_EXTENSION(clEnqueueMemAdviseINTEL), cl::device_memory(), 64U, advice);
    });
  }
  const auto svm = [](cl_svm_mem_flags flags, std::size_t size) {
    return [=] { return clSVMAlloc(cl::context(), flags, size, 0) != nullptr; };
  };
  questions.legal("cl SVM", svm(CL_MEM_READ_WRITE, 64));
  questions.legal("cl SVM of fine grain", svm(CL_MEM_SVM_FINE_GRAIN_BUFFER, 64));
  questions.legal("cl SVM with atomics",
                  svm(CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS, 64));
  questions.mistake("cl SVM of 0 bytes", svm(CL_MEM_READ_WRITE, 0));
}

cl_event user_event() { return clCreateUserEvent(cl::context(), nullptr); }

void add_queues_and_events(Questions& questions) {
  const auto queue_with = [](cl_queue_properties name, cl_queue_properties value) {
    return [=] {
      const std::array<cl_queue_properties, 3> properties{name, value, 0};
      return code_of(clCreateCommandQueueWithProperties, cl::context(), cl::device(),
                     properties.data());
    };
  };
  questions.legal("cl out-of-order queue",
                  queue_with(CL_QUEUE_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE));
  questions.legal(
      "cl queue on the device",
      queue_with(CL_QUEUE_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_ON_DEVICE));
  questions.legal("cl queue of low priority",
                  queue_with(CL_QUEUE_PRIORITY_KHR, CL_QUEUE_PRIORITY_LOW_KHR));
  questions.legal("cl queue with an unknown property", queue_with(0x7777, 1));
  questions.mistake("cl wait list with a count and no array",
                    [] { return clEnqueueMarkerWithWaitList(cl::queue(), 1, nullptr, nullptr); });
  questions.mistake("cl wait list with an array and no count", [] {
    cl_event event = user_event();
    return clEnqueueMarkerWithWaitList(cl::queue(), 0, &event, nullptr);
  });
  questions.mistake("cl wait list with a null event", [] {
    cl_event event = nullptr;
    return clEnqueueMarkerWithWaitList(cl::queue(), 1, &event, nullptr);
  });
  questions.mistake("cl user event set twice", [] {
    cl_event event = user_event();
    return Answer{clSetUserEventStatus(event, CL_COMPLETE),
                  clSetUserEventStatus(event, CL_COMPLETE)};
  });
  questions.mistake("cl user event set to running",
                    [] { return clSetUserEventStatus(user_event(), CL_RUNNING); });
  questions.legal("cl wait for a failed event", [] {
    cl_event event = user_event();
    return Answer{clSetUserEventStatus(event, -1), clWaitForEvents(1, &event)};
  });
  questions.legal("cl profile of a user event", [] {
    cl_ulong time = 0;
    return clGetEventProfilingInfo(user_event(), CL_PROFILING_COMMAND_END, sizeof time, &time,
                                   nullptr);
  });
}

cl_program from_source(const char* text) {
  return clCreateProgramWithSource(cl::context(), 1, &text, nullptr, nullptr);
}

Answer build_binary(const std::vector<std::uint8_t>& binary) {
  cl_device_id device = cl::device();
  const std::size_t size = binary.size();
  const unsigned char* bytes = binary.data();
  cl_int code = CL_SUCCESS;
  cl_program program =
      clCreateProgramWithBinary(cl::context(), 1, &device, &size, &bytes, nullptr, &code);
  return program ? Answer{cl::build(program), code_of(clCreateKernel, program, "scale")} : code;
}

void add_programs(Questions& questions) {
  for (const char* options :
       {"-cl-std=CL1.2", "-cl-std=CL2.0", "-cl-std=CL3.0", "-cl-fast-relaxed-math", "-D SIZE=4",
        "-cl-intel-greater-than-4GB-buffer-required", "-igc_opts 'EnableOptReportLoadNarrowing=0'",
        "-no-such-option"}) {
    questions.legal(fmt::format("cl build with \"{}\"", options),
                    [=] { return cl::build(from_source("kernel void empty() {}"), options); });
  }
  questions.legal("cl build a syntax error", [] { return cl::build(from_source("kernel void")); });
  questions.legal("cl build source with double", [] {
    return cl::build(from_source("kernel void k(global double* d) { *d *= d[1]; }"));
  });
  questions.legal("cl build with double", [] { return cl::build(cl::from_spirv("doubles.spv")); });
  questions.legal("cl build for sub-groups of 8",
                  [] { return cl::build(cl::from_spirv("narrow.spv")); });
  questions.legal("cl build a compiled binary",
                  [] { return build_binary(built_file("one_device.bin")); });
  questions.legal("cl build an archive of binaries",
                  [] { return build_binary(built_file("archive.bin")); });
  questions.legal("cl build SPIR-V as a binary",
                  [] { return build_binary(built_file("kernels.spv")); });
  questions.legal("cl build a binary of noise",
                  [] { return build_binary(std::vector<std::uint8_t>(64, 7)); });
  questions.legal("cl native binary", [] {
    std::size_t size = 0;
    clGetProgramInfo(cl::program(), CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr);
    std::vector<std::uint8_t> binary(size);
    std::uint8_t* bytes = binary.data();
    clGetProgramInfo(cl::program(), CL_PROGRAM_BINARIES, sizeof bytes, &bytes, nullptr);
    return Answer{fmt::format("{:02x}", fmt::join(binary.begin(), binary.begin() + 20, "")),
                  build_binary(binary)};
  });
  questions.legal("cl unknown constant", [] {
    const int value = 1;
    return clSetProgramSpecializationConstant(cl::from_spirv("kernels.spv"), 77, sizeof value,
                                              &value);
  });
  questions.legal("cl kernel that is not there",
                  [] { return code_of(clCreateKernel, cl::program(), "nothing"); });
  questions.mistake("cl kernel before the build",
                    [] { return code_of(clCreateKernel, cl::from_spirv("kernels.spv"), "scale"); });
}

void add_kernels(Questions& questions) {
  static constexpr std::uint64_t kZero = 0;
  const auto argument = [](const char* name, cl_uint index, std::size_t size, const void* value) {
    return [=] { return clSetKernelArg(cl::kernel(name), index, size, value); };
  };
  questions.legal("cl null buffer argument", argument("scale", 0, 8, nullptr));
  questions.mistake("cl argument past the last", argument("scale", 2, 4, &kZero));
  questions.mistake("cl argument too short", argument("scale", 1, 2, &kZero));
  questions.mistake("cl argument too long", argument("scale", 1, 8, &kZero));
  questions.mistake("cl buffer argument of 4 bytes", argument("scale", 0, 4, &kZero));
  questions.mistake("cl null value for a number", argument("scale", 1, 4, nullptr));
  questions.mistake("cl local argument of 0 bytes", argument("reverse", 1, 0, nullptr));
  questions.mistake("cl local argument with a value", argument("reverse", 1, 8, &kZero));

  const auto launch = [](const char* name, cl_uint dimensions, std::size_t global,
                         std::size_t local) {
    return [=] {
      cl_kernel kernel = cl::kernel(name);
      cl_mem buffer = clCreateBuffer(cl::context(), 0, 4 * cl::kBytes, nullptr, nullptr);
      clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer);
      if (name == std::string("scale")) clSetKernelArg(kernel, 1, sizeof(int), &kZero);
      const std::array<std::size_t, 4> globals{global, 1, 1, 1};
      const std::array<std::size_t, 4> locals{local, 1, 1, 1};
      return enqueue(clEnqueueNDRangeKernel, kernel, dimensions, nullptr, globals.data(),
                     locals.data());
    };
  };
  questions.legal("cl launch", launch("scale", 1, 64, 8));
  questions.legal("cl launch no work-items", launch("scale", 1, 0, 8));
  questions.mistake("cl launch in 0 dimensions", launch("scale", 0, 64, 8));
  questions.mistake("cl launch in 4 dimensions", launch("scale", 4, 64, 8));
  questions.mistake("cl launch groups of 0", launch("scale", 1, 64, 0));
  questions.mistake("cl launch groups of 2048", launch("scale", 1, 2048, 2048));
  questions.mistake("cl launch groups other than required", launch("in_eights", 1, 64, 8));
  questions.mistake("cl launch with an argument unset", launch("reverse", 1, 64, 8));
}

}  // namespace

void add_opencl_calls(Questions& questions) {
  for (const auto add : {add_buffers, add_buffer_commands, add_pointers, add_queues_and_events,
                         add_programs, add_kernels}) {
    add(questions);
  }
}

}  // namespace mockdriver::intel_test
