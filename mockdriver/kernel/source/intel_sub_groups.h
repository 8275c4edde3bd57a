#pragma once

#include <string>

namespace mockdriver::kernel {

/// OpenCL C that declares the functions of cl_intel_subgroups and its _char, _short and _long.
/// Clang does not by itself, and the translator knows them by their names.
std::string intel_sub_group_declarations(bool with_images);

}  // namespace mockdriver::kernel
