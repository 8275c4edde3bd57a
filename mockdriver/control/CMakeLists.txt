target_sources(mockdriver PRIVATE boundary.cpp commands.cpp records.cpp setup.cpp)

# It loads the driver from its own folder.
add_library(mockdriver_control SHARED client.cpp)
add_library(mockdriver::control ALIAS mockdriver_control)
add_dependencies(mockdriver_control mockdriver)
set_target_properties(mockdriver_control PROPERTIES EXPORT_NAME control)
target_include_directories(mockdriver_control PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>
                           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_definitions(mockdriver_control PRIVATE
                           MOCKDRIVER_FILE_NAME="$<TARGET_FILE_NAME:mockdriver>")
target_link_libraries(mockdriver_control PRIVATE ${CMAKE_DL_LIBS})
