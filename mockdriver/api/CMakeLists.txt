mockdriver_library(api HOT LINKS mockdriver_checks mockdriver_kernel mockdriver_scenario SOURCES
  box.cpp call.cpp census.cpp debugger_stop.cpp device_clock.cpp device_memory.cpp
  engine_events.cpp entry_point.cpp error.cpp features.cpp foreign_memory.cpp forks.cpp fresh_memory.cpp journal.cpp
  kernel_findings.cpp launch.cpp mapped_region.cpp memory.cpp
  polled_flags.cpp pool_hooks.cpp program_hooks.cpp registry.cpp rule_book.cpp runtime.cpp work.cpp
  host_access/claim.cpp host_access/host_access.cpp host_access/host_touches.cpp
  host_access/page_guards.cpp host_access/store_watch.cpp
  posix/clocks.cpp posix/locks.cpp posix/takeover.cpp posix/threads.cpp posix/waits.cpp)
