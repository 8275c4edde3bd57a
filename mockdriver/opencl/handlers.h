#pragma once

// Declares a handler for each implemented entry point. It has the entry point's name, takes the
// call and then the entry point's parameters, and fails by throwing an api::Error. It leaves
// `errcode_ret` to the wrapper.

#include "mockdriver/api/call.h"
#include "mockdriver/opencl/entry_points.h"
#include "mockdriver/opencl/extension_types.h"

namespace mockdriver::opencl {

template <typename Pointer>
struct HandlerOf;

template <typename R, typename... Args>
struct HandlerOf<R (*)(Args...)> {
  using Type = R(api::Call&, Args...);
};

template <typename Pointer>
using Handler = typename HandlerOf<Pointer>::Type;

// NOLINTNEXTLINE(bugprone-macro-parentheses): it is the name being declared.
#define MOCKDRIVER_CL_DECLARE_SLOT(name) Handler<decltype(cl_icd_dispatch::name)> name;
#define MOCKDRIVER_CL_DECLARE_FUNCTION(name, type, ...) Handler<type> name;
MOCKDRIVER_CL_IMPLEMENTED(MOCKDRIVER_CL_DECLARE_SLOT)
MOCKDRIVER_CL_EXTENSION_FUNCTIONS(MOCKDRIVER_CL_DECLARE_FUNCTION)
MOCKDRIVER_CL_REVISED_FUNCTIONS(MOCKDRIVER_CL_DECLARE_FUNCTION)
#undef MOCKDRIVER_CL_DECLARE_SLOT
#undef MOCKDRIVER_CL_DECLARE_FUNCTION

/// clUpdateMutableCommandsKHR as it was in the first revisions.
Handler<UpdateChainedCommands> update_chained_commands;

const cl_icd_dispatch& dispatch_table();

}  // namespace mockdriver::opencl
