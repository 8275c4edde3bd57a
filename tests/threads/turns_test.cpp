// `--threads turns` on whole programs, through the command and the real loader.

#include <set>

#include "tests/cli/shell.h"

namespace mockdriver {
namespace {

using Names = std::initializer_list<const char*>;

class Turns : public ShellTest {
 protected:
  Ran run(const std::string& name, const std::string& flags = "--threads turns") {
    return sh("mockdriver run --timeout 60 --report r.json " + flags + " -- threads_subject " +
              name);
  }

  void passes_under_each(const std::string& name, Names modes) {
    for (const std::string mode : modes) {
      for (const std::string timing : {"instant", "lazy", "timed", "random --seed 5"}) {
        EXPECT_THAT(run(name, "--threads " + mode + " --timing " + timing), Gives(0, "no findings"))
            << name << ' ' << mode << ' ' << timing;
      }
    }
  }
};

TEST_F(Turns, EveryKindOfSynchronisationWorksInEveryOrder) {
  for (const std::string name :
       {"mutex", "writers", "spin-lock", "try-lock-loop", "semaphores", "atomic-wait",
        "readers-share", "barriers", "once", "conditions", "detached", "checked-mutexes",
        "cancellation", "main-thread-ends-first", "join-without-lock", "driver-wait-without-lock",
        "blocked-callback"}) {
    EXPECT_THAT(sh("mockdriver explore --runs 12 --timeout 60 --orders-only --report r.json -- "
                   "threads_subject " +
                   name),
                Gives(0, "no schedule failed"))
        << name;
    EXPECT_EQ(json("[.threads, .repeats]"), R"(["turns",true])") << name;
  }
}

TEST_F(Turns, ASeedGivesOneOrderAndSeedsGiveMany) {
  std::set<std::string> orders;
  for (int seed = 0; seed < 8; ++seed) {
    const std::string flags = "--threads turns --seed " + std::to_string(seed);
    const std::string order = run("mutex", flags).out;
    const std::string report = read("r.json");
    EXPECT_EQ(run("mutex", flags).out, order);
    EXPECT_EQ(read("r.json"), report);
    orders.insert(order);
  }
  EXPECT_GE(orders.size(), 6U);
}

TEST_F(Turns, HoursOfSleepsAndTimeoutsPassOnTheVirtualClock) {
  for (const std::string name :
       {"sleeps", "timeouts", "sleepers-wake-in-order", "busy-waits", "work-beats-timeout"}) {
    EXPECT_THAT(run(name), Gives(0, "no findings")) << name;
    EXPECT_EQ(json(".repeats"), "true") << name;
  }
}

TEST_F(Turns, ADeadlockSaysWhatEachThreadHoldsAndWaitsFor) {
  for (const auto& [name, text] : std::initializer_list<std::pair<std::string, std::string>>{
           {"relock", "thread 1 holds mutex#1 and waits for mutex#1, which it holds itself"},
           {"upgrade", "holds rwlock#1 for reading and waits for rwlock#1 for writing"},
           {"cycle-beside-a-ticker",
            "thread 1 holds mutex#1 and waits for mutex#2, which thread 3 holds\n"
            "  thread 3 holds mutex#2 and waits for mutex#1, which thread 1 holds"},
           {"join-with-lock", "thread 1 holds mutex#1 and waits for thread 2 to end"},
           {"abandoned-lock", "which thread 2 still held when it ended"},
           {"promise-not-kept", "thread 1 waits for futex#1"},
           {"driver-wait-with-lock", "thread 2 waits for mutex#1, which thread 1 holds"}}) {
    const Ran ran = run(name);
    EXPECT_THAT(ran, Gives(1, text));
    EXPECT_THAT(ran.err, ContainsRegex("deadlock_cases.cpp:[0-9]+: error: ")) << name;
    EXPECT_EQ(json("[.findings[].kind]"), R"(["deadlock"])") << name;
  }
  EXPECT_EQ(run("relock", "--threads turns --expect deadlock").status, 0);
}

TEST_F(Turns, AThreadThatSpinsOrBlocksInTheKernelIsPassedAndTheReportSaysSo) {
  for (const std::string name : {"spin", "pipe-read", "timeout-on-a-child"}) {
    EXPECT_THAT(run(name), Gives(0, "so this run may not repeat")) << name;
    EXPECT_EQ(json(".repeats"), "false") << name;
  }
}

TEST_F(Turns, AWaitThatAProcessOrASignalEndsIsNoDeadlock) {
  for (const std::string name : {"shared-semaphore", "posted-by-a-handler", "fork-and-exec"}) {
    EXPECT_THAT(run(name), Gives(0, "no findings")) << name;
  }
}

TEST_F(Turns, ProcessesWithNoGpuLibraryKeepRealTime) {
  EXPECT_THAT(sh("mockdriver run --threads turns --timeout 0.3 -- sleep 1000"),
              Gives(124, "timed out"));
}

TEST_F(Turns, AnObservationOrdersOnlyThreadsThatHearOfIt) {
  EXPECT_THAT(run("linked-by-other-mutex"), Gives(0, "only luck orders the two"));
  EXPECT_THAT(run("linked-by-sleep"), Gives(0, "only luck orders the two"));
  EXPECT_EQ(json("[.findings[] | .kind, .severity]"), R"(["race","warning"])");
  for (const std::string link : {"join", "mutex", "future", "own-wait", "event", "user-event"}) {
    passes_under_each("linked-by-" + link, {"turns"});
  }
}

TEST_F(Turns, EveryPollingLoopEnds) {
  for (const std::string name : {"polls-new-markers", "watches-and-calls", "watches-and-yields",
                                 "watches-calls-and-sleeps"}) {
    passes_under_each(name, {"free", "turns"});
  }
  passes_under_each("polls-with-lock-held", {"turns"});
}

TEST_F(Turns, AKernelCanWaitForAFlag) {
  for (const std::string setter : {"host", "thread", "kernel"}) {
    passes_under_each("kernel-waits-for-" + setter, {"free", "turns"});
  }
  EXPECT_THAT(sh("mockdriver run --timeout 3 -- threads_subject kernel-waits-for-ever"),
              Gives(124, "waits in a loop for memory to change"));
}

TEST_F(Turns, FreeThreadsGetANoteAndTheirIdsDecideNothing) {
  EXPECT_THAT(run("linked-by-join", ""), Gives(0, "several threads called the driver"));
  EXPECT_THAT(run("mutex", "").err, Not(HasSubstr("note")));
  EXPECT_THAT(run("blocked-callback", ""), Gives(0, "a callback blocked"));
  run("reused-thread-ids", "");
  const std::string reused = json("[.findings[] | .kind, .severity]");
  run("distinct-thread-ids", "");
  EXPECT_EQ(json("[.findings[] | .kind, .severity]"), reused);
}

TEST_F(Turns, ExitFromASignalHandlerDuringACallEnds) {
  for (const std::string mode : {"free", "turns"}) {
    for (const std::string name : {"exit-in-a-call", "exit-in-a-call-beside-a-worker"}) {
      EXPECT_THAT(run(name, "--threads " + mode),
                  Gives(0, "a signal handler interrupted the driver"));
    }
  }
}

TEST_F(Turns, WhereTheyCannotBeTakenOnlyAskingByNameIsAnError) {
  const std::string program = " -- env -u LD_PRELOAD threads_subject mutex";
  EXPECT_THAT(sh("mockdriver explore" + program), Gives(0, "threads ran freely"));
  EXPECT_THAT(sh("mockdriver explore --threads turns" + program), Gives(125, "cannot take turns"));
  EXPECT_THAT(sh("mockdriver run --threads turns" + program), Gives(125, "cannot take turns"));
  EXPECT_THAT(sh("mockdriver run --threads turns --real" + program), Gives(125, "'turns'"));
}

TEST_F(Turns, CanBeSetWithNoWrapperAndInAScenario) {
  EXPECT_THAT(sh("eval \"$(mockdriver env --threads turns)\"; threads_subject relock"),
              Gives(1, "which it holds itself"));
  write("s.toml", "threads = 'turns'\n");
  EXPECT_THAT(run("relock", "--scenario s.toml"), Gives(1, "[deadlock]"));
  write("s.toml", "switches = []\n");
  EXPECT_THAT(run("relock", "--scenario s.toml"), Gives(125, "needs threads = \"turns\""));
}

TEST_F(Turns, ExploreShrinksToOneSwitchAndTellsWhereItIs) {
  const Ran ran =
      sh("mockdriver explore --save s.toml --report r.json --html p.html --timeline t.json "
         "-- planted locks_two_queues bug");
  EXPECT_THAT(ran, Gives(1, "1 chosen thread switch\n"));
  EXPECT_THAT(ran.err, ContainsRegex("\\* thread 1 is stopped at pthread_mutex_lock, and thread 2 "
                                     "runs\n[^\n]*threads.cpp:[0-9]+"));
  EXPECT_THAT(read("s.toml"),
              HasSubstr("threads = \"turns\"\nswitches = [\n  { thread = 1, point = "));
  EXPECT_EQ(json("[.processes[0].story[] | select(.departs)] | length"), "1");
  for (const std::string file : {"p.html", "t.json"}) {
    EXPECT_THAT(read(file), HasSubstr("thread 1 is stopped at pthread_mutex_lock"));
  }
}

TEST_F(Turns, ExploreSaysWhenAFailureDoesNotRepeat) {
  EXPECT_THAT(
      sh("mockdriver explore -- sh -c 'threads_subject mutex; test -e seen || ! touch seen'"),
      Gives(1, "a second run of that schedule did not fail"));
}

// These bring sanitizers of their own, or cannot load a sanitized driver.
#ifndef MOCKDRIVER_SANITIZED

TEST_F(Turns, WorkWithAddressSanitizerAndHeapLeaks) {
  for (const std::string name :
       {"conditions", "once", "sleeps", "detached", "exit-beside-threads", "fork-and-exec"}) {
    EXPECT_THAT(sh("mockdriver run --threads turns --timeout 60 -- threads_subject_asan " + name),
                Gives(0, "no findings"));
    // LeakSanitizer on its own cannot join a thread in a forked child, with or without us.
    if (name == "fork-and-exec") continue;
    EXPECT_THAT(run(name, "--threads turns --seed 1 --heap-leaks"), Gives(0, "no findings"))
        << name;
  }
  EXPECT_THAT(run("heap-leak", "--threads turns --heap-leaks"), Gives(1, "[heap_leak]"));
}

TEST_F(Turns, LeaveThreadSanitizerAlone) {
  const Ran ran = sh("mockdriver explore --runs 2 -- threads_subject_tsan mutex");
  if (ran.err.find("unexpected memory mapping") != std::string::npos) {
    GTEST_SKIP() << "this kernel's address space is too random for ThreadSanitizer";
  }
  EXPECT_THAT(ran, Gives(0, "ThreadSanitizer needs to see"));
}

TEST_F(Turns, GdbStopsAtADeadlock) {
  REQUIRE_TOOL("gdb");
  const Ran ran =
      sh("mockdriver run --threads turns -- gdb -q -batch -ex run -ex 'thread apply all bt' "
         "--args threads_subject join-with-lock");
  EXPECT_THAT(ran.out, AllOf(HasSubstr("SIGTRAP"), HasSubstr("join_with_lock")));
  EXPECT_THAT(ran, Gives(1, "[deadlock]"));
}

TEST_F(Turns, PythonThreadsRepeatOnVirtualTime) {
  REQUIRE_TOOL("python3");
  write("p.py", R"(
import ctypes, threading, time
opencl = ctypes.CDLL("libOpenCL.so.1")
def work(index: int) -> None:
    for _ in range(3):
        time.sleep(600 + index)
        opencl.clGetPlatformIDs(0, None, ctypes.byref(ctypes.c_uint()))
        print(index, end="")
threads = [threading.Thread(target=work, args=(index,)) for index in range(3)]
for thread in threads: thread.start()
for thread in threads: thread.join()
)");
  const Ran ran = sh("mockdriver run --threads turns --seed 2 --timeout 60 -- python3 p.py");
  EXPECT_THAT(ran, Gives(0, "no findings"));
  EXPECT_EQ(ran.out, "012012012");
}

#endif

}  // namespace
}  // namespace mockdriver
