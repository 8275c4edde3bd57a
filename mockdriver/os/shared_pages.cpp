#include "mockdriver/os/shared_pages.h"

#include <sys/mman.h>
#include <unistd.h>

#include <new>

namespace mockdriver::os {
namespace {

void map_over(void* address, std::size_t size, int flags, int file, std::size_t offset) {
  if (mmap(address, size, PROT_READ | PROT_WRITE, MAP_FIXED | flags, file,
           static_cast<off_t>(offset)) == MAP_FAILED) {
    throw std::bad_alloc();
  }
}

}  // namespace

SharedPages::SharedPages(std::size_t size) : file_(memfd_create("mockdriver", MFD_CLOEXEC)) {
  if (!file_ || ftruncate(file_.number(), static_cast<off_t>(size)) != 0) throw std::bad_alloc();
}

void SharedPages::map(std::size_t offset, std::size_t size, void* address) const {
  map_over(address, size, MAP_SHARED, file_.number(), offset);
}

void SharedPages::unmap(void* address, std::size_t size) {
  map_over(address, size, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

}  // namespace mockdriver::os
