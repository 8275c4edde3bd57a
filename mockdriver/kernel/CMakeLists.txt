find_path(MOCKDRIVER_SPIRV_INCLUDE_DIR spirv/unified1/spirv.hpp11 REQUIRED)

# Build logs name instructions as the installed headers do.
file(STRINGS ${MOCKDRIVER_SPIRV_INCLUDE_DIR}/spirv/unified1/spirv.hpp11 op_names
     REGEX "^    Op[A-Z][A-Za-z0-9]* = [0-9]+,")
list(TRANSFORM op_names REPLACE "^ *([A-Za-z0-9]+) = ([0-9]+),.*" "{\\2, \"\\1\"},")
list(JOIN op_names "\n" op_names)
file(CONFIGURE OUTPUT ${MOCKDRIVER_GENERATED_DIR}/mockdriver/kernel/op_names.inc
     CONTENT "${op_names}\n" @ONLY)

set(loading
  bits_ops.cpp block_order.cpp build_options.cpp builder.cpp builder_registers.cpp code.cpp
  compile_cache.cpp compiler.cpp device_binary.cpp linker.cpp lower_arithmetic.cpp lower_composite.cpp
  lower_control.cpp lower_conversion.cpp lower_group.cpp lower_image.cpp lower_library.cpp
  lower_memory.cpp lowering.cpp module.cpp program.cpp scope_types.cpp scope_values.cpp
  source_lines.cpp spirv.cpp unit.cpp vector_hints.cpp)
set(running cooperative.cpp diversion.cpp group_size.cpp
            group_effects.cpp image.cpp image_effects.cpp launch.cpp math_ops.cpp
            print_effects.cpp)
set(inner_loops batch.cpp byte_set.cpp machine.cpp memory_effects.cpp memory_map.cpp
                race_detector.cpp synchronisation.cpp undefined_bits.cpp undefined_memory.cpp
                undefined_values.cpp)
set(vector_loops half.cpp half_ops.cpp lane_ops.cpp lanes.cpp)

mockdriver_library(kernel SOURCES ${loading} ${running} ${inner_loops} ${vector_loops}
                   LINKS mockdriver_os)
target_include_directories(mockdriver_kernel SYSTEM PRIVATE ${MOCKDRIVER_SPIRV_INCLUDE_DIR})
# Registers are read as whichever type an instruction needs, and results must not depend on
# whether the processor can fuse a multiply and an add.
target_compile_options(mockdriver_kernel PRIVATE
  -fno-strict-aliasing -ffp-contract=off -fno-math-errno -fno-trapping-math)
# A debug build of the driver still has to run its users' kernels at a useful speed.
set_source_files_properties(${inner_loops} PROPERTIES COMPILE_OPTIONS "-O2")
set_source_files_properties(${vector_loops} PROPERTIES COMPILE_OPTIONS "-O3;-g1")
