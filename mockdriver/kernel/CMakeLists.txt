find_path(MOCKDRIVER_SPIRV_INCLUDE_DIR spirv/unified1/spirv.hpp11 REQUIRED)

# Build logs name instructions as the installed headers do.
file(STRINGS ${MOCKDRIVER_SPIRV_INCLUDE_DIR}/spirv/unified1/spirv.hpp11 op_names
     REGEX "^    Op[A-Z][A-Za-z0-9]* = [0-9]+,")
list(TRANSFORM op_names REPLACE "^ *([A-Za-z0-9]+) = ([0-9]+),.*" "{\\2, \"\\1\"},")
list(JOIN op_names "\n" op_names)
file(CONFIGURE OUTPUT ${MOCKDRIVER_GENERATED_DIR}/mockdriver/kernel/op_names.inc
     CONTENT "${op_names}\n" @ONLY)

set(loading
  compiler.cpp device_binary.cpp lanes/bits_ops.cpp lowering/block_order.cpp lowering/builder.cpp
  lowering/builder_registers.cpp lowering/code.cpp lowering/linker.cpp lowering/live_ranges.cpp
  lowering/lower_arithmetic.cpp lowering/lower_call.cpp lowering/lower_composite.cpp
  lowering/lower_control.cpp lowering/lower_conversion.cpp lowering/lower_esimd.cpp
  lowering/lower_esimd_bits.cpp lowering/lower_esimd_blocks.cpp lowering/lower_esimd_memory.cpp
  lowering/lower_esimd_threads.cpp lowering/lower_group.cpp lowering/lower_image.cpp
  lowering/lower_library.cpp lowering/lower_matrix.cpp lowering/lower_memory.cpp
  lowering/lowering.cpp lowering/scope_types.cpp lowering/scope_values.cpp
  lowering/source_lines.cpp module.cpp program.cpp source/build_options.cpp
  source/compile_cache.cpp source/intel_sub_groups.cpp source/products.cpp source/vector_hints.cpp
  spirv/spirv.cpp spirv/unit.cpp)
set(running
  cooperative.cpp group_size.cpp machine/diversion.cpp machine/print_effects.cpp
  machine/snapshot.cpp machine/speculation.cpp)
set(inner_loops
  checks/race_detector.cpp checks/synchronisation.cpp checks/undefined_bits.cpp
  checks/undefined_memory.cpp checks/undefined_values.cpp launch.cpp machine/batch.cpp
  machine/group_effects.cpp machine/memory_effects.cpp
  machine/memory_map.cpp)
set(scalar_code machine/machine.cpp machine/shape.cpp)
set(vector_loops
  lanes/division_ops.cpp lanes/half.cpp lanes/half_ops.cpp lanes/lane_ops.cpp lanes/lanes.cpp
  image.cpp lanes/math_ops.cpp machine/image_effects.cpp machine/pixels.cpp machine/registers.cpp
  machine/strips.cpp)

mockdriver_library(kernel SOURCES ${loading} ${running} ${inner_loops} ${scalar_code} ${vector_loops}
                   LINKS mockdriver_core)
target_include_directories(mockdriver_kernel SYSTEM PRIVATE ${MOCKDRIVER_SPIRV_INCLUDE_DIR})
# Registers are read as whichever type an instruction needs, and results must not depend on
# whether the processor can fuse a multiply and an add.
target_compile_options(mockdriver_kernel PRIVATE
  -fno-strict-aliasing -ffp-contract=off -fno-math-errno -fno-trapping-math)
# A debug build of the driver still has to run its users' kernels at a useful speed.
set_source_files_properties(${inner_loops} PROPERTIES COMPILE_OPTIONS "-O2")
# See Shape::copy().
set_source_files_properties(${scalar_code} PROPERTIES
                            COMPILE_OPTIONS "-O3;-fno-tree-slp-vectorize")
set_source_files_properties(${vector_loops} PROPERTIES COMPILE_OPTIONS "-O3;-g1")
