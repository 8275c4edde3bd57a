mockdriver_gtest(kit_test SOURCES fixture_test.cpp
                 LINKS mockdriver::testing level_zero::loader opencl::loader)

# With no wrapper on the machine's own OpenCL driver: one test runs, and the one that steers skips.
add_test(NAME kit_on_a_real_driver COMMAND kit_test --gtest_filter=*/AnyPolicy.*)
set_tests_properties(kit_on_a_real_driver PROPERTIES ENVIRONMENT MOCKDRIVER_REAL=1
  PASS_REGULAR_EXPRESSION "OK [^\n]*RunsUnderItsPolicy/real.*needs the mock driver: it completes"
  FAIL_REGULAR_EXPRESSION FAILED LABELS real)

mockdriver_add_test(NAME add_test_passes_a_correct_program COMMAND opencl_workloads one-round
                    TIMING instant lazy DEVICE arc-b580)
mockdriver_add_test(NAME add_test_expects_a_finding COMMAND level_zero_workloads child-leaks
                    EXPECT "leak:*Queue::Queue*")
mockdriver_add_test(NAME add_test_finds_its_scenario COMMAND opencl_workloads one-round
                    SCENARIO ../../fixtures/scenarios/first-submission-fails.toml
                    EXPECT unmatched_rule)
mockdriver_add_test(NAME add_test_fails_on_a_finding COMMAND opencl_workloads child-leaks)
set_tests_properties(add_test_fails_on_a_finding PROPERTIES WILL_FAIL ON)
