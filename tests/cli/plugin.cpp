// Like an adapter, it has no frame pointers and is unloaded before exit.

#include <cstdlib>

extern "C" [[gnu::visibility("default")]] void lose_in_unloaded_code() {
  [[maybe_unused]] void* volatile block = std::malloc(40);
  block = nullptr;
}
