// Runs seeded random programs of OpenCL queue, event and memory calls, and prints every result
// that the specification fixes. Two correct drivers print the same lines.
//
//   random_programs FIRST_SEED COUNT [NAME...]   the programs, without the steps that are named
//   random_programs mistakes                     the result of each mistake, or "crash"

#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdio>

#include "tests/forward/random_faults.h"
#include "tests/forward/random_program.h"

namespace mockdriver::differential {
namespace {

/// Runs `body` with a context on the first device.
template <typename Body>
int with_context(const Body& body) {
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  if (clGetPlatformIDs(1, &platform, nullptr) != CL_SUCCESS ||
      clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr) != CL_SUCCESS) {
    std::fputs("there is no OpenCL device\n", stderr);
    return 2;
  }
  cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  body(context, device);
  release_other_context();
  return clReleaseContext(context) == CL_SUCCESS ? 0 : 1;
}

/// A real driver may crash on a mistake. Each child goes on from where the one before it died, and
/// a crash counts only in a child that has made no earlier mistake, which may have done the damage.
int try_every_mistake() {
  const Words names = mistake_names();
  for (size_t next = 0; next < names.size();) {
    std::array<int, 2> progress{};
    if (pipe(progress.data()) != 0) return 2;
    const size_t first = next;
    const pid_t child = fork();
    if (child == 0) {
      _exit(with_context([&](cl_context context, cl_device_id device) {
        for (; next < names.size(); ++next) {
          std::printf("%s %d\n", names[next].c_str(), make_mistake(next, context, device, 100));
          if (::write(progress[1], "", 1) != 1) _exit(2);
        }
      }));
    }
    close(progress[1]);
    for (char done = 0; ::read(progress[0], &done, 1) == 1;) ++next;
    close(progress[0]);
    int status = 0;
    if (waitpid(child, &status, 0) != child) return 2;
    if (WIFEXITED(status)) return WEXITSTATUS(status);
    if (next == first) std::printf("%s crash\n", names[next++].c_str());
  }
  return 0;
}

int run(const Words& words) {
  if (words == Words{"mistakes"}) return try_every_mistake();
  if (words.size() < 2) {
    std::fputs("usage: random_programs FIRST_SEED COUNT [NAME...] | mistakes\n", stderr);
    return 2;
  }
  return with_context([&](cl_context context, cl_device_id device) {
    const std::uint64_t first = std::stoull(words[0]);
    for (std::uint64_t seed = first; seed < first + std::stoull(words[1]); ++seed) {
      run_program(context, device, seed, words);
    }
  });
}

}  // namespace
}  // namespace mockdriver::differential

int main(int argc, char** argv) {
  // So that a crash shows where it happened.
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  return mockdriver::differential::run({argv + 1, argv + argc});
}
