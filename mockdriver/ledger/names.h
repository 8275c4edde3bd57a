#pragma once

// Names of C++ functions and of kernels, made fit to read.

#include <string>
#include <string_view>

namespace mockdriver::ledger {

/// Without return type, template arguments or parameters: "ns::Queue::submit".
std::string short_name(std::string_view function);

/// SYCL names a kernel by the mangled name of a type. This is that type, in short and without the
/// runtime's wrappers: "main::{lambda#2}". Any other name stays as it is.
std::string readable_kernel_name(std::string_view name);

}  // namespace mockdriver::ledger
