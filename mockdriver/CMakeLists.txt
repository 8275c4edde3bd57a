# In dependency order.
add_subdirectory(os)
add_subdirectory(ledger)
add_subdirectory(core)
add_subdirectory(scenario)
add_subdirectory(kernel)
add_subdirectory(checks)
add_subdirectory(api)

# One library holds both drivers, so that both loaders reach one engine. The folders that export
# entry points add their sources to it. It is never unloaded, because it serves calls from static
# destructors, and exports nothing else, because programs bring their own copies of what it uses.
add_library(mockdriver SHARED)
target_link_libraries(mockdriver PRIVATE mockdriver_api)
target_link_options(mockdriver PRIVATE LINKER:-z,nodelete LINKER:-Bsymbolic
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
if(NOT MOCKDRIVER_SANITIZE)
  target_link_options(mockdriver PRIVATE LINKER:--no-undefined)
endif()
set_target_properties(mockdriver PROPERTIES LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_sources(mockdriver PRIVATE os/own_allocations.cpp)
target_link_options(mockdriver PRIVATE LINKER:--wrap=_Znwm LINKER:--wrap=_ZdlPvm)
add_subdirectory(level_zero)
add_subdirectory(opencl)
add_subdirectory(probe)
add_subdirectory(forward)
add_subdirectory(control)

add_subdirectory(report)
add_subdirectory(search)
add_subdirectory(testing)
add_subdirectory(cli)
