add_library(cli_plugin MODULE plugin.cpp)
target_compile_options(cli_plugin PRIVATE -O2 -g -fomit-frame-pointer)

function(mockdriver_cli_subject name)
  add_executable(${name} subject.cpp)
  target_link_libraries(${name} PRIVATE
                        level_zero::loader opencl::loader Threads::Threads ${CMAKE_DL_LIBS})
  target_compile_definitions(${name} PRIVATE PLUGIN_PATH="$<TARGET_FILE:cli_plugin>")
  target_compile_options(${name} PRIVATE -O0 -g ${ARGN})
  target_link_options(${name} PRIVATE ${ARGN})
  add_dependencies(${name} cli_plugin)
endfunction()

mockdriver_cli_subject(cli_subject)
add_executable(ipc_subject ipc_subject.cpp)
target_link_libraries(ipc_subject PRIVATE level_zero::loader)
mockdriver_gtest(cli_test SOURCES commands_test.cpp endings_test.cpp format_1_test.cpp ipc_test.cpp
                 LINKS mockdriver_report)
add_dependencies(cli_test mockdriver_cli cli_subject ipc_subject planted)

# These bring sanitizers and compilers of their own, which a sanitized driver cannot mix with.
if(NOT MOCKDRIVER_SANITIZE)
  mockdriver_cli_subject(cli_subject_asan -fsanitize=address)
  target_sources(cli_test PRIVATE debugger_test.cpp doctor_test.cpp sarif_test.cpp tools_test.cpp)
  foreach(subject verdict_subject verdict_subject_tsan)
    add_executable(${subject} verdict_subject.cpp)
    target_include_directories(${subject} PRIVATE ${PROJECT_SOURCE_DIR})
    target_link_libraries(${subject} PRIVATE opencl::loader Threads::Threads)
    target_compile_options(${subject} PRIVATE -O0 -g)
  endforeach()
  target_compile_options(verdict_subject_tsan PRIVATE -fsanitize=thread)
  target_link_options(verdict_subject_tsan PRIVATE -fsanitize=thread)
  foreach(subject host_access_subject host_access_subject_asan host_access_subject_static_asan
                  host_access_subject_no_pie)
    add_executable(${subject} host_access_subject.cpp)
    target_include_directories(${subject} PRIVATE ${PROJECT_SOURCE_DIR})
    target_link_libraries(${subject} PRIVATE mockdriver_control opencl::loader Threads::Threads)
    target_compile_options(${subject} PRIVATE -O0 -g1)
  endforeach()
  foreach(subject host_access_subject_asan host_access_subject_static_asan)
    target_compile_options(${subject} PRIVATE -fsanitize=address)
    target_link_options(${subject} PRIVATE -fsanitize=address)
  endforeach()
  if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
    execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-resource-dir
                    OUTPUT_VARIABLE resources OUTPUT_STRIP_TRAILING_WHITESPACE)
    target_link_options(host_access_subject_asan PRIVATE -shared-libasan -frtlib-add-rpath
                        LINKER:-rpath,${resources}/lib/linux)
  else()
    target_link_options(host_access_subject_static_asan PRIVATE -static-libasan -rdynamic)
  endif()
  target_compile_options(host_access_subject_no_pie PRIVATE -fno-pie)
  target_link_options(host_access_subject_no_pie PRIVATE -no-pie)
  set_target_properties(host_access_subject_no_pie PROPERTIES POSITION_INDEPENDENT_CODE OFF)
  mockdriver_gtest(verdict_test SOURCES checks_test.cpp crash_test.cpp host_access_test.cpp
                   runner_test.cpp verdict_test.cpp
                   LINKS mockdriver_report)
  add_dependencies(verdict_test mockdriver_cli cli_subject cli_subject_asan level_zero_test planted
                   host_access_subject host_access_subject_asan host_access_subject_no_pie
                   host_access_subject_static_asan verdict_subject verdict_subject_tsan)
  add_dependencies(cli_test cli_subject_asan missing_barrier)
  if(MOCKDRIVER_INSTALL)
    target_sources(cli_test PRIVATE adoption_test.cpp)
  endif()
endif()
