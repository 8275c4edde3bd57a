// A library of one segment. Its symbol table lies beside its globals, as after patchelf, and its
// imports lie beside its code, as with relocations in the text.

#include <unistd.h>

extern "C" {
[[gnu::visibility("default")]] void* first_global = nullptr;
[[gnu::visibility("default")]] void* second_global = nullptr;
[[gnu::visibility("default")]] int ask_for_parent() { return getppid(); }
}
