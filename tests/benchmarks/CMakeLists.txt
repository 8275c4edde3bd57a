find_package(benchmark REQUIRED)

add_executable(call_benchmark call_benchmark.cpp)
add_executable(scale_benchmark scale_benchmark.cpp)
target_link_libraries(call_benchmark PRIVATE benchmark::benchmark)
foreach(target call_benchmark scale_benchmark)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${target} PRIVATE level_zero::loader opencl::loader)
  add_dependencies(${target} mockdriver mockdriver_cli)
endforeach()

find_library(MOCKDRIVER_OCLGRIND_ICD oclgrind-rt-icd PATH_SUFFIXES oclgrind)
set(sycl_module ${CMAKE_CURRENT_BINARY_DIR}/sycl_benchmark.spv)
add_executable(kernel_benchmark kernel_benchmark.cpp)
target_link_libraries(kernel_benchmark PRIVATE mockdriver_kernel opencl::loader)
target_compile_definitions(kernel_benchmark PRIVATE
  BENCHMARK_DRIVER="$<TARGET_FILE:mockdriver>" BENCHMARK_OCLGRIND="${MOCKDRIVER_OCLGRIND_ICD}"
  BENCHMARK_KERNELS="${PROJECT_SOURCE_DIR}/fixtures/kernels/benchmark.cl"
  BENCHMARK_SYCL_MODULE="${sycl_module}")
add_dependencies(kernel_benchmark mockdriver)
if(MOCKDRIVER_SYCL_ROOT)
  set(sycl_source ${PROJECT_SOURCE_DIR}/fixtures/kernels/sycl_benchmark.cpp)
  add_custom_command(OUTPUT ${sycl_module} DEPENDS ${sycl_source} VERBATIM
    COMMAND ${MOCKDRIVER_SYCL_ROOT}/bin/icpx -fsycl -fsycl-device-only -fsycl-device-obj=spirv -O2
            -c ${sycl_source} -o ${sycl_module})
  target_sources(kernel_benchmark PRIVATE ${sycl_module})
endif()

add_executable(build_benchmark build_benchmark.cpp)
target_link_libraries(build_benchmark PRIVATE mockdriver_os opencl::loader)
target_compile_definitions(build_benchmark PRIVATE BENCHMARK_DRIVER="$<TARGET_FILE:mockdriver>")
add_library(source_recorder MODULE source_recorder.cpp)
target_link_libraries(source_recorder PRIVATE opencl::headers)
add_dependencies(build_benchmark mockdriver source_recorder)
