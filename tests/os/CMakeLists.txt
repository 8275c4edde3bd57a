# A sanitizer takes the C library's heap away.
if(NOT MOCKDRIVER_SANITIZE)
  mockdriver_gtest(os_test SOURCES heap_map_test.cpp LINKS mockdriver_os)
endif()
