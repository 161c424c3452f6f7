#include "cuda/program.hpp"

#include "cuda/gpu.hpp"
#include "cuda/occupancy.hpp"
#include "cuda/usage.hpp"
#include "environment.hpp"
#include "fail.hpp"

#include <algorithm>

namespace kiln::cuda {
namespace {

using detail::Call;
using detail::CudaVariant;

enum class Tuning : std::uint8_t { off, on, always };

Tuning tuning() {
  static const Tuning setting = [] {
    const std::string_view wanted = detail::environment("KILN_CUDA_TUNING").value_or("on");
    if (wanted != "off" && wanted != "on" && wanted != "always")
      detail::fail("KILN_CUDA_TUNING is '", wanted, "'; it must be off, on or always");
    return wanted == "off" ? Tuning::off : wanted == "on" ? Tuning::on : Tuning::always;
  }();
  return setting;
}

bool has_small_ids(const Extent& extent) {
  constexpr std::int64_t largest = 1 << 30;
  return std::ranges::all_of(std::array{0, 1, 2}, [&](int axis) {
    return extent.size[axis] != 0 && extent.size[axis] <= largest &&
           extent.origin[axis] <= largest - extent.size[axis];
  });
}

bool is_one_grid(const Geometry& geometry, const DeviceLimits& limits) {
  const auto& [x, y, z] = geometry.blocks;
  return x <= limits.max_grid.x && y <= limits.max_grid.y && z <= limits.max_grid.z &&
         geometry.block_count() <= INT32_MAX;
}

/// Fewer threads with more items each gain only while every multiprocessor has some, and few of them idle.
bool fills_the_gpu(const Call& call, const CudaVariant& variant, const Geometry& geometry,
                   const DeviceLimits& limits) {
  const auto is_full = [&](int axis) {
    return call.extent().size[axis] >= geometry.block[axis] * variant.items[axis];
  };
  return variant.items == std::array{1, 1} ||
         (geometry.block_count() >= limits.multiprocessors && is_full(0) && is_full(1));
}

}  // namespace

Program::Program(Gpu& gpu, const KernelRegistrationInfo& info, CompilationOptions options)
    : gpu_(gpu), options_(std::move(options)) {
  // A debugger should find one thread for each item, and a variant's launch bounds would override the limit.
  if (tuning() != Tuning::off && options_.optimize && !options_.debug_info && options_.max_registers == 0)
    variants_.resize(info.code->cuda_variants.size());
}

void Program::settle(Loaded& loaded, std::shared_ptr<const CompiledKernel> kernel) const {
  if (kernel) loaded.block_size = choose_block_size(*kernel, gpu_.context().gpu().limits).threads;
  loaded.kernel = std::move(kernel);
  loaded.is_settled = true;
}

const CompiledKernel& Program::plain(const KernelRegistrationInfo& info) {
  if (plain_.is_settled) return *plain_.kernel;
  const std::scoped_lock lock(loading_);
  if (!plain_.is_settled) settle(plain_, gpu_.load(*gpu_.compile(info, options_), options_));
  return *plain_.kernel;
}

const Program::Loaded* Program::tuned(Loaded& loaded, const KernelRegistrationInfo& info, std::size_t variant,
                                      const Constants& constants) {
  const auto usable = [&] { return loaded.kernel ? &loaded : nullptr; };
  if (loaded.is_settled) return usable();
  const std::scoped_lock lock(loading_);
  if (loaded.is_settled) return usable();
  const std::string source = macros_for(constants) + std::string(info.code->cuda_variants[variant].source);
  KernelRegistrationInfo other = info;
  other.cuda_source = source;
  std::shared_ptr<const CompiledKernel> kernel;
  try {
    kernel = gpu_.compile(other, options_);
  } catch (const Error&) {
    // Without NVRTC there may be no image of it. The plain source reports any other cause.
    if (tuning() == Tuning::always) throw;
  }
  if (kernel) kernel = gpu_.load(*kernel, options_);
  if (kernel && tuning() != Tuning::always && spills(*kernel)) kernel = nullptr;
  settle(loaded, std::move(kernel));
  return usable();
}

const Program::Loaded* Program::specialised(const Call& call, std::size_t variant) {
  if (call.constants() == 0) return nullptr;
  const Constants constants = constants_of(call);
  for (Specialised& entry : specialised_) {
    if (!entry.is_claimed) claim(entry, variant, constants);
    if (entry.variant == variant && entry.constants == constants)
      return tuned(entry.loaded, call.info(), variant, constants);
  }
  return nullptr;
}

/// Does nothing if another thread came first.
void Program::claim(Specialised& entry, std::size_t variant, const Constants& constants) {
  const std::scoped_lock lock(claiming_);
  if (entry.is_claimed) return;
  entry.variant = variant;
  entry.constants = constants;
  entry.is_claimed = true;
}

const CompiledKernel& Program::load_all(const KernelRegistrationInfo& info) {
  const CompiledKernel& kernel = plain(info);
  for (std::size_t variant = 0; variant < variants_.size(); ++variant)
    tuned(variants_[variant], info, variant, {});
  return kernel;
}

Launchable Program::choose(const Call& call) {
  const DeviceLimits& limits = gpu_.context().gpu().limits;
  const std::size_t candidates = has_small_ids(call.extent()) ? variants_.size() : 0;
  for (std::size_t index = 0; index < candidates; ++index) {
    const CudaVariant& variant = call.code().cuda_variants[index];
    // Judged by its largest block, so that a variant that would be passed over is not compiled.
    Geometry geometry = Geometry::of(call, variant, detail::usual_block_size, limits);
    detail::Box inside;
    // Staging keeps the alignment and the overlaps of host memory, so its addresses can stand in.
    if (!is_one_grid(geometry, limits) ||
        (tuning() != Tuning::always && !fills_the_gpu(call, variant, geometry, limits)) ||
        !variant.plan(call.block(), &call.extent(), &inside) || inside.begin[0] == inside.end[0])
      continue;
    const Loaded* loaded = specialised(call, index);
    if (loaded == nullptr) loaded = tuned(variants_[index], call.info(), index, {});
    if (loaded == nullptr) continue;
    if (loaded->block_size != detail::usual_block_size) {
      const Geometry fullest = Geometry::of(call, variant, loaded->block_size, limits);
      if (is_one_grid(fullest, limits)) geometry = fullest;
    }
    return {*loaded->kernel, variant.arguments, geometry, inside};
  }
  const CompiledKernel& kernel = plain(call.info());
  return {kernel, call.code().cuda_arguments, Geometry::of(call, plain_.block_size, limits), std::nullopt};
}

}  // namespace kiln::cuda
