mockdriver_gtest(control_test SOURCES control_test.cpp header_is_c.c
                 LINKS mockdriver::control level_zero::loader opencl::loader)

# A sanitized library cannot load into an unsanitized interpreter.
if(NOT MOCKDRIVER_SANITIZE)
  find_program(MOCKDRIVER_PYTHON python3)
  add_test(NAME control_from_python
           COMMAND ${MOCKDRIVER_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/ctypes_test.py
                   $<TARGET_FILE:mockdriver::control> ${MOCKDRIVER_OPENCL_LOADER})
  if(NOT MOCKDRIVER_PYTHON AND NOT "$ENV{CI}" STREQUAL "true")
    set_tests_properties(control_from_python PROPERTIES DISABLED ON)
  endif()
endif()
