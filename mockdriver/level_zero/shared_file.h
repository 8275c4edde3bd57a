#pragma once

// What stands behind an IPC handle: a file in memory, whose last bytes say what the rest holds and
// whether its owner still has it.
//
// As with Intel's driver, a handle starts with a descriptor of that file. MPI and oneCCL send the
// descriptor over a socket, and put the receiver's number in its place. The rest of the handle
// names the owner's own descriptor, so a handle that is passed on as plain bytes works too.

#include <level_zero/ze_api.h>

#include <cstdint>
#include <memory>
#include <span>

#include "mockdriver/api/call.h"
#include "mockdriver/api/memory.h"
#include "mockdriver/os/shared_pages.h"

namespace mockdriver::level_zero {

class SharedFile {
 public:
  enum class Kind : std::uint64_t { kDeviceMemory, kHostMemory, kEventPool };
  struct Contents {
    Kind kind = Kind::kDeviceMemory;
    std::uint64_t size = 0;
    std::uint32_t pool_flags = 0;
    std::uint32_t events = 0;
    /// Where small memory is that was packed with other memory. Then the file holds none.
    std::optional<api::Storage::PagePart> packed;
  };
  using Handle = std::span<char, ZE_MAX_IPC_HANDLE_SIZE>;

  /// The owner's, zeroed.
  explicit SharedFile(const Contents& contents);
  /// Throws for a handle that is none, or of the other kind, and for one whose owner is done.
  static std::unique_ptr<SharedFile> open(api::Call& call, Handle handle, bool of_pool);
  SharedFile(const SharedFile&) = delete;
  SharedFile& operator=(const SharedFile&) = delete;
  ~SharedFile();

  [[nodiscard]] const Contents& contents() const { return contents_; }
  [[nodiscard]] const os::SharedPages& pages() const { return *pages_; }
  /// The contents' size, in whole pages.
  [[nodiscard]] std::size_t mapped_size() const;
  [[nodiscard]] bool is_owner() const { return owner_ != 0; }
  [[nodiscard]] bool owner_is_done() const;

  void write_handle(Handle handle);

 private:
  SharedFile(std::unique_ptr<os::SharedPages> pages, const Contents& contents)
      : contents_(contents), pages_(std::move(pages)) {}

  Contents contents_;
  std::unique_ptr<os::SharedPages> pages_;
  std::int32_t owner_ = 0;  ///< Its process, in the owner's object.
  int handed_out_ = -1;
};

}  // namespace mockdriver::level_zero
