#include "mockdriver/os/io_hooks.h"

#include <sys/socket.h>
#include <sys/uio.h>

#include <array>
#include <cerrno>
#include <climits>
#include <span>
#include <utility>

namespace mockdriver::os {
namespace {

/// They all take only integers and pointers, so one signature serves.
using IoArguments = std::array<std::uintptr_t, 6>;
using IoFunction = long(std::uintptr_t, std::uintptr_t, std::uintptr_t, std::uintptr_t,
                        std::uintptr_t, std::uintptr_t);

enum class Buffers : std::uint8_t {
  kFirst,         ///< (buffer, size)
  kSecond,        ///< (file, buffer, size)
  kItems,         ///< (buffer, size, count)
  kCheckedItems,  ///< (buffer, room, size, count)
  kVector,        ///< (file, iovec*, count)
  kMessage,       ///< (file, msghdr*)
};

struct IoCall {
  const char* name;
  Buffers buffers;
  bool stores;
};

constexpr auto kIoCalls = std::to_array<IoCall>({
    {"read", Buffers::kSecond, true},          {"__read_chk", Buffers::kSecond, true},
    {"pread", Buffers::kSecond, true},         {"pread64", Buffers::kSecond, true},
    {"__pread_chk", Buffers::kSecond, true},   {"__pread64_chk", Buffers::kSecond, true},
    {"recv", Buffers::kSecond, true},          {"__recv_chk", Buffers::kSecond, true},
    {"recvfrom", Buffers::kSecond, true},      {"readv", Buffers::kVector, true},
    {"preadv", Buffers::kVector, true},        {"preadv64", Buffers::kVector, true},
    {"recvmsg", Buffers::kMessage, true},      {"fread", Buffers::kItems, true},
    {"fread_unlocked", Buffers::kItems, true}, {"__fread_chk", Buffers::kCheckedItems, true},
    {"getrandom", Buffers::kFirst, true},      {"write", Buffers::kSecond, false},
    {"pwrite", Buffers::kSecond, false},       {"pwrite64", Buffers::kSecond, false},
    {"send", Buffers::kSecond, false},         {"sendto", Buffers::kSecond, false},
    {"writev", Buffers::kVector, false},       {"pwritev", Buffers::kVector, false},
    {"pwritev64", Buffers::kVector, false},    {"sendmsg", Buffers::kMessage, false},
    {"fwrite", Buffers::kItems, false},        {"fwrite_unlocked", Buffers::kItems, false},
});

IoEvents io_events;
std::array<IoFunction*, kIoCalls.size()> next_io_functions;

/// Lasts for one call. A thread can be cancelled in it.
class LentBuffers {
 public:
  LentBuffers(const IoCall& call, const IoArguments& in, const void* frame) {
    const int error = errno;
    const auto lend = [&](std::uintptr_t begin, std::uintptr_t size) {
      const Span buffer{begin, begin + size};
      if (buffer.begin < buffer.end && io_events.begin(buffer, call.stores, frame))
        lent_.push_back(buffer);
    };
    const auto lend_all = [&](const iovec* parts, std::size_t count) {
      for (const iovec& part : std::span(parts, parts && count <= IOV_MAX ? count : 0)) {
        lend(reinterpret_cast<std::uintptr_t>(part.iov_base), part.iov_len);
      }
    };
    switch (call.buffers) {
      case Buffers::kFirst:
        lend(in[0], in[1]);
        break;
      case Buffers::kSecond:
        lend(in[1], in[2]);
        break;
      case Buffers::kItems:
        lend(in[0], in[1] * in[2]);
        break;
      case Buffers::kCheckedItems:
        lend(in[0], in[2] * in[3]);
        break;
      case Buffers::kVector:
        lend_all(reinterpret_cast<const iovec*>(in[1]), static_cast<unsigned>(in[2]));
        break;
      case Buffers::kMessage:
        if (const auto* message = reinterpret_cast<const msghdr*>(in[1]))
          lend_all(message->msg_iov, message->msg_iovlen);
    }
    errno = error;
  }
  LentBuffers(const LentBuffers&) = delete;
  LentBuffers& operator=(const LentBuffers&) = delete;
  ~LentBuffers() {
    const int error = errno;
    for (const Span buffer : lent_) io_events.end(buffer);
    errno = error;
  }

 private:
  std::vector<Span> lent_;
};

template <std::size_t kIndex, typename... Words>
long on_io_call(Words... words) {
  const LentBuffers buffers(kIoCalls[kIndex], {words...}, __builtin_dwarf_cfa());
  return next_io_functions[kIndex](words...);
}

}  // namespace

std::vector<ImportHook> io_hooks(IoEvents events) {
  io_events = events;
  return []<std::size_t... kIndex>(std::index_sequence<kIndex...>) {
    return std::vector<ImportHook>{
        {kIoCalls[kIndex].name, on_io_call<kIndex>, next_io_functions[kIndex]}...};
  }(std::make_index_sequence<kIoCalls.size()>());
}

}  // namespace mockdriver::os
