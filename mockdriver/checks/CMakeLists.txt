mockdriver_library(checks LINKS mockdriver_core
                   SOURCES access_map.cpp findings.cpp growth.cpp heap_growth.cpp leak.cpp lifetime.cpp
                           ownership.cpp race.cpp)
