#pragma once

// What the kit's sources share. Not for tests to include.

#include <memory>
#include <span>
#include <string>

#include "mockdriver/control/control.h"
#include "mockdriver/testing/driver.h"

namespace mockdriver::testing {

/// Fail or skip the running test, and unwind to GoogleTest.
[[noreturn]] void end_as_failed(const std::string& message);
[[noreturn]] void end_as_skipped(const std::string& message);

inline void check(mockdriver_status status) {
  if (status == MOCKDRIVER_NEEDS_MOCK) Driver::require_mock(mockdriver_last_error());
  if (status != MOCKDRIVER_OK) end_as_failed(std::string("mockdriver: ") + mockdriver_last_error());
}

/// Ends the test if `kind` is misspelt: a test that looks for nothing proves nothing.
void check_finding_kind(const std::string& kind);
void check_command_kind(const std::string& kind);
void check_object_kind(const std::string& pattern);

/// Ends the test if no command signals the event.
Command resolve(const Operation& operation);

bool finding_matches(const Finding& finding, const std::string& kind, const std::string& text);

/// A list that the control API made.
template <typename List>
class Owned {
 public:
  /// `make` takes `arguments` and then the list's address.
  template <typename Make, typename... Arguments>
  explicit Owned(Make make, Arguments... arguments) {
    const List* list = nullptr;
    check(make(arguments..., &list));
    list_.reset(list);
  }

  [[nodiscard]] auto begin() const { return list_->items; }
  [[nodiscard]] auto end() const { return list_->items + list_->count; }
  const List* operator->() const { return list_.get(); }
  [[nodiscard]] bool empty() const { return list_->count == 0; }

 private:
  std::unique_ptr<const List, decltype(&mockdriver_free)> list_{nullptr, &mockdriver_free};
};

}  // namespace mockdriver::testing
