#include "mockdriver/os/page_faults.h"

#include <ucontext.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <optional>
#include <utility>

#include "mockdriver/os/operand_size.h"
#include "mockdriver/os/pages.h"
#include "mockdriver/os/self.h"

namespace mockdriver::os::page_faults {
namespace {

using Action = struct sigaction;
using SetAction = int(int, const Action*, Action*);
using SetMask = int(int, const sigset_t*, sigset_t*);
using SetHandler = sighandler_t(int, sighandler_t);
using SetStack = int(const stack_t*, stack_t*);

constexpr std::array kTakenSignals = {SIGSEGV, SIGTRAP};
/// A finding is made on the signal stack.
constexpr std::size_t kLeastSignalStack = std::size_t{64} << 10U;

Handlers our_handlers;
std::array<Action, kTakenSignals.size()> program_actions;

// This file calls these too, since a call by name may lead back to a hook.
SetAction* next_sigaction = sigaction;
SetMask* next_sigprocmask = nullptr;
SetMask* next_pthread_sigmask = pthread_sigmask;
SetHandler* next_signal = nullptr;
SetHandler* next_sysv_signal = nullptr;
SetStack* next_sigaltstack = sigaltstack;

/// Null for any other signal.
Action* program_action(int number) {
  if (number == SIGSEGV) return &program_actions.front();
  return number == SIGTRAP ? &program_actions.back() : nullptr;
}

sigset_t without_ours(sigset_t set) {
  for (const int number : kTakenSignals) sigdelset(&set, number);
  return set;
}

void pass_on(int number, siginfo_t* info, void* context) {
  const Action action = *program_action(number);
  const bool was_sent = info->si_code <= 0;
  if (action.sa_handler == SIG_IGN && was_sent) return;
  if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) {
    const Action fatal{};
    next_sigaction(number, &fatal, nullptr);
    // A fault comes again by itself.
    if (was_sent || number == SIGTRAP) static_cast<void>(std::raise(number));
    return;
  }
  if ((static_cast<unsigned>(action.sa_flags) & SA_RESETHAND) != 0) *program_action(number) = {};
  // Where the kernel would have killed a handler that faults again, it must not loop.
  sigset_t blocked = action.sa_mask;
  if ((action.sa_flags & SA_NODEFER) == 0) sigaddset(&blocked, number);
  next_pthread_sigmask(SIG_BLOCK, &blocked, nullptr);
  if ((action.sa_flags & SA_SIGINFO) != 0) return action.sa_sigaction(number, info, context);
  action.sa_handler(number);
}

Fault fault_in(const siginfo_t& info, [[maybe_unused]] const ucontext_t& context) {
  const auto address = reinterpret_cast<std::uintptr_t>(info.si_addr);
  Fault fault{{address, address + 1}};
#ifdef __x86_64__
  constexpr greg_t kWrite = 2;
  constexpr greg_t kFetch = 16;
  constexpr greg_t kBackwards = 0x400;
  const greg_t* const registers = context.uc_mcontext.gregs;
  if ((registers[REG_ERR] & kFetch) != 0) return {};
  fault.stores = (registers[REG_ERR] & kWrite) != 0;
  fault.instruction = static_cast<std::uintptr_t>(registers[REG_RIP]);
  const MemoryOperand operand =
      memory_operand_of(reinterpret_cast<const std::uint8_t*>(fault.instruction));
  fault.repeats = operand.repeats && (registers[REG_EFL] & kBackwards) == 0;
  fault.bytes.end = address + operand.size;
  if (fault.repeats) {
    fault.bytes.end = static_cast<std::uintptr_t>(registers[fault.stores ? REG_RDI : REG_RSI]) +
                      operand.size * static_cast<std::uintptr_t>(registers[REG_RCX]);
  }
#endif
  return fault;
}

void set_stepping([[maybe_unused]] ucontext_t& context, [[maybe_unused]] bool steps) {
#ifdef __x86_64__
  constexpr greg_t kTrapFlag = 0x100;
  greg_t& flags = context.uc_mcontext.gregs[REG_EFL];
  flags = steps ? flags | kTrapFlag : flags & ~kTrapFlag;
#endif
}

void on_taken_signal(int number, siginfo_t* info, void* raw_context) {
  auto& context = *static_cast<ucontext_t*>(raw_context);
  const int error = errno;
  Response response = Response::kNotOurs;
  if (number == SIGSEGV && info->si_code == SEGV_ACCERR) {
    response = our_handlers.faulted(fault_in(*info, context));
    if (response == Response::kStep) set_stepping(context, true);
  } else if (number == SIGTRAP && info->si_code == TRAP_TRACE) {
    set_stepping(context, false);
    our_handlers.stepped();
    response = Response::kRetry;
  }
  errno = error;
  if (response == Response::kNotOurs) pass_on(number, info, raw_context);
}

int on_sigaction(int number, const Action* action, Action* old) {
  std::optional<Action> given;
  if (action) given = *action;
  if (Action* const stored = program_action(number)) {
    if (old) *old = *stored;
    if (given) *stored = *given;
    return 0;
  }
  if (given) given->sa_mask = without_ours(given->sa_mask);
  return next_sigaction(number, given ? &*given : nullptr, old);
}

template <SetHandler*& kNext, unsigned kFlags>
sighandler_t on_signal_call(int number, sighandler_t handler) {
  Action* const stored = program_action(number);
  if (!stored) return kNext(number, handler);
  Action action{};
  action.sa_handler = handler;
  action.sa_flags = static_cast<int>(kFlags);
  return std::exchange(*stored, action).sa_handler;
}

template <SetMask*& kNext>
int on_mask_call(int how, const sigset_t* set, sigset_t* old) {
  if (!set || how == SIG_UNBLOCK) return kNext(how, set, old);
  const sigset_t allowed = without_ours(*set);
  return kNext(how, &allowed, old);
}

/// Stands in for a signal stack of the program's that is too small.
struct LargerStack {
  LargerStack() = default;
  LargerStack(const LargerStack&) = delete;
  LargerStack& operator=(const LargerStack&) = delete;
  ~LargerStack() {
    const stack_t none{.ss_flags = SS_DISABLE};
    if (stack_t now{}; next_sigaltstack(nullptr, &now) == 0 && now.ss_sp == pages.data())
      next_sigaltstack(&none, nullptr);
  }

  Pages pages{kLeastSignalStack};
  stack_t replaced{};
};

LargerStack& larger_stack() {
  thread_local LargerStack stack;
  return stack;
}

void enlarge_signal_stack() {
  stack_t stack{};
  if (next_sigaltstack(nullptr, &stack) != 0 || stack.ss_flags != 0 ||
      stack.ss_size >= kLeastSignalStack)
    return;
  LargerStack& larger = larger_stack();
  stack = {.ss_sp = larger.pages.data(), .ss_size = larger.pages.size()};
  next_sigaltstack(&stack, &larger.replaced);
}

int on_sigaltstack(const stack_t* stack, stack_t* old) {
  const int result = next_sigaltstack(stack, old);
  if (result != 0) return result;
  if (old && Pages::lie_around(reinterpret_cast<std::uintptr_t>(old->ss_sp)))
    *old = larger_stack().replaced;
  enlarge_signal_stack();
  return 0;
}

}  // namespace

void take_over(Handlers handlers) {
  our_handlers = handlers;
  stay_in_front();
}

void stay_in_front() {
  for (const int number : kTakenSignals) {
    Action action{};
    if (next_sigaction(number, nullptr, &action) != 0 || action.sa_sigaction == on_taken_signal)
      continue;
    *program_action(number) = std::exchange(action, {});
    action.sa_sigaction = on_taken_signal;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART;
    next_sigaction(number, &action, nullptr);
  }
}

void prepare_thread() {
  thread_local bool prepared = false;
  if (std::exchange(prepared, true)) return;
  sigset_t ours;
  sigemptyset(&ours);
  for (const int number : kTakenSignals) sigaddset(&ours, number);
  next_pthread_sigmask(SIG_UNBLOCK, &ours, nullptr);
  // AddressSanitizer unmaps whichever stack it finds as a thread ends, and its own is large enough.
  if (!under_memory_checker()) enlarge_signal_stack();
}

std::vector<ImportHook> signal_hooks() {
  return {{"sigaction", on_sigaction, next_sigaction},
          {"signal", on_signal_call<next_signal, SA_RESTART>, next_signal},
          {"__sysv_signal", on_signal_call<next_sysv_signal, SA_RESETHAND | SA_NODEFER>,
           next_sysv_signal},
          {"sigprocmask", on_mask_call<next_sigprocmask>, next_sigprocmask},
          {"pthread_sigmask", on_mask_call<next_pthread_sigmask>, next_pthread_sigmask},
          {"sigaltstack", on_sigaltstack, next_sigaltstack}};
}

}  // namespace mockdriver::os::page_faults
