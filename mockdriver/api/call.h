#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>

#include "mockdriver/api/error.h"
#include "mockdriver/api/object.h"
#include "mockdriver/core/engine.h"
#include "mockdriver/core/host/thread.h"
#include "mockdriver/scenario/profile.h"

namespace mockdriver::api {

class Runtime;
struct EntryState;

/// What an API tells the shared wrapper about itself.
struct Dialect {
  Code out_of_host_memory;
  Code internal_error;
  /// Returned once the device is lost, by all calls but those that only destroy, release or ask.
  Code device_lost;
  /// The first word of every handle, which the OpenCL loader reads; or null.
  const void* (*dispatch)() = nullptr;
};

/// One entry point. Static, and bound to the running scenario on first use.
struct Entry {
  const char* name;
  const Dialect& dialect;
  EntryState* state = nullptr;
  std::uint32_t generation = 0;
  std::uint32_t site = 0;  ///< For core::ThreadChoice.
};

/// One call into the driver: holds the engine's lock, and is an entry point's way to all else.
class Call final : public core::Activity {
 public:
  /// `frame` is the entry point's canonical frame address: stacks start at its caller.
  Call(Entry& entry, const void* frame);
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call();

  [[nodiscard]] const char* name() const override { return entry_.name; }
  [[nodiscard]] const Dialect& dialect() const { return entry_.dialect; }
  [[nodiscard]] core::Engine& engine() const { return engine_; }
  [[nodiscard]] Runtime& runtime() const { return runtime_; }
  /// Fixed for the life of the process.
  [[nodiscard]] const scenario::Profile& profile() const;
  ledger::StackId stack() override;
  /// Whether it only destroys, releases, frees or resets, which is no use of an object.
  [[nodiscard]] bool tears_down() const { return tears_down_; }

  /// Makes `T(args...)` and gives it a handle, a name and the program's first reference. Neither is
  /// there yet in T's constructor. Validate first: from here on the program must destroy it.
  template <typename T, typename... Args>
  T& create(Args&&... args) {
    const Ref<T> object = core::make<T>(std::forward<Args>(args)...);
    adopt(*object);
    return *object;
  }

  /// The object behind a handle. Throws T::kKind's error, with a finding, for any other pointer.
  /// `bad_error` replaces that error, as for the events of a wait list.
  template <typename T>
  T& get(const void* handle, const std::optional<Code>& bad_error = std::nullopt) {
    return static_cast<T&>(resolve(handle, T::kKind, bad_error));
  }
  /// The same, for a handle that may be null.
  template <typename T>
  T* get_optional(const void* handle) {
    return handle ? &get<T>(handle) : nullptr;
  }
  /// Whether `handle` is, or until lately was, the handle of an object of this kind. No finding.
  [[nodiscard]] bool is_handle(const void* handle, const Kind& kind) const;

  void retain(Object& object);
  /// Drops one of the program's references, which in Level Zero destroys the object. It is deleted
  /// when no Ref is left, possibly here. Reports `destroy_in_flight`, and a release too many.
  void release(Object& object, const char* done = "destroyed");
  /// Reports `destroy_in_flight` if unobserved work needs `object`. `done` is, say, "reset".
  void check_idle(Object& object, const char* done);

  /// The same, for work that needs `part` and so `object`.
  void check_idle(const Object& object, const char* done, const Object& part);

  /// Records a finding without failing the call, and returns its index. The call's name and stack
  /// are added.
  std::size_t report(ledger::Finding finding);
  /// Tells `sweep` that no driver would answer this call with `error`.
  void rule_out(Code error);

  /// The log of a build that the scenario wants to fail. Ask once for each build.
  std::optional<std::string> injected_build_failure();
  /// The same, but only if a rule gives this very call its error for a failed build.
  [[nodiscard]] std::optional<std::string> injected_failure_of_this_build() const;

  /// Under `turns`: the object that no other thread may use until this call returns.
  const Object* exclusive = nullptr;

  // For the wrapper.

  /// Counts the call and applies the rules. Returns the error that it must fail with, or success.
  Code begin();
  /// Converts the exception in flight.
  Code fail() noexcept;
  void set_result(std::int32_t result) {
    result_ = result;
    if (result != 0 && provides_) [[unlikely]] {
      note_failure();
    }
  }

 private:
  [[gnu::cold]] void write_call(std::uint64_t nth);
  [[gnu::cold]] void write_return();
  [[gnu::cold]] Code inject(Code error);
  [[gnu::cold]] void note_failure();
  void adopt(Object& object);
  Object& resolve(const void* handle, const Kind& kind, const std::optional<Code>& bad_error);

  Entry& entry_;
  Runtime& runtime_;
  core::Engine& engine_;
  core::Engine::Lock lock_;
  const void* frame_;
  core::HostThread* thread_ = nullptr;
  core::Activity* outer_ = nullptr;
  ledger::StackId stack_ = ledger::StackId::kNone;
  std::int32_t result_ = 0;
  bool begun_ = false;
  bool tears_down_ = false;
  bool provides_ = false;
  bool injected_ = false;
  bool fails_build_ = false;
  bool follows_failure_ = false;  ///< What is wrong with it comes from an earlier failed call.
};

/// Records a finding from within a command, which belongs to no call.
void report(ledger::Finding finding);

/// The time that the program is shown for virtual time `time`; see DeviceClock. `since` is when the
/// command started that `time` belongs to, so that its duration stays as it is.
core::Nanoseconds shown_time(core::Nanoseconds time, core::Nanoseconds since);
inline core::Nanoseconds shown_time(core::Nanoseconds time) { return shown_time(time, time); }
/// The time for a program that reads the device's timer now, to compare it with its own clock.
core::Nanoseconds read_device_clock(Call& call);
/// A shown time as the program's monotonic clock has it.
core::Nanoseconds on_host_clock(core::Nanoseconds shown);

/// The device's timer at shown time `time`: in the profile's ticks, cut to `bits` bits. It starts
/// where the scenario's `device_clock` says.
std::uint64_t device_ticks(core::Nanoseconds time, std::uint32_t bits);

}  // namespace mockdriver::api
