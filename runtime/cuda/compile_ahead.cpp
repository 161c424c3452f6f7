#include <kiln/cuda/compile_ahead.hpp>

#include "cuda/architecture.hpp"
#include "cuda/cache.hpp"
#include "cuda/find_nvrtc.hpp"
#include "cuda/image_file.hpp"
#include "fail.hpp"

#include <set>

namespace kiln::cuda {
namespace {

/// Every text that a launch of this kernel may compile in place of its `cuda_source`, that one first.
/// Compiling ahead covers these, and not what a launch derives from them for its constants.
std::vector<std::string> sources_of(const KernelRegistrationInfo& info) {
  if (info.cuda_source.empty()) return {};
  std::vector sources = {std::string(info.cuda_source)};
  if (info.code == nullptr) return sources;
  for (const detail::CudaVariant& variant : info.code->cuda_variants) sources.emplace_back(variant.source);
  return sources;
}

/// A launch would settle for PTX. Here an architecture that NVRTC does not know is likelier to be a slip.
void check_architecture(const std::string& architecture, const Nvrtc& nvrtc) {
  const ComputeCapability wanted = parse_architecture(architecture);
  const ComputeCapability known = nvrtc.target_for(wanted);
  if (known != wanted)
    detail::fail("NVRTC ", nvrtc.version(), " does not know ", architecture, "; compute_", as_number(known),
                 " gives PTX, which the driver of any later GPU compiles");
}

}  // namespace

std::size_t compile_ahead(const AheadOfTime& job, const std::filesystem::path& file) {
  const Nvrtc& nvrtc = default_nvrtc();
  for (const std::string& architecture : job.architectures) check_architecture(architecture, nvrtc);

  std::vector<Image> images;
  std::set<std::pair<std::string, std::string>> done;
  const auto add = [&](const KernelRegistrationInfo& info, const std::string& architecture) {
    for (const CompilationOptions& options : {CompilationOptions{}, job.options}) {
      const std::string key = image_key(info, options);
      if (!done.emplace(key, architecture).second) continue;
      images.push_back({key, nvrtc.version(), *cache().tiers().get({info, architecture, options, nvrtc})});
      images.back().kernel.loaded_from_cache = true;
      if (job.on_compiled) job.on_compiled(info, images.back().kernel);
    }
  };
  for (const KernelRegistrationInfo* kernel : job.kernels) {
    for (const std::string& source : sources_of(*kernel)) {
      KernelRegistrationInfo variant = *kernel;
      variant.cuda_source = source;
      for (const std::string& architecture : job.architectures) {
        try {
          add(variant, architecture);
        } catch (const Error&) {
          if (source == kernel->cuda_source) throw;  // A launch can do without any other.
        }
      }
    }
  }
  if (images.empty())
    detail::fail("there is no kernel with the CUDA back end to compile; add cuda to BACKENDS or .backends");
  write_images(file, images);
  return images.size();
}

}  // namespace kiln::cuda
