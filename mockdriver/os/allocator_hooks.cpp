#include "mockdriver/os/allocator_hooks.h"

#include <malloc.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "mockdriver/os/self.h"
#include "mockdriver/os/threads.h"

namespace mockdriver::os {
namespace {

using AllocatorEvent = void (*)(Span, const void*);

/// A larger block is mostly fresh from the kernel, and the program may never touch all its pages.
constexpr std::size_t kLargestCleared = std::size_t{128} << 10U;

bool clears_blocks = false;
// Other threads may already be in the clearing hooks when these are set.
std::atomic<AllocatorEvent> on_allocated = nullptr;
std::atomic<AllocatorEvent> on_freeing = nullptr;
Span dynamic_linker;

void* (*next_malloc)(std::size_t) = nullptr;
void* (*next_calloc)(std::size_t, std::size_t) = nullptr;
void* (*next_realloc)(void*, std::size_t) = nullptr;
void* (*next_aligned_alloc)(std::size_t, std::size_t) = nullptr;
int (*next_posix_memalign)(void**, std::size_t, std::size_t) = nullptr;
void (*next_free)(void*) = nullptr;
int (*next_munmap)(void*, std::size_t) = nullptr;

void tell(AllocatorEvent event, const volatile void* block, std::size_t size, const void* frame) {
  thread_local bool telling = false;
  if (!block || std::exchange(telling, true)) return;
  const int error = errno;
  const auto begin = reinterpret_cast<std::uintptr_t>(block);
  event({begin, begin + size}, frame);
  errno = error;
  telling = false;
}

/// Inlined, so that the frame and the caller are those of the hook.
[[gnu::always_inline]] inline void tell_from_hook(AllocatorEvent event, void* block,
                                                  std::size_t size) {
  // The dynamic linker comes here through a program that is linked at a fixed address. It may be
  // allocating this very thread's thread_local variables.
  if (!event ||
      dynamic_linker.contains(reinterpret_cast<std::uintptr_t>(__builtin_return_address(0))))
    return;
  tell(event, block, size, __builtin_dwarf_cfa());
}

[[gnu::always_inline]] inline void* tell_allocated(void* block, std::size_t size) {
  tell_from_hook(on_allocated, block, size);
  return block;
}

/// All that lies past its first `kept` bytes, with those that the allocator has added.
void* cleared(void* block, std::size_t kept = 0) {
  const std::size_t size = clears_blocks ? malloc_usable_size(block) : 0;
  if (kept < size && size <= kLargestCleared) {
    std::memset(static_cast<char*>(block) + kept, 0, size - kept);
  }
  return block;
}

void* on_malloc(std::size_t size) { return tell_allocated(cleared(next_malloc(size)), size); }

void* on_calloc(std::size_t count, std::size_t size) {
  return tell_allocated(next_calloc(count, size), count * size);
}

void* on_realloc(void* block, std::size_t size) {
  const std::size_t old_size = malloc_usable_size(block);
  tell_from_hook(on_freeing, block, old_size);
  return tell_allocated(cleared(next_realloc(block, size), old_size), size);
}

void* on_aligned_alloc(std::size_t alignment, std::size_t size) {
  return tell_allocated(cleared(next_aligned_alloc(alignment, size)), size);
}

int on_posix_memalign(void** block, std::size_t alignment, std::size_t size) {
  const int error = next_posix_memalign(block, alignment, size);
  if (error == 0) tell_allocated(cleared(*block), size);
  return error;
}

void on_free(void* block) {
  tell_from_hook(on_freeing, block, malloc_usable_size(block));
  next_free(block);
}

int on_munmap(void* address, std::size_t size) {
  tell_from_hook(on_freeing, address, size);
  return next_munmap(address, size);
}

/// Not a thread_local: a sanitizer also tells of the allocation that the first use of one makes.
const ThreadKey* in_sanitizer_hook = nullptr;
std::size_t (*sanitizer_size_of)(const volatile void*) = nullptr;

void tell_under_sanitizer(AllocatorEvent event, const volatile void* block, std::size_t size) {
  if (in_sanitizer_hook->get()) return;
  in_sanitizer_hook->set(&on_allocated);
  tell(event, block, size, __builtin_dwarf_cfa());
  in_sanitizer_hook->set(nullptr);
}

std::vector<ImportHook> hooks_on_uncleared_blocks() {
  return {{"malloc", on_malloc, next_malloc},
          {"realloc", on_realloc, next_realloc},
          {"aligned_alloc", on_aligned_alloc, next_aligned_alloc},
          {"posix_memalign", on_posix_memalign, next_posix_memalign}};
}

}  // namespace

std::vector<ImportHook> clearing_hooks() {
  clears_blocks = count_definitions("malloc") == 1 && !under_memory_checker() &&
                  !std::getenv("MALLOC_PERTURB_");
  return clears_blocks ? hooks_on_uncleared_blocks() : std::vector<ImportHook>();
}

std::vector<ImportHook> allocator_hooks(AllocatorEvents events) {
  dynamic_linker = span_of_dynamic_linker();
  on_allocated = events.allocated;
  on_freeing = events.freeing;
  using Install =
      int (*)(void (*)(const volatile void*, std::size_t), void (*)(const volatile void*));
  using Owns = int (*)(const volatile void*);
  const ImportHook unmapping{"munmap", on_munmap, next_munmap};
  if (const auto install =
          reinterpret_cast<Install>(find_function("__sanitizer_install_malloc_and_free_hooks"))) {
    static const auto owns = reinterpret_cast<Owns>(find_function("__sanitizer_get_ownership"));
    sanitizer_size_of = reinterpret_cast<decltype(sanitizer_size_of)>(
        find_function("__sanitizer_get_allocated_size"));
    in_sanitizer_hook = new ThreadKey(nullptr);
    install([](const volatile void* block,
               std::size_t size) { tell_under_sanitizer(on_allocated, block, size); },
            [](const volatile void* block) {
              tell_under_sanitizer(on_freeing, block,
                                   block && owns(block) != 0 ? sanitizer_size_of(block) : 1);
            });
    return {unmapping};
  }
  std::vector<ImportHook> hooks = hooks_on_uncleared_blocks();
  hooks.insert(hooks.end(),
               {{"calloc", on_calloc, next_calloc}, {"free", on_free, next_free}, unmapping});
  return hooks;
}

}  // namespace mockdriver::os
