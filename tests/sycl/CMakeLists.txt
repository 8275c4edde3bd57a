# Intel's binaries cannot load a sanitized driver.
if(NOT MOCKDRIVER_SYCL_ROOT OR MOCKDRIVER_SANITIZE)
  return()
endif()

mockdriver_gtest(sycl_test NO_REGISTER LINKS program_runner
                 SOURCES extensions_test.cpp known_test.cpp planted_test.cpp runtime_test.cpp
                         threads_test.cpp three_bugs_test.cpp)
add_dependencies(sycl_test barrier_wait_list_sycl everyday_sycl_sycl graph_finalize_sycl
                 queue_event_cycle reported_bugs_sycl sycl_mistakes_sycl sycl_threads_sycl
                 planted_sycl_sycl sycl_extensions_sycl sycl_workloads_sycl opencl_workloads)

# In two halves, so that they can run side by side.
add_test(NAME sycl_bugs COMMAND sycl_test --gtest_filter=-*/SyclProgram.*)
add_test(NAME sycl_correct_programs COMMAND sycl_test --gtest_filter=*/SyclProgram.*)
set_tests_properties(sycl_bugs sycl_correct_programs PROPERTIES LABELS sycl TIMEOUT 600)
# The Level Zero adapters need a newer loader than Debian 12's.
if(MOCKDRIVER_EXTRA_LOADER_DIR)
  set_tests_properties(sycl_bugs sycl_correct_programs PROPERTIES
    ENVIRONMENT_MODIFICATION LD_LIBRARY_PATH=path_list_prepend:${MOCKDRIVER_EXTRA_LOADER_DIR})
endif()
