#pragma once

// OpenCL C for the sums of products that the translator does not know.

#include <string>

namespace mockdriver::kernel {

/// The packed forms of cl_khr_integer_dot_product, by the vector forms that clang has.
std::string packed_dot_products();

/// cl_intel_subgroup_matrix_multiply_accumulate, with sums of int and float.
std::string matrix_products();

}  // namespace mockdriver::kernel
