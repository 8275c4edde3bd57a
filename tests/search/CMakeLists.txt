mockdriver_gtest(search_test SOURCES search_test.cpp LINKS mockdriver_search)

mockdriver_gtest(search_commands_test SOURCES commands_test.cpp LINKS mockdriver_report)
add_dependencies(search_commands_test mockdriver mockdriver_cli planted)
# A sanitized program is never copied.
if(NOT MOCKDRIVER_SANITIZE)
  add_executable(search_subject subject.cpp)
  target_include_directories(search_subject PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(search_subject PRIVATE level_zero::loader opencl::loader)
  target_sources(search_commands_test PRIVATE shortcuts_test.cpp)
  add_dependencies(search_commands_test search_subject)
endif()

# A sanitized run takes many times as long, and brings a leak checker of its own.
set(replays 100)
set(twin_runs 200)
if(MOCKDRIVER_SANITIZE)
  set(replays 2)
  set(twin_runs 8)
endif()

set(table ${PROJECT_SOURCE_DIR}/fixtures/regressions/planted/cases.txt)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${table})
file(STRINGS ${table} rows REGEX "^[a-z]")
foreach(row IN LISTS rows)
  separate_arguments(options UNIX_COMMAND "${row}")
  list(POP_FRONT options case class verb symptom)
  if(MOCKDRIVER_SANITIZE AND "--heap-leaks" IN_LIST options)
    continue()
  endif()
  foreach(variant bug fixed)
    set(name planted.${case}.${variant})
    add_test(NAME ${name} COMMAND ${CMAKE_COMMAND}
      -DMOCKDRIVER=$<TARGET_FILE:mockdriver_cli> -DPLANTED=$<TARGET_FILE:planted>
      -DCASE=${case} -DVARIANT=${variant} -DVERB=${verb} -DSYMPTOM=${symptom} "-DOPTIONS=${options}"
      -DREPLAYS=${replays} -DTWIN_RUNS=${twin_runs} -DFOLDER=${CMAKE_CURRENT_BINARY_DIR}/${name}
      -P ${CMAKE_CURRENT_SOURCE_DIR}/planted.cmake)
    set_tests_properties(${name} PROPERTIES LABELS "planted;${class}" TIMEOUT 600)
  endforeach()
endforeach()
