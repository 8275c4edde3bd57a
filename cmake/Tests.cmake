# How the project's own tests and fixtures are built and registered.

find_package(GTest REQUIRED)

# OpenCL C to SPIR-V takes two tools of one version.
foreach(suffix -15 -16 -17 -18 -19 -20 -21 -22 "")
  find_program(llvm_spirv${suffix} llvm-spirv${suffix} NO_CACHE)
  find_program(clang${suffix} clang${suffix} NO_CACHE)
  if(llvm_spirv${suffix} AND clang${suffix})
    set(MOCKDRIVER_TEST_CLANG ${clang${suffix}} CACHE FILEPATH "For the tests' kernels")
    set(MOCKDRIVER_TEST_LLVM_SPIRV ${llvm_spirv${suffix}} CACHE FILEPATH "For the tests' kernels")
  endif()
endforeach()
if(NOT MOCKDRIVER_TEST_CLANG)
  message(FATAL_ERROR "The tests need clang and llvm-spirv of one version; see scripts/setup.")
endif()

file(CONFIGURE OUTPUT ${MOCKDRIVER_GENERATED_DIR}/tests/paths.h CONTENT [[
#pragma once
#define MOCKDRIVER_SOURCE_DIR "@PROJECT_SOURCE_DIR@"
#define MOCKDRIVER_BINARY_DIR "@PROJECT_BINARY_DIR@"
#define MOCKDRIVER_SYCL_ROOT "@MOCKDRIVER_SYCL_ROOT@"
]] @ONLY)

# mockdriver_gtest(NAME SOURCES file... [LINKS target...] [LABELS label...] [NO_REGISTER])
# A GoogleTest executable in bin/, which CTest runs whole.
function(mockdriver_gtest name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "NO_REGISTER" "" "SOURCES;LINKS;LABELS")
  add_executable(${name} ${arg_SOURCES})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR} ${MOCKDRIVER_GENERATED_DIR})
  target_link_libraries(${name} PRIVATE ${arg_LINKS} GTest::gmock_main GTest::gmock)
  # Optimising test bodies triples their build time and buys nothing.
  target_compile_options(${name} PRIVATE -O0 -g1)
  if(NOT arg_NO_REGISTER)
    add_test(NAME ${name} COMMAND ${name})
    set_tests_properties(${name} PROPERTIES LABELS "${arg_LABELS}" TIMEOUT 600)
  endif()
endfunction()

# mockdriver_sycl_program(NAME SOURCE [OPTIONS flag...] [DEPENDS header...] [TOOLS folder])
# Builds bin/NAME with the DPC++ compiler of MOCKDRIVER_SYCL_ROOT. TOOLS goes first in its PATH.
function(mockdriver_sycl_program name source)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "TOOLS" "OPTIONS;DEPENDS")
  get_filename_component(source ${source} ABSOLUTE)
  set(program ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${name})
  set(icpx ${MOCKDRIVER_SYCL_ROOT}/bin/icpx)
  if(arg_TOOLS)
    list(PREPEND icpx ${CMAKE_COMMAND} -E env "PATH=${arg_TOOLS}:$ENV{PATH}")
  endif()
  add_custom_command(OUTPUT ${program} DEPENDS ${source} ${arg_DEPENDS} VERBATIM
    COMMAND ${icpx} -fsycl -std=c++20 -O2 ${arg_OPTIONS}
            -I${PROJECT_SOURCE_DIR} -Wl,-rpath,${MOCKDRIVER_SYCL_ROOT}/lib ${source} -o ${program})
  add_custom_target(${name}_sycl ALL DEPENDS ${program})
endfunction()
