find_package(nlohmann_json REQUIRED)

add_library(program_runner STATIC run.cpp)
target_compile_options(program_runner PRIVATE -O0 -g1)
target_link_libraries(program_runner PRIVATE mockdriver_os_tools nlohmann_json::nlohmann_json)
add_dependencies(program_runner mockdriver mockdriver_cli)

# Other people's programs cannot load a sanitized driver.
set(filter "")
if(MOCKDRIVER_SANITIZE)
  set(filter --gtest_filter=-Clinfo.*)
endif()
mockdriver_gtest(programs_test NO_REGISTER SOURCES native_test.cpp LINKS program_runner)
add_dependencies(programs_test everyday_level_zero everyday_opencl level_zero_workloads opencl_workloads)
add_test(NAME programs_test COMMAND programs_test ${filter})
