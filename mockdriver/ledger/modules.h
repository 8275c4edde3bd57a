#pragma once

// Whose a library is, by its path.

#include <algorithm>
#include <initializer_list>
#include <string_view>

namespace mockdriver::ledger {

inline bool is_one_of(std::string_view module, std::initializer_list<std::string_view> prefixes) {
  module.remove_prefix(module.rfind('/') + 1);
  return std::ranges::any_of(prefixes, [&](std::string_view p) { return module.starts_with(p); });
}

inline bool is_driver(std::string_view module) { return is_one_of(module, {"libmockdriver.so"}); }

inline bool is_loader(std::string_view module) {
  return is_one_of(
      module, {"libze_loader.", "libze_validation_layer.", "libze_tracing_layer.", "libOpenCL."});
}

/// The C and C++ libraries, the dynamic linker and the sanitizers.
inline bool is_language_runtime(std::string_view module) {
  return is_one_of(module, {"libc.so", "libc-", "libstdc++.", "libc++.", "libc++abi.", "libgcc_s.",
                            "libpthread", "libdl.", "ld-linux", "liblsan.", "libasan.",
                            "libclang_rt.", "libmockdriver_heap.", "libmockdriver_turns."});
}

/// The Unified Memory Framework. It unmaps its own records at exit, even those of a live pool.
inline bool is_memory_pool(std::string_view module) { return is_one_of(module, {"libumf."}); }

/// The kind of object that an allocation from such a pool is.
inline constexpr const char* kPieceKind = "usm_allocation";

/// What stands between a SYCL program and the loaders.
inline bool is_gpu_runtime(std::string_view module) {
  return is_one_of(module, {"libsycl", "libur_", "libumf."});
}

}  // namespace mockdriver::ledger
