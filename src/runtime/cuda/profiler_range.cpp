#include "src/runtime/profiler_range.hpp"

#include <nvtx3/nvToolsExt.h>

namespace ndops::detail {
namespace {

nvtxDomainHandle_t domain() {
  static auto* const kDomain = nvtxDomainCreateA("ndops");
  return kDomain;
}

}  // namespace

ProfilerRange::ProfilerRange(const char* name) {
  nvtxEventAttributes_t event{};
  event.version = NVTX_VERSION;
  event.size = sizeof event;
  event.messageType = NVTX_MESSAGE_TYPE_ASCII;
  event.message.ascii = name;
  nvtxDomainRangePushEx(domain(), &event);
}

ProfilerRange::~ProfilerRange() { nvtxDomainRangePop(domain()); }

}  // namespace ndops::detail
