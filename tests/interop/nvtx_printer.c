/* A profiler, as far as NVTX can tell, which prints each range as <name>. */
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>

static int push(nvtxDomainHandle_t domain, const nvtxEventAttributes_t* event) {
  (void)domain;
  return fprintf(stderr, "<%s", event->message.ascii);
}

static int pop(nvtxDomainHandle_t domain) {
  (void)domain;
  return fprintf(stderr, ">");
}

int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table) { /* NOLINT(readability-identifier-naming) */
  const NvtxExportTableCallbacks* callbacks = get_table(NVTX_ETID_CALLBACKS);
  NvtxFunctionTable functions = NULL;
  unsigned count = 0;
  if (!callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE2, &functions, &count)) return 0;
  *functions[NVTX_CBID_CORE2_DomainRangePushEx] = (NvtxFunctionPointer)(void (*)(void))push;
  *functions[NVTX_CBID_CORE2_DomainRangePop] = (NvtxFunctionPointer)(void (*)(void))pop;
  return 1;
}
