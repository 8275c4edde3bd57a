# Every test here has the label `adapters`.

if(MOCKDRIVER_TEST_CLANG MATCHES "-1[56]$")
  set(typed_pointers -Xclang -no-opaque-pointers)
endif()
add_library(adapter_rig STATIC rig.cpp)
foreach(name kernels linked_part)
  add_custom_command(OUTPUT ${name}.spv BYPRODUCTS ${name}.bc DEPENDS ${name}.cl VERBATIM
    COMMAND ${MOCKDRIVER_TEST_CLANG} -c -target spir64 -cl-std=CL1.2 -O2 -emit-llvm -D__IMAGE_SUPPORT__
            ${typed_pointers} ${CMAKE_CURRENT_SOURCE_DIR}/${name}.cl -o ${name}.bc
    COMMAND ${MOCKDRIVER_TEST_LLVM_SPIRV} ${name}.bc -o ${name}.spv)
  target_sources(adapter_rig PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name}.spv)
endforeach()
target_include_directories(adapter_rig PUBLIC ${MOCKDRIVER_GENERATED_DIR})
target_link_libraries(adapter_rig PUBLIC mockdriver_adapters_level_zero mockdriver_adapters_opencl)

# One suite for both back ends, under every policy.
mockdriver_gtest(adapter_test
                 SOURCES command_buffer_test.cpp error_test.cpp objects_test.cpp queue_test.cpp
                 LINKS adapter_rig mockdriver::testing LABELS adapters)

# Its OpenCL half on the machine's own driver, such as PoCL.
add_test(NAME adapter_test.real_opencl COMMAND adapter_test --gtest_filter=*opencl*)
set_tests_properties(adapter_test.real_opencl PROPERTIES
  ENVIRONMENT MOCKDRIVER_REAL=1 LABELS "adapters;real" TIMEOUT 600)

add_executable(adapter_workload workload.cpp)
target_link_libraries(adapter_workload PRIVATE adapter_rig)

set(MOCKDRIVER_ADAPTER_SCHEDULES 100 CACHE STRING "How many schedules each adapter is explored in")
if(MOCKDRIVER_SANITIZE)
  set(sweep_options "")  # Each call site: a sanitizer makes every run slow to start and to end.
else()
  set(sweep_options OPTIONS --all)
endif()
foreach(configuration level_zero level_zero_batched_uncached opencl opencl_replay)
  mockdriver_add_test(NAME adapter_sweep.${configuration} SWEEP ${sweep_options}
                      COMMAND adapter_workload ${configuration} LABELS adapters search)
  mockdriver_add_test(NAME adapter_explore.${configuration} EXPLORE ${MOCKDRIVER_ADAPTER_SCHEDULES}
                      COMMAND adapter_workload ${configuration} LABELS adapters search)
  mockdriver_add_test(NAME adapter_threads.${configuration} EXPLORE ${MOCKDRIVER_ADAPTER_SCHEDULES}
                      COMMAND adapter_workload ${configuration} threads LABELS adapters search)
endforeach()

# The default device with other revisions of cl_khr_command_buffer, and with none.
set(default_profile ${PROJECT_SOURCE_DIR}/fixtures/devices/arc-a770.toml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${default_profile})
file(READ ${default_profile} default_device)
foreach(revision 0.9.0 0.9.4 0.9.5 0.9.8 none)
  if(revision STREQUAL none)
    string(REGEX REPLACE "\"cl_khr_command_buffer[a-z_]*\"," "" device "${default_device}")
  else()
    string(REGEX REPLACE "(command_buffer_revision = )\"[0-9.]*\"" "\\1\"${revision}\""
           device "${default_device}")
  endif()
  if(device STREQUAL default_device)
    message(FATAL_ERROR "${default_profile} has no command-buffer setting to change")
  endif()
  set(profile ${CMAKE_CURRENT_BINARY_DIR}/command-buffers-${revision}.toml)
  file(WRITE ${profile} "${device}")
  mockdriver_add_test(NAME adapter_command_buffers.${revision} DEVICE ${profile} TIMING lazy
                      COMMAND adapter_workload opencl LABELS adapters)
endforeach()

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

# Programs that were built without a sanitizer cannot load a library that was built with one.
if(TARGET mockdriver_adapters_ur AND MOCKDRIVER_SYCL_ROOT AND NOT MOCKDRIVER_SANITIZE)
  # adapter_sycl_test(BACKEND PROGRAM MODE [argument...])
  function(adapter_sycl_test backend program mode)
    mockdriver_add_test(NAME adapter_sycl.${backend}.${program}.${mode} TIMING instant lazy
      COMMAND ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${program} ${mode} ${ARGN} LABELS adapters sycl
      ENVIRONMENT LD_LIBRARY_PATH=${MOCKDRIVER_SYCL_ROOT}/lib
                  UR_ADAPTERS_FORCE_LOAD=$<TARGET_FILE:ur_adapter_mockdriver_${backend}>)
  endfunction()

  foreach(backend level_zero opencl)
    foreach(mode wait no-wait)
      adapter_sycl_test(${backend} barrier_wait_list ${mode})
    endforeach()
    foreach(mode direct record finalize submit)
      adapter_sycl_test(${backend} graph_finalize ${mode} 16 10)
    endforeach()
    foreach(mode threads callback buffers copies two-queues profiling)
      adapter_sycl_test(${backend} sycl_workloads ${mode})
    endforeach()
    foreach(mode device-global specialize-and-link sampler)
      adapter_sycl_test(${backend} sycl_extensions ${mode})
    endforeach()
    adapter_sycl_test(${backend} reported_bugs profiling-tag)
  endforeach()
  adapter_sycl_test(level_zero sycl_features root-barrier)
  foreach(mode in-order out-of-order)
    adapter_sycl_test(opencl queue_event_cycle ${mode})
  endforeach()

  add_test(NAME compare_adapters
           COMMAND ${PROJECT_SOURCE_DIR}/scripts/compare-adapters --expect-bugs ${PROJECT_BINARY_DIR})
  set_tests_properties(compare_adapters PROPERTIES LABELS "adapters;sycl" TIMEOUT 600)
endif()
