// Programs for the tests of explore's shortcuts. Each adds a line to the file "starts" as it
// starts.
//
//   search_subject CASE [PATTERN]
//
// Three lists each fill a byte. With a PATTERN, the program fails if just those fills have been
// seen complete.

#include <array>
#include <filesystem>
#include <fstream>
#include <string>

#include "tests/benchmarks/devices.h"

namespace {

using mockdriver::benchmarks::check;
using mockdriver::benchmarks::LevelZero;

constexpr std::uint32_t kFills = 3;

struct Fill {
  ze_command_list_handle_t list;
  ze_event_handle_t event;
  void* memory;
};

void* allocate(const LevelZero& ze, bool on_host) {
  const ze_host_mem_alloc_desc_t host{ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
  const ze_device_mem_alloc_desc_t device{ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
  void* memory = nullptr;
  check(on_host ? zeMemAllocHost(ze.context, &host, 1, 1, &memory)
                : zeMemAllocDevice(ze.context, &device, 1, 1, ze.device, &memory));
  if (on_host) *static_cast<char*>(memory) = 0;
  return memory;
}

/// A bit for each fill that the host saw complete before it waited.
int run_fills(const std::string& name) {
  const LevelZero ze;
  ze_event_pool_handle_t pool = ze.pool(kFills);
  std::array<Fill, kFills> fills{};
  for (std::uint32_t i = 0; i < kFills; ++i)
    fills.at(i) = {ze.immediate_list(), LevelZero::event(pool, i), allocate(ze, name == "peeks")};
  static constexpr char kOne = 1;
  for (const Fill& fill : fills)
    check(
        zeCommandListAppendMemoryFill(fill.list, fill.memory, &kOne, 1, 1, fill.event, 0, nullptr));

  // A command completes only in a call.
  check(zeContextGetStatus(ze.context));
  int seen = 0;
  for (std::uint32_t i = 0; i < kFills; ++i) {
    if (name == "polls" && zeEventQueryStatus(fills.at(i).event) == ZE_RESULT_SUCCESS)
      seen |= 1 << i;
    if (name == "peeks" && *static_cast<char*>(fills.at(i).memory) == kOne) seen |= 1 << i;
  }
  for (const Fill& fill : fills) check(zeEventHostSynchronize(fill.event, UINT64_MAX));
  for (const Fill& fill : fills) {
    check(zeCommandListDestroy(fill.list));
    check(zeEventDestroy(fill.event));
    check(zeMemFree(ze.context, fill.memory));
  }
  check(zeEventPoolDestroy(pool));
  check(zeContextDestroy(ze.context));
  return seen;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 2) return 2;
  const std::string name = argv[1];
  std::ofstream starts("starts", std::ios::app);
  starts << name << '\n' << std::flush;
  if (name != "keeps-file") starts.close();
  if (name == "owns-folder") std::filesystem::create_directory("scratch");

  const int seen = run_fills(name == "keeps-file" || name == "owns-folder" ? "polls" : name);
  if (name == "owns-folder" && !std::filesystem::remove("scratch")) return 3;
  return argc > 2 && seen == std::stoi(argv[2]) ? 1 : 0;
}
