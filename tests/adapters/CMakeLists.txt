# Every test here has the label `adapters`.

find_program(MOCKDRIVER_CLANG NAMES clang-15 clang REQUIRED)
find_program(MOCKDRIVER_LLVM_SPIRV NAMES llvm-spirv-15 llvm-spirv REQUIRED)
add_custom_command(OUTPUT kernels.spv BYPRODUCTS kernels.bc DEPENDS kernels.cl VERBATIM
  COMMAND ${MOCKDRIVER_CLANG} -c -target spir64 -cl-std=CL1.2 -O2 -emit-llvm
          -Xclang -no-opaque-pointers ${CMAKE_CURRENT_SOURCE_DIR}/kernels.cl -o kernels.bc
  COMMAND ${MOCKDRIVER_LLVM_SPIRV} kernels.bc -o kernels.spv)

add_library(adapter_rig STATIC rig.cpp ${CMAKE_CURRENT_BINARY_DIR}/kernels.spv)
target_include_directories(adapter_rig PUBLIC ${MOCKDRIVER_GENERATED_DIR})
target_link_libraries(adapter_rig PUBLIC mockdriver_adapters_level_zero mockdriver_adapters_opencl)

# One suite for both back ends, under every policy.
mockdriver_gtest(adapter_test SOURCES command_buffer_test.cpp error_test.cpp queue_test.cpp
                 LINKS adapter_rig mockdriver::testing LABELS adapters)

# Its OpenCL half on the machine's own driver, such as PoCL.
add_test(NAME adapter_test.real_opencl COMMAND adapter_test --gtest_filter=*opencl*)
set_tests_properties(adapter_test.real_opencl PROPERTIES
  ENVIRONMENT MOCKDRIVER_REAL=1 LABELS "adapters;real" TIMEOUT 600)

add_executable(adapter_workload workload.cpp)
target_link_libraries(adapter_workload PRIVATE adapter_rig)

add_subdirectory(regressions)

if(TARGET mockdriver_adapters_ur AND MOCKDRIVER_SYCL_ROOT)
  mockdriver_gtest(ur_export_test SOURCES ur_export_test.cpp LABELS adapters
                   LINKS adapter_rig mockdriver::testing ur_loader)
  # As flags, or CMake warns that the folder also holds an OpenCL loader. Either one will do.
  target_link_options(ur_export_test PRIVATE
    -L${MOCKDRIVER_SYCL_ROOT}/lib LINKER:-rpath,${MOCKDRIVER_SYCL_ROOT}/lib)
  target_include_directories(ur_export_test SYSTEM PRIVATE ${MOCKDRIVER_UR_INCLUDE_DIR})
  add_dependencies(ur_export_test
    ur_adapter_mockdriver_level_zero ur_adapter_mockdriver_opencl)
endif()
