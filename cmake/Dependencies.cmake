# Finds the headers and loaders of both APIs. Each folder finds the other libraries that it uses.

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)

# scripts/setup unpacks newer Level Zero headers into .deps where the system's are too old.
find_path(MOCKDRIVER_LEVEL_ZERO_INCLUDE_DIR level_zero/ze_ddi.h
          HINTS ${PROJECT_SOURCE_DIR}/.deps/level-zero/usr/include
          DOC "The folder that holds level_zero/ze_api.h, of specification 1.12 or later")
if(MOCKDRIVER_LEVEL_ZERO_INCLUDE_DIR)
  file(STRINGS ${MOCKDRIVER_LEVEL_ZERO_INCLUDE_DIR}/level_zero/ze_api.h ze_is_recent
       REGEX "ZE_API_VERSION_1_12 =")
endif()
if(NOT ze_is_recent)
  unset(MOCKDRIVER_LEVEL_ZERO_INCLUDE_DIR CACHE)
  message(FATAL_ERROR "Level Zero headers of specification 1.12 or later were not found. "
                      "Run scripts/setup, or set MOCKDRIVER_LEVEL_ZERO_INCLUDE_DIR.")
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
