// Drivers, devices, contexts and Sysman; and the misuse of queues, lists, events and memory.

#include <level_zero/zes_api.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <set>

#include "tests/level_zero/session.h"

namespace mockdriver::level_zero_test {
namespace {

class Discovery : public LevelZeroTest {
 protected:
  static std::array<ze_device_handle_t, 2> tiles_of(ze_device_handle_t root) {
    std::array<ze_device_handle_t, 2> tiles{};
    std::uint32_t count = 2;
    EXPECT_OK(zeDeviceGetSubDevices(root, &count, tiles.data()));
    return tiles;
  }

  static ze_device_properties_t properties_of(ze_device_handle_t of, void* next = nullptr) {
    ze_device_properties_t properties{ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES, next};
    EXPECT_OK(zeDeviceGetProperties(of, &properties));
    return properties;
  }
};

TEST_F(Discovery, QueriesCountThenFill) {
  std::array<ze_device_handle_t, 3> found{};
  std::uint32_t count = 0;
  EXPECT_OK(zeDeviceGet(ze_driver, &count, found.data()));
  EXPECT_EQ(count, 2U);
  EXPECT_THAT(found, Each(nullptr));
  EXPECT_OK(zeDeviceGet(ze_driver, &(count = 1), found.data()));
  EXPECT_EQ(count, 1U);
  EXPECT_THAT(found, ElementsAre(devices[0], nullptr, nullptr));
  EXPECT_OK(zeDeviceGet(ze_driver, &(count = 3), found.data()));
  EXPECT_EQ(count, 2U);
  EXPECT_THAT(found, ElementsAre(devices[0], devices[1], nullptr));
}

TEST_F(Discovery, InitDriversFindsOnlyAGpuDriver) {
  const auto init = NEWER(zeInitDrivers);
  ze_init_driver_type_desc_t desc{ZE_STRUCTURE_TYPE_INIT_DRIVER_TYPE_DESC, nullptr,
                                  ZE_INIT_DRIVER_TYPE_FLAG_GPU};
  std::uint32_t count = 0;
  EXPECT_OK(init(&count, nullptr, &desc));
  EXPECT_EQ(count, 1U);
}

TEST_F(Discovery, PropertiesComeFromTheProfileAndKeepTheirChain) {
  ze_device_ip_version_ext_t ip{ZE_STRUCTURE_TYPE_DEVICE_IP_VERSION_EXT};
  ze_base_properties_t unknown{static_cast<ze_structure_type_t>(0x3001b), &ip};
  ze_device_properties_t properties = properties_of(device, &unknown);
  EXPECT_STREQ(properties.name, "Intel(R) Arc(TM) B580 Graphics");
  EXPECT_EQ(properties.vendorId, 0x8086U);
  EXPECT_EQ(properties.pNext, &unknown);
  EXPECT_EQ(ip.ipVersion, 0x05004000U);
  EXPECT_EQ(properties.timerResolution, 52U);
  properties.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2;
  EXPECT_OK(zeDeviceGetProperties(device, &properties));
  EXPECT_EQ(properties.timerResolution, 1'000'000'000U / 52);

  ip.pNext = &unknown;
  EXPECT_INVALID(zeDeviceGetProperties(device, &properties), INVALID_ARGUMENT, "loops");
}

TEST_F(Discovery, TheDriverHasItsVersionAndOnlyExtensionsThatWork) {
  std::string version(32, '?');
  std::size_t size = version.size();
  EXPECT_OK(reinterpret_cast<ze_result_t (*)(ze_driver_handle_t, char*, std::size_t*)>(
      function("zeIntelGetDriverVersionString"))(ze_driver, version.data(), &size));
  EXPECT_STREQ(version.c_str(), "1.15.39183+1");

  std::vector<ze_driver_extension_properties_t> extensions(64);
  std::uint32_t count = 64;
  EXPECT_OK(zeDriverGetExtensionProperties(ze_driver, &count, extensions.data()));
  std::set<std::string> names;
  for (const auto& extension : std::span(extensions).first(count)) names.insert(extension.name);
  EXPECT_TRUE(names.contains("ZE_experimental_mutable_command_list"));
  // The profile lists this one too.
  EXPECT_FALSE(names.contains("ZE_extension_raytracing"));

  void* address = &size;
  EXPECT_EQ(zeDriverGetExtensionFunctionAddress(ze_driver, "zeNothing", &address),
            ZE_RESULT_ERROR_INVALID_ARGUMENT);
  EXPECT_EQ(address, nullptr);
  const char* description = nullptr;
  EXPECT_OK(NEWER(zeDriverGetLastErrorDescription)(ze_driver, &description));
  EXPECT_STREQ(description, "ZE_RESULT_ERROR_INVALID_ARGUMENT");
}

/// Prints those of some functions that a profile offers by name, and ends the process.
[[noreturn]] void print_functions_found(const char* profile) {
  setenv("MOCKDRIVER_DEVICE", profile, 1);
  std::uint32_t count = 1;
  ze_driver_handle_t driver = nullptr;
  EXPECT_OK(zeInit(0));
  EXPECT_OK(zeDriverGet(&count, &driver));
  for (const char* name : {"zeCommandListGetNextCommandIdExp", "zeKernelSetGlobalOffsetExp",
                           "zeCommandListUpdateMutableCommandsExp"}) {
    void* address = nullptr;
    if (zeDriverGetExtensionFunctionAddress(driver, name, &address) == ZE_RESULT_SUCCESS) {
      std::cerr << name << ' ';
    }
  }
  std::_Exit(0);
}

// A process has one profile, so each is tried in a new one.
TEST(ExtensionFunctions, AreFoundOnlyIfTheProfileListsTheirExtension) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(print_functions_found("arc-a770"), ::testing::ExitedWithCode(0),
              "^zeKernelSetGlobalOffsetExp $");
  EXPECT_EXIT(print_functions_found("arc-b580"), ::testing::ExitedWithCode(0),
              "CommandIdExp .*GlobalOffsetExp .*MutableCommandsExp");
}

TEST_F(Discovery, SubDevicesShareTheirRoot) {
  std::set<std::string> uuids;
  for (auto* root : devices) {
    ze_device_handle_t parent = root;
    EXPECT_OK(NEWER(zeDeviceGetRootDevice)(root, &parent));
    EXPECT_EQ(parent, nullptr);
    for (auto* tile : tiles_of(root)) {
      const ze_device_properties_t properties = properties_of(tile);
      EXPECT_OK(NEWER(zeDeviceGetRootDevice)(tile, &parent));
      EXPECT_EQ(parent, root);
      EXPECT_EQ(properties.flags, ZE_DEVICE_PROPERTY_FLAG_SUBDEVICE);
      EXPECT_EQ(2 * properties.numSlices, properties_of(root).numSlices);
      uuids.emplace(std::begin(properties.uuid.id), std::end(properties.uuid.id));
    }
  }
  EXPECT_EQ(uuids.size(), 4U);
}

TEST_F(Discovery, AContextServesItsDevicesAndTheirSubDevices) {
  const ze_context_desc_t desc{ZE_STRUCTURE_TYPE_CONTEXT_DESC};
  ASSERT_OK(zeContextCreateEx(ze_driver, &desc, 1, &device, &context));
  own(context, zeContextDestroy);
  auto* list = make_list();
  const auto data = make_ints();
  fill(list, data, 1);
  device = tiles_of(device)[1];
  run(list);
  EXPECT_THAT(data, Each(1));
  EXPECT_INVALID(zeContextSystemBarrier(context, devices[1]), INVALID_ARGUMENT, "not a device of");
}

class Sysman : public Discovery {
 protected:
  Sysman() {
    // A loader before specification 1.5 passes the core API's handles to Sysman.
    std::uint32_t count = 1;
    EXPECT_OK(NEWER(zesInit)(0));
    EXPECT_OK(NEWER(zesDriverGet)(&count, &manager));
    EXPECT_OK(NEWER(zesDeviceGet)(manager, &count, &managed));
  }

  zes_driver_handle_t manager = nullptr;
  zes_device_handle_t managed = nullptr;
};

TEST_F(Sysman, DescribesTheSameDevices) {
  zes_device_properties_t properties{ZES_STRUCTURE_TYPE_DEVICE_PROPERTIES};
  EXPECT_OK(zesDeviceGetProperties(managed, &properties));
  EXPECT_STREQ(properties.modelName, properties_of(device).name);
  EXPECT_EQ(properties.numSubdevices, 2U);

  zes_uuid_t uuid{};
  std::memcpy(uuid.id, properties_of(tiles_of(device)[1]).uuid.id, sizeof uuid.id);
  zes_device_handle_t found = nullptr;
  ze_bool_t on_sub_device = 0;
  std::uint32_t index = 0;
  EXPECT_OK(NEWER(zesDriverGetDeviceByUuidExp)(manager, uuid, &found, &on_sub_device, &index));
  EXPECT_EQ(std::tuple(found, on_sub_device, index), std::tuple(managed, 1, 1U));

  std::uint32_t fans = 5;
  EXPECT_OK(zesDeviceEnumFans(managed, &fans, nullptr));
  EXPECT_EQ(fans, 0U);
}

TEST_F(Sysman, FreeMemoryFollowsAllocationsAndQueriesCanBeFailed) {
  std::array<zes_mem_handle_t, 2> modules{};
  std::uint32_t count = 2;
  ASSERT_OK(zesDeviceEnumMemoryModules(managed, &count, modules.data()));
  zes_mem_state_t state{ZES_STRUCTURE_TYPE_MEM_STATE};
  const auto used = [&](std::size_t tile) {
    EXPECT_OK(zesMemoryGetState(modules.at(tile), &state));
    return state.size - state.free;
  };
  const ze_device_mem_alloc_desc_t desc{ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
  void* pointer = nullptr;
  ASSERT_OK(zeMemAllocDevice(context, &desc, 4096, 0, tiles_of(device)[1], &pointer));
  EXPECT_EQ(used(0), 0U);
  EXPECT_EQ(used(1), 4096U);
  EXPECT_OK(zeMemFree(context, pointer));
  EXPECT_EQ(used(1), 0U);
  EXPECT_EQ(state.size, std::uint64_t{6} << 30U);

  driver.fail_call("zesMemoryGetState", "ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS");
  EXPECT_EQ(zesMemoryGetState(modules[0], &state), ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS);
}

using Misuse = LevelZeroTest;

TEST_F(Misuse, OfDescriptors) {
  ze_command_queue_handle_t queue = nullptr;
  const auto create_queue = [&](std::uint32_t ordinal, std::uint32_t index, std::uint32_t flags,
                                int mode) {
    const ze_command_queue_desc_t desc{
        ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,      nullptr, ordinal, index, flags,
        static_cast<ze_command_queue_mode_t>(mode)};
    return zeCommandQueueCreate(context, device, &desc, &queue);
  };
  EXPECT_INVALID(create_queue(2, 0, 0, 0), INVALID_ARGUMENT, "2 queue groups");
  EXPECT_INVALID(create_queue(kCopyGroup, 1, 0, 0), INVALID_ARGUMENT, "1 queues");
  EXPECT_INVALID(create_queue(0, 0, 0x8, 0), INVALID_ENUMERATION, "flags");
  EXPECT_INVALID(create_queue(0, 0, 0, 3), INVALID_ENUMERATION, "mode");
  EXPECT_INVALID(zeCommandQueueCreate(context, device, nullptr, &queue), INVALID_NULL_POINTER,
                 "desc");

  ze_event_pool_desc_t pool_desc{ZE_STRUCTURE_TYPE_EVENT_POOL_DESC};
  ze_event_pool_handle_t pool = nullptr;
  EXPECT_INVALID(zeEventPoolCreate(context, &pool_desc, 0, nullptr, &pool), INVALID_SIZE, "count");
  pool_desc.count = 1;
  EXPECT_INVALID(zeEventPoolCreate(context, &pool_desc, 1, nullptr, &pool), INVALID_SIZE,
                 "phDevices");
  const ze_event_desc_t event_desc{ZE_STRUCTURE_TYPE_EVENT_DESC, nullptr, 1};
  ze_event_handle_t event = nullptr;
  EXPECT_INVALID(zeEventCreate(make_pool(), &event_desc, &event), INVALID_ARGUMENT, "past the end");
  EXPECT_EQ(driver.objects("ze_command_queue").created + driver.objects("ze_event").created, 0U);
}

TEST_F(Misuse, OfListsAndQueues) {
  auto* queue = make_queue();
  auto *list = make_list(), *immediate = make_immediate(), *copies = make_list(0, kCopyGroup);
  const auto submit = [&](ze_command_list_handle_t one, ze_fence_handle_t fence = nullptr) {
    return zeCommandQueueExecuteCommandLists(queue, 1, &one, fence);
  };
  EXPECT_INVALID(submit(list), INVALID_ARGUMENT, "has not been closed");
  EXPECT_INVALID(zeCommandListAppendBarrier(list, nullptr, 1, nullptr), INVALID_SIZE,
                 "phWaitEvents");
  EXPECT_OK(zeCommandListClose(list));
  EXPECT_OK(zeCommandListClose(copies));
  EXPECT_INVALID(zeCommandListAppendBarrier(list, nullptr, 0, nullptr), INVALID_ARGUMENT,
                 "is closed");
  EXPECT_INVALID(submit(immediate), INVALID_COMMAND_LIST_TYPE, "immediate");
  EXPECT_INVALID(submit(copies), INVALID_COMMAND_LIST_TYPE, "queue group 1");
  EXPECT_INVALID(submit(list, make_fence(make_queue())), INVALID_SYNCHRONIZATION_OBJECT,
                 "belongs to");
  EXPECT_INVALID(zeCommandQueueExecuteCommandLists(queue, 0, &list, nullptr), INVALID_SIZE, "is 0");
  EXPECT_INVALID(NEWER(zeCommandListHostSynchronize)(list, 0), INVALID_ARGUMENT,
                 "not an immediate");
  EXPECT_THAT(driver.pending(), IsEmpty());
}

TEST_F(Misuse, OfEvents) {
  auto *unordered = make_immediate(), *in_order = make_in_order();
  auto *counter = make_counter_event(), *plain = make_event();
  EXPECT_INVALID(zeEventHostSignal(counter), INVALID_SYNCHRONIZATION_OBJECT, "counter-based");
  EXPECT_INVALID(zeEventHostReset(counter), INVALID_SYNCHRONIZATION_OBJECT, "counter-based");
  EXPECT_INVALID(zeCommandListAppendEventReset(in_order, counter), INVALID_SYNCHRONIZATION_OBJECT,
                 "counter-based");
  EXPECT_INVALID(zeCommandListAppendSignalEvent(unordered, counter), INVALID_SYNCHRONIZATION_OBJECT,
                 "in-order");
  ze_kernel_timestamp_result_t times{};
  EXPECT_INVALID(zeEventQueryKernelTimestamp(plain, &times), INVALID_SYNCHRONIZATION_OBJECT,
                 "timestamp flag");
  context = make_context();
  EXPECT_INVALID(zeCommandListAppendSignalEvent(unordered, make_event()),
                 INVALID_SYNCHRONIZATION_OBJECT, "belongs to context#2");
  EXPECT_OK(zeEventDestroy(give_up(plain)));
  EXPECT_FINDING(zeCommandListAppendWaitOnEvents(unordered, 1, &plain), INVALID_NULL_HANDLE,
                 "use_after_destroy", "event#2");
}

TEST_F(Misuse, TwoLiveEventsMayNotShareAnIndex) {
  auto* pool = make_pool();
  const ze_event_desc_t desc{ZE_STRUCTURE_TYPE_EVENT_DESC};
  std::array<ze_event_handle_t, 2> events{};
  EXPECT_OK(zeEventCreate(pool, &desc, events.data()));
  EXPECT_OK(zeEventDestroy(events[0]));
  EXPECT_OK(zeEventCreate(pool, &desc, events.data()));
  EXPECT_THAT(driver, HasNoFindings());
  EXPECT_OK(zeEventCreate(pool, &desc, &events[1]));
  EXPECT_THAT(driver.take_findings(), ElementsAre(IsFinding("invalid_usage", "same index")));
  for (auto* event : events) EXPECT_OK(zeEventDestroy(event));
}

TEST_F(Misuse, OfMemory) {
  const ze_host_mem_alloc_desc_t desc{ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
  void* pointer = nullptr;
  EXPECT_INVALID(zeMemAllocHost(context, &desc, 0, 0, &pointer), UNSUPPORTED_SIZE, "size is 0");
  EXPECT_INVALID(zeMemAllocHost(context, &desc, 1, 3, &pointer), UNSUPPORTED_ALIGNMENT,
                 "power of two");

  auto *list = make_list(), *copies = make_list(0, kCopyGroup);
  int* const data = make_ints().data();
  const auto fill_with = [&](ze_command_list_handle_t in, std::size_t pattern, std::size_t size) {
    return zeCommandListAppendMemoryFill(in, data, &desc, pattern, size, nullptr, 0, nullptr);
  };
  EXPECT_INVALID(fill_with(list, 3, 6), INVALID_SIZE, "3 bytes");
  EXPECT_INVALID(fill_with(list, 0, 8), INVALID_SIZE, "0 bytes");
  EXPECT_INVALID(fill_with(copies, 8, 8), INVALID_SIZE, "up to 4");
  EXPECT_FINDING(fill_with(list, 1, 17), INVALID_ARGUMENT, "out_of_bounds", "17 bytes");
  EXPECT_INVALID(zeMemFree(context, data + 1), INVALID_ARGUMENT, "past the start");
  EXPECT_INVALID(zeMemFree(context, &pointer), INVALID_ARGUMENT, "not one that the driver");
  EXPECT_INVALID(zeMemFree(make_context(), data), INVALID_ARGUMENT, "belongs to context#1");
  EXPECT_OK(zeMemFree(context, give_up(data)));
  EXPECT_FINDING(zeMemFree(context, data), INVALID_ARGUMENT, "use_after_destroy", "memory#1");
  EXPECT_FINDING(fill_with(list, 1, 1), INVALID_ARGUMENT, "use_after_destroy", "memory#1");
}

TEST_F(Misuse, PoolsQueuesAndModulesMustOutliveTheirChildrenButContextsNeedNot) {
  auto* event = make_event();
  ze_event_pool_handle_t pool = nullptr;
  EXPECT_OK(NEWER(zeEventGetEventPool)(event, &pool));
  auto* queue = make_queue();
  make_fence(queue);
  auto* module = make_module();
  make_kernel("add", module);
  EXPECT_OK(zeContextDestroy(give_up(context)));
  EXPECT_THAT(driver, HasNoFindings());
  EXPECT_OK(zeEventPoolDestroy(give_up(pool)));
  EXPECT_OK(zeCommandQueueDestroy(give_up(queue)));
  EXPECT_OK(zeModuleDestroy(give_up(module)));
  EXPECT_THAT(driver.take_findings(),
              ElementsAre(IsFinding("invalid_usage", "before its events"),
                          IsFinding("invalid_usage", "before its fences"),
                          IsFinding("invalid_usage", "before its kernels")));
}

}  // namespace
}  // namespace mockdriver::level_zero_test
