# The comparison with Intel's own driver; see docs/design/intel-driver.md.

# Intel's binaries cannot load a sanitized driver.
if(MOCKDRIVER_SANITIZE)
  return()
endif()
set(intel ${PROJECT_SOURCE_DIR}/.deps/intel)
file(GLOB ocloc ${intel}/usr/bin/ocloc*)
if(NOT ocloc OR NOT MOCKDRIVER_SYCL_ROOT OR NOT MOCKDRIVER_EXTRA_LOADER_DIR)
  if("$ENV{CI}" AND MOCKDRIVER_SYCL_ROOT)
    message(FATAL_ERROR "Intel's driver is missing; run scripts/setup --sycl")
  endif()
  return()
endif()
set(ocloc ${PROJECT_SOURCE_DIR}/scripts/with-intel-libc ${ocloc})

set(kernel_files "")
foreach(name kernels doubles narrow)
  add_custom_command(OUTPUT ${name}.spv DEPENDS ${name}.cl VERBATIM
    COMMAND ${MOCKDRIVER_TEST_CLANG} -c -target spir64 -cl-std=CL2.0 -O1 -emit-llvm
            ${CMAKE_CURRENT_SOURCE_DIR}/${name}.cl -o ${name}.bc
    COMMAND ${MOCKDRIVER_TEST_LLVM_SPIRV} --spirv-ext=+all ${name}.bc -o ${name}.spv)
  list(APPEND kernel_files ${name}.spv)
endforeach()
function(compile_ahead output devices)
  add_custom_command(OUTPUT ${output} DEPENDS kernels.cl VERBATIM
    COMMAND ${ocloc} compile -q -file ${CMAKE_CURRENT_SOURCE_DIR}/kernels.cl -device ${devices}
            -options -cl-std=CL3.0 -o ${output} ${ARGN})
  set(kernel_files ${kernel_files} ${output} PARENT_SCOPE)
endfunction()
compile_ahead(one_device.bin acm-g10)
compile_ahead(archive.bin acm-g10,bmg-g21,pvc,tgllp)
compile_ahead(no_spirv.bin acm-g10 -exclude_ir)

# These call entry points that the system's loader may lack.
add_library(intel_rig STATIC level_zero_rig.cpp ${kernel_files})
target_link_libraries(intel_rig PUBLIC mockdriver_scenario level_zero::headers
                      ${MOCKDRIVER_EXTRA_LOADER_DIR}/libze_loader.so.1)
target_link_options(intel_rig INTERFACE LINKER:--allow-shlib-undefined)
target_compile_options(intel_rig PUBLIC -O0 -g1)

add_executable(intel_ask ask.cpp level_zero_commands.cpp level_zero_kernels.cpp
               level_zero_memory.cpp level_zero_properties.cpp level_zero_sequence.cpp
               opencl_calls.cpp opencl_properties.cpp opencl_sequence.cpp)
target_link_libraries(intel_ask PRIVATE intel_rig opencl::headers
                      ${MOCKDRIVER_SYCL_ROOT}/lib/libOpenCL.so.1)
add_executable(intel_programs programs.cpp)
target_link_libraries(intel_programs PRIVATE intel_rig)

add_library(intel_resident MODULE resident.cpp)
target_link_libraries(intel_resident PRIVATE level_zero::headers -Wl,--no-as-needed
                      ${intel}/usr/lib/x86_64-linux-gnu/libze_intel_gpu.so.1)

# icpx looks for ocloc in the PATH.
list(JOIN ocloc "' '" words)
file(GENERATE OUTPUT tools/ocloc CONTENT "#!/bin/sh\nexec '${words}' \"$@\"\n"
     FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
mockdriver_sycl_program(intel_sycl_program sycl_program.cpp TOOLS ${CMAKE_CURRENT_BINARY_DIR}/tools
                        OPTIONS -fsycl-targets=spir64_gen -Xs "-q -device acm-g10,bmg-g21")
add_dependencies(sycl_test intel_sycl_program_sycl)

mockdriver_gtest(intel_test NO_REGISTER SOURCES comparison_test.cpp real_test.cpp
                 LINKS mockdriver_report mockdriver_scenario)
add_dependencies(intel_test mockdriver_cli intel_ask intel_programs intel_resident
                 intel_sycl_program_sycl)
add_test(NAME intel_sequences COMMAND intel_test --gtest_filter=*.RandomSequences)
add_test(NAME intel_test COMMAND intel_test --gtest_filter=-*.RandomSequences)
set_tests_properties(intel_sequences intel_test PROPERTIES LABELS intel TIMEOUT 600
  ENVIRONMENT_MODIFICATION LD_LIBRARY_PATH=path_list_prepend:${MOCKDRIVER_EXTRA_LOADER_DIR})
