# A driver library to forward to, for both APIs.
add_library(second_driver MODULE second_driver.cpp)
target_link_libraries(second_driver PRIVATE
  mockdriver_level_zero mockdriver_opencl mockdriver_forward mockdriver_api)
target_link_options(second_driver PRIVATE LINKER:--wrap=getenv LINKER:-z,nodelete LINKER:-Bsymbolic
                    LINKER:--version-script=${PROJECT_SOURCE_DIR}/mockdriver/exports.map)

add_executable(random_programs random_faults.cpp random_program.cpp random_programs.cpp)
target_include_directories(random_programs PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(random_programs PRIVATE opencl::loader)

# Only a module of a loader's name is offered newer tables.
add_library(ze_loader_newer MODULE newer_loader.cpp)
target_link_libraries(ze_loader_newer PRIVATE level_zero::headers ${CMAKE_DL_LIBS})

add_executable(launch_loop launch_loop.cpp)
target_link_libraries(launch_loop PRIVATE opencl::loader)

mockdriver_gtest(forward_test SOURCES level_zero_test.cpp opencl_test.cpp NO_REGISTER
                 LINKS mockdriver::testing level_zero::loader opencl::loader)
add_dependencies(forward_test second_driver)

set(second $<TARGET_FILE:second_driver>)
set(on_second MOCKDRIVER_REAL=1 ZE_ENABLE_ALT_DRIVERS=${second} OCL_ICD_VENDORS=${second}
              OCL_ICD_FILENAMES=${second})
add_test(NAME forward_test.second_driver COMMAND forward_test)
add_test(NAME adapter_test.second_driver COMMAND adapter_test)
set_tests_properties(forward_test.second_driver adapter_test.second_driver PROPERTIES
                     ENVIRONMENT "${on_second}" LABELS real TIMEOUT 600)

if(MOCKDRIVER_POCL_ICD OR "$ENV{CI}")
  add_test(NAME forward_test.pocl COMMAND forward_test --gtest_filter=*OpenCl*)
  set_tests_properties(forward_test.pocl PROPERTIES LABELS "real;pocl" TIMEOUT 600
                       ENVIRONMENT "MOCKDRIVER_REAL=opencl;OCL_ICD_VENDORS=${MOCKDRIVER_POCL_ICD}")
endif()

mockdriver_gtest(real_command_test SOURCES command_test.cpp LINKS mockdriver_report LABELS real)
add_dependencies(real_command_test mockdriver_cli forward_test random_programs adapter_workload
                 cli_subject everyday_opencl ze_loader_newer queue_event_cycle_pre_fix_test)
