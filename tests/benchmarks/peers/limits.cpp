#include "limits.hpp"

#include <algorithm>

namespace bench {
namespace {

#if defined(__AVX512F__)
constexpr std::size_t vector_bytes = 64;
#elif defined(__AVX__)
constexpr std::size_t vector_bytes = 32;
#else
constexpr std::size_t vector_bytes = 16;
#endif

using Words [[gnu::vector_size(vector_bytes)]] = std::uint32_t;
using Floats [[gnu::vector_size(vector_bytes)]] = float;

/// Keeps the compiler from dropping the work that made a value.
void keep(auto value) { [[maybe_unused]] const volatile auto kept = value; }

void move_stretch(const Traffic& array, std::span<Words> stretch, bool bypass_cache, Words& seen) {
  if (!array.is_written) {
    for (const Words& words : stretch) seen ^= words;
  } else if (array.is_read) {
    for (Words& words : stretch) words ^= seen;
  } else if (bypass_cache) {
    for (Words& words : stretch) __builtin_nontemporal_store(seen, &words);
  } else {
    std::ranges::fill(stretch, seen);
  }
}

}  // namespace

void move_bytes(std::span<const Traffic> arrays, std::size_t stretch, bool bypass_cache) {
  std::size_t longest = 0;
  for (const Traffic& array : arrays) longest = std::max(longest, array.bytes.size());
  const std::size_t steps = longest / stretch + 1;
  // Fixed point, to keep a division out of each step.
  const std::uint64_t step_fraction = (std::uint64_t{1} << 40) / steps;
#pragma omp parallel
  {
    Words seen = {};
#pragma omp for nowait
    for (std::size_t step = 0; step < steps; ++step) {
      for (const Traffic& array : arrays) {
        constexpr std::size_t line = 64;
        const auto place = [&](std::size_t index) {
          const std::size_t lines = (array.bytes.size() / line * index * step_fraction) >> 40;
          return reinterpret_cast<Words*>(array.bytes.data() + lines * line);
        };
        move_stretch(array, {place(step), place(step + 1)}, bypass_cache, seen);
      }
    }
    keep(seen);
  }
}

void multiply_and_add(std::int64_t count) {
  // Enough to fill the pipelines, and few enough for sixteen registers.
  constexpr int chains = 12;
  constexpr std::int64_t per_step = chains * vector_bytes / sizeof(float);
#pragma omp parallel
  {
    Floats sums[chains];
    for (int chain = 0; chain < chains; ++chain) sums[chain] = Floats{} + static_cast<float>(count + chain);
#pragma omp for nowait
    for (std::int64_t step = 0; step < count / per_step; ++step)
      for (Floats& sum : sums) sum = sum * 0.75f + 1.0f;
    for (const Floats& sum : sums) keep(sum);
  }
}

}  // namespace bench
