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
add_executable(kernel_benchmark kernel_benchmark.cpp)
target_link_libraries(kernel_benchmark PRIVATE mockdriver_kernel opencl::loader)
target_compile_definitions(kernel_benchmark PRIVATE
  BENCHMARK_DRIVER="$<TARGET_FILE:mockdriver>" BENCHMARK_OCLGRIND="${MOCKDRIVER_OCLGRIND_ICD}"
  BENCHMARK_KERNELS="${PROJECT_SOURCE_DIR}/fixtures/kernels/benchmark.cl")
add_dependencies(kernel_benchmark mockdriver)
