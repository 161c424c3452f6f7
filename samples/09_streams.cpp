// A pipeline that is chosen at run time. The registry lists the kernels, a stream runs them by name while
// the host goes on, and a kernel's failure comes out of wait(). Run it with KILN_TRACE=trace.json, and
// open that file at ui.perfetto.dev.
#include <kiln/kiln.hpp>

#include "sample.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

namespace {

KILN_KERNEL_WITH(.metadata = {{"does", "multiplies each value by itself"}})
void square(std::span<double> values) {
  double& value = values[kiln::thread_id().x];
  value *= value;
}

KILN_KERNEL_WITH(.metadata = {{"does", "changes each value's sign"}})
void negate(std::span<double> values) {
  double& value = values[kiln::thread_id().x];
  value = -value;
}

KILN_KERNEL_WITH(.metadata = {{"does", "takes each value's square root"}})
void root(std::span<double> values) {
  double& value = values[kiln::thread_id().x];
  if (value < 0) throw std::domain_error("a negative value has no root");
  value = std::sqrt(value);
}

bool lesson(const Arguments& /*arguments*/) {
  for (const kiln::KernelRegistrationInfo& kernel : kiln::registry())
    std::printf("%-8s %s\n", std::string(kernel.name).c_str(),
                std::string(kernel.metadata[0].second).c_str());

  std::vector<double> numbers(1'000'000);
  std::iota(numbers.begin(), numbers.end(), 0);
  const kiln::Device device = kiln::Device::current();
  kiln::Buffer<double> good(device, numbers);
  kiln::Buffer<double> bad(device, numbers);

  // Each stream keeps its own order, and the two run side by side.
  kiln::Stream first(device);
  kiln::Stream second(device);
  for (const char* name : {"square", "root", "negate"}) first.launch(name, good);
  for (const char* name : {"negate", "root"}) second.launch(name, bad);

  bool has_failed = false;
  try {
    second.wait();
  } catch (const kiln::Error& error) {
    std::printf("The second stream fails, as it should: %s\n", error.what());
    has_failed = true;
  }
  first.wait();
  std::vector<double> result(good.size());
  good.copy_to(result);
  return has_failed && std::ranges::equal(result, numbers, {}, std::negate());
}

}  // namespace

int main(int argc, char** argv) { return run_sample(argc, argv, lesson); }
