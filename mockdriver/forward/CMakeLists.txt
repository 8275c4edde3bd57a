mockdriver_library(forward OBJECT
  SOURCES commands.cpp crossing.cpp gates.cpp level_zero_commands.cpp level_zero_tables.cpp
          objects.cpp opencl_commands.cpp opencl_layer.cpp shadow.cpp
  LINKS mockdriver_api mockdriver_real_devices)
target_link_libraries(mockdriver PRIVATE mockdriver_forward)
