// What the manual's fragments may use without introducing it. It is pasted in front of them, since the
// generator takes kernels from the scanned file alone.
#include <kiln/cuda.hpp>
#include <kiln/kiln.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <iostream>
#include <string>
#include <vector>

KILN_KERNEL void saxpy(float a, std::span<const float> x, std::span<float> y) {
  const int i = kiln::thread_id().x;
  if (i < std::ssize(y)) y[i] += a * x[i];
}

extern std::vector<float> x, y, in, out;
extern int n, w, h, width, height;
extern kiln::Device device, gpu;
