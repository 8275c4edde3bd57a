#include "mockdriver/os/pages.h"

#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <new>

namespace mockdriver::os {

namespace {

/// Not a round number: libraries' constants would then seem to point to the first allocations, and
/// hide their leaks.
constexpr std::uintptr_t kFirstPage = std::uintptr_t{0x1037} << 32U;
/// It leaves 64 TiB in one piece below the program, for those that reserve that much.
constexpr std::uintptr_t kPageRoom = std::uintptr_t{0x4} << 40U;

/// Runtimes keep allocations in trees by address, and take more or fewer locks accordingly. So the
/// addresses are the same in every run, in a stretch that neither the kernel nor a sanitizer uses.
/// They are only a wish, which the kernel passes over if it must.
void* next_address(std::size_t size) {
  static std::atomic<std::uintptr_t> used = 0;
  const std::size_t whole_pages = (size + page_size() - 1) / page_size() * page_size();
  return reinterpret_cast<void*>(kFirstPage + used.fetch_add(whole_pages) % kPageRoom);
}

}  // namespace

Pages::Pages(std::size_t size) : size_(size) {
  void* data = mmap(next_address(size), size, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (data == MAP_FAILED) throw std::bad_alloc();
  data_ = static_cast<std::byte*>(data);
  // With huge pages, touching one byte would commit two megabytes.
  constexpr std::size_t kSparseFrom = std::size_t{256} << 20;
  if (size >= kSparseFrom) madvise(data, size, MADV_NOHUGEPAGE);
}

bool Pages::lie_around(std::uintptr_t address) { return address - kFirstPage < kPageRoom; }

Pages::~Pages() {
  if (data_) munmap(data_, size_);
}

void Pages::discard() { madvise(data_, size_, MADV_DONTNEED); }

bool protect(std::uintptr_t begin, std::size_t size, Protection protection) {
  const int readable = protection == Protection::kNone ? PROT_NONE : PROT_READ;
  return mprotect(reinterpret_cast<void*>(begin), size,
                  protection == Protection::kOpen ? readable | PROT_WRITE : readable) == 0;
}

std::size_t page_size() {
  static const auto size = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  return size;
}

}  // namespace mockdriver::os
