#include "mockdriver/os/shared_pages.h"

#include <sys/mman.h>
#include <unistd.h>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <new>

namespace mockdriver::os {
namespace {

void map_over(void* address, std::size_t size, int flags, int file, std::size_t offset) {
  if (mmap(address, size, PROT_READ | PROT_WRITE, MAP_FIXED | flags, file,
           static_cast<off_t>(offset)) == MAP_FAILED) {
    throw std::bad_alloc();
  }
}

struct stat status_of(int descriptor) {
  struct stat status{};
  fstat(descriptor, &status);
  return status;
}

}  // namespace

SharedPages::SharedPages(std::size_t size) : file_(memfd_create("mockdriver", MFD_CLOEXEC)) {
  if (!file_ || ftruncate(file_.number(), static_cast<off_t>(size)) != 0) throw std::bad_alloc();
}

std::unique_ptr<SharedPages> SharedPages::of_descriptor(int descriptor) {
  if (!S_ISREG(status_of(descriptor).st_mode)) return nullptr;
  return std::unique_ptr<SharedPages>(
      new SharedPages(Opened{fcntl(descriptor, F_DUPFD_CLOEXEC, 0)}));
}

std::unique_ptr<SharedPages> SharedPages::of_name(const Name& name) {
  const std::string path = fmt::format("/proc/{}/fd/{}", name.process, name.descriptor);
  // Looked at first, because opening some other file could block or change it.
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || status.st_ino != name.inode) return nullptr;
  const Descriptor file(open(path.c_str(), O_RDWR | O_CLOEXEC));
  return of_descriptor(file.number());
}

SharedPages::Name SharedPages::name() const {
  return {getpid(), file_.number(), status_of(file_.number()).st_ino};
}

std::size_t SharedPages::size() const {
  return static_cast<std::size_t>(status_of(file_.number()).st_size);
}

int SharedPages::duplicate() const {
  const int descriptor = fcntl(file_.number(), F_DUPFD_CLOEXEC, 0);
  if (descriptor < 0) throw std::bad_alloc();
  return descriptor;
}

bool SharedPages::is_duplicate(int descriptor) const {
  const struct stat other = status_of(descriptor);
  const struct stat own = status_of(file_.number());
  return other.st_ino == own.st_ino && other.st_dev == own.st_dev;
}

void SharedPages::close_duplicate(int descriptor) const {
  if (is_duplicate(descriptor)) close(descriptor);
}

bool SharedPages::read(std::size_t offset, std::span<std::byte> bytes) const {
  return pread(file_.number(), bytes.data(), bytes.size(), static_cast<off_t>(offset)) ==
         std::ssize(bytes);
}

void SharedPages::write(std::size_t offset, std::span<const std::byte> bytes) const {
  if (pwrite(file_.number(), bytes.data(), bytes.size(), static_cast<off_t>(offset)) !=
      std::ssize(bytes)) {
    throw std::bad_alloc();
  }
}

void SharedPages::map(std::size_t offset, std::size_t size, void* address) const {
  map_over(address, size, MAP_SHARED, file_.number(), offset);
}

void SharedPages::unmap(void* address, std::size_t size) {
  map_over(address, size, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

}  // namespace mockdriver::os
