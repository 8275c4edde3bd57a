mockdriver_gtest(core_test SOURCES engine_test.cpp reference_model_test.cpp storage_test.cpp
                 LINKS mockdriver_checks LABELS engine)
