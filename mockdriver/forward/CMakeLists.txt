mockdriver_library(forward OBJECT
  SOURCES commands.cpp crossing.cpp gates.cpp host_wait.cpp level_zero_commands.cpp
          level_zero_devices.cpp level_zero_newer.cpp level_zero_objects.cpp level_zero_tables.cpp
          mirrored_work.cpp objects.cpp opencl_commands.cpp opencl_layer.cpp shadow.cpp unknown.cpp
          untraced.cpp
  LINKS mockdriver_api mockdriver_real_devices)
target_link_libraries(mockdriver PRIVATE mockdriver_forward)
