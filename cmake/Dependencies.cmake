# Finds the headers and loaders of both APIs. Each folder finds the other libraries that it uses.

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)

# The driver is built on the headers of specification 1.17. The programs that use it may have any.
function(mockdriver_choose_level_zero_headers)
  find_path(system level_zero/ze_ddi.h NO_CACHE)
  foreach(folder ${MOCKDRIVER_LEVEL_ZERO_INCLUDE_DIR}
                 ${PROJECT_SOURCE_DIR}/.deps/level-zero/usr/include ${system}
                 ${PROJECT_BINARY_DIR}/level-zero/usr/include)
    if(EXISTS ${folder}/level_zero/ze_api.h)
      file(STRINGS ${folder}/level_zero/ze_api.h ze_is_recent REGEX "ZE_API_VERSION_1_17 =")
    endif()
    if(ze_is_recent)
      set(MOCKDRIVER_LEVEL_ZERO_INCLUDE_DIR ${folder} CACHE PATH
          "The folder that holds level_zero/ze_api.h, of specification 1.17" FORCE)
      break()
    endif()
  endforeach()
  set(ze_is_recent "${ze_is_recent}" PARENT_SCOPE)
endfunction()
set(ze_is_recent "")
mockdriver_choose_level_zero_headers()
if(NOT ze_is_recent)
  execute_process(COMMAND ${PROJECT_SOURCE_DIR}/scripts/level-zero-headers
                          ${PROJECT_BINARY_DIR}/level-zero)
  mockdriver_choose_level_zero_headers()
endif()
if(NOT ze_is_recent)
  message(FATAL_ERROR "Level Zero headers of specification 1.17 (Level Zero 1.32) were not found. "
                      "Set MOCKDRIVER_LEVEL_ZERO_INCLUDE_DIR to the folder that holds level_zero/.")
endif()
find_library(MOCKDRIVER_LEVEL_ZERO_LOADER NAMES ze_loader libze_loader.so.1 REQUIRED)
find_path(MOCKDRIVER_OPENCL_INCLUDE_DIR CL/cl_icd.h REQUIRED)
find_library(MOCKDRIVER_OPENCL_LOADER NAMES OpenCL libOpenCL.so.1 REQUIRED)

add_library(level_zero::headers INTERFACE IMPORTED GLOBAL)
target_include_directories(level_zero::headers INTERFACE ${MOCKDRIVER_LEVEL_ZERO_INCLUDE_DIR})
add_library(level_zero::loader INTERFACE IMPORTED GLOBAL)
target_link_libraries(level_zero::loader INTERFACE
                      level_zero::headers ${MOCKDRIVER_LEVEL_ZERO_LOADER})

add_library(opencl::headers INTERFACE IMPORTED GLOBAL)
target_include_directories(opencl::headers INTERFACE ${MOCKDRIVER_OPENCL_INCLUDE_DIR})
target_compile_definitions(opencl::headers INTERFACE
  CL_TARGET_OPENCL_VERSION=300 CL_ENABLE_BETA_EXTENSIONS
  CL_USE_DEPRECATED_OPENCL_1_0_APIS CL_USE_DEPRECATED_OPENCL_1_1_APIS
  CL_USE_DEPRECATED_OPENCL_1_2_APIS CL_USE_DEPRECATED_OPENCL_2_0_APIS
  CL_USE_DEPRECATED_OPENCL_2_2_APIS)
add_library(opencl::loader INTERFACE IMPORTED GLOBAL)
target_link_libraries(opencl::loader INTERFACE opencl::headers ${MOCKDRIVER_OPENCL_LOADER})
