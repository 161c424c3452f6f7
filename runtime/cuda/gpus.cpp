// Finds the GPUs, and opens each on first use.
#include "cuda/gpus.hpp"

#include <kiln/cuda.hpp>

#include "cuda/attempted.hpp"
#include "cuda/gpu.hpp"
#include "cuda/residence.hpp"
#include "fail.hpp"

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

Search search(std::size_t at_most) {
  Search result;
  std::size_t count = 0;
  result.problems = problem_with([&] { count = all_gpus().size(); });
  for (std::size_t index = 0; index < count && result.usable.size() < at_most; ++index) {
    const std::string problem = problem_with([&] { result.usable.push_back(gpu(static_cast<int>(index))); });
    result.problems += concatenate(index == 0 ? "" : "\n", problem);
  }
  return result;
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

std::vector<Device> usable_gpus(std::size_t at_most) { return search(at_most).usable; }

std::string why_no_gpu() {
  const Search result = search(1);
  return result.usable.empty() ? result.problems : "";
}

void refuse_gpu_memory(const detail::Call& call, const detail::DeviceDriver& host) {
  if (!is_any_open.load(std::memory_order_relaxed)) return;
  for (const detail::Slot& slot : call.code().slots) is_in_place(call, slot, host.name(), std::nullopt);
}

}  // namespace kiln::cuda
