#pragma once

/// Steers the engine from inside the process under test. Plain C, for ctypes and Rust too; every
/// function may be called from any thread. None counts as a driver call, costs virtual time, or
/// lets the host observe a completion.

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define MOCKDRIVER_API __attribute__((visibility("default")))

typedef enum mockdriver_status {
  MOCKDRIVER_OK = 0,
  MOCKDRIVER_BAD_INPUT = 1,  ///< Nothing was changed.
  MOCKDRIVER_BLOCKED = 2,    ///< A rule or the host holds the command back.
  MOCKDRIVER_FAILED = 3,
  MOCKDRIVER_NEEDS_MOCK = 4,  ///< It cannot be done on a real device. Nothing was changed.
} mockdriver_status;

/// Why this thread's latest failing function failed.
MOCKDRIVER_API const char* mockdriver_last_error(void);

// Setting up.

/// Sets the variables that make both loaders load this library and no other driver. Call it before
/// the first call to either API, and before starting threads. With MOCKDRIVER_REAL set they put
/// it in front of the real drivers instead.
MOCKDRIVER_API mockdriver_status mockdriver_install(void);

/// Starts afresh under the text of a scenario file, or the environment's scenario if null: a new
/// clock, names, counts and findings. Pending commands are abandoned. Live objects stay usable, but
/// are no longer counted. The device cannot change.
MOCKDRIVER_API mockdriver_status mockdriver_reset(const char* scenario);

/// "instant", "lazy", "timed", "random" or "manual", for pending and future commands.
MOCKDRIVER_API mockdriver_status mockdriver_set_timing(const char* policy, uint64_t seed);

/// From now on, for the life of the process, threads take turns as under `--threads turns`, in an
/// order that the seed picks. The program must be linked to mockdriver::turns, or run with that
/// library preloaded.
MOCKDRIVER_API mockdriver_status mockdriver_take_turns(void);

/// Appends the [[rule]] tables of `rules`. They count their matches from now on.
MOCKDRIVER_API mockdriver_status mockdriver_add_rules(const char* rules);

// Time and commands.

typedef enum mockdriver_state {
  MOCKDRIVER_QUEUED = 0,
  MOCKDRIVER_SUBMITTED = 1,
  MOCKDRIVER_RUNNING = 2,
  MOCKDRIVER_COMPLETE = 3,
} mockdriver_state;

typedef struct mockdriver_command {
  uint64_t id;  ///< From 1, in the order of submission.
  mockdriver_state state;
  const char* kind;         ///< As in a rule: "kernel", "copy", "barrier", ...
  const char* name;         ///< A kernel's name, or empty.
  const char* queue;        ///< Such as "command_queue#1".
  const char* description;  ///< Such as "kernel#3 'scale' on command_queue#1".
} mockdriver_command;

typedef struct mockdriver_commands {
  size_t count;
  const mockdriver_command* items;
} mockdriver_commands;

/// The incomplete commands, oldest first. Free the list with mockdriver_free.
MOCKDRIVER_API mockdriver_status mockdriver_pending(const mockdriver_commands** list);

/// The command that completes, or completed, a ze_event_handle_t, ze_fence_handle_t or cl_event: a
/// list of one, or of none if no command signals it. Free the list with mockdriver_free.
MOCKDRIVER_API mockdriver_status mockdriver_command_of(const void* event,
                                                       const mockdriver_commands** list);

/// A list of one: a command that an earlier list held, as it is now.
MOCKDRIVER_API mockdriver_status mockdriver_command_by_id(uint64_t command,
                                                          const mockdriver_commands** list);

/// Whether an event or fence is signalled, or its command complete.
MOCKDRIVER_API mockdriver_status mockdriver_event_is_complete(const void* event, int* complete);

/// Completes a command and what it depends on, under any policy, flushed or not.
MOCKDRIVER_API mockdriver_status mockdriver_complete(uint64_t command);

/// Completes all that can complete, and returns how many did.
MOCKDRIVER_API uint64_t mockdriver_complete_all(void);

/// Moves the clock. Under `timed` and `manual`, commands whose time is up complete.
MOCKDRIVER_API void mockdriver_advance(uint64_t nanoseconds);
MOCKDRIVER_API uint64_t mockdriver_now(void);

/// Whether the specification guarantees that `earlier` completes before `later` starts. Ask before
/// the host has waited for `later`: after that the engine forgets what it depended on.
MOCKDRIVER_API mockdriver_status mockdriver_happens_before(uint64_t earlier, uint64_t later,
                                                           int* ordered);

// Counts.

typedef struct mockdriver_object_count {
  const char* kind;  ///< As in reports: "ze_event", "cl_mem", ...
  uint64_t created;
  uint64_t destroyed;
  uint64_t peak;
} mockdriver_object_count;

typedef struct mockdriver_object_counts {
  size_t count;
  const mockdriver_object_count* items;
} mockdriver_object_counts;

/// Each kind of object that was created since the reset. Free the list with mockdriver_free.
MOCKDRIVER_API mockdriver_status mockdriver_objects(const mockdriver_object_counts** list);

/// The live objects whose kind matches a glob.
MOCKDRIVER_API mockdriver_status mockdriver_live_objects(const char* kind, uint64_t* count);

/// The calls so far to the entry points that match a glob. It is an error if there is no such entry
/// point.
MOCKDRIVER_API mockdriver_status mockdriver_call_count(const char* call, uint64_t* count);

/// Says that the host waits for the device by polling these bytes. A command that writes them then
/// counts as observed once it completes, and the host may touch them at any time. It holds until
/// the next reset.
MOCKDRIVER_API void mockdriver_declare_flag(const volatile void* flag, size_t size);

/// Ends a round of work for the `growth` check. From then on only marks end rounds.
MOCKDRIVER_API void mockdriver_mark_round(void);

// Findings.

typedef struct mockdriver_frame {
  const char* module;  ///< An absolute path; empty for generated code.
  uint64_t offset;     ///< A return address, as addr2line counts them.
} mockdriver_frame;

typedef struct mockdriver_party {
  const char* role;  ///< Such as "created".
  size_t frame_count;
  const mockdriver_frame* frames;  ///< Innermost first.
} mockdriver_party;

typedef struct mockdriver_finding {
  const char* kind;    ///< "leak", "race", ...
  const char* object;  ///< A kind of object, or empty.
  const char* call;    ///< The entry point that was running, or empty.
  const char* message;
  uint64_t count;
  int is_error;  ///< Otherwise a warning.
  size_t party_count;
  const mockdriver_party* parties;
} mockdriver_finding;

typedef struct mockdriver_finding_details {
  const char* rule;  ///< Such as "race/copy-after-fill".
  size_t cause_count;
  const size_t* causes;  ///< The findings that it follows from, as indices in the list.
  int only_follows;      ///< Nothing else is wrong: what excuses all its causes excuses it.
} mockdriver_finding_details;

typedef struct mockdriver_finding_list {
  size_t count;
  const mockdriver_finding* items;
  const mockdriver_finding_details* details;  ///< One for each item.
} mockdriver_finding_list;

enum {
  /// Judge as if the program ended now: live objects are leaks, and rules must have fired.
  MOCKDRIVER_AT_END = 1,
  /// Leave these findings out of later lists, unless they occur again. A `mockdriver run` around
  /// the process takes them as expected.
  MOCKDRIVER_TAKE = 2,
};

/// Completes the work that nobody waited for, so that its races are found. It touches none of the
/// program's own memory and calls nothing back, so it is only for the end of a test.
MOCKDRIVER_API void mockdriver_wind_down(void);

/// Names the test that the findings since the reset belong to, for a `mockdriver run` around it.
MOCKDRIVER_API mockdriver_status mockdriver_name_test(const char* name);

/// The findings since the reset, but for unsupported/beyond-device, which only the report has. Free
/// the list with mockdriver_free.
MOCKDRIVER_API mockdriver_status mockdriver_findings(unsigned flags,
                                                     const mockdriver_finding_list** list);

/// Frees any list above, with all that it points to. Null is allowed.
MOCKDRIVER_API void mockdriver_free(const void* list);

// Standing in for an entry point.

typedef void (*mockdriver_function)(void);

/// Sends calls to the entry point `R call(Args...)` to
/// `R function(void* context, R (*real)(Args...), Args...)`, which runs with no lock held. A null
/// function ends this. An entry point has at most one stand-in.
MOCKDRIVER_API mockdriver_status mockdriver_intercept(const char* call,
                                                      mockdriver_function function, void* context);

#ifdef __cplusplus
}
#endif
