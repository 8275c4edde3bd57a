#include "mockdriver/os/import_hooks.h"

#include <dlfcn.h>
#include <gtest/gtest.h>
#include <unistd.h>

namespace mockdriver::os {
namespace {

int (*next_getppid)() = nullptr;
int negated_getppid() { return -next_getppid(); }

TEST(ImportHooks, RedirectCallsButLeaveAPageOfCodeAlone) {
  void* const module = dlopen(MOCKDRIVER_PATCHED_MODULE, RTLD_NOW);
  ASSERT_NE(module, nullptr) << dlerror();
  const auto ask_for_parent = reinterpret_cast<int (*)()>(dlsym(module, "ask_for_parent"));
  const int parent = getppid();

  ImportHooks({{"getppid", negated_getppid, next_getppid}}, [](std::string_view) {
    return true;
  }).install();
  EXPECT_EQ(getppid(), -parent);
  EXPECT_EQ(ask_for_parent(), parent);
  dlclose(module);
}

}  // namespace
}  // namespace mockdriver::os
