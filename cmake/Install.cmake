# What `cmake --install` and CPack deliver. Nothing installed names its prefix, so it can be moved.

include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/mockdriver)

install(TARGETS mockdriver mockdriver_heap LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
install(TARGETS mockdriver_probe RUNTIME DESTINATION ${CMAKE_INSTALL_LIBDIR})
install(TARGETS mockdriver_cli mockdriver_control mockdriver_turns EXPORT mockdriver)
install(EXPORT mockdriver NAMESPACE mockdriver:: FILE mockdriver-targets.cmake
        DESTINATION ${package_dir})
install(FILES mockdriver/control/control.h
        DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/mockdriver/control)

# The GoogleTest kit is exported apart, so that the rest can be used without GoogleTest.
if(TARGET mockdriver_testing)
  # It is a static library, so what it links goes with it.
  install(TARGETS mockdriver_testing mockdriver_report mockdriver_checks mockdriver_core
                  mockdriver_ask_probe mockdriver_scenario mockdriver_ledger mockdriver_os_tools
                  mockdriver_os
          EXPORT mockdriver_testing ARCHIVE DESTINATION ${CMAKE_INSTALL_LIBDIR}/mockdriver
          INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  # CMake strips no archives, and their debug information would be most of a package.
  install(CODE "set(strip [[${CMAKE_STRIP}]])")
  install(CODE [[
    if(CMAKE_INSTALL_DO_STRIP AND strip)
      set(archives ${CMAKE_INSTALL_MANIFEST_FILES})
      list(FILTER archives INCLUDE REGEX "/libmockdriver_[a-z_]+[.]a$")
      list(TRANSFORM archives PREPEND "$ENV{DESTDIR}")
      execute_process(COMMAND ${strip} --strip-debug ${archives})
    endif()]])
  install(EXPORT mockdriver_testing NAMESPACE mockdriver:: FILE mockdriver-testing-targets.cmake
          DESTINATION ${package_dir})
  install(DIRECTORY mockdriver/testing DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/mockdriver
          FILES_MATCHING PATTERN "*.h" PATTERN support.h EXCLUDE)
endif()

write_basic_package_version_file(${MOCKDRIVER_GENERATED_DIR}/mockdriver-config-version.cmake
                                 COMPATIBILITY SameMinorVersion)
install(FILES cmake/mockdriver-config.cmake cmake/MockdriverAddTest.cmake
              ${MOCKDRIVER_GENERATED_DIR}/mockdriver-config-version.cmake
        DESTINATION ${package_dir})

foreach(folder BINDIR LIBDIR INCLUDEDIR)
  file(RELATIVE_PATH pc_${folder} ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
       ${CMAKE_INSTALL_FULL_${folder}})
  string(REGEX REPLACE "/$" "" pc_${folder} ${pc_${folder}})
endforeach()
configure_file(cmake/mockdriver.pc.in ${MOCKDRIVER_GENERATED_DIR}/mockdriver.pc @ONLY)
install(FILES ${MOCKDRIVER_GENERATED_DIR}/mockdriver.pc
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# The command prints its own manual page and completions, so they cannot fall behind it.
function(mockdriver_install_printed destination name)
  set(file ${MOCKDRIVER_GENERATED_DIR}/${name})
  add_custom_command(OUTPUT ${file} COMMAND mockdriver_cli ${ARGN} > ${file}
                     DEPENDS mockdriver_cli)
  target_sources(mockdriver_manual PRIVATE ${file})
  install(FILES ${file} DESTINATION ${destination})
endfunction()
add_custom_target(mockdriver_manual ALL)
set(data ${CMAKE_INSTALL_DATADIR})
mockdriver_install_printed(${CMAKE_INSTALL_MANDIR}/man1 mockdriver.1 manual)
mockdriver_install_printed(${data}/bash-completion/completions mockdriver.bash completion bash)
mockdriver_install_printed(${data}/zsh/vendor-completions _mockdriver completion zsh)
mockdriver_install_printed(${data}/fish/vendor_completions.d mockdriver.fish completion fish)

# All that an installation holds, without the tests and the adapters.
add_custom_target(mockdriver_product)
add_dependencies(mockdriver_product mockdriver_manual mockdriver_control)
if(TARGET mockdriver_testing)
  add_dependencies(mockdriver_product mockdriver_testing)
endif()

install(DIRECTORY fixtures/devices fixtures/scenarios DESTINATION ${data}/mockdriver)
install(FILES LICENSE README.md DESTINATION ${CMAKE_INSTALL_DOCDIR} OPTIONAL)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ DEB)
  set(CPACK_PACKAGE_FILE_NAME mockdriver-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_PACKAGE_VENDOR "The mockdriver project")
  set(CPACK_PACKAGE_CONTACT "The mockdriver project" CACHE STRING "The .deb's Maintainer field")
  set(CPACK_PACKAGE_DESCRIPTION
      "Runs unmodified programs on a fake GPU whose timing and failures a test chooses,\n"
      "and reports leaks, races and misuse of either API.")
  list(JOIN CPACK_PACKAGE_DESCRIPTION "" CPACK_PACKAGE_DESCRIPTION)
  set(CPACK_VERBATIM_VARIABLES ON)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION devel)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  # OpenCL C needs two tools of one version. This machine's is one that its distribution has.
  set(llvm 15)
  foreach(version RANGE 15 30)
    if(EXISTS /usr/bin/llvm-spirv-${version})
      set(llvm ${version})
    endif()
  endforeach()
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
      "clang-${llvm}, llvm-spirv-${llvm}, liblsan0, libze1, ocl-icd-libopencl1")
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "gdb, libdw-dev, libgmock-dev")
  include(CPack)
endif()
