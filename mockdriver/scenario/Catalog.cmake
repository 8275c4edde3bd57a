# Writes the tables of catalog.cpp from the installed headers of both APIs.
function(mockdriver_write_catalog output)
  set(ze ${MOCKDRIVER_LEVEL_ZERO_INCLUDE_DIR}/level_zero)
  set(cl ${MOCKDRIVER_OPENCL_INCLUDE_DIR}/CL)
  set(ze_headers ${ze}/ze_api.h ${ze}/zes_api.h ${ze}/zet_api.h)
  set(cl_headers ${cl}/cl.h ${cl}/cl_ext.h ${cl}/cl_gl.h ${cl}/cl_egl.h)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ze_headers} ${cl_headers})

  # The comment above each Level Zero function lists its errors. Keep those that are not the
  # caller's fault.
  set(at_run_time "DEVICE_LOST|OUT_OF_[A-Z]+_MEMORY|MODULE_[A-Z]+_FAILURE")
  foreach(header IN LISTS ze_headers)
    file(STRINGS ${header} lines
         REGEX "^/// +- ::ZE_RESULT_ERROR_(${at_run_time})$|^ze[a-z]?[A-Z][A-Za-z0-9_]*\\($")
    foreach(line IN LISTS lines)
      if(line MATCHES "^(ze[A-Za-z0-9_]+)")
        list(APPEND calls ${CMAKE_MATCH_1})
        list(REMOVE_DUPLICATES errors)
        list(JOIN errors " " errors_of_${CMAKE_MATCH_1})
        set(errors "")
      elseif(line MATCHES "(ZE_RESULT_[A-Z_]+)")
        list(APPEND errors ${CMAKE_MATCH_1})
      endif()
    endforeach()
  endforeach()

  # The table of entry points also has those that programs look up by name.
  set(table ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/entry_table.inc)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${table})
  file(STRINGS ${table} rows REGEX "^{")
  list(TRANSFORM rows REPLACE "^[^\"]*\"([A-Za-z0-9]+)\".*" "\\1")
  foreach(call IN LISTS rows)
    if(NOT call IN_LIST calls)
      list(APPEND calls ${call})
      set(errors_of_${call} "${errors_of_zeEventCreate}")
    endif()
  endforeach()
  list(APPEND calls clRemapCommandBufferKHR clGetDeviceFunctionPointerINTEL
       clGetKernelSuggestedLocalWorkSizeINTEL)

  file(STRINGS ${ze}/ze_api.h lines REGEX "^ +ZE_RESULT_[A-Z_]+ = ")
  string(REGEX MATCHALL "ZE_RESULT_[A-Z_]+ = [0-9a-fx]+" definitions "${lines}")
  foreach(header IN LISTS cl_headers)
    file(STRINGS ${header} lines REGEX "^cl[A-Z][A-Za-z0-9]*\\(|^#define CL_[A-Z0-9_]+ +-[0-9]+")
    string(REGEX MATCHALL "cl[A-Z][A-Za-z0-9]*\\(" names "${lines}")
    list(TRANSFORM names REPLACE "\\(" "")
    list(APPEND calls ${names})
    string(REGEX MATCHALL "CL_[A-Z0-9_]+ +-[0-9]+" found "${lines}")
    list(APPEND definitions ${found})
  endforeach()
  list(FILTER definitions EXCLUDE REGEX
       "_SUCCESS |_FORCE_UINT32 |^CL_BUILD_(NONE|ERROR|IN_PROGRESS) |_LIST_END_")
  list(TRANSFORM definitions REPLACE "^([A-Z0-9_]+)[ =]+(.*)$" "    {\"\\1\", \\2},\n")
  list(JOIN definitions "" results)

  list(REMOVE_DUPLICATES calls)
  list(SORT calls)
  foreach(call IN LISTS calls)
    string(APPEND call_names "    \"${call}\",\n")
    string(APPEND call_errors "    \"${errors_of_${call}}\",\n")
  endforeach()
  file(CONFIGURE OUTPUT ${output} @ONLY CONTENT [[
constexpr std::string_view kCallNames[] = {
@call_names@};
constexpr std::string_view kCallErrors[] = {
@call_errors@};
constexpr NamedResult kResults[] = {
@results@};
]])
endfunction()
