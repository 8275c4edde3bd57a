# A user's project, which finds an installed mockdriver or fetches its source.
cmake_minimum_required(VERSION 3.22)
project(consumer C CXX)

if(MOCKDRIVER_REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(mockdriver GIT_REPOSITORY ${MOCKDRIVER_REPOSITORY} GIT_TAG main)
  FetchContent_MakeAvailable(mockdriver)
else()
  find_package(mockdriver 0.1 REQUIRED COMPONENTS testing)
endif()
find_package(OpenCL REQUIRED)
find_package(GTest REQUIRED)
add_compile_definitions(CL_TARGET_OPENCL_VERSION=300)
enable_testing()

add_executable(leaky leaky.c)
target_link_libraries(leaky PRIVATE OpenCL::OpenCL mockdriver::control)
mockdriver_add_test(NAME leaks_a_context COMMAND leaky EXPECT leak:main)

add_executable(kit_test kit_test.cpp)
target_link_libraries(kit_test PRIVATE OpenCL::OpenCL mockdriver::testing GTest::gtest_main)
add_test(NAME kit_test COMMAND kit_test)
