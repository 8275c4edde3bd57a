add_test(NAME manual_links COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/links.py)

# tests/cli/adoption_test.cpp runs the recipes of block-merges.md.
if(NOT MOCKDRIVER_INSTALL OR MOCKDRIVER_SANITIZE)
  return()
endif()
set(pages install write-a-timing-test check-a-fix-on-a-gpu)
if(MOCKDRIVER_SYCL_ROOT)
  list(APPEND pages test-an-application hunt-a-flaky-test test-an-adapter)
endif()
foreach(page IN LISTS pages)
  add_test(NAME guide.${page} COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/follow.py
           ${PROJECT_SOURCE_DIR}/docs/guide/${page}.md ${PROJECT_BINARY_DIR} ${MOCKDRIVER_SYCL_ROOT})
  set_tests_properties(guide.${page} PROPERTIES LABELS guide TIMEOUT 600
                       ENVIRONMENT CXX=${CMAKE_CXX_COMPILER})
endforeach()
