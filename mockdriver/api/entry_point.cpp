#include "mockdriver/api/entry_point.h"

#include <map>
#include <mutex>
#include <string>

namespace mockdriver::api {
namespace {

/// Has a lock of its own, since interceptors are looked up before a call takes the engine's.
struct Interceptors {
  std::mutex mutex;
  std::map<std::string, Interceptor, std::less<>> by_name;
};

Interceptors& interceptors() {
  static auto* const all = new Interceptors;
  return *all;
}

}  // namespace

std::atomic<bool> any_interceptors = false;

void intercept(const char* name, Interceptor interceptor) {
  Interceptors& all = interceptors();
  const std::lock_guard lock(all.mutex);
  if (interceptor.function) {
    all.by_name[name] = interceptor;
  } else {
    all.by_name.erase(name);
  }
  any_interceptors = !all.by_name.empty();
}

Interceptor interceptor_of(const char* name) {
  Interceptors& all = interceptors();
  const std::lock_guard lock(all.mutex);
  const auto found = all.by_name.find(name);
  return found == all.by_name.end() ? Interceptor() : found->second;
}

}  // namespace mockdriver::api
