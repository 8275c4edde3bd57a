#include "mockdriver/os/process_memory.h"

#include <dlfcn.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>

namespace mockdriver::os {
namespace {

bool is_searched(const volatile void* pointer) {
  return std::ranges::any_of(data_of_modules(), [&](const ModuleData& module) {
    return std::ranges::any_of(module.spans, [&](Span span) {
      return span.contains(reinterpret_cast<std::uintptr_t>(pointer));
    });
  });
}

TEST(DataOfModules, HoldsWhatTheProgramCanWriteAndNoTableOfConstants) {
  static int initialised = 1;
  static int zeroed = 0;
  thread_local int of_thread = 0;
  static const std::array<const int*, 2> kRelocated = {&initialised, &zeroed};
  EXPECT_TRUE(is_searched(&initialised));
  EXPECT_TRUE(is_searched(&zeroed));
  EXPECT_TRUE(is_searched(&of_thread));
  EXPECT_FALSE(is_searched(&kRelocated));
}

TEST(DataOfModules, LeavesOutTheSymbolsThatShareASegmentWithGlobals) {
  void* const module = dlopen(MOCKDRIVER_PATCHED_MODULE, RTLD_NOW);
  ASSERT_NE(module, nullptr) << dlerror();
  for (const char* name : {"first_global", "second_global"}) {
    const void* const global = dlsym(module, name);
    Dl_info info{};
    void* symbol = nullptr;
    ASSERT_NE(dladdr1(global, &info, &symbol, RTLD_DL_SYMENT), 0) << name;
    EXPECT_TRUE(is_searched(global)) << name;
    EXPECT_FALSE(is_searched(symbol)) << name;
  }
  dlclose(module);
}

}  // namespace
}  // namespace mockdriver::os
