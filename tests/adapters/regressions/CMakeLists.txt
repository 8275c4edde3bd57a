add_library(adapter_heap_meter OBJECT heap_meter.cpp)
target_include_directories(adapter_heap_meter PRIVATE ${PROJECT_SOURCE_DIR})

# regression_test(BUG FAILS case BECAUSE text [PASSES case...])
# Compiles BUG_test.cpp once and links it twice. On the fixed adapter every case must pass. With the
# bug's pre-fix part, the case FAILS must fail with the text BECAUSE, and the cases PASSES must not.
function(regression_test bug)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "FAILS;BECAUSE" "PASSES")
  add_library(${bug}_cases OBJECT ${bug}_test.cpp)
  target_link_libraries(${bug}_cases PUBLIC adapter_rig mockdriver::testing)
  target_compile_options(${bug}_cases PRIVATE -O0 -g1)

  set(objects $<TARGET_OBJECTS:${bug}_cases> $<TARGET_OBJECTS:adapter_heap_meter>)
  mockdriver_gtest(${bug}_test SOURCES ${objects} LINKS adapter_rig mockdriver::testing
                   LABELS adapters)
  mockdriver_gtest(${bug}_pre_fix_test NO_REGISTER
                   SOURCES ${objects} $<TARGET_OBJECTS:pre_fix_${bug}>
                   LINKS adapter_rig mockdriver::testing)

  set(cases ${arg_FAILS} ${arg_PASSES})
  list(TRANSFORM cases PREPEND "*/")
  list(JOIN cases ":" filter)
  list(LENGTH arg_PASSES passing)
  add_test(NAME ${bug}_test.fails_before_the_fix
           COMMAND ${bug}_pre_fix_test --gtest_filter=${filter} --gtest_color=no)
  set_tests_properties(${bug}_test.fails_before_the_fix PROPERTIES LABELS adapters TIMEOUT 600
    PASS_REGULAR_EXPRESSION
      "${arg_BECAUSE}.*PASSED  . ${passing} test.*FAILED  . 1 test, listed below:[^/]*/[^/]*/${arg_FAILS},")
endfunction()

regression_test(barrier_wait_list FAILS All BECAUSE "the wait list lost 32 bytes"
                PASSES None OnlyTheBarrier OnlyTheDependency)
regression_test(queue_event_cycle FAILS InOrder PASSES OutOfOrder
                BECAUSE "queue is still alive.*event is.*context is.*device is still alive")
regression_test(graph_finalize FAILS finalize_level_zero PASSES record_level_zero
                BECAUSE "round 2 added 1026 live events")
