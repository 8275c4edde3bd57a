mockdriver_gtest(stress_test SOURCES stress_test.cpp
                 LINKS mockdriver::testing level_zero::loader opencl::loader)
