#pragma once

// What a program may use of the device. Some of it is offered although the real device lacks it:
// that works, with a warning, and a strict profile refuses it.

#include <string>
#include <string_view>

#include "mockdriver/api/call.h"
#include "mockdriver/kernel/program.h"

namespace mockdriver::api {

/// The warning, once for each `what`, which is a noun such as "list cloning".
void note_beyond_device(Call& call, const std::string& what);

/// For a feature that a profile advertises, and may list in `beyond_real`.
void use_feature(Call& call, std::string_view name);

/// For what no profile advertises, and Intel's driver refuses with `refusal`.
void go_beyond_intel(Call& call, const std::string& what, Code refusal);

/// Throws BuildError if the device cannot run all of `program`. `meant_double` is false for source
/// that never names the type: on a device without it, the compiler keeps to float.
void check_runs_on_device(Call& call, const kernel::Program& program, bool meant_double = true);

}  // namespace mockdriver::api
