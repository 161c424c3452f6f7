#include "cuda/supplier.hpp"

#include "cuda/architecture.hpp"
#include "cuda/cache.hpp"
#include "cuda/find_images.hpp"
#include "cuda/find_nvrtc.hpp"
#include "fail.hpp"

#include <algorithm>
#include <set>

namespace kiln::cuda {
namespace {

using detail::concatenate;
using detail::fail;

/// A cubin before PTX, and then the newest.
auto merit(const Image& image) {
  return std::pair(!image.kernel.cubin.empty(), image.kernel.compute_capability);
}

std::string targets_of(const ImageFile& file) {
  std::set<std::string> targets;
  for (const Image& image : file.images)
    targets.insert(concatenate(image.kernel.architecture, " by NVRTC ", image.compiler));
  return detail::comma_separated(targets);
}

}  // namespace

Supplier::Supplier(ComputeCapability gpu, CudaVersion driver) : gpu_(gpu), driver_(driver) {
  why_no_nvrtc_ = problem_with([&] { nvrtc_ = &nvrtc_for(gpu, driver); });
  if (nvrtc_ != nullptr) return;
  for (const ImageFile* file : image_files())
    if (std::ranges::any_of(file->images, [&](const Image& image) { return can_run(image); })) return;
  fail(why_no_nvrtc_, ". Nor was anything compiled ahead for it: ", why_no_image());
}

std::shared_ptr<const CompiledKernel> Supplier::get(const KernelRegistrationInfo& info,
                                                    const CompilationOptions& options) const {
  check_options(options);
  const Image* image = best_image(image_key(info, options));
  const bool is_exact = image != nullptr && merit(*image) == std::pair(true, gpu_);
  if (nvrtc_ != nullptr && !is_exact) return cache().tiers().get({info, name_of(gpu_), options, *nvrtc_});
  if (image != nullptr) return std::make_shared<const CompiledKernel>(image->kernel);
  fail("'", info.full_name, "' was not compiled ahead from its present source",
       options == CompilationOptions{} ? "" : " with these options", ": ", why_no_image(),
       ". Nor can it be compiled now: ", why_no_nvrtc_);
}

bool Supplier::can_run(const Image& image) const {
  const CompiledKernel& kernel = image.kernel;
  const ComputeCapability target = kernel.compute_capability;
  const bool is_ptx = kernel.cubin.empty();
  if (target > gpu_ || !can_load(driver_, image.compiler, is_ptx ? Code::ptx : Code::cubin)) return false;
  if (kernel.architecture.ends_with('a')) return target == gpu_;
  // NVIDIA promises that cubins run on later GPUs of their family, but not for Jetson's.
  constexpr ComputeCapability jetson_orin = {8, 7};
  if (!is_ptx && (target == jetson_orin || gpu_ == jetson_orin)) return target == gpu_;
  return target.major == gpu_.major || (is_ptx && !kernel.architecture.ends_with('f'));
}

const Image* Supplier::best_image(const std::string& key) const {
  const Image* best = nullptr;
  for (const ImageFile* file : image_files()) {
    for (const Image& image : file->images)
      if (image.key == key && can_run(image) && (best == nullptr || merit(image) > merit(*best)))
        best = &image;
  }
  return best;
}

std::string Supplier::why_no_image() const {
  std::string text;
  for (const ImageFile* file : image_files())
    text +=
        (file->problem.empty() ? concatenate(file->path, " has ", targets_of(*file)) : file->problem) + "; ";
  return concatenate(text, "run `kiln compile --arch ", name_of(gpu_),
                     "` on the program, with an NVRTC that suits a driver for CUDA ", driver_);
}

}  // namespace kiln::cuda
