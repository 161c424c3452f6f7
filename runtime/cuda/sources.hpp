#pragma once

#include <kiln/registry.hpp>

#include <string>
#include <vector>

namespace kiln::cuda {

/// Every text that a launch of this kernel may compile in place of its `cuda_source`, that one first.
/// Compiling ahead covers these, and not what a launch derives from them for its constants.
inline std::vector<std::string> sources_of(const KernelRegistrationInfo& info) {
  if (info.cuda_source.empty()) return {};
  std::vector sources = {std::string(info.cuda_source)};
  if (info.code == nullptr) return sources;
  for (const detail::CudaVariant& variant : info.code->cuda_variants) sources.emplace_back(variant.source);
  return sources;
}

}  // namespace kiln::cuda
