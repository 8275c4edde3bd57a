mockdriver_gtest(report_test SOURCES report_test.cpp LINKS mockdriver_report)
