mockdriver_library(core HOT LINKS mockdriver_ledger SOURCES
  command.cpp engine.cpp force.cpp graph.cpp helper.cpp history.cpp memory.cpp pool.cpp
  queue.cpp scheduler.cpp wait.cpp wait_graph.cpp)
