// A library whose symbol table shares a writable segment with its globals, as after patchelf.

extern "C" {
[[gnu::visibility("default")]] void* first_global = nullptr;
[[gnu::visibility("default")]] void* second_global = nullptr;
}
