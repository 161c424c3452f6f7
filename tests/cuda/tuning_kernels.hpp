#pragma once

#include <kiln/kernel.hpp>

#include <algorithm>
#include <cmath>

namespace tuning {

using In = std::span<const float>;
using Out = std::span<float>;

KILN_KERNEL void saxpy(float a, In x, Out y) {
  const int i = kiln::thread_id().x;
  if (i < std::ssize(y)) y[i] += a * x[i];
}

struct Pixel {
  std::uint8_t red, green, blue;
};

KILN_KERNEL void grey(std::span<const Pixel> in, std::span<std::uint8_t> out) {
  const int i = kiln::thread_id().x;
  out[i] = (77 * in[i].red + 150 * in[i].green + 29 * in[i].blue) >> 8;
}

KILN_KERNEL void product(In a, In b, Out c, int n) {
  const auto [x, y, z] = kiln::thread_id();
  if (x >= n || y >= n) return;
  float sum = 0;
  for (int k = 0; k < n; ++k) sum += a[y * n + k] * b[k * n + x];
  c[y * n + x] = sum;
}

/// The sine of a double is a function of its own, with its own line in ptxas's report.
KILN_KERNEL void sine_of_product(In a, In b, Out c, int n) {
  const auto [x, y, z] = kiln::thread_id();
  if (x >= n || y >= n) return;
  double sum = 0;
  for (int k = 0; k < n; ++k) sum += a[y * n + k] * b[k * n + x];
  c[y * n + x] = static_cast<float>(std::sin(sum));
}

KILN_KERNEL void box_blur(In in, Out out, int radius, int width, int height) {
  const auto [x, y, z] = kiln::thread_id();
  if (x >= width || y >= height) return;
  float sum = 0;
  for (int dy = -radius; dy <= radius; ++dy)
    for (int dx = -radius; dx <= radius; ++dx)
      sum += in[std::clamp(y + dy, 0, height - 1) * width + std::clamp(x + dx, 0, width - 1)];
  out[y * width + x] = sum;
}

KILN_KERNEL void double_view(kiln::View<const float, 2> in, kiln::View<float, 2> out) {
  const auto [x, y, z] = kiln::thread_id();
  out(y, x) = 2 * in(y, x);
}

KILN_KERNEL void sum(In values, kiln::Sum<float> total) { total.add(values[kiln::thread_id().x]); }

KILN_KERNEL void sum_by_atomic(In values, Out total) {
  kiln::atomic_add(total[0], values[kiln::thread_id().x]);
}

KILN_KERNEL void histogram(std::span<const std::uint8_t> values, std::span<unsigned> bins) {
  kiln::atomic_add(bins[values[kiln::thread_id().x]], 1);
}

KILN_KERNEL void bright_histogram(kiln::View<const std::uint8_t, 2> image, std::span<unsigned> bins) {
  const auto [x, y, z] = kiln::thread_id();
  if (const int level = image(y, x); level > 3) kiln::atomic_add(bins[level], 1);
}

KILN_KERNEL void sine_of_constant(Out out, float edge) {
  const int i = kiln::thread_id().x;
  out[i] = std::sin(i == 0 ? edge : 1.7F);
}

struct Charge {
  float x, y, z, amount;
};

KILN_KERNEL void potential(std::span<const Charge> charges, Out out) {
  const int i = kiln::thread_id().x;
  float sum = 0;
  for (const Charge& one : charges) sum += one.amount * (one.x * i + one.y) + one.z;
  out[i] = sum;
}

KILN_KERNEL void sum_of_triples(std::span<const std::array<float, 3>> triples, Out out) {
  const int i = kiln::thread_id().x;
  float sum = 0;
  for (const auto& [a, b, c] : triples) sum += a * i + b + c;
  out[i] = sum;
}

KILN_KERNEL void divide(std::span<int> values, int divisor) { values[kiln::thread_id().x] /= divisor; }

}  // namespace tuning
