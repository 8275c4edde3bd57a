#include "mockdriver/os/allocator_hooks.h"

#include <malloc.h>

#include <cerrno>
#include <utility>

#include "mockdriver/os/threads.h"

namespace mockdriver::os {
namespace {

AllocatorEvents allocator_events;
Span dynamic_linker;

void* (*next_malloc)(std::size_t) = nullptr;
void* (*next_calloc)(std::size_t, std::size_t) = nullptr;
void* (*next_realloc)(void*, std::size_t) = nullptr;
void* (*next_aligned_alloc)(std::size_t, std::size_t) = nullptr;
int (*next_posix_memalign)(void**, std::size_t, std::size_t) = nullptr;
void (*next_free)(void*) = nullptr;
int (*next_munmap)(void*, std::size_t) = nullptr;

void tell(void (*event)(Span, const void*), const volatile void* block, std::size_t size,
          const void* frame) {
  thread_local bool telling = false;
  if (!block || std::exchange(telling, true)) return;
  const int error = errno;
  const auto begin = reinterpret_cast<std::uintptr_t>(block);
  event({begin, begin + size}, frame);
  errno = error;
  telling = false;
}

/// Inlined, so that the frame and the caller are those of the hook.
[[gnu::always_inline]] inline void tell_from_hook(void (*event)(Span, const void*), void* block,
                                                  std::size_t size) {
  // The dynamic linker comes here through a program that is linked at a fixed address. It may be
  // allocating this very thread's thread_local variables.
  if (dynamic_linker.contains(reinterpret_cast<std::uintptr_t>(__builtin_return_address(0))))
    return;
  tell(event, block, size, __builtin_dwarf_cfa());
}

[[gnu::always_inline]] inline void* tell_allocated(void* block, std::size_t size) {
  tell_from_hook(allocator_events.allocated, block, size);
  return block;
}

void* on_malloc(std::size_t size) { return tell_allocated(next_malloc(size), size); }

void* on_calloc(std::size_t count, std::size_t size) {
  return tell_allocated(next_calloc(count, size), count * size);
}

void* on_realloc(void* block, std::size_t size) {
  tell_from_hook(allocator_events.freeing, block, malloc_usable_size(block));
  return tell_allocated(next_realloc(block, size), size);
}

void* on_aligned_alloc(std::size_t alignment, std::size_t size) {
  return tell_allocated(next_aligned_alloc(alignment, size), size);
}

int on_posix_memalign(void** block, std::size_t alignment, std::size_t size) {
  const int error = next_posix_memalign(block, alignment, size);
  if (error == 0) tell_allocated(*block, size);
  return error;
}

void on_free(void* block) {
  tell_from_hook(allocator_events.freeing, block, malloc_usable_size(block));
  next_free(block);
}

int on_munmap(void* address, std::size_t size) {
  tell_from_hook(allocator_events.freeing, address, size);
  return next_munmap(address, size);
}

/// Not a thread_local: a sanitizer also tells of the allocation that the first use of one makes.
const ThreadKey* in_sanitizer_hook = nullptr;
std::size_t (*sanitizer_size_of)(const volatile void*) = nullptr;

void tell_under_sanitizer(void (*event)(Span, const void*), const volatile void* block,
                          std::size_t size) {
  if (in_sanitizer_hook->get()) return;
  in_sanitizer_hook->set(&allocator_events);
  tell(event, block, size, __builtin_dwarf_cfa());
  in_sanitizer_hook->set(nullptr);
}

}  // namespace

std::vector<ImportHook> allocator_hooks(AllocatorEvents events) {
  allocator_events = events;
  dynamic_linker = span_of_dynamic_linker();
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
               std::size_t size) { tell_under_sanitizer(allocator_events.allocated, block, size); },
            [](const volatile void* block) {
              tell_under_sanitizer(allocator_events.freeing, block,
                                   block && owns(block) != 0 ? sanitizer_size_of(block) : 1);
            });
    return {unmapping};
  }
  return {{"malloc", on_malloc, next_malloc},
          {"calloc", on_calloc, next_calloc},
          {"realloc", on_realloc, next_realloc},
          {"aligned_alloc", on_aligned_alloc, next_aligned_alloc},
          {"posix_memalign", on_posix_memalign, next_posix_memalign},
          {"free", on_free, next_free},
          unmapping};
}

}  // namespace mockdriver::os
