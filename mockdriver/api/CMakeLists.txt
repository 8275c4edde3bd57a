mockdriver_library(api HOT LINKS mockdriver_checks mockdriver_kernel mockdriver_scenario SOURCES
  box.cpp call.cpp census.cpp device_clock.cpp engine_events.cpp entry_point.cpp error.cpp
  journal.cpp kernel_findings.cpp launch.cpp mapped_region.cpp memory.cpp registry.cpp
  rule_book.cpp runtime.cpp work.cpp
  posix/clocks.cpp posix/locks.cpp posix/takeover.cpp posix/threads.cpp posix/waits.cpp)
