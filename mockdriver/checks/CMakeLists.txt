mockdriver_library(checks SOURCES findings.cpp growth.cpp leak.cpp LINKS mockdriver_ledger)
