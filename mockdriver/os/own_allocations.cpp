// The driver is linked with --wrap, so that all its own `operator new` calls come here.
//
// LeakSanitizer on its own leaves no gap between blocks. The end pointer of one of our full vectors
// would then point at the next block, and hide that block's leak if it is the program's. A spare
// byte keeps the pointer inside our own block.
//
// Its `operator delete` calls come here too. A handle or an address that we left in a freed block
// would seem to be the program's once the program is given that block.

#include <cstddef>
#include <cstring>

// NOLINTBEGIN(bugprone-reserved-identifier): the sanitizers' and the linker's own names.
extern "C" {

[[gnu::weak, gnu::visibility("default")]] void __lsan_do_leak_check();
[[gnu::weak, gnu::visibility("default")]] void __asan_init();

[[gnu::visibility("default")]] void* __real__Znwm(std::size_t size);

void* __wrap__Znwm(std::size_t size) {
  // AddressSanitizer has gaps of its own, and checks the size that `delete` is given.
  const bool pad = __lsan_do_leak_check != nullptr && __asan_init == nullptr && size + 1 != 0;
  return __real__Znwm(pad ? size + 1 : size);
}

[[gnu::visibility("default")]] void __real__ZdlPvm(void* block, std::size_t size);

void __wrap__ZdlPvm(void* block, std::size_t size) {
  constexpr std::size_t kLargestWiped = 4096;
  if (block && size <= kLargestWiped) explicit_bzero(block, size);
  __real__ZdlPvm(block, size);
}
}
// NOLINTEND(bugprone-reserved-identifier)
