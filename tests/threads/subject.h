#pragma once

// What the cases of threads_subject share. A case returns if all is well, and otherwise says why
// not and ends the process with status 3.

#include <CL/cl.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <string>

#include "fixtures/regressions/planted/opencl_session.h"

namespace subject {

using namespace std::chrono_literals;
using planted::check;
using planted::cl::fill;
using planted::cl::Session;
using planted::cl::status_of;
using Clock = std::chrono::steady_clock;
using Cases = std::map<std::string, std::function<void()>>;

inline void insist(bool condition, const char* statement) {
  if (condition) return;
  std::fprintf(stderr, "it should hold that %s\n", statement);
  std::_Exit(3);
}

Cases primitive_cases();
Cases deadlock_cases();
Cases outside_cases();
Cases device_cases();

}  // namespace subject
