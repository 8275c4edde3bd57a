# Settings that every target of the project shares.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

set(MOCKDRIVER_GENERATED_DIR ${PROJECT_BINARY_DIR}/generated)

add_compile_options(-Wall -Wextra -Wconversion -Wno-missing-field-initializers)
# As in GCC's C++, where -Wconversion leaves signs alone.
add_compile_options($<$<CXX_COMPILER_ID:Clang>:-Wno-sign-conversion>)
if(MOCKDRIVER_WERROR)
  add_compile_options(-Werror)
endif()
if(MOCKDRIVER_SANITIZE)
  add_compile_options(-fsanitize=${MOCKDRIVER_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${MOCKDRIVER_SANITIZE})
endif()

# mockdriver_library(NAME [OBJECT] [HOT] SOURCES file... [LINKS target...])
# One folder of mockdriver/, as the target mockdriver_NAME. Every call into the driver runs through
# many small functions of a HOT one, so it is compiled as one unit, with more inlining.
function(mockdriver_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "OBJECT;HOT" "" "SOURCES;LINKS")
  set(type STATIC)
  if(arg_OBJECT)
    set(type OBJECT)
  endif()
  add_library(mockdriver_${name} ${type} ${arg_SOURCES})
  target_include_directories(mockdriver_${name} PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}> $<BUILD_INTERFACE:${MOCKDRIVER_GENERATED_DIR}>)
  target_link_libraries(mockdriver_${name} PUBLIC ${arg_LINKS})
  if(arg_HOT)
    set_target_properties(mockdriver_${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
    set(inlining $<$<CXX_COMPILER_ID:GNU>:--param=max-inline-insns-auto=120;--param=inline-unit-growth=200>)
    target_compile_options(mockdriver_${name} PRIVATE
                           "$<$<CONFIG:Release,RelWithDebInfo>:-O3;${inlining}>")
  endif()
endfunction()
