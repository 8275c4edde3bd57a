#pragma once

// What the functions of control.h share: errors and lists that cross into C.

#include <deque>
#include <exception>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "mockdriver/control/control.h"

namespace mockdriver::control {

struct Refusal : std::exception {
  Refusal(mockdriver_status why, std::string text) : status(why), message(std::move(text)) {}

  mockdriver_status status;
  std::string message;
};

[[noreturn]] void refuse(std::string message);

/// `*pointer`, which the caller must have given.
template <typename T>
T& required(T* pointer, const char* what) {
  if (pointer == nullptr) refuse(std::string(what) + " is null");
  return *pointer;
}
std::string required_text(const char* text, const char* what);

/// Turns the exception in flight into a status, and keeps its message for mockdriver_last_error.
mockdriver_status status_of_exception() noexcept;

template <typename Body>
mockdriver_status guarded(const Body& body) noexcept {
  try {
    body();
    return MOCKDRIVER_OK;
  } catch (...) {
    return status_of_exception();
  }
}

/// Owns all that one list points to, until mockdriver_free.
class Arena {
 public:
  const char* keep(std::string text) { return texts_.emplace_back(std::move(text)).c_str(); }

  template <typename T>
  const T* keep(std::vector<T> items) {
    const auto kept = std::make_shared<std::vector<T>>(std::move(items));
    arrays_.push_back(kept);
    return kept->data();
  }

  /// Hands the arena over to the caller of the C function.
  template <typename List, typename Item, typename... More>
  const List* publish(std::vector<Item> items, More... more) && {
    const std::size_t count = items.size();
    const List* list = keep(std::vector{List{count, keep(std::move(items)), more...}});
    hand_over(list, std::move(*this));
    return list;
  }

 private:
  static void hand_over(const void* list, Arena arena);

  std::deque<std::string> texts_;  // A deque, so that they never move.
  std::vector<std::shared_ptr<void>> arrays_;
};

/// Part of mockdriver_reset. It needs the engine's lock.
void forget_commands();

}  // namespace mockdriver::control
