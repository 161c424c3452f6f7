// A kernel is a function that runs once for each work item. This one's guard, `i < y.size()`, also tells
// Kiln how many items a launch needs.
#include <kiln/kiln.hpp>

#include <algorithm>
#include <cstdio>
#include <vector>

KILN_KERNEL void saxpy(float a, std::span<const float> x, std::span<float> y) {
  const int i = kiln::thread_id().x;
  if (i < std::ssize(y)) y[i] += a * x[i];
}

int main() {
  const std::vector<float> x(1'000'000, 3);
  std::vector<float> y(x.size(), 1);
  kiln::launch<saxpy>(2.0F, x, y);
  std::printf("y[0] = %g, on %s\n", y[0], kiln::Device::current().name().c_str());
  return std::ranges::all_of(y, [](float value) { return value == 7; }) ? 0 : 1;
}
