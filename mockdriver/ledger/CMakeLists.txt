mockdriver_library(ledger SOURCES recorder.cpp snapshot.cpp stack_cache.cpp LINKS mockdriver_os)
