#pragma once

#include <cstdint>

namespace mockdriver::adapters {

// The bytes that this executable's own code, which the adapters are linked into, has taken with
// `new` and not given back. The driver's and the loaders' are left out. Needs no sanitizer.
std::int64_t live_heap_bytes();

}  // namespace mockdriver::adapters
