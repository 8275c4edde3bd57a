mockdriver_gtest(kit_test SOURCES fixture_test.cpp
                 LINKS mockdriver::testing level_zero::loader opencl::loader)
