function(mockdriver_threads_subject name)
  add_executable(${name} deadlock_cases.cpp device_cases.cpp outside_cases.cpp primitive_cases.cpp
                         subject.cpp)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PRIVATE opencl::loader Threads::Threads)
  target_compile_options(${name} PRIVATE -O0 -g ${ARGN})
  target_link_options(${name} PRIVATE ${ARGN})
  add_dependencies(turns_test ${name})
endfunction()

# ThreadSanitizer keeps threads from taking turns.
if(MOCKDRIVER_SANITIZE MATCHES "thread")
  return()
endif()

mockdriver_gtest(turns_test SOURCES turns_test.cpp LINKS mockdriver_report)
add_dependencies(turns_test mockdriver_cli planted)
mockdriver_threads_subject(threads_subject)
if(MOCKDRIVER_SANITIZE)
  target_compile_definitions(turns_test PRIVATE MOCKDRIVER_SANITIZED)
else()
  mockdriver_threads_subject(threads_subject_asan -fsanitize=address)
  mockdriver_threads_subject(threads_subject_tsan -fsanitize=thread)
endif()

mockdriver_gtest(turns_kit_test SOURCES kit_test.cpp
                 LINKS mockdriver::turns mockdriver::testing opencl::loader)
