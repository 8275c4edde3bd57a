// Bad arguments, and what still works after a driver call has failed. `mockdriver sweep` over
// workload.cpp covers every call; these tests go on after the error.

#include "tests/adapters/fixture.h"

namespace mockdriver::adapters {
namespace {

using ::testing::ElementsAre;

using BadArgumentTest = EachConfigurationTest;
INSTANTIATE_FOR_EACH_CONFIGURATION(BadArgumentTest);

TEST_P(BadArgumentTest, CommandsAreRefusedBeforeTheDriverSeesThem) {
  const auto queue = rig->queue();
  const auto data = rig->ints(4);
  const auto expect_refused = [&](const Command& command, const char* why) {
    EXPECT_THAT([&] { queue->enqueue(command); }, Fails(ErrorKind::kInvalidArgument, why));
  };
  expect_refused(Fill{{data, 8}, bytes_of(1), 12}, "12 bytes at offset 8 do not fit");
  expect_refused(Fill{{data, SIZE_MAX}, bytes_of(1), 4}, "do not fit");
  expect_refused(Fill{data, bytes_of(1), 6}, "no multiple");
  expect_refused(Fill{data, {}, 4}, "empty");
  expect_refused(Copy{data, {data, 4}, 8}, "overlap");
  expect_refused(Copy{static_cast<void*>(nullptr), data, 4}, "null");
  expect_refused(Launch{}, "no kernel");
  const auto kernel = rig->kernel("write_ids");
  expect_refused(Launch{kernel, {}, Range::of(4)}, "write_ids takes 1 arguments, not 0");
  expect_refused(Launch{kernel, {data}, {.global = {4}, .group = {3}}}, "does not divide");
  expect_refused(Launch{kernel, {data}, {.global = {1 << 20}, .group = {1 << 20}}}, "too large");
  expect_refused(Launch{kernel, {data}, {.dimensions = 4}}, "dimensions");
  EXPECT_TRUE(queue->is_empty());
}

TEST_P(BadArgumentTest, ObjectsOfAnotherContextAreRefused) {
  const Rig other{rig->context()->device(), configuration.options};
  const auto queue = other.queue();
  const auto foreign = Fails(ErrorKind::kInvalidArgument, "another context");
  EXPECT_THAT([&] { queue->enqueue(fill_with(rig->ints(1), 0)); }, foreign);
  EXPECT_THAT([&] { queue->enqueue(rig->count(other.ints(1), 0)); }, foreign);
  EXPECT_THAT([&] { queue->barrier({rig->queue()->barrier()}); }, foreign);
  EXPECT_THAT([&] { queue->submit(*rig->context()->create_command_buffer()); }, foreign);
  EXPECT_THAT([&] { queue->barrier({nullptr}); }, Fails(ErrorKind::kInvalidArgument, "null"));
}

TEST_P(BadArgumentTest, CallsInTheWrongStateAreRefused) {
  const auto queue = rig->queue();
  const auto buffer = rig->context()->create_command_buffer();
  EXPECT_THAT([&] { buffer->record(Marker{}, {SyncPoint{0}}); },
              Fails(ErrorKind::kInvalidArgument));
  EXPECT_THAT([&] { queue->submit(*buffer); }, Fails(ErrorKind::kInvalidState, "not finalized"));
  buffer->finalize();
  EXPECT_THAT([&] { buffer->record(Marker{}); }, Fails(ErrorKind::kInvalidState));
  EXPECT_THAT([&] { buffer->finalize(); }, Fails(ErrorKind::kInvalidState));
  EXPECT_THAT([&] { queue->barrier()->profile(); }, Fails(ErrorKind::kInvalidState, "profiling"));
}

TEST_P(BadArgumentTest, ImpossibleAllocationsAreRefused) {
  Context& context = *rig->context();
  constexpr auto kBuffer = MemoryKind::kBuffer;
  EXPECT_THAT([&] { context.allocate(kBuffer, 0); }, Fails(ErrorKind::kInvalidArgument));
  EXPECT_THAT([&] { context.allocate(kBuffer, 4, 3); }, Fails(ErrorKind::kInvalidArgument));
  EXPECT_THAT([&] { context.allocate(kBuffer, SIZE_MAX); }, Fails(ErrorKind::kOutOfDeviceMemory));
}

TEST_P(BadArgumentTest, AnUnknownKernelIsAnError) {
  driver.allow_finding("invalid_usage", "no_such_kernel");
  EXPECT_THAT([&] { rig->kernel("no_such_kernel"); }, Fails(ErrorKind::kUnknownKernel));
}

TEST_P(BadArgumentTest, MalformedSpirvFailsToBuild) {
  if (!rig->device().takes_spirv) GTEST_SKIP() << "the device does not take SPIR-V";
  driver.allow_finding("invalid_usage", "clCreateProgramWithIL");
  driver.allow_finding("invalid_usage", "zeModuleCreate");
  EXPECT_THAT([&] { rig->context()->build_program({Language::kSpirv, "not a module"}); },
              Fails(ErrorKind::kBuildFailed));
}

TEST_P(BadArgumentTest, OpenClCGivesItsBuildLogOrIsUnsupported) {
  const auto build = [&] {
    rig->context()->build_program({Language::kOpenClC, "kernel void k() { misspelt(); }"});
  };
  EXPECT_THAT(build, rig->device().takes_opencl_c ? Fails(ErrorKind::kBuildFailed, "misspelt")
                                                  : Fails(ErrorKind::kUnsupported, "OpenCL C"));
}

class DriverFailureTest : public EachConfigurationTest {
 protected:
  void fail_next(const char* level_zero_call, const char* opencl_call, std::uint64_t nth = 1) {
    if (configuration.backend == Backend::kLevelZero) {
      driver.fail_call(level_zero_call, "ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY", nth);
    } else {
      driver.fail_call(opencl_call, "CL_OUT_OF_HOST_MEMORY", nth);
    }
  }
};
INSTANTIATE_FOR_EACH_CONFIGURATION(DriverFailureTest);

TEST_P(DriverFailureTest, AFailedEnqueueLeavesTheQueueAsItWas) {
  const auto queue = rig->queue();
  const auto data = rig->ints(1);
  queue->enqueue(fill_with(data, 1));
  fail_next("zeCommandListAppendLaunchKernel", "clEnqueueNDRangeKernel");
  EXPECT_THAT([&] { queue->enqueue(rig->multiply_add(data, 100, 0)); },
              Fails(ErrorKind::kOutOfHostMemory, "Kernel failed with"));
  queue->enqueue(rig->multiply_add(data, 2, 0));
  EXPECT_THAT(read_ints(*queue, data), ElementsAre(2));
}

TEST_P(DriverFailureTest, FinalizeAndSubmitMayBeTriedAgain) {
  const auto queue = rig->queue();
  const auto data = rig->ints(1);
  const auto buffer = rig->context()->create_command_buffer(Order::kInOrder);
  buffer->record(fill_with(data, 1));
  buffer->record(rig->multiply_add(data, 2, 1));
  if (records_natively()) {
    fail_next("zeCommandListAppendLaunchKernel", "clCommandNDRangeKernelKHR");
    EXPECT_THAT([&] { buffer->finalize(); }, Fails(ErrorKind::kOutOfHostMemory));
  }
  buffer->finalize();
  fail_next("zeCommandQueueExecuteCommandLists", "clEnqueueMarkerWithWaitList",
            configuration.backend == Backend::kOpenCl ? 2 : 1);
  EXPECT_THAT([&] { queue->submit(*buffer); }, Fails(ErrorKind::kOutOfHostMemory));
  queue->submit(*buffer);
  EXPECT_THAT(read_ints(*queue, data), ElementsAre(3));
}

TEST_P(DriverFailureTest, AQueueOutlastsItsWorkEvenIfItsLastWaitFails) {
  int result = 0;
  {
    const auto queue = rig->queue();
    const auto data = rig->ints(1);
    queue->enqueue(fill_with(data, 7));
    queue->enqueue(Copy{&result, data, sizeof result});
    fail_next(
        configuration.options.immediate_lists ? "zeEventHostSynchronize" : "zeFenceHostSynchronize",
        "clFinish");
  }
  EXPECT_EQ(result, 7);
}

class BatchFailureTest : public RigTest {
 protected:
  BatchFailureTest() : RigTest(configuration_named("level_zero_batched")) {}
};

TEST_F(BatchFailureTest, ABatchThatCannotBeSubmittedNeverRunsAndIsReportedEverywhere) {
  const auto queue = rig->queue();
  const auto data = rig->ints(1);
  queue->enqueue(fill_with(data, 1))->wait();
  const auto lost = queue->enqueue(fill_with(data, 2));
  driver.fail_call("zeCommandQueueExecuteCommandLists", "ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY");
  EXPECT_THAT([&] { queue->flush(); }, Fails(ErrorKind::kOutOfDeviceMemory));

  const auto not_submitted = Fails(ErrorKind::kCommandFailed, "zeCommandQueueExecuteCommandLists");
  EXPECT_THAT([&] { lost->wait(); }, not_submitted);
  EXPECT_THAT([&] { lost->is_complete(); }, not_submitted);
  EXPECT_THAT([&] { queue->enqueue(Marker{}); }, not_submitted);
  EXPECT_THAT([&] { rig->queue()->barrier({lost}); }, not_submitted);
  EXPECT_THAT([&] { queue->finish(); }, not_submitted);
  EXPECT_THAT(read_ints(*queue, data), ElementsAre(1));
}

}  // namespace
}  // namespace mockdriver::adapters
