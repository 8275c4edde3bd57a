#pragma once

// All the text of a finding is made here, from its rule, fields and parties.

#include <string>

#include "mockdriver/ledger/finding.h"

namespace mockdriver::ledger {

/// One line that says what is wrong, and for some rules more that explain it.
std::string message_of(const Finding& finding);

/// Such as "created" or "event#3 was destroyed"; shown before the party's stack.
std::string role_of(const Party& party);

/// Such as "kernel#3 'scale' on command_queue#1".
std::string command_in(const Fields& fields);

}  // namespace mockdriver::ledger
