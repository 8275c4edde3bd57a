#include "mockdriver/control/boundary.h"

#include <map>
#include <mutex>

#include "mockdriver/scenario/real.h"

namespace mockdriver::control {
namespace {

thread_local std::string last_error;

struct Published {
  std::mutex mutex;
  std::map<const void*, Arena> lists;
};

// Never destroyed: tests may run from static destructors.
Published& published() {
  static auto* const instance = new Published;
  return *instance;
}

}  // namespace

void refuse(std::string message) { throw Refusal(MOCKDRIVER_BAD_INPUT, std::move(message)); }

std::string required_text(const char* text, const char* what) { return &required(text, what); }

mockdriver_status status_of_exception() noexcept {
  try {
    throw;
  } catch (const Refusal& refusal) {
    last_error = refusal.message;
    return refusal.status;
  } catch (const scenario::NeedsMock& error) {
    last_error = error.what();
    return MOCKDRIVER_NEEDS_MOCK;
  } catch (const scenario::InputError& error) {
    last_error = error.what();
    return MOCKDRIVER_BAD_INPUT;
  } catch (const std::exception& error) {
    last_error = error.what();
  } catch (...) {
    last_error = "unknown error";
  }
  return MOCKDRIVER_FAILED;
}

void Arena::hand_over(const void* list, Arena arena) {
  const std::scoped_lock lock(published().mutex);
  published().lists.emplace(list, std::move(arena));
}

extern "C" MOCKDRIVER_API const char* mockdriver_last_error() { return last_error.c_str(); }

extern "C" MOCKDRIVER_API void mockdriver_free(const void* list) {
  const std::scoped_lock lock(published().mutex);
  published().lists.erase(list);
}

}  // namespace mockdriver::control
