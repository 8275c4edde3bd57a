// Devices, contexts, queues and events.

#include <atomic>
#include <future>
#include <thread>

#include "tests/opencl/support.h"

namespace mockdriver::opencl_test {
namespace {

using DeviceTest = ClTest;

TEST_F(DeviceTest, AnswersAQueryWithItsSizeAndRefusesTooLittleRoom) {
  size_t size = 0;
  ASSERT_CL(clGetDeviceInfo(device, CL_DEVICE_NAME, 0, nullptr, &size));
  EXPECT_EQ(info_text(clGetDeviceInfo, device, CL_DEVICE_NAME).size() + 1, size);
  char first = 0;
  EXPECT_REFUSED(clGetDeviceInfo(device, CL_DEVICE_NAME, 1, &first, nullptr), CL_INVALID_VALUE);
}

TEST_F(DeviceTest, AProbeForWhatItLacksIsNoFinding) {
  size_t size = 0;
  cl_uint count = 0;
  EXPECT_EQ(clGetDeviceInfo(device, 0x7777, 0, nullptr, &size), CL_INVALID_VALUE);
  EXPECT_EQ(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CUSTOM, 0, nullptr, &count),
            CL_DEVICE_NOT_FOUND);
}

TEST_F(DeviceTest, AnswersEveryQueryOfOpenCl3) {
  Driver::require_mock("drivers differ on the deprecated queries");
  for (cl_device_info name = CL_DEVICE_TYPE; name <= CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED;
       ++name) {
    if (name >= 0x106A && name <= 0x106E) continue;  // Unassigned.
    size_t size = 0;
    EXPECT_CL(clGetDeviceInfo(device, name, 0, nullptr, &size)) << std::hex << name;
  }
}

TEST_F(DeviceTest, ARootDeviceIsNotCounted) {
  EXPECT_CL(clReleaseDevice(device));
  EXPECT_CL(clReleaseDevice(device));
  EXPECT_EQ(info<cl_uint>(clGetDeviceInfo, device, CL_DEVICE_REFERENCE_COUNT), 1U);
}

using ContextTest = ClTest;

TEST_F(ContextTest, KeepsItsPropertiesAndCountsADeviceOnce) {
  const auto id = reinterpret_cast<cl_context_properties>(platform);
  const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, id, 0};
  const cl_device_id twice[] = {device, device};
  cl_context made =
      own(clCreateContext(properties, 2, twice, nullptr, nullptr, &error), clReleaseContext);
  EXPECT_THAT(info_list<cl_context_properties>(clGetContextInfo, made, CL_CONTEXT_PROPERTIES),
              ElementsAre(CL_CONTEXT_PLATFORM, id, 0));
  EXPECT_THAT(info_list<cl_device_id>(clGetContextInfo, made, CL_CONTEXT_DEVICES),
              ElementsAre(device));
}

TEST_F(ContextTest, RefusesBadProperties) {
  const auto id = reinterpret_cast<cl_context_properties>(platform);
  const cl_context_properties twice[] = {CL_CONTEXT_PLATFORM, id, CL_CONTEXT_PLATFORM, id, 0};
  const cl_context_properties unknown[] = {CL_CONTEXT_PLATFORM, id, 0x7777, 1, 0};
  EXPECT_NOT_MADE(clCreateContext(twice, 1, &device, nullptr, nullptr, &error),
                  CL_INVALID_PROPERTY);
  EXPECT_NOT_MADE(clCreateContext(unknown, 1, &device, nullptr, nullptr, &error),
                  CL_INVALID_PROPERTY);
  EXPECT_NOT_MADE(clCreateContext(nullptr, 1, &device, nullptr, &error, &error), CL_INVALID_VALUE);
}

TEST_F(ContextTest, LivesUntilItsLastChildIsGone) {
  Driver::require_mock("it needs to know when the driver lets go");
  cl_context made = clCreateContext(nullptr, 1, &device, nullptr, nullptr, &error);
  cl_command_queue child = clCreateCommandQueue(made, device, 0, &error);
  cl_event event = nullptr;
  ASSERT_CL(clEnqueueMarker(child, &event));
  std::string order;
  ASSERT_CL(clSetContextDestructorCallback(
      made, [](cl_context, void* text) { *static_cast<std::string*>(text) += '1'; }, &order));
  ASSERT_CL(clSetContextDestructorCallback(
      made, [](cl_context, void* text) { *static_cast<std::string*>(text) += '2'; }, &order));
  clReleaseContext(made);
  clReleaseCommandQueue(child);

  EXPECT_CL(clWaitForEvents(1, &event));
  EXPECT_EQ(info<cl_context>(clGetEventInfo, event, CL_EVENT_CONTEXT), made);
  EXPECT_EQ(info<cl_uint>(clGetContextInfo, made, CL_CONTEXT_NUM_DEVICES), 1U);
  EXPECT_EQ(order, "");
  clReleaseEvent(event);
  EXPECT_EQ(order, "21");
}

using QueueTest = ClTest;

TEST_F(QueueTest, RefusesBadProperties) {
  const cl_queue_properties unknown[] = {0x7777, 1, 0};
  EXPECT_NOT_MADE(clCreateCommandQueue(context, device, 1U << 20, &error), CL_INVALID_VALUE);
  EXPECT_NOT_MADE(clCreateCommandQueueWithProperties(context, device, unknown, &error),
                  CL_INVALID_VALUE);
}

TEST_F(QueueTest, InOrderCommandsWaitForEarlierOnes) {
  cl_mem buffer = make_buffer({0});
  cl_event gate = user_event();
  fill(queue, buffer, 1, {gate});
  cl_event second = fill(queue, buffer, 2);
  ASSERT_CL(clFlush(queue));
  EXPECT_GT(status_of(second), CL_RUNNING);
  ASSERT_CL(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_THAT(read(buffer), ElementsAre(2));
}

TEST_F(QueueTest, OutOfOrderCommandsPassABlockedOne) {
  cl_command_queue unordered = make_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  cl_event gate = user_event();
  cl_event blocked = fill(unordered, make_buffer({0}), 1, {gate});
  cl_event passing = fill(unordered, make_buffer({0}), 2);
  EXPECT_CL(clWaitForEvents(1, &passing));
  EXPECT_GT(status_of(blocked), CL_RUNNING);
  ASSERT_CL(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_CL(clFinish(unordered));
  EXPECT_EQ(status_of(blocked), CL_COMPLETE);
}

TEST_F(QueueTest, MarkersAndBarriersOrderWhatTheSpecificationSays) {
  driver.set_timing("manual");
  cl_command_queue unordered = make_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  cl_event first = fill(unordered, make_buffer({0}), 1);
  cl_event second = fill(unordered, make_buffer({0}), 2);
  cl_event listed_marker = marker(unordered, {first});
  cl_event full_marker = marker(unordered);
  cl_event after_markers = fill(unordered, make_buffer({0}), 3);
  cl_event listed_barrier = barrier(unordered, {first});
  cl_event after_listed = fill(unordered, make_buffer({0}), 4);
  barrier(unordered);
  cl_event last = fill(unordered, make_buffer({0}), 5);

  EXPECT_THAT(first, HappensBefore(listed_marker));
  EXPECT_THAT(second, Not(HappensBefore(listed_marker)));
  EXPECT_THAT(second, HappensBefore(full_marker));
  EXPECT_THAT(full_marker, Not(HappensBefore(after_markers)));
  EXPECT_THAT(listed_barrier, HappensBefore(after_listed));
  EXPECT_THAT(second, Not(HappensBefore(after_listed)));
  EXPECT_THAT(after_markers, HappensBefore(last));
  driver.complete_all();
}

TEST_F(QueueTest, UnderLazyCommandsStayQueuedUntilAFlush) {
  driver.set_timing("lazy");
  cl_event event = marker(queue);
  EXPECT_EQ(status_of(event), CL_QUEUED);
  ASSERT_CL(clFlush(queue));
  EXPECT_NE(status_of(event), CL_QUEUED);
  while (status_of(event) > CL_COMPLETE) {
  }
}

TEST_F(QueueTest, ReleasingAQueueFlushesIt) {
  cl_command_queue other = clCreateCommandQueue(context, device, 0, &error);
  cl_mem buffer = make_buffer({0});
  cl_event filled = fill(other, buffer, 7);
  clReleaseCommandQueue(other);
  marker(queue, {filled});
  EXPECT_THAT(read(buffer), ElementsAre(7));
}

TEST_F(QueueTest, WaitingForAnotherQueueThatWasNeverFlushedIsADeadlock) {
  driver.set_timing("lazy");
  marker(queue, {marker(make_queue())});
  EXPECT_EQ(clFinish(queue), CL_OUT_OF_RESOURCES);
  EXPECT_THAT(driver.take_findings(), ElementsAre(IsFinding("deadlock")));
}

TEST_F(QueueTest, RefusesBadWaitLists) {
  cl_event event = user_event();
  cl_event none = nullptr;
  cl_event foreign = own(clCreateUserEvent(other_context(), &error), clReleaseEvent);
  EXPECT_REFUSED(clEnqueueMarkerWithWaitList(queue, 1, nullptr, nullptr),
                 CL_INVALID_EVENT_WAIT_LIST);
  EXPECT_REFUSED(clEnqueueMarkerWithWaitList(queue, 0, &event, nullptr),
                 CL_INVALID_EVENT_WAIT_LIST);
  EXPECT_REFUSED(clEnqueueMarkerWithWaitList(queue, 1, &none, nullptr), CL_INVALID_EVENT_WAIT_LIST);
  EXPECT_REFUSED(clEnqueueMarkerWithWaitList(queue, 1, &foreign, nullptr), CL_INVALID_CONTEXT);
}

TEST_F(QueueTest, TakesCommandsFromManyThreads) {
  cl_mem buffer = make_buffer({0});
  cl_kernel kernel = add_kernel(buffer, 1);
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int thread = 0; thread < 4; ++thread) {
    threads.emplace_back([&] {
      for (int round = 0; round < 25; ++round) {
        EXPECT_CL(run(kernel, 1));
        EXPECT_CL(clFinish(queue));
      }
    });
  }
  threads.clear();
  EXPECT_THAT(read(buffer), ElementsAre(100));
}

using EventTest = ClTest;

TEST_F(EventTest, DescribesItsCommand) {
  cl_event event = fill(queue, make_buffer({0}), 1);
  EXPECT_EQ(info<cl_uint>(clGetEventInfo, event, CL_EVENT_COMMAND_TYPE),
            cl_uint{CL_COMMAND_FILL_BUFFER});
  EXPECT_EQ(info<cl_command_queue>(clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE), queue);
  EXPECT_EQ(info<cl_command_queue>(clGetEventInfo, user_event(), CL_EVENT_COMMAND_QUEUE), nullptr);
  EXPECT_CL(clFinish(queue));
}

TEST_F(EventTest, AUserEventIsSetOnce) {
  cl_event event = user_event();
  EXPECT_EQ(status_of(event), CL_SUBMITTED);
  EXPECT_REFUSED(clSetUserEventStatus(event, CL_RUNNING), CL_INVALID_VALUE);
  EXPECT_CL(clSetUserEventStatus(event, -42));
  EXPECT_EQ(status_of(event), -42);
  EXPECT_REFUSED(clSetUserEventStatus(event, CL_COMPLETE), CL_INVALID_OPERATION);
}

TEST_F(EventTest, AFailurePassesAlongWaitLists) {
  cl_mem buffer = make_buffer({1});
  cl_event gate = user_event();
  cl_event first = fill(queue, buffer, 2, {gate});
  cl_event second = fill(queue, buffer, 3, {first});
  ASSERT_CL(clSetUserEventStatus(gate, -42));
  EXPECT_EQ(clWaitForEvents(1, &second), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  EXPECT_LT(status_of(first), 0);
  EXPECT_LT(status_of(second), 0);
}

TEST_F(EventTest, ABlockingCallBehindAFailureReturnsItAndNoEvent) {
  Driver::require_mock("what follows a failure is the driver's choice");
  cl_event gate = user_event();
  ASSERT_CL(clSetUserEventStatus(gate, -42));
  cl_int value = 0;
  cl_event event = nullptr;
  EXPECT_EQ(clEnqueueReadBuffer(queue, make_buffer({1}), CL_TRUE, 0, 4, &value, 1, &gate, &event),
            CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  EXPECT_EQ(event, nullptr);
  EXPECT_EQ(value, 0);
}

TEST_F(EventTest, ACallbackWakesASleepingHostAndMayUseAReleasedEvent) {
  std::promise<cl_int> seen;
  cl_event event = nullptr;
  ASSERT_CL(clEnqueueMarker(queue, &event));
  ASSERT_CL(clSetEventCallback(
      event, CL_COMPLETE,
      [](cl_event done, cl_int status, void* promise) {
        static_cast<std::promise<cl_int>*>(promise)->set_value(status + status_of(done));
      },
      &seen));
  clReleaseEvent(event);
  ASSERT_CL(clFlush(queue));
  EXPECT_EQ(seen.get_future().get(), CL_COMPLETE);
}

TEST_F(EventTest, CallbacksComeForEachStateAndCarryAFailure) {
  driver.set_timing("manual");
  Ints seen;
  const auto note = [](cl_event, cl_int status, void* list) {
    static_cast<Ints*>(list)->push_back(status);
  };
  cl_event gate = user_event();
  cl_event event = marker(queue);
  for (const cl_int status : {CL_SUBMITTED, CL_RUNNING, CL_COMPLETE}) {
    ASSERT_CL(clSetEventCallback(event, status, note, &seen));
  }
  ASSERT_CL(clSetEventCallback(gate, CL_COMPLETE, note, &seen));
  EXPECT_THAT(seen, Not(::testing::Contains(CL_COMPLETE)));
  driver.complete(event);
  ASSERT_CL(clSetUserEventStatus(gate, -42));
  EXPECT_THAT(seen, ElementsAre(CL_SUBMITTED, CL_RUNNING, CL_COMPLETE, -42));
  EXPECT_REFUSED(clSetEventCallback(event, CL_QUEUED, note, &seen), CL_INVALID_VALUE);
}

TEST_F(EventTest, HasTimesOnlyOnceCompleteOnAProfilingQueue) {
  cl_event gate = user_event();
  cl_event event = fill(make_queue(CL_QUEUE_PROFILING_ENABLE), make_buffer({0}), 1, {gate});
  cl_event plain = marker(queue);
  ASSERT_CL(clFinish(queue));
  for (cl_event without : {event, plain, gate}) {
    cl_ulong time = 0;
    EXPECT_EQ(
        clGetEventProfilingInfo(without, CL_PROFILING_COMMAND_END, sizeof time, &time, nullptr),
        CL_PROFILING_INFO_NOT_AVAILABLE);
  }
  ASSERT_CL(clSetUserEventStatus(gate, CL_COMPLETE));
  ASSERT_CL(clWaitForEvents(1, &event));
  std::vector<cl_ulong> times;
  for (cl_uint name = CL_PROFILING_COMMAND_QUEUED; name <= CL_PROFILING_COMMAND_END; ++name) {
    times.push_back(info<cl_ulong>(clGetEventProfilingInfo, event, name));
  }
  EXPECT_TRUE(std::is_sorted(times.begin(), times.end()));
  EXPECT_LT(times.front(), times.back());
}

TEST_F(EventTest, ItsTimesAreThoseOfTheScenario) {
  Driver::require_mock("it reads the virtual clock's times");
  driver.add_rules("[[rule]]\ncommand = 'fill'\ntakes = '5ms'");
  cl_event event = fill(make_queue(CL_QUEUE_PROFILING_ENABLE), make_buffer({0}), 1);
  ASSERT_CL(clWaitForEvents(1, &event));
  const cl_ulong length =
      info<cl_ulong>(clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_END) -
      info<cl_ulong>(clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_START);
  EXPECT_NEAR(static_cast<double>(length), 5e6, 200);
}

TEST_F(EventTest, ItsTimesAreOnTheDevicesTimer) {
  Driver::require_mock("PoCL has no device timer");
  cl_ulong before = 0;
  cl_ulong after = 0;
  cl_ulong host = 0;
  ASSERT_CL(clGetDeviceAndHostTimer(device, &before, &host));
  cl_event event = marker(make_queue(CL_QUEUE_PROFILING_ENABLE));
  ASSERT_CL(clWaitForEvents(1, &event));
  ASSERT_CL(clGetDeviceAndHostTimer(device, &after, &host));
  EXPECT_LT(before, info<cl_ulong>(clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_QUEUED));
  EXPECT_GT(after, info<cl_ulong>(clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_END));
}

TEST_F(EventTest, OneReleaseTooManyIsAFinding) {
  Driver::require_mock("it uses a dead handle");
  cl_event event = clCreateUserEvent(context, &error);
  ASSERT_CL(clRetainEvent(event));
  EXPECT_CL(clReleaseEvent(event));
  EXPECT_CL(clReleaseEvent(event));
  EXPECT_EQ(clReleaseEvent(event), CL_INVALID_EVENT);
  EXPECT_EQ(clEnqueueMarkerWithWaitList(queue, 1, &event, nullptr), CL_INVALID_EVENT_WAIT_LIST);
  EXPECT_THAT(driver.take_findings(),
              ElementsAre(IsFinding("use_after_destroy"), IsFinding("use_after_destroy")));
}

using FaultTest = ClTest;

TEST_F(FaultTest, AFailedCallReturnsItsCodeThroughErrcode) {
  driver.fail_call("clCreateBuffer", "CL_OUT_OF_HOST_MEMORY");
  EXPECT_EQ(clCreateBuffer(context, 0, 4, nullptr, &error), nullptr);
  EXPECT_EQ(error, CL_OUT_OF_HOST_MEMORY);
  EXPECT_THAT(driver, HasNoLiveObjects("cl_mem"));
}

TEST_F(FaultTest, AFailedCommandShowsInItsEventAndDoesNoWork) {
  driver.add_rules("[[rule]]\ncommand = 'fill'\nfail = 'CL_MEM_OBJECT_ALLOCATION_FAILURE'");
  cl_mem buffer = make_buffer({1});
  cl_event event = fill(queue, buffer, 2);
  EXPECT_CL(clFinish(queue));
  EXPECT_EQ(status_of(event), CL_MEM_OBJECT_ALLOCATION_FAILURE);
  EXPECT_THAT(read(buffer), ElementsAre(1));
}

TEST_F(FaultTest, ALostDeviceTellsTheContextAndFailsAllButQueriesAndReleases) {
  driver.add_rules("[[rule]]\ncommand = 'marker'\nlose_device = true");
  std::atomic<int> notices = 0;
  context = own(clCreateContext(
                    nullptr, 1, &device,
                    [](const char*, const void*, size_t, void* count) {
                      ++*static_cast<std::atomic<int>*>(count);
                    },
                    &notices, &error),
                clReleaseContext);
  cl_command_queue doomed = make_queue();
  cl_event event = marker(doomed);

  EXPECT_EQ(clFinish(doomed), CL_OUT_OF_RESOURCES);
  EXPECT_EQ(notices, 1);
  EXPECT_EQ(status_of(event), CL_OUT_OF_RESOURCES);
  EXPECT_EQ(clEnqueueBarrier(queue), CL_OUT_OF_RESOURCES);
  EXPECT_FALSE(info<cl_bool>(clGetDeviceInfo, device, CL_DEVICE_AVAILABLE));
  EXPECT_EQ(clCreateContext(nullptr, 1, &device, nullptr, nullptr, &error), nullptr);
  EXPECT_EQ(error, CL_DEVICE_NOT_AVAILABLE);
}

TEST_F(FaultTest, ABuffersMemoryCountsAgainstTheBudgetUntilItIsReleased) {
  driver.add_rules("[[rule]]\nmemory_budget = '1MiB'");
  cl_mem first = clCreateBuffer(context, 0, 700'000, nullptr, &error);
  EXPECT_EQ(clCreateBuffer(context, 0, 700'000, nullptr, &error), nullptr);
  EXPECT_EQ(error, CL_MEM_OBJECT_ALLOCATION_FAILURE);
  clReleaseMemObject(first);
  own(clCreateBuffer(context, 0, 700'000, nullptr, &error), clReleaseMemObject);
}

/// Runs on early_split.toml: two devices that split in two, with no images or doubles.
using SplitDeviceTest = ClTest;

TEST_F(SplitDeviceTest, HasWhatItsProfileSays) {
  cl_uint count = 0;
  ASSERT_CL(clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 0, nullptr, &count));
  EXPECT_EQ(count, 2U);
  EXPECT_FALSE(has_extension("cl_khr_fp64"));
  EXPECT_FALSE(has_extension("cl_khr_gl_sharing")) << "listed, but not implemented";
  EXPECT_EQ(extension<void*>("clHostMemAllocINTEL"), nullptr);
  EXPECT_NOT_MADE(clCreateSampler(context, 0, CL_ADDRESS_NONE, CL_FILTER_NEAREST, &error),
                  CL_INVALID_OPERATION);
}

TEST_F(SplitDeviceTest, RunsKernelsOnSubDevices) {
  const cl_device_partition_property numa[] = {CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN,
                                               CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE, 0};
  std::array<cl_device_id, 2> parts{};
  EXPECT_REFUSED(clCreateSubDevices(device, numa, 1, parts.data(), nullptr), CL_INVALID_VALUE);
  ASSERT_CL(clCreateSubDevices(device, numa, 2, parts.data(), nullptr));
  for (cl_device_id part : parts) own(part, clReleaseDevice);
  EXPECT_EQ(info<cl_device_id>(clGetDeviceInfo, parts[1], CL_DEVICE_PARENT_DEVICE), device);
  EXPECT_EQ(2 * info<cl_uint>(clGetDeviceInfo, parts[1], CL_DEVICE_MAX_COMPUTE_UNITS),
            info<cl_uint>(clGetDeviceInfo, device, CL_DEVICE_MAX_COMPUTE_UNITS));

  queue = own(clCreateCommandQueue(context, parts[1], 0, &error), clReleaseCommandQueue);
  cl_mem buffer = make_buffer({1});
  ASSERT_CL(run(add_kernel(buffer, 1), 1));
  EXPECT_THAT(read(buffer), ElementsAre(2));
}

TEST_F(SplitDeviceTest, RefusesMoreSubDevicesThanItHas) {
  const cl_device_partition_property three[] = {CL_DEVICE_PARTITION_BY_COUNTS, 1, 1, 1, 0, 0};
  cl_uint count = 0;
  EXPECT_REFUSED(clCreateSubDevices(device, three, 0, nullptr, &count),
                 CL_INVALID_DEVICE_PARTITION_COUNT);
}

TEST_F(SplitDeviceTest, BuildsAProgramForTheNamedDeviceAlone) {
  std::array<cl_device_id, 2> both{};
  ASSERT_CL(clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 2, both.data(), nullptr));
  EXPECT_NOT_MADE(clCreateCommandQueue(context, both[1], 0, &error), CL_INVALID_DEVICE);
  context =
      own(clCreateContext(nullptr, 2, both.data(), nullptr, nullptr, &error), clReleaseContext);
  cl_program program = source_program("kernel void nothing() {}");
  ASSERT_CL(clBuildProgram(program, 1, &both[1], nullptr, nullptr, nullptr));
  EXPECT_EQ(info<cl_int>(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_STATUS),
            CL_BUILD_NONE);
  queue = make_queue();
  EXPECT_REFUSED(run(make_kernel("nothing", program), 1), CL_INVALID_PROGRAM_EXECUTABLE);
}

}  // namespace
}  // namespace mockdriver::opencl_test
