# find_package(mockdriver [COMPONENTS testing]) gives:
#   mockdriver::cli        the command
#   mockdriver::control    the C API that steers the driver from inside a test
#   mockdriver::testing    the GoogleTest kit, where GoogleTest is found
#   mockdriver_add_test()

include(${CMAKE_CURRENT_LIST_DIR}/mockdriver-targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/MockdriverAddTest.cmake)
set(mockdriver_cli_FOUND TRUE)
set(mockdriver_control_FOUND TRUE)

set(mockdriver_testing_FOUND FALSE)
if(CMAKE_CXX_COMPILER_LOADED AND EXISTS ${CMAKE_CURRENT_LIST_DIR}/mockdriver-testing-targets.cmake)
  find_package(Threads QUIET)
  if(NOT TARGET GTest::gmock)
    find_package(GTest QUIET)
  endif()
  if(TARGET GTest::gmock AND TARGET Threads::Threads)
    include(${CMAKE_CURRENT_LIST_DIR}/mockdriver-testing-targets.cmake)
    set(mockdriver_testing_FOUND TRUE)
  endif()
endif()

foreach(mockdriver_component IN LISTS mockdriver_FIND_COMPONENTS)
  if(mockdriver_FIND_REQUIRED_${mockdriver_component}
     AND NOT mockdriver_${mockdriver_component}_FOUND)
    set(mockdriver_FOUND FALSE)
    set(mockdriver_NOT_FOUND_MESSAGE "The component ${mockdriver_component} is not available. \
There are cli, control and testing, which needs C++ and GoogleTest.")
  endif()
endforeach()
