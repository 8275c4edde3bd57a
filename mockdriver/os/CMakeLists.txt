mockdriver_library(os SOURCES fmt.cpp LINKS Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(mockdriver_os SYSTEM PUBLIC
  $<BUILD_INTERFACE:$<TARGET_PROPERTY:fmt::fmt-header-only,INTERFACE_INCLUDE_DIRECTORIES>>)
target_sources(mockdriver_os PRIVATE growing_file.cpp pages.cpp self.cpp unwind.cpp)
