include_guard(GLOBAL)

# mockdriver_add_test(NAME name COMMAND program [argument...]
#                     [SCENARIO file] [DEVICE name-or-file] [TIMING policy...] [SEED n]
#                     [EXPECT kind[:frame]...] [SUPPRESS file] [HEAP_LEAKS] [TIMEOUT seconds]
#                     [EXPLORE runs | SWEEP] [OPTIONS flag...]
#                     [ENVIRONMENT name=value...] [LABELS label...])
#
# Registers a CTest test that runs any program, or executable target, on the mock driver. It fails
# when the program does, or on a finding. Several policies give one test each, named NAME.policy.
function(mockdriver_add_test)
  cmake_parse_arguments(PARSE_ARGV 0 arg "HEAP_LEAKS;SWEEP"
    "NAME;SCENARIO;DEVICE;SEED;SUPPRESS;TIMEOUT;EXPLORE"
    "COMMAND;TIMING;EXPECT;OPTIONS;ENVIRONMENT;LABELS")
  if(NOT DEFINED arg_NAME OR NOT DEFINED arg_COMMAND)
    message(FATAL_ERROR "mockdriver_add_test needs NAME and COMMAND")
  endif()
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "mockdriver_add_test: unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  endif()
  if(DEFINED arg_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "mockdriver_add_test: no value after ${arg_KEYWORDS_MISSING_VALUES}")
  endif()

  set(options run)
  if(arg_SWEEP AND DEFINED arg_EXPLORE)
    message(FATAL_ERROR "mockdriver_add_test takes EXPLORE or SWEEP, not both")
  elseif(arg_SWEEP)
    set(options sweep)
  elseif(DEFINED arg_EXPLORE)
    set(options explore --runs ${arg_EXPLORE})
  endif()

  # Tests run in the build folder, and files are named from the source folder.
  foreach(key SCENARIO SUPPRESS DEVICE)
    if(DEFINED arg_${key} AND (NOT key STREQUAL "DEVICE" OR arg_DEVICE MATCHES "/|\\.toml$"))
      get_filename_component(arg_${key} "${arg_${key}}" ABSOLUTE)
    endif()
  endforeach()
  foreach(key SCENARIO SUPPRESS DEVICE SEED TIMEOUT EXPECT)
    string(TOLOWER ${key} flag)
    foreach(value IN LISTS arg_${key})
      list(APPEND options --${flag} "${value}")
    endforeach()
  endforeach()
  if(arg_HEAP_LEAKS)
    list(APPEND options --heap-leaks)
  endif()

  list(GET arg_COMMAND 0 program)
  if(TARGET "${program}")
    list(TRANSFORM arg_COMMAND REPLACE ".+" "$<TARGET_FILE:${program}>" AT 0)
  endif()

  list(LENGTH arg_TIMING policies)
  if(policies EQUAL 0)
    set(arg_TIMING default)
  endif()
  foreach(policy IN LISTS arg_TIMING)
    set(name "${arg_NAME}")
    set(timing "")
    if(policies GREATER 0)
      set(timing --timing ${policy})
    endif()
    if(policies GREATER 1)
      string(APPEND name ".${policy}")
    endif()
    add_test(NAME "${name}" COMMAND $<TARGET_FILE:mockdriver::cli>
             ${options} ${timing} ${arg_OPTIONS} -- ${arg_COMMAND})
    set_tests_properties("${name}" PROPERTIES
                         ENVIRONMENT "${arg_ENVIRONMENT}" LABELS "${arg_LABELS}")
  endforeach()
endfunction()
