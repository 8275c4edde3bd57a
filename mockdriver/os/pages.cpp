#include "mockdriver/os/pages.h"

#include <sys/mman.h>
#include <unistd.h>

#include <new>

namespace mockdriver::os {

Pages::Pages(std::size_t size) : size_(size) {
  void* data = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (data == MAP_FAILED) throw std::bad_alloc();
  data_ = static_cast<std::byte*>(data);
  // With huge pages, touching one byte would commit two megabytes.
  constexpr std::size_t kSparseFrom = std::size_t{256} << 20;
  if (size >= kSparseFrom) madvise(data, size, MADV_NOHUGEPAGE);
}

Pages::~Pages() {
  if (data_) munmap(data_, size_);
}

void Pages::discard() { madvise(data_, size_, MADV_DONTNEED); }

std::size_t page_size() {
  static const auto size = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  return size;
}

}  // namespace mockdriver::os
