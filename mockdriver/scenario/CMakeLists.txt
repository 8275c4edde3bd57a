find_path(MOCKDRIVER_TOML_INCLUDE_DIR toml++/toml.h REQUIRED)

include(Catalog.cmake)
mockdriver_write_catalog(${MOCKDRIVER_GENERATED_DIR}/mockdriver/scenario/catalog.inc)

# The built-in profiles are compiled in, so that the driver needs no file beside it.
file(GLOB profiles CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/fixtures/devices/*.toml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${profiles})
set(rows "")
list(TRANSFORM profiles REPLACE "^.*/(.*)[.]toml$" "\\1" OUTPUT_VARIABLE names)
list(SORT names)
foreach(name IN LISTS names)
  file(READ ${PROJECT_SOURCE_DIR}/fixtures/devices/${name}.toml text)
  string(APPEND rows "{\"${name}\", R\"toml(${text})toml\"},\n")
endforeach()
file(CONFIGURE OUTPUT ${MOCKDRIVER_GENERATED_DIR}/mockdriver/scenario/builtin_profiles.inc
     CONTENT "@rows@" @ONLY)

mockdriver_library(scenario
  SOURCES catalog.cpp entry_table.cpp loaders.cpp profile.cpp real.cpp recording.cpp rule_parser.cpp scenario.cpp
          scenario_writer.cpp spelling.cpp toml.cpp toml_parser.cpp topology.cpp
  LINKS mockdriver_os)
target_include_directories(mockdriver_scenario SYSTEM PRIVATE ${MOCKDRIVER_TOML_INCLUDE_DIR})
# It undefines NDEBUG.
set_source_files_properties(toml_parser.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
