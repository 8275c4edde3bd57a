// Drivers, devices, contexts and Sysman.

#include <level_zero/zes_api.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <set>

#include "tests/level_zero/session.h"
#include "tests/paths.h"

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
  for (const char* name :
       {"zeCommandListGetNextCommandIdExp", "zeKernelSetGlobalOffsetExp",
        "zeCommandListUpdateMutableCommandsExp", "zeEventQueryKernelTimestampsExt"}) {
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
  EXPECT_EXIT(print_functions_found(MOCKDRIVER_SOURCE_DIR "/tests/level_zero/immutable.toml"),
              ::testing::ExitedWithCode(0),
              "^zeKernelSetGlobalOffsetExp zeEventQueryKernelTimestampsExt $");
  EXPECT_EXIT(print_functions_found("arc-b580"), ::testing::ExitedWithCode(0),
              "CommandIdExp .*GlobalOffsetExp .*MutableCommandsExp");
  EXPECT_EXIT(print_functions_found(MOCKDRIVER_SOURCE_DIR "/tests/level_zero/bare.toml"),
              ::testing::ExitedWithCode(0), "^$");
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
      EXPECT_EQ(properties.flags,
                ZE_DEVICE_PROPERTY_FLAG_SUBDEVICE | ZE_DEVICE_PROPERTY_FLAG_ONDEMANDPAGING);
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

}  // namespace
}  // namespace mockdriver::level_zero_test
