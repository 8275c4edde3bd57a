#pragma once

// The findings about objects that end too early: `destroy_in_flight` and `use_after_destroy`.

#include <string>

#include "mockdriver/core/command.h"
#include "mockdriver/ledger/finding.h"

namespace mockdriver::checks {

/// What is remembered of an object that has ended.
struct Epitaph {
  std::string name;
  std::string kind;
  const char* ended = "destroyed";  ///< Or "released", "freed", "reset".
  ledger::StackId ended_at = ledger::StackId::kNone;
  ledger::StackId created_at = ledger::StackId::kNone;
};

/// `user` needed the object, and the host had not observed its completion.
ledger::Finding destroy_in_flight(const Epitaph& object, const core::Command& user);

ledger::Finding used_in_call(const Epitaph& object, ledger::StackId call);
ledger::Finding used_by_command(const Epitaph& object, ledger::Fields user,
                                ledger::StackId used_at);
/// `ended` is what the call would do: "released" or "freed".
ledger::Finding ended_twice(const Epitaph& object, const char* ended, ledger::StackId call);

}  // namespace mockdriver::checks
