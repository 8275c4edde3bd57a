#pragma once

#include <chrono>
#include <cstdint>
#include <iosfwd>
#include <string>
#include <vector>

struct _cl_event;           // NOLINT(bugprone-reserved-identifier)
struct _ze_event_handle_t;  // NOLINT(bugprone-reserved-identifier)
struct _ze_fence_handle_t;  // NOLINT(bugprone-reserved-identifier)

namespace mockdriver::testing {

/// When commands complete.
struct Policy {
  /// "instant", "lazy", "timed", "random" or "manual". Empty: what MOCKDRIVER_TIMING or
  /// MOCKDRIVER_SCENARIO says, else "lazy".
  std::string timing;
  std::uint64_t seed = 0;
  /// Threads take turns, in an order that the seed picks too. Link the test to mockdriver::turns.
  bool turns = false;
};

struct Command {
  std::uint64_t id = 0;  ///< From 1, in the order of submission.
  std::string kind;      ///< As in a rule: "kernel", "copy", "barrier", ...
  std::string name;      ///< A kernel's name, or empty.
  std::string queue;
  std::string description;  ///< Such as "kernel#3 'scale' on command_queue#1".
};

/// A command, given as itself or by the event or fence that it signals.
struct Operation {
  Operation(const Command& command) : id(command.id), description(command.description) {}
  Operation(_cl_event* handle) : event(handle) {}
  Operation(_ze_event_handle_t* handle) : event(handle) {}
  Operation(_ze_fence_handle_t* handle) : event(handle) {}

  const void* event = nullptr;
  std::uint64_t id = 0;
  std::string description;
};

struct Finding {
  std::string kind;    ///< "leak", "race", ...
  std::string object;  ///< A kind of object such as "ze_event", or empty.
  std::string call;    ///< The entry point that was running, or empty.
  std::string message;
  std::uint64_t count = 1;
  bool is_error = true;

  struct Frame {
    std::string module;
    std::uint64_t offset = 0;
  };
  struct Party {
    std::string role;
    std::vector<Frame> frames;
  };
  std::vector<Party> parties;

  std::string rule;                 ///< Such as "race/copy-after-fill".
  std::vector<std::size_t> causes;  ///< The findings of its list that it follows from.
  bool only_follows = false;        ///< What excuses all its causes excuses it.

  /// The message and the symbolised stacks. Slow the first time.
  [[nodiscard]] std::string text() const;
};

struct ObjectCount {
  std::uint64_t created = 0;
  std::uint64_t destroyed = 0;
  std::uint64_t peak = 0;

  [[nodiscard]] std::uint64_t live() const { return created - destroyed; }
};

/// The mock driver, for the length of one test. Making one resets the engine. Destroying it fails
/// the test for each error finding, leaks included, that was neither expected nor taken.
///
/// Bad input, such as a misspelt rule, fails the test and ends it. With MOCKDRIVER_REAL set the
/// machine's own drivers run, and a method that needs the mock ends the test as skipped. Both
/// unwind the stack with an exception that GoogleTest catches.
class Driver {
 public:
  explicit Driver(const Policy& policy = {});
  Driver(const Driver&) = delete;
  Driver& operator=(const Driver&) = delete;
  ~Driver();

  /// Whether MOCKDRIVER_REAL is set.
  static bool is_real();
  /// Skips the test on a real driver. `reason` completes "needs the mock driver: ".
  static void require_mock(const std::string& reason);

  /// Changes the policy for pending and future commands.
  void set_timing(const std::string& timing, std::uint64_t seed = 0);
  [[nodiscard]] const Policy& policy() const { return policy_; }
  /// Appends [[rule]] tables, written as in a scenario file. They count their matches from now on,
  /// and one that never fires fails the test.
  void add_rules(const std::string& rules);
  /// Fails the nth call from now to `call` with `error`, such as "CL_OUT_OF_RESOURCES".
  void fail_call(const std::string& call, const std::string& error, std::uint64_t nth = 1);

  /// Incomplete commands, oldest first; of one kind if `kind` is given.
  [[nodiscard]] std::vector<Command> pending(const std::string& kind = {}) const;
  /// The command behind an event, which stays valid when the event is reset or destroyed.
  [[nodiscard]] Command command_of(const Operation& event) const;
  /// Completes a command and what it depends on. The program has not observed this until it asks.
  void complete(const Operation& operation);
  /// Completes all that can complete, and returns how many did.
  std::uint64_t complete_all();
  /// Moves the clock. Under `timed` and `manual`, commands whose time is up complete.
  void advance(std::chrono::nanoseconds duration);
  [[nodiscard]] std::chrono::nanoseconds now() const;

  /// `kind` and `call` are globs, such as "ze_event" and "clEnqueue*".
  [[nodiscard]] ObjectCount objects(const std::string& kind = "*") const;
  [[nodiscard]] std::uint64_t live_objects(const std::string& kind = "*") const;
  [[nodiscard]] std::uint64_t calls(const std::string& call) const;
  /// Ends a round of work for the `growth` check.
  void mark_round();

  /// The findings so far, warnings too. Live objects are not leaks yet.
  [[nodiscard]] std::vector<Finding> findings() const;
  /// The same, and they no longer fail the test.
  std::vector<Finding> take_findings();
  /// The findings if the test ended now: with leaks, and rules that have not fired.
  [[nodiscard]] std::vector<Finding> final_findings() const;
  /// By the end of the test there must be a finding of this kind or rule whose message, call or
  /// object holds `text`. Such findings do not fail the test.
  void expect_finding(const std::string& kind, const std::string& text = {});
  /// The same, but there need not be one.
  void allow_finding(const std::string& kind, const std::string& text = {});

 private:
  struct Expectation {
    std::string kind;
    std::string text;
    bool required = false;
  };

  void verify() const;

  Policy policy_;
  std::vector<Expectation> expectations_;
};

std::ostream& operator<<(std::ostream& out, const Policy& policy);
std::ostream& operator<<(std::ostream& out, const Command& command);
std::ostream& operator<<(std::ostream& out, const Finding& finding);
std::ostream& operator<<(std::ostream& out, const Driver& driver);

}  // namespace mockdriver::testing
