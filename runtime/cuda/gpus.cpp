// Finds the GPUs, and opens each on first use.
#include "cuda/gpus.hpp"

#include <kiln/cuda.hpp>

#include "cuda/attempted.hpp"
#include "cuda/gpu.hpp"
#include "cuda/residence.hpp"
#include "fail.hpp"
#include "rank.hpp"

#include <atomic>

namespace kiln::cuda {
namespace {

using detail::concatenate;
using detail::fail;
using Gpus = std::vector<Attempted<Gpu>>;

std::atomic<bool> is_any_open = false;

Gpus& all_gpus() {
  api();  // Refuses a forked child, which would otherwise find its parent's GPUs below.
  static auto& found = *new Attempted<Gpus>;
  return found.get([] {
    int count = 0;
    started_api().count_devices(&count);
    if (count == 0) fail("the CUDA driver sees no GPU");
    return std::make_unique<Gpus>(count);
  });
}

struct Search {
  std::vector<Device> usable;
  std::string problems;
};

/// Goes round from `first`.
Search search(std::size_t at_most, std::size_t first = 0) {
  Search result;
  std::size_t count = 0;
  result.problems = problem_with([&] { count = all_gpus().size(); });
  for (std::size_t step = 0; step < count && result.usable.size() < at_most; ++step) {
    const auto index = static_cast<int>((first + step) % count);
    const std::string problem = problem_with([&] { result.usable.push_back(gpu(index)); });
    result.problems += concatenate(step == 0 ? "" : "\n", problem);
  }
  return result;
}

/// Deals out the GPUs for which there is code, which takes no context to tell.
int dealt_to(const detail::Rank& rank) {
  std::vector<int> fit;
  for (int index = 0; index < gpu_count(); ++index) {
    ignoring_errors([&] {
      const Supplier exists(GpuProperties::of(index).limits.compute_capability, driver_version());
      fit.push_back(index);
    });
  }
  return fit.empty() ? 0 : fit[rank.on_node % fit.size()];
}

}  // namespace

Device gpu(int index) try {
  Gpus& gpus = all_gpus();
  if (index < 0 || index >= std::ssize(gpus)) fail("the last GPU is cuda:", gpus.size() - 1);
  return Device(gpus[index].get([&] {
    auto opened = std::make_unique<Gpu>(GpuProperties::of(index));
    is_any_open = true;
    return opened;
  }));
} catch (const Error& error) {
  fail("there is no usable device cuda:", index, ": ", error.what());
}

int gpu_count() try { return static_cast<int>(all_gpus().size()); } catch (const Error&) {
  return 0;
}

std::vector<Device> usable_gpus() { return search(SIZE_MAX).usable; }

std::optional<Device> default_gpu() {
  const auto rank = detail::own_rank();
  const std::vector<Device> found = search(1, rank ? dealt_to(*rank) : 0).usable;
  return found.empty() ? std::nullopt : std::optional(found.front());
}

std::string why_no_gpu() {
  const Search result = search(1);
  return result.usable.empty() ? result.problems : "";
}

void refuse_gpu_memory(const detail::Call& call, const detail::DeviceDriver& host) {
  if (!is_any_open.load(std::memory_order_relaxed)) return;
  for (const detail::Slot& slot : call.code().slots) is_in_place(call, slot, host.name(), std::nullopt);
}

}  // namespace kiln::cuda
