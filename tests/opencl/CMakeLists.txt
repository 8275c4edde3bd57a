find_program(MOCKDRIVER_SPIRV_AS spirv-as REQUIRED)
add_custom_command(OUTPUT answer.spv DEPENDS answer.spvasm VERBATIM
  COMMAND ${MOCKDRIVER_SPIRV_AS} --target-env spv1.0 ${CMAKE_CURRENT_SOURCE_DIR}/answer.spvasm
          -o answer.spv)

mockdriver_gtest(opencl_test NO_REGISTER
  SOURCES command_buffer_test.cpp dispatch_test.cpp image_test.cpp memory_test.cpp program_test.cpp
          queue_test.cpp support.cpp answer.spv
  LINKS mockdriver_scenario mockdriver::testing opencl::loader)
# The headers' constants are ints, which the query helpers pass on to unsigned parameters.
target_compile_options(opencl_test PRIVATE -Wno-sign-conversion)

# opencl_suite(NAME FILTER VARIABLE=VALUE...)
function(opencl_suite name filter)
  add_test(NAME opencl_${name} COMMAND opencl_test --gtest_filter=${filter})
  set_tests_properties(opencl_${name} PROPERTIES ENVIRONMENT "${ARGN}" TIMEOUT 600)
endfunction()

set(any_device -SplitDevice*)
foreach(timing lazy instant timed random)
  opencl_suite(${timing} ${any_device} MOCKDRIVER_TIMING=${timing})
endforeach()
opencl_suite(early_split *CommandBuffer*:SplitDevice*
             MOCKDRIVER_DEVICE=${CMAKE_CURRENT_SOURCE_DIR}/early_split.toml)
opencl_suite(latest_revision *CommandBuffer*
             MOCKDRIVER_DEVICE=${CMAKE_CURRENT_SOURCE_DIR}/latest_revision.toml)

# DPC++ brings the Khronos loader.
if(MOCKDRIVER_SYCL_ROOT)
  opencl_suite(khronos_loader ${any_device} LD_LIBRARY_PATH=${MOCKDRIVER_SYCL_ROOT}/lib)
endif()

find_file(MOCKDRIVER_POCL_ICD pocl.icd PATHS /etc/OpenCL/vendors)
if(MOCKDRIVER_POCL_ICD OR "$ENV{CI}")
  opencl_suite(on_pocl ${any_device} MOCKDRIVER_REAL=1 OCL_ICD_VENDORS=${MOCKDRIVER_POCL_ICD}
               POCL_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/pocl_cache)
  set_tests_properties(opencl_on_pocl PROPERTIES LABELS pocl)
endif()
