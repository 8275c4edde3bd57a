mockdriver_library(ledger LINKS mockdriver_os
                   SOURCES finding.cpp finding_codec.cpp names.cpp recorder.cpp rules.cpp
                           snapshot.cpp stack_cache.cpp stop_point.cpp wording.cpp)
