#pragma once

#include <gmock/gmock.h>
#include <level_zero/ze_api.h>

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "mockdriver/testing/fixture.h"
#include "mockdriver/testing/matchers.h"

#define EXPECT_OK(call) EXPECT_EQ(call, ZE_RESULT_SUCCESS)
#define ASSERT_OK(call) ASSERT_EQ(call, ZE_RESULT_SUCCESS)

/// The call returns ZE_RESULT_ERROR_`error` and makes one finding, which holds `text`.
#define EXPECT_FINDING(call, error, kind, text) \
  EXPECT_EQ(call, ZE_RESULT_ERROR_##error);     \
  EXPECT_THAT(driver.take_findings(), ElementsAre(IsFinding(kind, text)))
#define EXPECT_INVALID(call, error, text) EXPECT_FINDING(call, error, "invalid_usage", text)

/// The call succeeds, and makes one `invalid_usage` finding, which holds `text`.
#define EXPECT_TOLERATED(call, text) \
  EXPECT_OK(call);                   \
  EXPECT_THAT(driver.take_findings(), ElementsAre(IsFinding("invalid_usage", text)))

/// An entry point that older loaders lack: the loader's if it has one, or else the driver's.
#define NEWER(name) reinterpret_cast<decltype(&::name)>(function(#name))

namespace mockdriver::level_zero_test {

using ::testing::Each;
using ::testing::ElementsAre;
using testing::HappensBefore;
using testing::HasNoFindings;
using ::testing::HasSubstr;
using testing::IsComplete;
using ::testing::IsEmpty;
using testing::IsFinding;
using testing::IsPending;
using ::testing::Not;

inline constexpr std::uint64_t kForever = UINT64_MAX;
inline constexpr std::uint32_t kCopyGroup = 1;

/// A context, and makers of objects that are destroyed when the test ends.
class Session {
 public:
  Session();
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  [[nodiscard]] void* function(const char* name) const;

  ze_context_handle_t make_context();
  ze_command_queue_handle_t make_queue(ze_command_queue_mode_t mode = ZE_COMMAND_QUEUE_MODE_DEFAULT,
                                       std::uint32_t ordinal = 0);
  ze_fence_handle_t make_fence(ze_command_queue_handle_t queue, ze_fence_flags_t flags = 0);
  ze_command_list_handle_t make_list(ze_command_list_flags_t flags = 0, std::uint32_t ordinal = 0,
                                     const void* next = nullptr);
  ze_command_list_handle_t make_immediate(
      ze_command_queue_flags_t flags = 0,
      ze_command_queue_mode_t mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS);
  ze_command_list_handle_t make_in_order() {
    return make_immediate(ZE_COMMAND_QUEUE_FLAG_IN_ORDER);
  }
  ze_event_pool_handle_t make_pool(ze_event_pool_flags_t flags = 0, const void* next = nullptr);
  ze_event_handle_t make_event(ze_event_pool_flags_t flags = 0, const void* next = nullptr);
  ze_event_handle_t make_counter_event(ze_event_pool_flags_t flags = 0);
  /// Zeroed shared memory.
  std::span<int> make_ints(std::size_t count = 4);
  static std::vector<std::uint8_t> spirv(const std::string& name);
  ze_module_handle_t make_module(const std::string& name = "kernels",
                                 const ze_module_constants_t* constants = nullptr);
  ze_module_handle_t make_module(const ze_module_desc_t& desc);
  ze_kernel_handle_t make_kernel(const char* name, ze_module_handle_t module = nullptr);
  /// "add" or "multiply", ready to launch with a group for each element.
  ze_kernel_handle_t make_kernel(const char* name, std::span<int> data, int operand);

  /// Destroys an object when the test ends, unless it is given up first.
  template <typename Handle, typename Destroy>
  Handle own(Handle handle, Destroy destroy) {
    owned_.push_back({handle, [=] { return destroy(handle); }});
    return handle;
  }
  template <typename Handle>
  Handle give_up(Handle handle) {
    forget(handle);
    return handle;
  }

  static void fill(ze_command_list_handle_t list, std::span<int> data, int value,
                   ze_event_handle_t signal = nullptr, std::vector<ze_event_handle_t> waits = {});
  static void copy(ze_command_list_handle_t list, std::span<int> to, std::span<int> from,
                   ze_event_handle_t signal = nullptr, std::vector<ze_event_handle_t> waits = {});
  static void barrier(ze_command_list_handle_t list, ze_event_handle_t signal = nullptr,
                      std::vector<ze_event_handle_t> waits = {});
  static void launch(ze_command_list_handle_t list, ze_kernel_handle_t kernel, std::uint32_t groups,
                     ze_event_handle_t signal = nullptr, std::vector<ze_event_handle_t> waits = {});
  /// Closes the list first.
  static void execute(ze_command_queue_handle_t queue, ze_command_list_handle_t list,
                      ze_fence_handle_t fence = nullptr);
  /// Executes a list on a queue of its own, and waits.
  void run(ze_command_list_handle_t list);
  void finish(ze_command_list_handle_t immediate) const;

  ze_driver_handle_t ze_driver = nullptr;
  std::vector<ze_device_handle_t> devices;
  ze_device_handle_t device = nullptr;
  ze_context_handle_t context = nullptr;

 private:
  struct Owned {
    const void* handle;
    std::function<ze_result_t()> destroy;
  };

  void forget(const void* handle);

  std::vector<Owned> owned_;
  ze_module_handle_t module_ = nullptr;
};

/// Under `lazy`.
class LevelZeroTest : public testing::DriverTest, public Session {
 protected:
  LevelZeroTest() : DriverTest({"lazy"}) {}
};

class LevelZeroPolicyTest : public testing::EveryPolicyTest, public Session {};

}  // namespace mockdriver::level_zero_test
