# Both adapters as libraries that Unified Runtime's loader can load.

find_path(MOCKDRIVER_UR_INCLUDE_DIR ur_api_funcs.def
          HINTS ${MOCKDRIVER_SYCL_ROOT}/include PATH_SUFFIXES sycl
          DOC "The folder that holds ur_api.h and ur_api_funcs.def")
if(NOT MOCKDRIVER_UR_INCLUDE_DIR)
  message(STATUS "ur_api.h was not found: the Unified Runtime adapters are left out")
  return()
endif()

add_library(mockdriver_adapters_ur OBJECT
  commands.cpp device.cpp device_info.cpp entry_points.cpp held_events.cpp image.cpp kernel.cpp
  memory.cpp native_handles.cpp platform.cpp program.cpp queue.cpp transfers.cpp)
target_include_directories(mockdriver_adapters_ur SYSTEM PUBLIC ${MOCKDRIVER_UR_INCLUDE_DIR})
target_link_libraries(mockdriver_adapters_ur PUBLIC mockdriver_adapters_common)

foreach(backend level_zero opencl)
  set(library ur_adapter_mockdriver_${backend})
  add_library(${library} MODULE ${backend}.cpp)
  target_link_libraries(${library} PRIVATE mockdriver_adapters_ur mockdriver_adapters_${backend})
  target_link_options(${library} PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  install(TARGETS ${library} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
endforeach()

# For interoperation, SYCL finds OpenCL's functions through a loaded library of this name.
target_link_options(ur_adapter_mockdriver_opencl PRIVATE LINKER:-soname,libur_adapter_opencl.so.0)
