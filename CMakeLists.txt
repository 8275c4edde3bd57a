cmake_minimum_required(VERSION 3.22)
project(mockdriver VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "A fake Level Zero driver and OpenCL ICD with scriptable timing")

option(MOCKDRIVER_BUILD_TESTS "Build the tests and their fixtures" ${PROJECT_IS_TOP_LEVEL})
option(MOCKDRIVER_BUILD_BENCHMARKS "Build the benchmarks" OFF)
option(MOCKDRIVER_WERROR "Treat compiler warnings as errors" OFF)
set(MOCKDRIVER_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
set(MOCKDRIVER_SYCL_ROOT "" CACHE PATH "A DPC++ installation, for the UR adapters and SYCL tests")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()

include(GNUInstallDirs)
include(cmake/Targets.cmake)
include(cmake/Dependencies.cmake)

add_subdirectory(mockdriver)
add_subdirectory(adapters)
if(PROJECT_IS_TOP_LEVEL)
  add_subdirectory(fixtures/demo)
endif()

if(MOCKDRIVER_BUILD_TESTS)
  enable_testing()
  include(cmake/Tests.cmake)
  add_subdirectory(fixtures)
  add_subdirectory(tests)
endif()
if(MOCKDRIVER_BUILD_BENCHMARKS)
  add_subdirectory(tests/benchmarks)
endif()
