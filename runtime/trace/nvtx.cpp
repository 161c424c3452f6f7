#include "trace/nvtx.hpp"

#include "environment.hpp"

#include <nvtx3/nvToolsExt.h>

namespace kiln::trace {
namespace {

nvtxDomainHandle_t domain() {
  static auto* const handle = nvtxDomainCreateA("Kiln");
  return handle;
}

}  // namespace

// NVTX finds its tool by this variable, and does nothing without one.
bool has_profiler() { return detail::environment("NVTX_INJECTION64_PATH").has_value(); }

NvtxRange::NvtxRange(const std::string& name) {
  nvtxEventAttributes_t attributes{};
  attributes.version = NVTX_VERSION;
  attributes.size = NVTX_EVENT_ATTRIB_STRUCT_SIZE;
  attributes.messageType = NVTX_MESSAGE_TYPE_ASCII;
  attributes.message.ascii = name.c_str();
  nvtxDomainRangePushEx(domain(), &attributes);
}

NvtxRange::~NvtxRange() { nvtxDomainRangePop(domain()); }

}  // namespace kiln::trace
