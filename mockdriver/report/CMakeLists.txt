find_package(nlohmann_json 3.10 REQUIRED)

mockdriver_library(report
  SOURCES heap.cpp json.cpp judge.cpp junit.cpp outcome.cpp raw_finding.cpp stack.cpp
          suppression.cpp text.cpp words.cpp
  LINKS mockdriver_checks mockdriver_ledger mockdriver_os_tools)
target_link_libraries(mockdriver_report PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
