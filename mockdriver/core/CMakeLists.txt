mockdriver_library(core HOT LINKS mockdriver_ledger SOURCES
  access.cpp byte_set.cpp command.cpp engine.cpp force.cpp graph.cpp history.cpp memory.cpp poll.cpp
  pool.cpp queue.cpp scheduler.cpp shared_signals.cpp stepper.cpp vector_clock.cpp
  wait.cpp wait_graph.cpp
  host/deadlock.cpp host/dispatcher.cpp host/host.cpp host/idle.cpp host/turns.cpp
  host/watchdog.cpp
  strategy/plain_timing.cpp strategy/priority_order.cpp strategy/random_order.cpp
  strategy/random_timing.cpp strategy/scripted_order.cpp strategy/scripted_timing.cpp
  strategy/strategy.cpp)
