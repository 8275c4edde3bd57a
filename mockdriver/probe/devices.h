#pragma once

// Finds the machine's real devices, and chooses among them.

#include <CL/cl_icd.h>
#include <level_zero/ze_ddi.h>

#include <array>
#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

#include "mockdriver/os/library.h"

namespace mockdriver::probe {

struct RealDevice {
  std::string id;  ///< Such as "opencl:0".
  std::string name;
  std::string driver_name;  ///< Its OpenCL platform, or its Level Zero library.
  bool is_gpu = false;
  os::Library library;     ///< Level Zero only.
  void* driver = nullptr;  ///< A cl_platform_id or ze_driver_handle_t.
  void* handle = nullptr;
};
using RealDevices = std::vector<RealDevice>;

/// `cl` needs only the functions that list and describe platforms and devices.
RealDevices opencl_devices(const cl_icd_dispatch& cl);

struct LevelZeroLibrary {
  std::string path;
  os::Library handle;
};
/// Loads the drivers. `problems` gets a line for each that was asked for by name and cannot be
/// loaded.
std::vector<LevelZeroLibrary> level_zero_libraries(std::string* problems = nullptr);
/// Initialises those too, and asks them directly.
RealDevices level_zero_devices(std::string* problems = nullptr);

/// Whether `wanted` is empty, the device's id, its API, or part of its name or its driver's.
bool is_wanted(const RealDevice& device, const std::string& wanted);
/// The devices of one API that the program gets to see: those that are wanted, of the driver of the
/// first such GPU, or else of the first such device.
RealDevices chosen_of(RealDevices devices, const std::string& wanted);

/// The answer of a clGet*Info function that gives text; empty if it has none.
template <typename Query, typename Handle>
std::string info_text(Query query, Handle handle, cl_uint name) {
  std::size_t size = 0;
  if (query(handle, name, 0, nullptr, &size) != CL_SUCCESS) return {};
  std::string text(size, '\0');
  query(handle, name, size, text.data(), nullptr);
  text.resize(std::strlen(text.c_str()));
  return text;
}

/// The same for a value; zero if it has none.
template <typename Value, typename Query, typename Handle>
Value info_value(Query query, Handle handle, cl_uint name) {
  Value value{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression, bugprone-multi-level-implicit-pointer-conversion)
  return query(handle, name, sizeof value, &value, nullptr) == CL_SUCCESS ? value : Value{};
}

/// And for an array.
template <typename Item, typename Query, typename Handle>
std::vector<Item> info_array(Query query, Handle handle, cl_uint name) {
  std::size_t size = 0;
  if (query(handle, name, 0, nullptr, &size) != CL_SUCCESS) return {};
  std::vector<Item> items(size / sizeof(Item));
  query(handle, name, items.size() * sizeof(Item), items.data(), nullptr);
  return items;
}

/// 0 if the device does not say.
cl_version command_buffer_revision_of(const cl_icd_dispatch& cl, cl_device_id device);

/// Room for any dispatch table of a Level Zero driver, however much newer than our headers.
using RoomyTable = std::array<void (*)(), 512>;
/// Calls one of a library's table getters.
ze_result_t get_table(os::Library library, const char* getter, ze_api_version_t version,
                      void* table);

/// Its slots are null if the library does not have it.
template <typename Table>
Table table_of(os::Library library, const char* getter) {
  RoomyTable slots{};
  // Drivers refuse to fill a table for a version older than their own.
  get_table(library, getter, static_cast<ze_api_version_t>(ZE_MAKE_VERSION(1, 0xff)), &slots);
  Table table;
  std::memcpy(&table, slots.data(), sizeof table);
  return table;
}

/// The items of a Level Zero query that counts first and then fills. `blank` has their stype.
template <typename Item, typename Query, typename... Handle>
std::vector<Item> items_of(Query query, Item blank, Handle... handle) {
  std::uint32_t count = 0;
  if (!query || query(handle..., &count, nullptr) != ZE_RESULT_SUCCESS) return {};
  std::vector<Item> items(count, blank);
  if (count != 0 && query(handle..., &count, items.data()) != ZE_RESULT_SUCCESS) return {};
  items.resize(count);
  return items;
}

}  // namespace mockdriver::probe
