// Asks the driver for tables as a loader newer than our headers would, and calls what it gets.

#include <dlfcn.h>
#include <level_zero/ze_api.h>

#include <array>
#include <cstdio>
#include <cstdlib>

[[gnu::constructor]] static void load() {
  void* const driver = dlopen(std::getenv("ZE_ENABLE_ALT_DRIVERS"), RTLD_NOW);
  for (const char* getter :
       {"zeGetGlobalProcAddrTable", "zeGetFutureProcAddrTable", "zeGetAbsentProcAddrTable"}) {
    std::array<int (*)(int, int, int, int, int, int, int), 8> table{};
    const auto get = reinterpret_cast<ze_result_t (*)(int, void*)>(dlsym(driver, getter));
    if (get) get(ZE_MAKE_VERSION(1, 99), &table);
    std::printf("%d\n", table[2] ? table[2](1, 2, 3, 4, 5, 6, 7) : -1);
  }
}
