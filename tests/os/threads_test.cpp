#include "mockdriver/os/threads.h"

#include <gtest/gtest.h>
#include <pthread.h>

#include <thread>

#include "tests/os/lingering_thread.h"

namespace mockdriver::os {
namespace {

TEST(Threads, OneThatWasJoinedHasEndedThoughTheKernelStillListsIt) {
  ThreadId joined{};
  std::thread([&] {
    joined = own_thread();
    // The kernel puts the name among the fields that are read.
    pthread_setname_np(pthread_self(), "a) X 4 4 4 4 4");
    linger_after_join();
    EXPECT_TRUE(is_alive(joined));
    EXPECT_FALSE(has_ended(joined));
  }).join();
  EXPECT_TRUE(has_ended(joined));
  let_finish(joined);
  EXPECT_TRUE(has_ended(joined));
}

}  // namespace
}  // namespace mockdriver::os
