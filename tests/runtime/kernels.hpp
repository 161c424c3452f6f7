#pragma once

#include <kiln/kernel.hpp>

#include <atomic>
#include <cmath>
#include <cstdint>

KILN_KERNEL void saxpy(float a, std::span<const float> x, std::span<float> y) {
  const int i = kiln::thread_id().x;
  if (i < std::ssize(y)) y[i] += a * x[i];
}

namespace img {

struct Tint {
  double strength;
  std::uint8_t channel;
};

struct Filters {
  KILN_KERNEL_WITH(.backends = kiln::Backend::cpu, .parallel = false, .vector_size = 4,
                   .metadata = {{"kind", "a \"quoted\"\n?\?/ value"}, {"cost", ""}})
  static void blur(std::span<Tint> pixels, const Tint& tint, int height, int width) {
    const auto [x, y, z] = kiln::thread_id();
    if (x < width && y < height) pixels[y * width + x] = tint;
  }
};

KILN_KERNEL void saxpy(std::span<int> out) { out[kiln::thread_id().x] = 1; }

KILN_KERNEL_WITH(.backends = kiln::Backend::cuda)
void blur(std::span<int> out) { out[kiln::thread_id().x] = 2; }

}  // namespace img

template <class T>
KILN_KERNEL void store(std::span<T> out, T value) {
  out[kiln::thread_id().x] = value;
}
KILN_INSTANTIATE(store<float>);
KILN_INSTANTIATE(store<std::uint8_t>);
KILN_INSTANTIATE(store<long>);

KILN_KERNEL void count_visits(kiln::View<int, 3> cells, kiln::Sum<long> total) {
  const auto [x, y, z] = kiln::thread_id();
  ++cells(z, y, x);
  total.add(x + 100 * y + 10'000 * z);
}

/// The first item waits a while for the last, which only another thread can run meanwhile.
KILN_KERNEL void wait_for_last(std::span<int> arrived, kiln::Sum<int> met) {
  const int i = kiln::thread_id().x;
  const std::atomic_ref<int> flag(arrived[0]);
  if (i == kiln::extent().x - 1) flag.store(1);
  if (i != 0) return;
  for (int look = 0; look < 5'000'000 && flag.load() == 0; ++look) {
  }
  met.add(flag.load());
}

KILN_KERNEL void sum_of_series(int count, int terms, kiln::Sum<float> looped, kiln::Sum<float> plain) {
  const int i = kiln::thread_id().x;
  if (i >= count) return;
  plain.add(std::sin(static_cast<float>(i)));
  for (int k = 1; k <= terms; ++k) looped.add(1.0F / static_cast<float>(i + k));
}

KILN_KERNEL void throw_at(int count, int culprit) {
  const int i = kiln::thread_id().x;
  if (i < count && i == culprit) throw culprit;
}
