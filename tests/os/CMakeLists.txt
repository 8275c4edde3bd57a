# A sanitizer takes the C library's heap away.
if(NOT MOCKDRIVER_SANITIZE)
  add_library(patched_module MODULE patched_module.cpp)
  target_link_options(patched_module PRIVATE -nostdlib LINKER:--omagic LINKER:--hash-style=gnu)
  mockdriver_gtest(os_test SOURCES heap_map_test.cpp import_hooks_test.cpp process_memory_test.cpp
                   threads_test.cpp LINKS mockdriver_os)
  target_compile_definitions(os_test PRIVATE
                             MOCKDRIVER_PATCHED_MODULE="$<TARGET_FILE:patched_module>")
  add_dependencies(os_test patched_module)
endif()
