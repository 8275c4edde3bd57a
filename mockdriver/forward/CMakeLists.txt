mockdriver_library(real_devices SOURCES devices.cpp
                   LINKS mockdriver_scenario level_zero::headers opencl::headers)

mockdriver_library(forward OBJECT
  SOURCES commands.cpp crossing.cpp gates.cpp level_zero_commands.cpp level_zero_tables.cpp
          objects.cpp opencl_commands.cpp opencl_layer.cpp shadow.cpp
  LINKS mockdriver_api mockdriver_real_devices)
target_link_libraries(mockdriver PRIVATE mockdriver_forward)

# A program of its own, so that the command loads no driver and survives one that crashes.
add_executable(mockdriver_probe capture.cpp probe.cpp)
target_link_libraries(mockdriver_probe PRIVATE mockdriver_real_devices)
set_target_properties(mockdriver_probe PROPERTIES OUTPUT_NAME mockdriver-probe
                      RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
add_dependencies(mockdriver mockdriver_probe)
mockdriver_library(ask_probe SOURCES ask_probe.cpp LINKS mockdriver_os_tools mockdriver_scenario)
