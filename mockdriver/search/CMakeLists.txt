mockdriver_library(search
  SOURCES departure.cpp detours.cpp explore.cpp history.cpp holds.cpp orders.cpp shrink.cpp
          states.cpp swarm.cpp sweep.cpp trial.cpp workers.cpp
  LINKS mockdriver_scenario mockdriver_ledger Threads::Threads)
