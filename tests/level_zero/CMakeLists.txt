set(MOCKDRIVER_EXTRA_LOADER_DIR "" CACHE PATH
    "A folder with another Level Zero loader, on which the driver's tests run too")

set(modules "")
foreach(name kernels exporter importer)
  add_custom_command(OUTPUT ${name}.spv DEPENDS ${name}.cl VERBATIM
    COMMAND ${MOCKDRIVER_TEST_CLANG} -c -target spir64 -cl-std=CL2.0 -O1 -emit-llvm
            ${CMAKE_CURRENT_SOURCE_DIR}/${name}.cl -o ${name}.bc
    COMMAND ${MOCKDRIVER_TEST_LLVM_SPIRV} ${name}.bc -o ${name}.spv)
  list(APPEND modules ${name}.spv)
endforeach()

mockdriver_gtest(level_zero_test
  SOURCES discovery_test.cpp fault_test.cpp kernel_test.cpp memory_test.cpp misuse_test.cpp
          newer_api_test.cpp ordering_test.cpp session.cpp sharing_test.cpp tables_test.cpp
          timestamp_test.cpp ${modules}
  LINKS mockdriver_scenario mockdriver::testing level_zero::loader ${CMAKE_DL_LIBS}
  LABELS level_zero)
set_property(SOURCE tables_test.cpp PROPERTY COMPILE_DEFINITIONS
             MOCKDRIVER_LEVEL_ZERO_INCLUDE_DIR="${MOCKDRIVER_LEVEL_ZERO_INCLUDE_DIR}")

if(MOCKDRIVER_EXTRA_LOADER_DIR)
  add_test(NAME level_zero_test_extra_loader COMMAND level_zero_test)
  set_tests_properties(level_zero_test_extra_loader PROPERTIES LABELS level_zero TIMEOUT 600
    ENVIRONMENT_MODIFICATION LD_LIBRARY_PATH=path_list_prepend:${MOCKDRIVER_EXTRA_LOADER_DIR})
endif()
