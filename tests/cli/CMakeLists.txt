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
mockdriver_gtest(cli_test SOURCES commands_test.cpp endings_test.cpp format_1_test.cpp
                 LINKS mockdriver_report)
add_dependencies(cli_test mockdriver_cli cli_subject planted)

# These bring sanitizers and compilers of their own, which a sanitized driver cannot mix with.
if(NOT MOCKDRIVER_SANITIZE)
  mockdriver_cli_subject(cli_subject_asan -fsanitize=address)
  target_sources(cli_test PRIVATE tools_test.cpp)
  add_dependencies(cli_test cli_subject_asan)
  if(MOCKDRIVER_INSTALL)
    target_sources(cli_test PRIVATE adoption_test.cpp)
  endif()
endif()
