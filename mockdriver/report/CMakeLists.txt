find_package(nlohmann_json 3.10 REQUIRED)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS html_style.css)
file(READ html_style.css style)
file(CONFIGURE OUTPUT ${MOCKDRIVER_GENERATED_DIR}/mockdriver/report/html_style.inc
     CONTENT "R\"css(\n@style@)css\"\n" @ONLY)

mockdriver_library(report
  SOURCES finding_text.cpp heap.cpp html.cpp html_figures.cpp json.cpp judge.cpp junit.cpp
          known_bug.cpp last_moments.cpp merge.cpp outcome.cpp perfetto.cpp process_findings.cpp
          raw_finding.cpp rule_pattern.cpp sarif.cpp stack.cpp story.cpp suppression.cpp
          test_names.cpp text.cpp thread_notes.cpp timeline.cpp words.cpp
  LINKS mockdriver_checks mockdriver_ledger mockdriver_os_tools)
target_link_libraries(mockdriver_report PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
