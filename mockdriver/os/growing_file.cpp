#include "mockdriver/os/growing_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <memory>
#include <new>

#include "mockdriver/os/self.h"

namespace mockdriver::os {
namespace {

std::uint64_t inode_of(const Descriptor& file) {
  struct stat status{};
  return fstat(file.number(), &status) == 0 ? status.st_ino : 0;
}

}  // namespace

GrowingFile::GrowingFile(const std::string& prefix, const std::string& suffix) {
  // Addresses only. Take fewer where the process is limited.
  for (reserved_ = std::size_t{8} << 30;; reserved_ /= 8) {
    void* data =
        mmap(nullptr, reserved_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (data != MAP_FAILED) {
      data_ = static_cast<std::byte*>(data);
      break;
    }
    if (reserved_ < (std::size_t{8} << 20)) throw std::bad_alloc();
  }
  if (prefix.empty()) return;

  std::string name = prefix + "XXXXXX" + suffix;
  const Descriptor file(mkostemps(name.data(), static_cast<int>(suffix.size()), O_CLOEXEC));
  if (!file) {
    error_ = errno;
    return;
  }
  if (is_root()) {
    // Out of the way of the numbers that the program gets.
    constexpr int kHighNumber = 900;
    kept_.emplace(fcntl(file.number(), F_DUPFD_CLOEXEC, kHighNumber));
    inode_ = inode_of(file);
  }
  // Absolute, because the program may change its directory.
  const std::unique_ptr<char, void (*)(void*)> absolute(realpath(name.c_str(), nullptr), &free);
  path_ = absolute ? absolute.get() : name;
}

GrowingFile::~GrowingFile() {
  munmap(data_, reserved_);
  // The program may have closed it, and used the number again.
  if (kept_ && inode_of(*kept_) != inode_) kept_->forget();
}

int GrowingFile::reopen() const {
  if (kept_ && *kept_ && inode_of(*kept_) == inode_) {
    return fcntl(kept_->number(), F_DUPFD_CLOEXEC, 0);
  }
  return open(path_.c_str(), O_RDWR | O_CLOEXEC);
}

int GrowingFile::map_from_file(std::size_t size) {
  // Going past this limit would raise SIGXFSZ in the program.
  if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur) return EFBIG;

  // Opened each time, because the program may close descriptors that it does not know.
  const Descriptor file(reopen());
  if (!file) return errno;
  // Allocated now, so that a full disk is an error here and not a SIGBUS later.
  const auto offset = static_cast<off_t>(size_);
  int error = EINTR;
  while (error == EINTR)
    error = posix_fallocate(file.number(), offset, static_cast<off_t>(size - size_));
  if (error == 0 && mmap(data_ + size_, size - size_, PROT_READ | PROT_WRITE,
                         MAP_SHARED | MAP_FIXED, file.number(), offset) == MAP_FAILED) {
    error = errno;
  }
  return error;
}

void GrowingFile::grow_to(std::size_t size) {
  if (size > reserved_) {
    error_ = EFBIG;
    throw std::bad_alloc();
  }
  const bool backed = !path_.empty();
  if (backed && error_ == 0) error_ = map_from_file(size);
  if ((!backed || error_ != 0) &&
      mprotect(data_ + size_, size - size_, PROT_READ | PROT_WRITE) != 0) {
    error_ = errno;
    throw std::bad_alloc();
  }
  size_ = size;
}

}  // namespace mockdriver::os
