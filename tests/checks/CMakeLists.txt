# The checks are tested through the loaders, on the fixtures of the two drivers' own tests.
target_sources(level_zero_test PRIVATE growth_test.cpp ordering_checks_test.cpp)
target_sources(opencl_test PRIVATE cause_test.cpp reference_checks_test.cpp)

mockdriver_gtest(ownership_test SOURCES ownership_test.cpp LINKS mockdriver_checks)
