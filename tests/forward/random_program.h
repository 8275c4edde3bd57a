#pragma once

#include <CL/cl.h>

#include <cstdint>
#include <string>
#include <vector>

namespace mockdriver::differential {

using Words = std::vector<std::string>;

/// Runs the program of one seed, and prints its results. `left_out` names mistakes, and these
/// correct steps, on which some real drivers fail:
///
///   copy_rect_of_part      a rectangular copy from or to a sub-buffer
///   migrate                any migration
void run_program(cl_context context, cl_device_id device, std::uint64_t seed,
                 const Words& left_out);

}  // namespace mockdriver::differential
