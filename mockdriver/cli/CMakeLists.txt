file(RELATIVE_PATH library_folder ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
file(CONFIGURE OUTPUT ${MOCKDRIVER_GENERATED_DIR}/mockdriver/cli/build_info.h @ONLY CONTENT [[
#pragma once
namespace mockdriver::cli {
inline constexpr const char* kVersion = "@PROJECT_VERSION@";
/// From the folder that holds the command.
inline constexpr const char* kInstalledLibraryFolder = "@library_folder@";
}
]])

# Compiled in, so that the command needs no file beside it.
foreach(file ${PROJECT_SOURCE_DIR}/docs/reference/findings.md ${CMAKE_CURRENT_SOURCE_DIR}/known_bugs.toml)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  get_filename_component(name ${file} NAME_WLE)
  file(READ ${file} text)
  file(CONFIGURE OUTPUT ${MOCKDRIVER_GENERATED_DIR}/mockdriver/cli/${name}.inc
       CONTENT "R\"text(@text@)text\"\n" @ONLY)
endforeach()

mockdriver_library(commands
  SOURCES check_command.cpp
          command.cpp
          commands.cpp
          completion_command.cpp
          debugger.cpp
          devices_command.cpp
          doctor_command.cpp
          env_command.cpp
          environment.cpp
          every_adapter.cpp
          explain_command.cpp
          explanations.cpp
          explore_command.cpp
          forked_runs.cpp
          help.cpp
          job.cpp
          known_bugs.cpp
          outputs.cpp
          program_runner.cpp
          replay_command.cpp
          real_devices.cpp
          report_command.cpp
          run_command.cpp
          run_folder.cpp
          search_session.cpp
          settings.cpp
          suppression_file.cpp
          sweep_command.cpp
          sweep_report.cpp
          sycl_adapters.cpp
          timeline_outputs.cpp
  LINKS mockdriver_ask_probe mockdriver_report mockdriver_scenario mockdriver_search)

# It has programs load the driver, and never links it.
add_executable(mockdriver_cli main.cpp)
add_executable(mockdriver::cli ALIAS mockdriver_cli)
target_link_libraries(mockdriver_cli PRIVATE mockdriver_commands)
set_target_properties(mockdriver_cli PROPERTIES OUTPUT_NAME mockdriver EXPORT_NAME cli)
add_dependencies(mockdriver_cli mockdriver mockdriver_heap mockdriver_turns)
