#pragma once

// Tells which orders of completion differ only in independent steps.
//
// The state of a run with one thread is what the host can have seen so far, and which commands are
// complete. Commands that complete with no code of the host in between are independent: if they
// touched the same bytes, any order would show their race. So they are hashed as a set, unless they
// use atomics or reset a signal. A command that touches only the device's memory is independent of
// the host too, until that makes a call which could tell. All this holds only for a program that
// has no callbacks, never reads the device's timer, and runs with no rules.

#include "mockdriver/search/history.h"

namespace mockdriver::search {

/// Fills `state` and `next` of the choices of this traced run.
void name_states(const ledger::Snapshot& snapshot, std::vector<History::Choice>& choices);

}  // namespace mockdriver::search
