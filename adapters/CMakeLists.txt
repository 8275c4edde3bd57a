# The fixed adapters. They depend on the two loaders alone, and on nothing in mockdriver/.

add_library(mockdriver_adapters_common STATIC
  common/command.cpp common/command_buffer.cpp common/context.cpp common/queue.cpp)
target_include_directories(mockdriver_adapters_common PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_link_libraries(mockdriver_adapters_common PUBLIC Threads::Threads)

add_library(mockdriver_adapters_level_zero STATIC
  level_zero/append.cpp level_zero/context.cpp level_zero/device.cpp level_zero/event.cpp
  level_zero/event_cache.cpp level_zero/event_pools.cpp level_zero/executable.cpp level_zero/image.cpp
  level_zero/native.cpp level_zero/program.cpp level_zero/queue.cpp level_zero/stream.cpp
  level_zero/wait_list.cpp)
target_link_libraries(mockdriver_adapters_level_zero PUBLIC
  mockdriver_adapters_common level_zero::loader)

add_library(mockdriver_adapters_opencl STATIC
  opencl/context.cpp opencl/device.cpp opencl/enqueue.cpp opencl/event.cpp opencl/executable.cpp
  opencl/extensions.cpp opencl/image.cpp opencl/last_event.cpp opencl/native.cpp opencl/program.cpp
  opencl/queue.cpp)
target_link_libraries(mockdriver_adapters_opencl PUBLIC mockdriver_adapters_common opencl::loader)

# The regression tests replace these archive members at link time, so each must stay its own.
set_source_files_properties(
  level_zero/event_cache.cpp level_zero/wait_list.cpp opencl/last_event.cpp
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_subdirectory(ur)
