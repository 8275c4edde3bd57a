mockdriver_library(api HOT LINKS mockdriver_checks mockdriver_kernel mockdriver_scenario SOURCES
  box.cpp call.cpp engine_events.cpp entry_point.cpp error.cpp launch.cpp memory.cpp registry.cpp rule_book.cpp
  runtime.cpp work.cpp)
