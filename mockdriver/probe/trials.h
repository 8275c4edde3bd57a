#pragma once

#include <string>
#include <string_view>

namespace mockdriver::probe {

/// Does what a program would with "level-zero", "opencl" or "opencl-c", through the loader that it
/// would get. Returns what it met, or throws what went wrong and how to mend that.
std::string try_the_mock(std::string_view part);

}  // namespace mockdriver::probe
