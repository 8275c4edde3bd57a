include(${PROJECT_SOURCE_DIR}/cmake/MockdriverAddTest.cmake)

# A project that fetches this one may have its own GoogleTest already.
if(NOT TARGET GTest::gmock)
  find_package(GTest)
endif()
if(NOT TARGET GTest::gmock)
  message(STATUS "GoogleTest was not found: mockdriver::testing is left out")
  return()
endif()

mockdriver_library(testing
  SOURCES driver.cpp fixture.cpp interception.cpp matchers.cpp printing.cpp support.cpp
  LINKS mockdriver_control GTest::gmock)
target_link_libraries(mockdriver_testing PRIVATE mockdriver_ask_probe mockdriver_report)
add_library(mockdriver::testing ALIAS mockdriver_testing)
set_target_properties(mockdriver_testing PROPERTIES EXPORT_NAME testing)
