// Intel's driver, but that making memory resident succeeds: in capture mode it cannot, and SYCL's
// second adapter needs it. A loader finds every other table in the real library, which this links.

#include <dlfcn.h>
#include <level_zero/ze_ddi.h>

ZE_DLLEXPORT ze_result_t ZE_APICALL zeGetContextProcAddrTable(ze_api_version_t version,
                                                              ze_context_dditable_t* pDdiTable) {
  const auto real = reinterpret_cast<ze_pfnGetContextProcAddrTable_t>(
      dlsym(RTLD_NEXT, "zeGetContextProcAddrTable"));
  const ze_result_t result = real(version, pDdiTable);
  pDdiTable->pfnEvictMemory =
      pDdiTable->pfnMakeMemoryResident = [](auto... /*arguments*/) { return ZE_RESULT_SUCCESS; };
  return result;
}
