include(${PROJECT_SOURCE_DIR}/cmake/LevelZeroTables.cmake)

mockdriver_library(level_zero OBJECT
  SOURCES command_list.cpp command_queue.cpp context.cpp copy.cpp device.cpp dispatch.cpp
          driver.cpp event.cpp event_pool.cpp event_rules.cpp extensions.cpp fence.cpp graph.cpp
          image.cpp image_copy.cpp implicit_counter.cpp imported_pointers.cpp ipc_memory.cpp
          kernel.cpp launch.cpp memory.cpp module.cpp mutable_commands.cpp sampler.cpp semaphore.cpp
          shared_file.cpp stream.cpp synchronization.cpp sysman.cpp table_sizes.cpp validation.cpp
          virtual_memory.cpp
  LINKS mockdriver_api level_zero::headers)
target_link_libraries(mockdriver PRIVATE mockdriver_level_zero)
