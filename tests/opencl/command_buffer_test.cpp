// cl_khr_command_buffer, in whichever revision the device advertises.

#include "mockdriver/opencl/extension_types.h"
#include "tests/opencl/support.h"

namespace mockdriver::opencl_test {
namespace {

#define KHR(name) extension<name##_fn>(#name)

using SyncPoints = std::vector<cl_sync_point_khr>;

class CommandBufferTest : public ClTest {
 protected:
  CommandBufferTest() {
    for (const cl_name_version& item :
         info_list<cl_name_version>(clGetDeviceInfo, device, CL_DEVICE_EXTENSIONS_WITH_VERSION)) {
      if (std::string_view(item.name) == "cl_khr_command_buffer") revision = item.version;
    }
    if (revision == 0) Driver::require_mock("the device has no command buffers");
  }

  void begin(cl_command_queue on, cl_bitfield flags = 0) {
    const cl_properties properties[] = {CL_COMMAND_BUFFER_FLAGS_KHR, flags, 0};
    commands = own(KHR(clCreateCommandBufferKHR)(1, &on, flags ? properties : nullptr, &error),
                   KHR(clReleaseCommandBufferKHR));
  }
  cl_int finalize() { return KHR(clFinalizeCommandBufferKHR)(commands); }
  cl_int enqueue(cl_event wait = nullptr, cl_event* event = nullptr) {
    return KHR(clEnqueueCommandBufferKHR)(0, nullptr, commands, wait ? 1 : 0,
                                          wait ? &wait : nullptr, event);
  }
  cl_uint state() {
    return info<cl_uint>(KHR(clGetCommandBufferInfoKHR), commands, CL_COMMAND_BUFFER_STATE_KHR);
  }

  /// Sets `point`.
  template <typename Function, typename... Operands>
  cl_int record(const char* name, const SyncPoints& waits, Operands... operands) {
    const auto count = static_cast<cl_uint>(waits.size());
    const cl_sync_point_khr* const list = count ? waits.data() : nullptr;
    if (revision >= opencl::kRevisionWithProperties) {
      return extension<Function>(name)(commands, nullptr, nullptr, operands..., count, list, &point,
                                       nullptr);
    }
    return extension<opencl::WithoutProperties<Function>>(name)(commands, nullptr, operands...,
                                                                count, list, &point, nullptr);
  }
  cl_int record_fill(cl_mem buffer, cl_int value, const SyncPoints& waits = {}) {
    return record<opencl::RecordFillBuffer>("clCommandFillBufferKHR", waits, buffer, &value, 4U, 0U,
                                            4U);
  }
  cl_int record_copy(cl_mem from, cl_mem to, const SyncPoints& waits = {}) {
    return record<opencl::RecordCopyBuffer>("clCommandCopyBufferKHR", waits, from, to, 0U, 0U, 4U);
  }
  cl_int record_launch(cl_kernel kernel, size_t size, cl_mutable_command_khr* handle = nullptr,
                       const cl_properties* properties = nullptr) {
    return KHR(clCommandNDRangeKernelKHR)(commands, nullptr, properties, kernel, 1, nullptr, &size,
                                          nullptr, 0, nullptr, &point, handle);
  }

  cl_version revision = 0;
  cl_command_buffer_khr commands = nullptr;
  cl_sync_point_khr point = 0;
};

TEST_F(CommandBufferTest, ReplaysWithTheArgumentsThatItRecorded) {
  cl_mem counter = make_buffer({0});
  cl_mem copy = make_buffer({0});
  cl_kernel kernel = add_kernel(counter, 2);
  begin(queue);
  ASSERT_CL(record_launch(kernel, 1));
  ASSERT_CL(record_copy(counter, copy, {point}));
  ASSERT_CL(finalize());
  // PoCL 3.1 reads the arguments at each execution, against the specification.
  if (!Driver::is_real()) {
    ASSERT_CL(set_arg(kernel, 1, 100));
  }
  EXPECT_THAT(read(copy), ElementsAre(0));
  for (const cl_int expected : {2, 4, 6}) {
    ASSERT_CL(enqueue());
    ASSERT_CL(clFinish(queue));
    EXPECT_THAT(read(copy), ElementsAre(expected));
  }
}

TEST_F(CommandBufferTest, IsRecordedThenFinalizedThenRun) {
  cl_mem buffer = make_buffer({0});
  begin(queue);
  EXPECT_EQ(state(), cl_uint{CL_COMMAND_BUFFER_STATE_RECORDING_KHR});
  EXPECT_REFUSED(enqueue(), CL_INVALID_OPERATION);
  EXPECT_REFUSED(record_fill(buffer, 1, {77}), CL_INVALID_SYNC_POINT_WAIT_LIST_KHR);
  ASSERT_CL(finalize());
  EXPECT_EQ(state(), cl_uint{CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR});
  EXPECT_REFUSED(record_fill(buffer, 1), CL_INVALID_OPERATION);
}

TEST_F(CommandBufferTest, WaitsForItsWaitListAndHasOneEvent) {
  cl_mem buffer = make_buffer({0});
  begin(queue);
  ASSERT_CL(record_fill(buffer, 1));
  ASSERT_CL(finalize());
  cl_event gate = user_event();
  cl_event event = nullptr;
  ASSERT_CL(enqueue(gate, &event));
  own(event, clReleaseEvent);
  EXPECT_EQ(info<cl_uint>(clGetEventInfo, event, CL_EVENT_COMMAND_TYPE),
            cl_uint{CL_COMMAND_COMMAND_BUFFER_KHR});
  EXPECT_GT(status_of(event), CL_RUNNING);
  ASSERT_CL(clSetUserEventStatus(gate, CL_COMPLETE));
  ASSERT_CL(clWaitForEvents(1, &event));
  EXPECT_THAT(read(buffer), ElementsAre(1));
}

TEST_F(CommandBufferTest, OutOfOrderCommandsRaceWithoutASyncPointOrBarrier) {
  Driver::require_mock("it has a race");
  for (const std::string_view order : {"sync point", "barrier", "none"}) {
    cl_command_queue unordered = make_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_mem buffer = make_buffer({0});
    begin(unordered);
    ASSERT_CL(record_fill(buffer, 1));
    if (order == "barrier") {
      ASSERT_CL(record<opencl::RecordBarrier>("clCommandBarrierWithWaitListKHR", {}));
    }
    ASSERT_CL(record_copy(buffer, make_buffer({0}),
                          order == "sync point" ? SyncPoints{point} : SyncPoints{}));
    ASSERT_CL(finalize());
    ASSERT_CL(enqueue());
    ASSERT_CL(clFinish(unordered));
    EXPECT_EQ(driver.findings().size(), order == "none" ? 1U : 0U) << order;
  }
  EXPECT_THAT(driver.take_findings(), ElementsAre(IsFinding("race")));
}

TEST_F(CommandBufferTest, ASecondExecutionNeedsWhatTheRevisionAsks) {
  driver.set_timing("lazy");
  begin(queue, CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR);
  ASSERT_CL(finalize());
  EXPECT_CL(enqueue());
  EXPECT_CL(enqueue());

  begin(queue);
  ASSERT_CL(finalize());
  ASSERT_CL(enqueue());
  if (revision < opencl::kRevisionWithoutPendingState) {
    EXPECT_EQ(state(), opencl::kCommandBufferStatePending);
    EXPECT_REFUSED(enqueue(), CL_INVALID_OPERATION);
    return;
  }
  EXPECT_CL(enqueue()) << "the in-order queue orders the two";
  EXPECT_THAT(driver.findings(), IsEmpty());
  cl_command_queue other = make_queue();
  EXPECT_CL(KHR(clEnqueueCommandBufferKHR)(1, &other, commands, 0, nullptr, nullptr));
  EXPECT_THAT(driver.take_findings(), ElementsAre(IsFinding("invalid_usage", "simultaneous")));
}

TEST_F(CommandBufferTest, KeepsItsBuffersAliveAndFailsWithItsCommands) {
  driver.add_rules("[[rule]]\ncommand = 'fill'\nfail = 'CL_OUT_OF_RESOURCES'");
  cl_mem buffer = clCreateBuffer(context, 0, 4, nullptr, &error);
  begin(queue);
  ASSERT_CL(record_fill(buffer, 1));
  clReleaseMemObject(buffer);
  ASSERT_CL(finalize());
  cl_event event = nullptr;
  ASSERT_CL(enqueue(nullptr, &event));
  own(event, clReleaseEvent);
  EXPECT_EQ(clWaitForEvents(1, &event), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
}

TEST_F(CommandBufferTest, ASecondExecutionThatWasOnlyLuckyIsAFinding) {
  driver.set_timing("instant");
  cl_command_queue unordered = make_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  begin(unordered);
  ASSERT_CL(finalize());
  ASSERT_CL(enqueue());
  ASSERT_CL(clFinish(unordered));
  ASSERT_CL(enqueue());
  EXPECT_THAT(driver.findings(), IsEmpty());
  EXPECT_CL(enqueue());
  EXPECT_THAT(driver.take_findings(), ElementsAre(IsFinding("invalid_usage", "simultaneous")));
}

TEST_F(CommandBufferTest, DoesNotKeepSvmAlive) {
  Driver::require_mock("it uses freed memory");
  if (revision < opencl::kRevisionWithSvmCommands) {
    EXPECT_EQ(extension<void*>("clCommandSVMMemFillKHR"), nullptr);
    return;
  }
  auto* const data = static_cast<cl_int*>(clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER, 4, 0));
  const cl_int five = 5;
  begin(queue);
  ASSERT_CL(record<opencl::RecordSvmFill>("clCommandSVMMemFillKHR", {}, data, &five, 4U, 4U));
  ASSERT_CL(finalize());
  ASSERT_CL(enqueue());
  ASSERT_CL(clFinish(queue));
  EXPECT_EQ(*data, 5);
  clSVMFree(context, data);
  EXPECT_THAT(driver.findings(), IsEmpty());
  enqueue();
  clFinish(queue);
  EXPECT_THAT(driver.take_findings(), ElementsAre(IsFinding("use_after_destroy", "svm#1")));
}

class MutableCommandBufferTest : public CommandBufferTest {
 protected:
  MutableCommandBufferTest() {
    Driver::require_mock("PoCL has no mutable dispatch");
    begin(queue, CL_COMMAND_BUFFER_MUTABLE_KHR | CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR);
  }

  cl_int update(const opencl::DispatchUpdate& change) {
    const char* const name = "clUpdateMutableCommandsKHR";
    if (revision >= opencl::kRevisionWithProperties) {
      const void* config = &change;
      return extension<opencl::UpdateCommands>(name)(commands, 1, &opencl::DispatchUpdate::kType,
                                                     &config);
    }
    const opencl::ChainedDispatchUpdate item{opencl::ChainedDispatchUpdate::kType, nullptr, change};
    const opencl::ChainedUpdates chain{opencl::ChainedUpdates::kType, nullptr, 1, &item};
    return extension<opencl::UpdateChainedCommands>(name)(commands, &chain);
  }

  cl_mutable_command_khr launch = nullptr;
};

TEST_F(MutableCommandBufferTest, AnUpdateChangesLaterExecutionsOnly) {
  cl_mem buffer = make_buffer({0, 0});
  ASSERT_CL(record_launch(add_kernel(buffer, 1), 1, &launch));
  ASSERT_CL(finalize());
  ASSERT_CL(enqueue());
  const cl_int ten = 10;
  const cl_mutable_dispatch_arg_khr amount{1, sizeof ten, &ten};
  const size_t size = 2;
  ASSERT_CL(
      update({.command = launch, .num_args = 1, .arg_list = &amount, .global_work_size = &size}));
  ASSERT_CL(enqueue());
  EXPECT_THAT(read(buffer), ElementsAre(11, 10));
  EXPECT_EQ(info<size_t>(KHR(clGetMutableCommandInfoKHR), launch,
                         CL_MUTABLE_DISPATCH_GLOBAL_WORK_SIZE_KHR),
            2U);
}

TEST_F(MutableCommandBufferTest, ARefusedUpdateChangesNothing) {
  cl_mem buffer = make_buffer({0});
  const cl_properties arguments_only[] = {CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR,
                                          CL_MUTABLE_DISPATCH_ARGUMENTS_KHR, 0};
  ASSERT_CL(record_launch(add_kernel(buffer, 1), 1, &launch, arguments_only));
  EXPECT_REFUSED(update({.command = launch}), CL_INVALID_OPERATION);
  ASSERT_CL(finalize());
  const cl_int ten = 10;
  const size_t size = 2;
  const cl_mutable_dispatch_arg_khr good_then_bad[] = {{1, sizeof ten, &ten},
                                                       {5, sizeof ten, &ten}};
  EXPECT_REFUSED(update({.command = launch, .global_work_size = &size}), CL_INVALID_OPERATION);
  EXPECT_REFUSED(update({.command = launch, .num_args = 2, .arg_list = good_then_bad}),
                 CL_INVALID_ARG_INDEX);
  ASSERT_CL(enqueue());
  EXPECT_THAT(read(buffer), ElementsAre(1));
}

TEST_F(MutableCommandBufferTest, TheLatestRevisionLetsArgumentsComeLater) {
  cl_mem buffer = make_buffer({0});
  cl_kernel kernel = make_kernel("add");
  ASSERT_CL(set_arg(kernel, 1, 3));
  if (revision < opencl::kRevisionWithoutPendingState) {
    EXPECT_REFUSED(record_launch(kernel, 1, &launch), CL_INVALID_KERNEL_ARGS);
    return;
  }
  ASSERT_CL(record_launch(kernel, 1, &launch));
  ASSERT_CL(finalize());
  EXPECT_EQ(state(), opencl::kCommandBufferStateFinalized);
  EXPECT_REFUSED(enqueue(), CL_INVALID_OPERATION);
  const cl_mutable_dispatch_arg_khr data{0, sizeof(cl_mem), &buffer};
  ASSERT_CL(update({.command = launch, .num_args = 1, .arg_list = &data}));
  ASSERT_CL(enqueue());
  EXPECT_THAT(read(buffer), ElementsAre(3));
}

}  // namespace
}  // namespace mockdriver::opencl_test
