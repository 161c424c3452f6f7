// Kiln's side of each workload: the obvious kernel for one item, with no tuning.
#pragma once

#include "formulas.hpp"

#include <kiln/kernel.hpp>

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>

namespace bench::kernels {

KILN_KERNEL void saxpy(float a, std::span<const float> x, std::span<float> y) {
  const int i = kiln::thread_id().x;
  if (i < std::ssize(y)) y[i] += a * x[i];
}

KILN_KERNEL void grey(std::span<const Rgb> in, std::span<std::uint8_t> out) {
  const int i = kiln::thread_id().x;
  if (i < std::ssize(out)) out[i] = grey_of(in[i]);
}

KILN_KERNEL void jacobi(std::span<const double> in, std::span<double> out, int width, int height) {
  const auto [x, y, z] = kiln::thread_id();
  if (x >= width || y >= height) return;
  const int i = y * width + x;
  if (x == 0 || y == 0 || x == width - 1 || y == height - 1) {
    out[i] = in[i];
  } else {
    out[i] = 0.25 * (in[i - 1] + in[i + 1] + in[i - width] + in[i + width]);
  }
}

KILN_KERNEL void blur(std::span<const float> in, std::span<const float> weights, std::span<float> out,
                      int radius, int width, int height) {
  const auto [x, y, z] = kiln::thread_id();
  if (x >= width || y >= height) return;
  float sum = 0;
  for (int dy = -radius; dy <= radius; ++dy) {
    for (int dx = -radius; dx <= radius; ++dx) {
      const int row = std::clamp(y + dy, 0, height - 1), column = std::clamp(x + dx, 0, width - 1);
      sum += weights[(dy + radius) * (2 * radius + 1) + dx + radius] * in[row * width + column];
    }
  }
  out[y * width + x] = sum;
}

KILN_KERNEL void mandelbrot(std::span<int> out, int limit, int width, int height) {
  const auto [x, y, z] = kiln::thread_id();
  if (x < width && y < height) out[y * width + x] = escape_time(x, y, width, height, limit);
}

KILN_KERNEL void black_scholes(std::span<const float> spot, std::span<const float> strike,
                               std::span<const float> years, std::span<float> call, float rate,
                               float volatility) {
  const int i = kiln::thread_id().x;
  if (i < std::ssize(call)) call[i] = call_price(spot[i], strike[i], years[i], rate, volatility);
}

KILN_KERNEL void matmul(std::span<const float> a, std::span<const float> b, std::span<float> c, int n) {
  const auto [x, y, z] = kiln::thread_id();
  if (x >= n || y >= n) return;
  float sum = 0;
  for (int k = 0; k < n; ++k) sum += a[y * n + k] * b[k * n + x];
  c[y * n + x] = sum;
}

KILN_KERNEL_WITH(.group = {tile_side, tile_side})
void tiled_matmul(std::span<const float> a, std::span<const float> b, std::span<float> c, int n) {
  auto& a_tile = kiln::shared<float[tile_side][tile_side]>();
  auto& b_tile = kiln::shared<float[tile_side][tile_side]>();
  const auto [x, y, z] = kiln::thread_id();
  const auto [lx, ly, lz] = kiln::local_id();
  float sum = 0;
  for (int start = 0; start < n; start += tile_side) {
    a_tile[ly][lx] = y < n && start + lx < n ? a[y * n + start + lx] : 0;
    b_tile[ly][lx] = start + ly < n && x < n ? b[(start + ly) * n + x] : 0;
    kiln::barrier();
    for (int k = 0; k < tile_side; ++k) sum += a_tile[ly][k] * b_tile[k][lx];
    kiln::barrier();
  }
  if (x < n && y < n) c[y * n + x] = sum;
}

KILN_KERNEL void nbody(std::span<const Body> bodies, std::span<Vector3> accelerations) {
  const int i = kiln::thread_id().x;
  if (i >= std::ssize(bodies)) return;
  Vector3 sum{};
  for (const Body& other : bodies) {
    const Vector3 part = pull(bodies[i], other);
    sum = {sum.x + part.x, sum.y + part.y, sum.z + part.z};
  }
  accelerations[i] = sum;
}

KILN_KERNEL void dot_by_atomic(std::span<const double> x, std::span<const double> y, std::span<double> sum) {
  const int i = kiln::thread_id().x;
  if (i < std::ssize(x)) kiln::atomic_add(sum[0], x[i] * y[i]);
}

KILN_KERNEL void dot_by_sum(std::span<const double> x, std::span<const double> y, kiln::Sum<double> sum) {
  const int i = kiln::thread_id().x;
  if (i < std::ssize(x)) sum.add(x[i] * y[i]);
}

KILN_KERNEL void histogram(std::span<const std::uint8_t> values, std::span<std::uint32_t> bins) {
  const int i = kiln::thread_id().x;
  if (i < std::ssize(values)) kiln::atomic_add(bins[values[i]], 1);
}

KILN_KERNEL void transpose(std::span<const float> in, std::span<float> out, int width, int height) {
  const auto [x, y, z] = kiln::thread_id();
  if (x < width && y < height) out[x * height + y] = in[y * width + x];
}

KILN_KERNEL void spmv(std::span<const int> starts, std::span<const int> columns,
                      std::span<const double> values, std::span<const double> x, std::span<double> y) {
  const int row = kiln::thread_id().x;
  if (row >= std::ssize(y)) return;
  double sum = 0;
  for (int k = starts[row]; k < starts[row + 1]; ++k) sum += values[k] * x[columns[k]];
  y[row] = sum;
}

KILN_KERNEL_WITH(.group = {scan_length})
void scan_by_group_sum(std::span<const int> in, std::span<int> out) {
  const int i = kiln::thread_id().x;
  if (i < std::ssize(out)) out[i] = kiln::group_exclusive_sum(in[i]);
}

KILN_KERNEL_WITH(.group = {scan_length})
void scan_by_barriers(std::span<const int> in, std::span<int> out) {
  auto& sums = kiln::shared<int[scan_length]>();
  const int i = kiln::thread_id().x, local = kiln::local_id().x;
  const int own = i < std::ssize(out) ? in[i] : 0;
  sums[local] = own;
  for (int distance = 1; distance < scan_length; distance *= 2) {
    kiln::barrier();
    const int before = local >= distance ? sums[local - distance] : 0;
    kiln::barrier();
    sums[local] += before;
  }
  if (i < std::ssize(out)) out[i] = sums[local] - own;
}

KILN_KERNEL void monte_carlo(std::span<int> hits, std::uint32_t seed, int draws) {
  const int i = kiln::thread_id().x;
  if (i >= std::ssize(hits)) return;
  int count = 0;
  for (int draw = 0; draw < draws; ++draw) count += philox_hits(i, draw, seed);
  hits[i] = count;
}

KILN_KERNEL void rotation(std::span<const float> in, std::span<float> out, float cosine, float sine,
                          int width, int height) {
  const auto [x, y, z] = kiln::thread_id();
  if (x < width && y < height)
    out[y * width + x] = rotated_pixel(in.data(), x, y, width, height, cosine, sine);
}

// Saxpy again, for the other ways in.

template <class Id>
KILN_KERNEL void saxpy_with_id(float a, std::span<const float> x, std::span<float> y) {
  const Id i = kiln::thread_id<Id>().x;
  if (std::cmp_less(i, y.size())) y[i] += a * x[i];
}
KILN_INSTANTIATE(saxpy_with_id<std::int64_t>);
KILN_INSTANTIATE(saxpy_with_id<unsigned>);
KILN_INSTANTIATE(saxpy_with_id<std::size_t>);

struct SaxpyOperands {
  float a;
  std::span<const float> x;
  std::span<float> y;
};

KILN_KERNEL void saxpy_on_aggregate(SaxpyOperands operands) { saxpy(operands.a, operands.x, operands.y); }

KILN_KERNEL void saxpy_on_views(float a, kiln::View<const float, 2> in, kiln::View<float, 2> out) {
  const auto [x, y, z] = kiln::thread_id();
  if (x < out.width() && y < out.height()) out(y, x) += a * in(y, x);
}

}  // namespace bench::kernels
