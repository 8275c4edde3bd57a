mockdriver_library(real_devices SOURCES devices.cpp
                   LINKS mockdriver_scenario level_zero::headers opencl::headers)

# A program of its own, so that the command loads no driver and survives one that crashes.
add_executable(mockdriver_probe capture.cpp main.cpp trials.cpp)
target_link_libraries(mockdriver_probe PRIVATE mockdriver_real_devices)
set_target_properties(mockdriver_probe PROPERTIES OUTPUT_NAME mockdriver-probe
                      RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
add_dependencies(mockdriver mockdriver_probe)

mockdriver_library(ask_probe SOURCES ask_probe.cpp LINKS mockdriver_os_tools mockdriver_scenario)
