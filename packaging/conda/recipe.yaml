# The conda package. From the top of the source, on Debian or Ubuntu:
#
#   scripts/conda-package

package:
  name: mockdriver
  version: 0.1.0

source:
  path: ../..

build:
  number: 0
  skip: not linux
  script:
    env:
      # conda-forge has the loader of Level Zero, but not its headers.
      LEVEL_ZERO_INCLUDE_DIR: ${{ env.get("MOCKDRIVER_LEVEL_ZERO_INCLUDE_DIR") }}
    content:
      - >-
        cmake -S . -B build-conda -G Ninja $CMAKE_ARGS -DCMAKE_BUILD_TYPE=Release
        -DCMAKE_INSTALL_PREFIX="$PREFIX" -DCMAKE_INSTALL_LIBDIR=lib -DMOCKDRIVER_BUILD_TESTS=OFF
        -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=32
        -DMOCKDRIVER_LEVEL_ZERO_INCLUDE_DIR="$LEVEL_ZERO_INCLUDE_DIR"
      - cmake --build build-conda --parallel "$CPU_COUNT" --target mockdriver_product
      - cmake --install build-conda --strip

requirements:
  build:
    - ${{ compiler("c") }}
    - ${{ compiler("cxx") }}
    - ${{ stdlib("c") }}
    - cmake
    - ninja
  host:
    - elfutils
    - fmt
    - gmock
    - level-zero
    - libiconv
    - nlohmann_json
    - ocl-icd
    - opencl-headers
    - spdlog >=1.15
    - spirv-headers
    - tomlplusplus
  run:
    - level-zero
    - libsanitizer
    - ocl-icd
  # These are compiled in, or of any version.
  ignore_run_exports:
    from_package: [fmt, gmock, level-zero, ocl-icd, spdlog, tomlplusplus]

tests:
  - script:
      - mockdriver doctor

about:
  summary: A fake Level Zero driver and OpenCL ICD with scriptable timing
  license: Apache-2.0 WITH LLVM-exception
  license_file: LICENSE
