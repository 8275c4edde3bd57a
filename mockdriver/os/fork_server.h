#pragma once

// A process that stands still at some point of its run, and makes a copy of itself for each
// request. Both ends are here. They talk through two named pipes in a folder, which the process
// opens only once it has got there, so that it runs as it would without them.
//
// A copy must be the same process in all that it can see. So it is made behind the C library's
// back: no handlers run, and the library keeps the old thread id, which is in the locks that it
// holds.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "mockdriver/os/descriptor.h"

namespace mockdriver::os::fork_server {

/// Names the folder.
inline constexpr const char* kVariable = "MOCKDRIVER_FORK_SERVER";

struct Answer {
  enum class Kind : std::uint8_t {
    kReady,
    kRefused,  ///< `reason` says why, and the process has ended.
    kGone,
    kExited,
    kSignalled,
    kTimedOut,
  };

  Kind kind = Kind::kGone;
  int pid = 0;
  int code = 0;  ///< The exit status or the signal.
  std::string reason;
};

class Client {
 public:
  /// Makes the pipes. Throws std::system_error.
  explicit Client(const std::string& folder);

  void request(std::string_view text) const;
  [[nodiscard]] Answer await(double seconds) const;
  /// Has the process end, unless it is busy.
  void dismiss() const { request({}); }
  /// For whoever sees the process end, on any thread.
  void announce_gone() const;

 private:
  Descriptor requests_;
  Descriptor answers_;
};

/// Why the copies of this process would disturb one another, in words that follow "it"; or empty.
/// It may share the mapping of `own_file`.
std::string find_obstacle(const std::string& folder, const std::string& own_file);

/// Ends this process.
[[noreturn]] void refuse(const std::string& folder, std::string_view reason);

/// Returns only in the copies, with the text of the request. Each finds `shared`, and the files of
/// standard output and error, as they are now.
std::string serve(const std::string& folder, std::span<std::byte> shared);

}  // namespace mockdriver::os::fork_server
