#include "mockdriver/cli/environment.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <stdexcept>

#include "mockdriver/cli/build_info.h"
#include "mockdriver/os/files.h"
#include "mockdriver/os/heap_log.h"
#include "mockdriver/scenario/profile.h"
#include "mockdriver/scenario/scenario.h"

namespace mockdriver::cli {
namespace {

/// A variable that holds a list of paths has no way to quote its separators.
std::string listable_library(const std::string& name, const char* separators) {
  std::string path = library_path(name);
  if (const std::size_t at = path.find_first_of(separators); at != std::string::npos) {
    throw std::runtime_error(fmt::format(
        "{} cannot be loaded from a path with '{}' in it; move mockdriver", path, path[at]));
  }
  return path;
}

}  // namespace

std::string extended(const char* variable, const std::string& ours) {
  const char* raw = std::getenv(variable);
  std::string theirs = raw ? raw : "";
  if (theirs.ends_with(ours)) return theirs;
  return theirs.empty() ? ours : theirs + ':' + ours;
}

std::string library_path(const std::string& name) {
  const std::string bin = os::executable_folder();
  for (const char* folder : {kInstalledLibraryFolder, "../lib"}) {
    const std::string path = fmt::format("{}/{}/{}", bin, folder, name);
    if (os::is_file(path)) return os::absolute_path(path);
  }
  throw std::runtime_error(fmt::format("{} is missing from {}", name,
                                       os::absolute_path(bin + '/' + kInstalledLibraryFolder)));
}

const std::string& driver_path() {
  static const std::string path = listable_library("libmockdriver.so", ",:");
  return path;
}

os::Environment preload_environment(Preloads preloads) {
  os::Environment environment;
  std::string libraries;
  if (preloads.turns) {
    libraries = listable_library("libmockdriver_turns.so", " :");
    environment[scenario::kThreadsVariable] = core::name_of(core::ThreadMode::kTurns);
  }
  if (preloads.heap) {
    libraries += (libraries.empty() ? "" : ":") + listable_library("libmockdriver_heap.so", " :");
    // Adapters are built without frame pointers, so only the slow unwinder sees through them.
    environment["LSAN_OPTIONS"] = extended(
        "LSAN_OPTIONS",
        fmt::format("detect_leaks=1:leak_check_at_exit=0:fast_unwind_on_malloc=0:"
                    "malloc_context_size={}:max_leaks=0:report_objects=0:print_suppressions=0:"
                    "stack_trace_format=DEFAULT",
                    os::heap_log::kMostFrames));
  }
  if (libraries.empty()) return environment;
  environment["LD_PRELOAD"] = extended("LD_PRELOAD", libraries);
  // Linked statically, the sanitizer's malloc would read the clock through the preloaded library.
  const std::string no_clock = preloads.turns ? ":allocator_release_to_os_interval_ms=-1" : "";
  environment["ASAN_OPTIONS"] = extended("ASAN_OPTIONS", "verify_asan_link_order=0" + no_clock);
  return environment;
}

std::string absolute_device(const std::string& name_or_path) {
  const std::vector<std::string> names = scenario::builtin_profile_names();
  const bool is_builtin = std::ranges::find(names, name_or_path) != names.end();
  return is_builtin ? name_or_path : os::absolute_path(name_or_path);
}

}  // namespace mockdriver::cli
