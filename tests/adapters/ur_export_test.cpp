// Both exports at once, through the real Unified Runtime loader, which then dispatches by handle.

#include <ur_api.h>

#include <array>
#include <cstdlib>

#include "tests/adapters/fixture.h"
#include "tests/paths.h"

#define ASSERT_UR(call) ASSERT_EQ(call, UR_RESULT_SUCCESS)
#define EXPECT_UR(call) EXPECT_EQ(call, UR_RESULT_SUCCESS)

namespace mockdriver::adapters {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Four = std::array<int, 4>;

class UrExportTest : public testing::DriverTest,
                     public ::testing::WithParamInterface<ur_backend_t> {
 protected:
  static void SetUpTestSuite() {
    setenv("UR_ADAPTERS_FORCE_LOAD",
           MOCKDRIVER_BINARY_DIR
           "/lib/libur_adapter_mockdriver_level_zero.so," MOCKDRIVER_BINARY_DIR
           "/lib/libur_adapter_mockdriver_opencl.so",
           1);
    ASSERT_UR(urLoaderInit(0, nullptr));
  }
  static void TearDownTestSuite() { urLoaderTearDown(); }

  void SetUp() override {
    ASSERT_UR(urAdapterGet(2, adapters.data(), nullptr));
    adapter = adapters[GetParam() == UR_BACKEND_LEVEL_ZERO ? 0 : 1];
    ur_backend_t backend{};
    ASSERT_UR(
        urAdapterGetInfo(adapter, UR_ADAPTER_INFO_BACKEND, sizeof backend, &backend, nullptr));
    ASSERT_EQ(backend, GetParam());
    ur_platform_handle_t platform = nullptr;
    ASSERT_UR(urPlatformGet(adapter, 1, &platform, nullptr));
    ASSERT_UR(urDeviceGet(platform, UR_DEVICE_TYPE_GPU, 1, &device, nullptr));
    ASSERT_UR(urContextCreate(1, &device, nullptr, &context));
    const ur_queue_properties_t properties{UR_STRUCTURE_TYPE_QUEUE_PROPERTIES, nullptr,
                                           UR_QUEUE_FLAG_PROFILING_ENABLE};
    ASSERT_UR(urQueueCreate(context, device, &properties, &queue));
    Four initial{1, 2, 3, 4};
    const ur_buffer_properties_t host{UR_STRUCTURE_TYPE_BUFFER_PROPERTIES, nullptr, initial.data()};
    ASSERT_UR(urMemBufferCreate(context, UR_MEM_FLAG_ALLOC_COPY_HOST_POINTER, sizeof initial, &host,
                                &buffer));
  }

  // The context goes first, as it does when SYCL shuts down.
  void TearDown() override {
    if (context) urContextRelease(context);
    if (kernel) urKernelRelease(kernel);
    if (buffer) urMemRelease(buffer);
    if (queue) urQueueRelease(queue);
    for (ur_adapter_handle_t each : adapters) {
      if (each) urAdapterRelease(each);
    }
  }

  void create_kernel(const char* name) {
    const std::string spirv = suite_program(Language::kSpirv).code;
    ur_program_handle_t program = nullptr;
    ASSERT_UR(urProgramCreateWithIL(context, spirv.data(), spirv.size(), nullptr, &program));
    EXPECT_EQ(urKernelCreate(program, name, &kernel), UR_RESULT_ERROR_INVALID_PROGRAM_EXECUTABLE);
    EXPECT_UR(urProgramBuild(context, program, nullptr));
    EXPECT_UR(urKernelCreate(program, name, &kernel));
    EXPECT_UR(urProgramRelease(program));
  }

  ur_result_t launch(std::size_t items, ur_event_handle_t* event = nullptr) const {
    return urEnqueueKernelLaunch(queue, kernel, 1, nullptr, &items, nullptr, 0, nullptr, 0, nullptr,
                                 event);
  }

  Four read() const {
    Four values{};
    EXPECT_UR(urEnqueueMemBufferRead(queue, buffer, true, 0, sizeof values, values.data(), 0,
                                     nullptr, nullptr));
    return values;
  }

  std::string last_error() const {
    const char* message = "";
    std::int32_t code = 0;
    EXPECT_UR(urAdapterGetLastError(adapter, &message, &code));
    return message;
  }

  std::array<ur_adapter_handle_t, 2> adapters{};
  ur_adapter_handle_t adapter = nullptr;
  ur_device_handle_t device = nullptr;
  ur_context_handle_t context = nullptr;
  ur_queue_handle_t queue = nullptr;
  ur_mem_handle_t buffer = nullptr;
  ur_kernel_handle_t kernel = nullptr;
};

INSTANTIATE_TEST_SUITE_P(Export, UrExportTest,
                         ::testing::Values(UR_BACKEND_LEVEL_ZERO, UR_BACKEND_OPENCL),
                         [](const auto& test) {
                           return test.param == UR_BACKEND_OPENCL ? "opencl" : "level_zero";
                         });

TEST_P(UrExportTest, CopiesFillsAndMapsABuffer) {
  const int nine = 9;
  ASSERT_UR(urEnqueueMemBufferCopy(queue, buffer, buffer, 12, 0, 4, 0, nullptr, nullptr));
  ASSERT_UR(urEnqueueMemBufferFill(queue, buffer, &nine, 4, 4, 4, 0, nullptr, nullptr));
  void* mapped = nullptr;
  ASSERT_UR(urEnqueueMemBufferMap(queue, buffer, true, UR_MAP_FLAG_READ | UR_MAP_FLAG_WRITE, 4, 8,
                                  0, nullptr, nullptr, &mapped));
  static_cast<int*>(mapped)[1] += static_cast<int*>(mapped)[0];
  ASSERT_UR(urEnqueueMemUnmap(queue, buffer, mapped, 0, nullptr, nullptr));
  EXPECT_THAT(read(), ElementsAre(4, 9, 12, 4));
  EXPECT_EQ(urEnqueueMemUnmap(queue, buffer, mapped, 0, nullptr, nullptr),
            UR_RESULT_ERROR_INVALID_VALUE);
}

TEST_P(UrExportTest, LaunchesAndProfiles) {
  ASSERT_NO_FATAL_FAILURE(create_kernel("write_ids"));
  EXPECT_EQ(launch(3), UR_RESULT_ERROR_INVALID_VALUE);
  EXPECT_THAT(last_error(), HasSubstr("has not been set"));
  EXPECT_EQ(urKernelSetArgMemObj(kernel, 1, nullptr, buffer),
            UR_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_INDEX);
  ASSERT_UR(urKernelSetArgMemObj(kernel, 0, nullptr, buffer));
  ur_event_handle_t event = nullptr;
  ASSERT_UR(launch(3, &event));
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  EXPECT_UR(urEventGetProfilingInfo(event, UR_PROFILING_INFO_COMMAND_START, 8, &start, nullptr));
  EXPECT_UR(urEventGetProfilingInfo(event, UR_PROFILING_INFO_COMMAND_END, 8, &end, nullptr));
  EXPECT_LT(start, end);
  EXPECT_UR(urEventRelease(event));
  EXPECT_THAT(read(), ElementsAre(0, 1, 2, 4));
}

TEST_P(UrExportTest, FindsUsmByAnInnerPointerAndFreesItOnlyAfterItsCommands) {
  ASSERT_NO_FATAL_FAILURE(create_kernel("write_ids"));
  void* base = nullptr;
  ASSERT_UR(urUSMDeviceAlloc(context, device, nullptr, nullptr, 32, &base));
  const auto type_at = [&](std::size_t offset) {
    ur_usm_type_t type{};
    EXPECT_UR(urUSMGetMemAllocInfo(context, static_cast<char*>(base) + offset,
                                   UR_USM_ALLOC_INFO_TYPE, sizeof type, &type, nullptr));
    return type;
  };
  EXPECT_EQ(type_at(31), UR_USM_TYPE_DEVICE);
  EXPECT_EQ(type_at(32), UR_USM_TYPE_UNKNOWN);

  int* inner = static_cast<int*>(base) + 4;
  Four values{};
  EXPECT_UR(urKernelSetArgPointer(kernel, 0, nullptr, inner));
  EXPECT_UR(launch(4));
  EXPECT_UR(urEnqueueUSMMemcpy(queue, false, values.data(), inner, 16, 0, nullptr, nullptr));
  EXPECT_UR(urUSMFree(context, base));
  EXPECT_EQ(urUSMFree(context, base), UR_RESULT_ERROR_INVALID_MEM_OBJECT);
  EXPECT_UR(urQueueFinish(queue));
  EXPECT_THAT(values, ElementsAre(0, 1, 2, 3));
}

TEST_P(UrExportTest, RunsACommandBuffer) {
  const ur_exp_command_buffer_desc_t description{UR_STRUCTURE_TYPE_EXP_COMMAND_BUFFER_DESC};
  ur_exp_command_buffer_handle_t commands = nullptr;
  ASSERT_UR(urCommandBufferCreateExp(context, device, &description, &commands));
  const int seven = 7;
  ur_exp_command_buffer_sync_point_t filled = 0;
  EXPECT_UR(urCommandBufferAppendMemBufferFillExp(commands, buffer, &seven, 4, 0, 4, 0, nullptr, 0,
                                                  nullptr, &filled, nullptr, nullptr));
  EXPECT_UR(urCommandBufferAppendMemBufferCopyExp(commands, buffer, buffer, 0, 8, 8, 1, &filled, 0,
                                                  nullptr, nullptr, nullptr, nullptr));
  EXPECT_UR(urCommandBufferFinalizeExp(commands));
  EXPECT_UR(urEnqueueCommandBufferExp(queue, commands, 0, nullptr, nullptr));
  EXPECT_UR(urCommandBufferReleaseExp(commands));
  EXPECT_THAT(read(), ElementsAre(7, 2, 7, 2));
}

TEST_P(UrExportTest, KeptHandlesOfFinishedCommandsHoldNoNativeEvent) {
  ur_queue_handle_t unprofiled = nullptr;
  ASSERT_UR(urQueueCreate(context, device, nullptr, &unprofiled));
  std::array<ur_event_handle_t, 20> kept{};
  for (ur_event_handle_t& event : kept) {
    EXPECT_UR(urEnqueueEventsWait(unprofiled, 0, nullptr, &event));
    EXPECT_UR(urQueueFinish(unprofiled));
  }
  EXPECT_THAT(driver, testing::HasLiveObjects("*_event", ::testing::Le(2)));

  ur_event_status_t status = UR_EVENT_STATUS_QUEUED;
  EXPECT_UR(urEventGetInfo(kept[0], UR_EVENT_INFO_COMMAND_EXECUTION_STATUS, sizeof status, &status,
                           nullptr));
  EXPECT_EQ(status, UR_EVENT_STATUS_COMPLETE);
  EXPECT_UR(urEventWait(kept.size(), kept.data()));
  EXPECT_UR(urEnqueueEventsWait(queue, kept.size(), kept.data(), nullptr));
  for (ur_event_handle_t event : kept) EXPECT_UR(urEventRelease(event));
  EXPECT_UR(urQueueRelease(unprofiled));
}

TEST_P(UrExportTest, GivesTheNativeEventOfACommandThatTheQueueHasForgotten) {
  ur_event_handle_t event = nullptr;
  ur_queue_handle_t plain = nullptr;
  ASSERT_UR(urQueueCreate(context, device, nullptr, &plain));
  ASSERT_UR(urEnqueueEventsWait(plain, 0, nullptr, &event));
  ASSERT_UR(urQueueFinish(plain));
  ur_native_handle_t native = 0;
  ur_event_handle_t adopted = nullptr;
  ASSERT_UR(urEventGetNativeHandle(event, &native));
  ASSERT_UR(urEventCreateWithNativeHandle(native, context, nullptr, &adopted));
  ur_event_status_t status{};
  EXPECT_UR(urEventGetInfo(adopted, UR_EVENT_INFO_COMMAND_EXECUTION_STATUS, sizeof status, &status,
                           nullptr));
  EXPECT_EQ(status, UR_EVENT_STATUS_COMPLETE);
  EXPECT_UR(urEventRelease(adopted));
  EXPECT_UR(urEventRelease(event));
  EXPECT_UR(urQueueRelease(plain));
}

TEST_P(UrExportTest, AFailedLinkLeavesALog) {
  const std::string spirv = suite_program(Language::kSpirv, "linked_part").code;
  ur_program_handle_t part = nullptr;
  ur_program_handle_t linked = nullptr;
  ASSERT_UR(urProgramCreateWithIL(context, spirv.data(), spirv.size(), nullptr, &part));
  EXPECT_EQ(urProgramLink(context, 1, &part, nullptr, &linked), UR_RESULT_ERROR_INVALID_OPERATION);
  EXPECT_UR(urProgramCompile(context, part, nullptr));
  EXPECT_EQ(urProgramLink(context, 1, &part, nullptr, &linked),
            UR_RESULT_ERROR_PROGRAM_LINK_FAILURE);
  std::array<char, 256> log{};
  EXPECT_UR(urProgramGetBuildInfo(linked, device, UR_PROGRAM_BUILD_INFO_LOG, log.size(), log.data(),
                                  nullptr));
  EXPECT_THAT(log.data(), HasSubstr("undefined symbol"));
  EXPECT_UR(urProgramRelease(linked));
  EXPECT_UR(urProgramRelease(part));
}

TEST_P(UrExportTest, TranslatesADriversError) {
  if (GetParam() == UR_BACKEND_OPENCL) {
    driver.fail_call("clCreateBuffer", "CL_MEM_OBJECT_ALLOCATION_FAILURE");
  } else {
    driver.fail_call("zeMemAllocDevice", "ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY");
  }
  ur_mem_handle_t failed = nullptr;
  EXPECT_EQ(urMemBufferCreate(context, 0, 4, nullptr, &failed),
            UR_RESULT_ERROR_OUT_OF_DEVICE_MEMORY);
  EXPECT_EQ(failed, nullptr);
  EXPECT_THAT(last_error(), HasSubstr("failed with"));
}

TEST_P(UrExportTest, RefusesWhatItDoesNotExportAndAnswersThatDoNotFit) {
  ur_usm_pool_desc_t description{UR_STRUCTURE_TYPE_USM_POOL_DESC};
  ur_usm_pool_handle_t pool = nullptr;
  EXPECT_EQ(urUSMPoolCreate(context, &description, &pool), UR_RESULT_ERROR_UNSUPPORTED_FEATURE);
  char name = 0;
  EXPECT_EQ(urDeviceGetInfo(device, UR_DEVICE_INFO_NAME, 1, &name, nullptr),
            UR_RESULT_ERROR_INVALID_SIZE);
  EXPECT_EQ(urDeviceGetInfo(device, UR_DEVICE_INFO_FAN_SPEED, 1, &name, nullptr),
            UR_RESULT_ERROR_UNSUPPORTED_ENUMERATION);
}

TEST_P(UrExportTest, NamesABadSetting) {
  setenv("MOCKDRIVER_ADAPTER_EVENT_CACHE", "many", 1);
  ur_context_handle_t refused = nullptr;
  EXPECT_EQ(urContextCreate(1, &device, nullptr, &refused), UR_RESULT_ERROR_ADAPTER_SPECIFIC);
  unsetenv("MOCKDRIVER_ADAPTER_EVENT_CACHE");
  EXPECT_THAT(last_error(), HasSubstr("MOCKDRIVER_ADAPTER_EVENT_CACHE must be a whole number"));
}

}  // namespace
}  // namespace mockdriver::adapters
