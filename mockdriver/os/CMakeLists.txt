find_package(fmt REQUIRED)
find_package(Iconv REQUIRED)
find_package(spdlog REQUIRED)

mockdriver_library(os LINKS Threads::Threads ${CMAKE_DL_LIBS} ${Iconv_LIBRARIES}
                   SOURCES allocator_hooks.cpp debugger.cpp descriptor.cpp dynamic_section.cpp
                           encoding.cpp files.cpp fmt.cpp fork_server.cpp growing_file.cpp
                           heap_map.cpp import_hooks.cpp io_hooks.cpp log.cpp operand_size.cpp
                           page_faults.cpp pages.cpp process_memory.cpp self.cpp shared_pages.cpp
                           stack_dump.cpp thread_pool.cpp threads.cpp tool.cpp unwind.cpp)
# Only their headers: fmt.cpp and log.cpp compile what is needed.
target_include_directories(mockdriver_os SYSTEM PUBLIC
  $<BUILD_INTERFACE:$<TARGET_PROPERTY:fmt::fmt-header-only,INTERFACE_INCLUDE_DIRECTORIES>>)
target_include_directories(mockdriver_os SYSTEM PRIVATE
  $<TARGET_PROPERTY:spdlog::spdlog_header_only,INTERFACE_INCLUDE_DIRECTORIES>)
# From {fmt} 12.2 on, core.h has fmt::format only on request.
target_compile_definitions(mockdriver_os PRIVATE SPDLOG_FMT_EXTERNAL
                           PUBLIC $<BUILD_INTERFACE:FMT_DEPRECATED_HEAVY_CORE>)
set_source_files_properties(fmt.cpp log.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# GCC 13 at -O2 sees overflows, where there are none, in those two libraries' own code.
set_source_files_properties(fmt.cpp log.cpp PROPERTIES COMPILE_OPTIONS
                            "$<$<CXX_COMPILER_ID:GNU>:-Wno-array-bounds;-Wno-stringop-overflow>")

# What only reports and the command need, so that the driver does not link libdw.
find_path(MOCKDRIVER_LIBDW_INCLUDE_DIR elfutils/libdwfl.h REQUIRED)
find_library(MOCKDRIVER_LIBDW dw REQUIRED)
mockdriver_library(os_tools SOURCES child.cpp host.cpp linkage.cpp symbols.cpp
                   LINKS mockdriver_os ${MOCKDRIVER_LIBDW})
target_include_directories(mockdriver_os_tools SYSTEM PRIVATE ${MOCKDRIVER_LIBDW_INCLUDE_DIR})

# Preloaded into other people's programs: it takes none of the project's sanitizers or libraries.
add_library(mockdriver_heap MODULE heap_blocks_preload.cpp heap_preload.cpp)
target_include_directories(mockdriver_heap PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_options(mockdriver_heap PRIVATE -fno-exceptions -fno-sanitize=all)
target_link_options(mockdriver_heap PRIVATE -fno-sanitize=all LINKER:-z,initfirst
                    LINKER:--as-needed)
target_link_libraries(mockdriver_heap PRIVATE ${CMAKE_DL_LIBS})

# The same holds for this one. Exceptions pass through it, and it relies on tail calls.
add_library(mockdriver_turns SHARED turns_preload.cpp)
target_include_directories(mockdriver_turns PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_options(mockdriver_turns PRIVATE -O2 -fno-exceptions -fasynchronous-unwind-tables
                       -fno-sanitize=all)
target_link_options(mockdriver_turns PRIVATE -fno-sanitize=all LINKER:--as-needed)
target_link_libraries(mockdriver_turns PRIVATE ${CMAKE_DL_LIBS})
# A test links it for what it replaces, and calls nothing in it by name.
target_link_options(mockdriver_turns INTERFACE LINKER:--no-as-needed)
add_library(mockdriver::turns ALIAS mockdriver_turns)
set_target_properties(mockdriver_turns PROPERTIES EXPORT_NAME turns)
