# Follows docs/tutorial.md in an empty folder, against a fresh installation.
#   cmake -DPAGE=... -DBUILD=... -DWORK=... -DCXX=... -P tutorial.cmake

file(READ ${PAGE} page)

function(code_block language result)
  if(NOT page MATCHES "```${language}\n([^`]*)```")
    message(FATAL_ERROR "The page has no ${language} block")
  endif()
  set(${result} "${CMAKE_MATCH_1}" PARENT_SCOPE)
endfunction()

function(must)
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY ${WORK} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

# Builds `source`, and requires its exit status, and each line of `lines` in its output.
function(try source status lines)
  file(WRITE ${WORK}/first.cpp "${source}")
  must(${CMAKE_COMMAND} --build build)
  execute_process(COMMAND ${WORK}/build/first RESULT_VARIABLE result OUTPUT_VARIABLE output)
  if(NOT result EQUAL status)
    message(FATAL_ERROR "The test exited with ${result}, not ${status}:\n${output}")
  endif()
  string(REGEX MATCHALL "[^\n]+" lines "${lines}")
  foreach(line IN LISTS lines)
    string(FIND "${output}" "${line}" at)
    if(at EQUAL -1)
      message(FATAL_ERROR "The output lacks '${line}':\n${output}")
    endif()
  endforeach()
endfunction()

code_block(cmake project)
code_block(cpp source)
code_block(text failure)
code_block(diff fix)

string(REGEX MATCHALL "\n" lines "${project}${source}")
list(LENGTH lines length)
if(length GREATER_EQUAL 30)
  message(FATAL_ERROR "The page's code has grown to ${length} lines")
endif()

file(REMOVE_RECURSE ${WORK})
file(WRITE ${WORK}/CMakeLists.txt "${project}")
file(WRITE ${WORK}/first.cpp "")
must(${CMAKE_COMMAND} --install ${BUILD} --prefix ${WORK}/prefix)
must(${CMAKE_COMMAND} -B build -DCMAKE_PREFIX_PATH=${WORK}/prefix -DCMAKE_CXX_COMPILER=${CXX})
try("${source}" 1 "${failure}")

string(REGEX MATCH "-([^\n]*)\n\\+([^\n]*)" unused "${fix}")
string(REPLACE "${CMAKE_MATCH_1}" "${CMAKE_MATCH_2}" source "${source}")
try("${source}" 0 "[  PASSED  ] 6 tests")

string(REPLACE "clReleaseMemObject(buffer);" "" source "${source}")
try("${source}" 1 "mem#1 is alive at exit\nTestBody")
