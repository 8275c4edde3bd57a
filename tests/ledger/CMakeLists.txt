mockdriver_gtest(ledger_test SOURCES ledger_test.cpp LINKS mockdriver_checks LABELS engine)
