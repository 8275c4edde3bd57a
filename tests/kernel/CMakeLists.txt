add_library(kernel_test_support OBJECT support.cpp)
target_link_libraries(kernel_test_support PUBLIC mockdriver_kernel GTest::gmock)
target_compile_options(kernel_test_support PRIVATE -O0 -g1)

mockdriver_gtest(kernel_test
  SOURCES execution_test.cpp fuzz_module.cpp half_test.cpp loading_test.cpp memory_test.cpp
          race_test.cpp random_program.cpp shortcuts_test.cpp undefined_test.cpp
  LINKS kernel_test_support)
mockdriver_gtest(kernel_reference_test
  SOURCES random_program.cpp reference_test.cpp
  LINKS kernel_test_support opencl::loader)

if(MOCKDRIVER_SANITIZE MATCHES "fuzzer-no-link")
  add_executable(kernel_fuzzer fuzz_module.cpp)
  target_link_libraries(kernel_fuzzer PRIVATE mockdriver_kernel)
  target_link_options(kernel_fuzzer PRIVATE -fsanitize=fuzzer)
endif()

if(MOCKDRIVER_SYCL_ROOT)
  mockdriver_gtest(kernel_sycl_test SOURCES sycl_test.cpp LINKS mockdriver_os LABELS sycl)
  add_dependencies(kernel_sycl_test mockdriver mockdriver_cli sycl_esimd_sycl sycl_features_sycl
                   sycl_kernels_sycl sycl_kernels_O0_sycl)
endif()
