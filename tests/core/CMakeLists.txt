mockdriver_gtest(core_test SOURCES byte_set_test.cpp engine_test.cpp
                 reference_model_test.cpp storage_test.cpp
                 LINKS mockdriver_checks LABELS engine)
