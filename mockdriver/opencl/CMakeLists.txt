mockdriver_library(opencl OBJECT
  SOURCES allocation.cpp arguments.cpp buffer_commands.cpp command_buffer.cpp
          command_recording.cpp context.cpp device.cpp device_extension_info.cpp device_info.cpp
          dispatch.cpp enqueue.cpp event.cpp extensions.cpp image.cpp image_commands.cpp
          image_format.cpp kernel.cpp kernel_arguments.cpp kernel_launch.cpp map.cpp mem.cpp
          mutable_dispatch.cpp platform.cpp program.cpp program_build.cpp program_variables.cpp
          queue.cpp sampler.cpp svm.cpp usm.cpp
  LINKS mockdriver_api opencl::headers)
target_link_libraries(mockdriver PRIVATE mockdriver_opencl)
