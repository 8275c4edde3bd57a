# Lists the dispatch tables of the installed Level Zero headers, and their slots in order, as
# "level_zero/tables.inc". Whoever includes it first defines any of:
#
#   MOCKDRIVER_ZE_TABLE(getter, type)        zeGetFenceProcAddrTable, ze_fence_dditable_t
#   MOCKDRIVER_ZE_SLOT(name, type, member)   zeFenceReset, ze_pfnFenceReset_t, pfnReset
#   MOCKDRIVER_ZE_TABLE_END(getter, type)

function(mockdriver_list_level_zero_tables output)
  set(body "")
  foreach(api ze zet zes zer)
    set(header ${MOCKDRIVER_LEVEL_ZERO_INCLUDE_DIR}/level_zero/${api}_ddi.h)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
    file(READ ${header} text)
    # A semicolon would split the matches.
    string(REPLACE ";" "" text "${text}")
    string(REGEX MATCHALL "\n${api}Get[A-Za-z]+ProcAddrTable\\([^*]+\\*" getters "${text}")
    if(NOT getters)
      message(FATAL_ERROR "Found no dispatch tables in ${header}")
    endif()
    foreach(declaration IN LISTS getters)
      string(REGEX MATCH "${api}Get[A-Za-z]+ProcAddrTable" getter "${declaration}")
      string(REGEX MATCH "${api}_[a-z0-9_]+_dditable_t" table "${declaration}")
      string(REGEX MATCH "struct _${table}[^}]+" definition "${text}")
      string(REGEX MATCHALL "${api}_pfn[A-Za-z0-9]+_t +pfn[A-Za-z0-9]+" slots "${definition}")
      string(APPEND body "MOCKDRIVER_ZE_TABLE(${getter}, ${table})\n")
      foreach(slot IN LISTS slots)
        string(REGEX REPLACE "(${api}_pfn([A-Za-z0-9]+)_t) +(.+)" "${api}\\2, \\1, \\3" slot "${slot}")
        string(APPEND body "MOCKDRIVER_ZE_SLOT(${slot})\n")
      endforeach()
      string(APPEND body "MOCKDRIVER_ZE_TABLE_END(${getter}, ${table})\n")
    endforeach()
  endforeach()

  set(before "")
  set(after "")
  foreach(macro MOCKDRIVER_ZE_TABLE MOCKDRIVER_ZE_SLOT MOCKDRIVER_ZE_TABLE_END)
    string(APPEND before "#ifndef ${macro}\n#define ${macro}(...)\n#endif\n")
    string(APPEND after "#undef ${macro}\n")
  endforeach()
  file(CONFIGURE OUTPUT ${output} CONTENT "${before}${body}${after}" @ONLY)
endfunction()

mockdriver_list_level_zero_tables(${MOCKDRIVER_GENERATED_DIR}/level_zero/tables.inc)
