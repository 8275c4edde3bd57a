// Two processes that share Level Zero memory and events. The owner fills a buffer with 20, the
// guest copies its first half over the second and fills the first with 1, and the owner prints the
// sum.
//
//   ipc_subject exchange|exchange-packed|frees-before-open|frees-before-use

#include <level_zero/ze_api.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <vector>

namespace {

void must(ze_result_t result) {
  if (result != ZE_RESULT_SUCCESS) std::abort();
}

struct Handles {
  ze_ipc_mem_handle_t memory;
  ze_ipc_event_pool_handle_t pool;
};

class Process {
 public:
  Process(int socket, std::string_view mode)
      : socket_(socket),
        mode_(mode.starts_with("exchange") ? "exchange" : mode),
        packs_(mode.ends_with("packed")) {
    std::uint32_t one = 1;
    ze_driver_handle_t driver = nullptr;
    must(zeInit(0));
    must(zeDriverGet(&one, &driver));
    must(zeDeviceGet(driver, &one, &device_));
    const ze_context_desc_t context{ZE_STRUCTURE_TYPE_CONTEXT_DESC};
    must(zeContextCreate(driver, &context, &context_));
    const ze_command_queue_desc_t queue{.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                        .flags = ZE_COMMAND_QUEUE_FLAG_IN_ORDER,
                                        .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS};
    must(zeCommandListCreateImmediate(context_, device_, &queue, &list_));
  }
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process() {
    must(zeCommandListDestroy(list_));
    must(zeContextDestroy(context_));
  }

  void be_owner() {
    const ze_device_mem_alloc_desc_t on_device{ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
    const ze_event_pool_desc_t shared{ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, nullptr,
                                      ZE_EVENT_POOL_FLAG_IPC | ZE_EVENT_POOL_FLAG_HOST_VISIBLE, 3};
    // So many that the next ones share a page.
    std::vector<void*> others(packs_ ? 3000 : 0);
    for (void*& other : others) must(zeMemAllocDevice(context_, &on_device, 8, 0, device_, &other));
    must(zeMemAllocDevice(context_, &on_device, 8, 0, device_, &memory_));
    if (packs_ && reinterpret_cast<std::uintptr_t>(memory_) % 4096 == 0) std::abort();
    must(zeEventPoolCreate(context_, &shared, 0, nullptr, &pool_));
    make_events();
    Handles handles{};
    must(zeMemGetIpcHandle(context_, memory_, &handles.memory));
    must(zeEventPoolGetIpcHandle(pool_, &handles.pool));
    if (mode_ == "frees-before-open") must(zeMemFree(context_, memory_));
    if (ze_ipc_mem_handle_t neighbours{}; packs_)
      must(zeMemGetIpcHandle(context_, others.back(), &neighbours));
    for (void* other : others) must(zeMemFree(context_, other));
    send(handles);
    if (mode_ == "exchange") {
      std::array<int, 2> result{};
      fill(20, 8, events_[kFilled]);
      must(zeCommandListAppendMemoryCopy(list_, result.data(), memory_, 8, events_[kRead], 1,
                                         &events_[kChanged]));
      must(zeEventHostSynchronize(events_[kRead], UINT64_MAX));
      std::printf("%d\n", result[0] + result[1]);
    } else if (mode_ == "frees-before-use") {
      receive<char>();
      must(zeMemFree(context_, memory_));
      must(zeEventHostSignal(events_[kFilled]));
    }
    wait(nullptr);
    if (mode_ == "exchange") must(zeMemFree(context_, memory_));
    for (ze_event_handle_t event : events_) must(zeEventDestroy(event));
    must(zeEventPoolDestroy(pool_));
  }

  void be_guest() {
    const auto handles = receive<Handles>();
    if (zeMemOpenIpcHandle(context_, device_, handles.memory, 0, &memory_) != ZE_RESULT_SUCCESS) {
      std::puts("refused");
      return;
    }
    must(zeEventPoolOpenIpcHandle(context_, handles.pool, &pool_));
    make_events();
    send('x');
    if (mode_ == "frees-before-use") must(zeEventHostSynchronize(events_[kFilled], UINT64_MAX));
    must(zeCommandListAppendMemoryCopy(list_, static_cast<int*>(memory_) + 1, memory_, 4, nullptr,
                                       1, &events_[kFilled]));
    fill(1, 4, events_[kChanged]);
    must(zeEventHostSynchronize(events_[kChanged], UINT64_MAX));
    for (ze_event_handle_t event : events_) must(zeEventDestroy(event));
    must(zeEventPoolCloseIpcHandle(pool_));
    must(zeMemCloseIpcHandle(context_, memory_));
  }

 private:
  static constexpr std::size_t kFilled = 0;
  static constexpr std::size_t kChanged = 1;
  static constexpr std::size_t kRead = 2;

  void make_events() {
    for (std::uint32_t index = 0; index < events_.size(); ++index) {
      const ze_event_desc_t desc{ZE_STRUCTURE_TYPE_EVENT_DESC, nullptr, index,
                                 ZE_EVENT_SCOPE_FLAG_HOST, ZE_EVENT_SCOPE_FLAG_HOST};
      must(zeEventCreate(pool_, &desc, &events_.at(index)));
    }
  }
  void fill(int value, std::size_t size, ze_event_handle_t signal) {
    must(zeCommandListAppendMemoryFill(list_, memory_, &value, 4, size, signal, 0, nullptr));
  }
  template <typename T>
  void send(const T& value) const {
    if (write(socket_, &value, sizeof value) != sizeof value) std::abort();
  }
  template <typename T>
  T receive() const {
    T value;
    if (read(socket_, &value, sizeof value) != sizeof value) std::abort();
    return value;
  }

  int socket_;
  std::string_view mode_;
  bool packs_;
  ze_device_handle_t device_ = nullptr;
  ze_context_handle_t context_ = nullptr;
  ze_command_list_handle_t list_ = nullptr;
  ze_event_pool_handle_t pool_ = nullptr;
  std::array<ze_event_handle_t, 3> events_{};
  void* memory_ = nullptr;
};

}  // namespace

int main(int argc, char** argv) {
  std::array<int, 2> sockets{};
  if (argc != 2 || socketpair(AF_UNIX, SOCK_SEQPACKET, 0, sockets.data()) != 0) return 2;
  if (fork() == 0) {
    Process(sockets[0], argv[1]).be_guest();
  } else {
    Process(sockets[1], argv[1]).be_owner();
  }
}
